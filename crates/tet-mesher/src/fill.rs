//! Solids from closed surfaces.
//!
//! A fill splits the surface to the spacing, lays a lattice inside it, and joins all points into a
//! Delaunay mesh, splitting the surface further until its triangles are faces of that mesh. Poor
//! tetrahedra are then rebuilt. The shape never changes: only flat parts of the surface are
//! triangulated anew.

use glam::DVec3;

use crate::error::{MeshError, positive};
use crate::filling::{Filling, Interior};
use crate::lattice::Lattice;
use crate::mesh::{Mesh, Remeshed, area_vector};
use crate::resample::resample;
use crate::surface::Surface;
use crate::{checks, conform, improve, parts, sources};

/// A fold lower than this share of the mesh's size counts as flat. It covers `f32` coordinates.
const FLATNESS: f64 = 3e-7;

/// The solid that the triangles enclose, with its outer faces as triangles.
///
/// The surface may have several parts and cavities: a point is inside if an odd number of walls
/// surround it, however they are wound. The result is the same on every run.
///
/// # Errors
/// Fails like [`resample`], if an edge does not have exactly two triangles,
/// if the surface meets itself (for tetrahedra), or if there would be too many lattice points.
pub fn fill(
    positions: &[[f64; 3]],
    triangles: &[[u32; 3]],
    filling: Filling,
) -> Result<Remeshed, MeshError> {
    let given = &Mesh::given(positions, triangles)?;
    let mut surface = Surface::new(given)?;
    surface.flatness = FLATNESS * surface.size();
    checks::closed(&surface)?;
    let spacing = match filling.spacing {
        Some(spacing) => positive("spacing", spacing)?,
        None => natural_spacing(given, surface.size(), filling.max_interior),
    };
    surface.check_room(spacing)?;
    let lattice = Lattice::inside(&surface, spacing, filling)?;
    if filling.interior == Interior::Springs {
        return lattice.tie_to(resample(positions, triangles, spacing)?);
    }
    surface.flip_flat_edges();
    surface.refine(spacing)?;
    checks::free_of_crossings(&surface)?;
    let inner = lattice.clear_of(&surface.points, &surface.triangles)?;
    let (mut mesh, mut worst_quality) = (Mesh::surface(positions.to_vec(), Vec::new()), 1.0_f64);
    for part in parts::of(&surface) {
        let mut skin = Surface::new(&part.mesh)?;
        (skin.given, skin.flatness) = (part.given, surface.flatness);
        let near: Vec<_> = inner
            .iter()
            .copied()
            .filter(|&point| parts::within(skin.bounds, point))
            .collect();
        let mut solid = conform::enclosed_by(&mut skin, &near, spacing)?;
        improve::run(&mut solid, spacing, surface.flatness);
        checks::has_volume(&solid)?;
        worst_quality = worst_quality.min(solid.worst_quality());
        part.add(&solid.to_mesh(), &mut mesh);
    }
    Ok(Remeshed {
        sources: sources::of_boundary(given, &mesh, surface.flatness)?,
        mesh,
        spacing,
        origins: Vec::new(),
        worst_quality: Some(worst_quality),
    })
}

/// Coarse enough to leave even triangles whole, and fine enough for thin triangles, for a thin
/// wall and for a coarse shape to bend, as far as a modest number of points allows.
fn natural_spacing(given: &Mesh, size: f64, max_interior: usize) -> f64 {
    let origin = DVec3::from(given.positions[given.triangles[0][0] as usize]);
    let (mut area, mut volume, mut shortest_edges) = (0.0, 0.0, Vec::new());
    for &triangle in &given.triangles {
        let [a, b, c] = given.corners(triangle);
        let normal = area_vector([a, b, c]);
        (area, volume) = (
            area + normal.length(),
            volume + normal.dot(a - origin) / 3.0,
        );
        shortest_edges.push((
            a.distance(b).min(b.distance(c)).min(c.distance(a)),
            normal.length(),
        ));
    }
    shortest_edges.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut rest = area / 4.0;
    let quartile = shortest_edges.iter().find(|(_, share)| {
        rest -= share;
        rest <= 0.0
    });
    let by_triangles = quartile.map_or(size, |(edge, _)| 3.0 * edge);
    let by_shape = (size / 6.0).min(10.0 * volume.abs() / area);
    let surface_points = given.triangles.len().max(4000) as f64;
    let least = (area / surface_points)
        .sqrt()
        .max((volume.abs() / max_interior.max(1) as f64).cbrt() * 1.1);
    by_triangles.min(by_shape).max(least)
}
