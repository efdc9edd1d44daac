//! Spheres and ellipsoids as subdivided icosahedra, whose triangles are all near equilateral.

use std::collections::HashMap;

use glam::DVec3;

use super::{Mesh, check_size};
use crate::skeleton::Skeleton;
use crate::{Error, error};

/// With each edge cut in `n`, no face is more than this over `n²` inside the unit sphere: the middle
/// triangles have circumradius `tan(37.38°) / n`.
const DEPTH: f64 = 0.292;

pub(crate) fn geodesic(radii: DVec3, max_error: f64) -> Result<Mesh, Error> {
    error::positive("max_error", max_error)?;
    if radii == DVec3::ZERO {
        return Err(Error::NoSurface);
    }
    // An even count puts a vertex at both ends of each axis.
    let cuts = 2.0
        * ((DEPTH * radii.max_element() / max_error).sqrt() / 2.0)
            .ceil()
            .max(1.0);
    check_size(10.0 * cuts * cuts + 2.0, max_error)?;
    let cuts = cuts as u32;
    let base = icosahedron();
    let mut mesh = Mesh::new(Vec::new(), Vec::new());
    // A vertex is named by its weights on the base vertices, which neighbouring faces agree on.
    let mut numbers = HashMap::new();
    for &face in &base.triangles {
        let mut vertex = |i: u32, j: u32| {
            let mut name = [(face[0], cuts - i - j), (face[1], i), (face[2], j)]
                .map(|part| if part.1 == 0 { (0, 0) } else { part });
            name.sort_unstable();
            *numbers.entry(name).or_insert_with(|| {
                let point: DVec3 = name
                    .iter()
                    .map(|&(corner, weight)| base.vertices[corner as usize] * f64::from(weight))
                    .sum();
                mesh.positions.push((point.normalize() * radii).into());
                mesh.positions.len() as u32 - 1
            })
        };
        for (i, j) in (0..cuts).flat_map(|i| (0..cuts - i).map(move |j| (i, j))) {
            let (b, c) = (vertex(i + 1, j), vertex(i, j + 1));
            mesh.triangles.push([vertex(i, j), b, c]);
            if i + j + 1 < cuts {
                mesh.triangles.push([b, vertex(i + 1, j + 1), c]);
            }
        }
    }
    Ok(mesh)
}

fn icosahedron() -> Skeleton {
    let golden = (1.0 + 5.0_f64.sqrt()) / 2.0;
    let rectangle = [
        (1.0, golden),
        (1.0, -golden),
        (-1.0, golden),
        (-1.0, -golden),
    ];
    let corners = rectangle.map(|(a, b)| {
        [
            DVec3::new(0.0, a, b),
            DVec3::new(a, b, 0.0),
            DVec3::new(b, 0.0, a),
        ]
    });
    Skeleton::of_points(corners.as_flattened())
}
