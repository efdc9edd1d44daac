//! What a surface must be to enclose a solid.

use broadphase_lbvh::{Aabb, Bvh, Pairs};
use contact_math::internal::predicates::orient_3d;
use glam::DVec3;

use crate::error::{MeshError, pinched};
use crate::surface::{Surface, edges};
use crate::tetrahedra::Tetrahedra;

/// A tetrahedron of a lower quality is flat to within rounding.
const FLAT: f64 = 1e-12;

pub(crate) fn closed(surface: &Surface) -> Result<(), MeshError> {
    for edge @ [a, b] in surface
        .triangles
        .iter()
        .flat_map(|&triangle| edges(triangle))
    {
        let problem = match *surface.sides(edge) {
            [first, second] if surface.opposite(first, edge) == surface.opposite(second, edge) => {
                format!(
                    "the triangle at the edge from vertex {a} to {b} is there twice and encloses nothing; remove both"
                )
            }
            [_, _] if surface.length(edge) > 0.0 => continue,
            [_, _] => format!("vertices {a} and {b} are in the same place; weld them"),
            [_] => format!(
                "the surface is open at the edge from vertex {a} to {b}; close its holes or weld its seams"
            ),
            ref sides => format!(
                "{} triangles meet at the edge from vertex {a} to {b}, and a closed surface has two; \
                 remove inner walls and repeated faces",
                sides.len()
            ),
        };
        return Err(MeshError::NotASolid(problem));
    }
    Ok(())
}

/// A tree of boxes round `cells`, each grown by `margin`.
pub(crate) fn tree<const N: usize>(
    cells: impl Iterator<Item = [DVec3; N]>,
    margin: f64,
) -> Result<Bvh<3>, MeshError> {
    let boxes: Vec<_> = cells
        .map(|corners| {
            Aabb::new(
                corners.into_iter().fold(DVec3::INFINITY, DVec3::min),
                corners.into_iter().fold(DVec3::NEG_INFINITY, DVec3::max),
            )
            .grown(margin)
        })
        .collect();
    Bvh::new(&boxes).map_err(|error| MeshError::NotASolid(error.to_string()))
}

pub(crate) fn free_of_crossings(surface: &Surface) -> Result<(), MeshError> {
    let mut pairs = Pairs::default();
    tree(
        surface
            .triangles
            .iter()
            .map(|&triangle| surface.corners(triangle)),
        0.0,
    )?
    .self_pairs(&mut pairs);
    let pierces = |first: u32, second: u32| {
        let triangle = surface.triangles[second as usize];
        let apart = |edge: &[u32; 2]| edge.iter().all(|end| !triangle.contains(end));
        let mut edges = edges(surface.triangles[first as usize])
            .into_iter()
            .filter(apart);
        edges.any(|edge| meets(surface.corners(edge), surface.corners(triangle)))
    };
    let crossing = pairs
        .iter()
        .filter(|&&[a, b]| pierces(a, b) || pierces(b, a));
    match crossing
        .map(|pair| pair.map(|side| surface.origins[side as usize]))
        .min()
    {
        Some([a, b]) => Err(MeshError::NotASolid(format!(
            "the surface crosses or touches itself at triangles {a} and {b}; \
             unite its parts into one skin, or move them apart"
        ))),
        None => Ok(()),
    }
}

/// Whether a segment meets a triangle in whose plane it does not lie.
fn meets([p, q]: [DVec3; 2], [a, b, c]: [DVec3; 3]) -> bool {
    let straddles =
        |values: &[f64]| values.iter().all(|&v| v >= 0.0) != values.iter().all(|&v| v <= 0.0);
    straddles(&[orient_3d(a, b, c, p), -orient_3d(a, b, c, q)])
        && straddles(&[
            orient_3d(p, q, a, b),
            orient_3d(p, q, b, c),
            orient_3d(p, q, c, a),
        ])
}

pub(crate) fn has_volume(solid: &Tetrahedra) -> Result<(), MeshError> {
    if solid.live().next().is_none() {
        return Err(MeshError::NotASolid(
            "the surface encloses no volume; use it as a shell".into(),
        ));
    }
    match solid.live().find(|&cell| solid.quality(cell) < FLAT) {
        Some(cell) => Err(pinched(solid.corners(cell)[0])),
        None => Ok(()),
    }
}
