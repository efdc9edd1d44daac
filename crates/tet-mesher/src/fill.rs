//! Solids from closed surfaces.
//!
//! A fill splits the surface to the spacing, lays a lattice inside it, and joins all points into a
//! Delaunay mesh, splitting the surface further until its triangles are faces of that mesh. Poor
//! tetrahedra are then rebuilt. That does not change the shape: only flat parts of the surface are
//! triangulated anew. A surface that meets itself is first replaced by its boundary.

use glam::DVec3;

use crate::boundary::{United, boundary};
use crate::error::{MeshError, not_negative, positive};
use crate::filling::{Filling, Interior};
use crate::lattice::Lattice;
use crate::mesh::{Mesh, Remeshed, area_vector};
use crate::patchwork::Face;
use crate::resample::resample;
use crate::surface::Surface;
use crate::{checks, conform, improve, loosen, mend, parts, sources, tidy, walls};

/// A fold lower than this share of the mesh's size counts as flat. It covers `f32` coordinates.
const FLATNESS: f64 = 3e-7;
/// If parts all but coincide, in a way that rounding does not explain, more swelling joins them.
const COARSENESS: [f64; 3] = [1.0, 10.0, 100.0];
/// The quality below which that is tried.
const SLIVER: f64 = 0.01;
/// Parts that touch at a point or along a line get a neck of this share of the local edges.
const NECK: f64 = 0.05;

/// The solid that the triangles stand for, with its outer faces as triangles. See [`boundary()`]
/// for cavities and for parts that meet.
///
/// # Errors
/// Fails like [`resample()`] and [`boundary()`], if there would be too many lattice points, or if the
/// solid has next to no thickness somewhere.
pub fn fill(
    positions: &[[f64; 3]],
    triangles: &[[u32; 3]],
    filling: Filling,
) -> Result<Remeshed, MeshError> {
    let given = &Mesh::given(positions, triangles)?;
    let mut surface = Surface::new(given)?;
    surface.flatness = FLATNESS * surface.size();
    let rounding = not_negative("rounding", filling.rounding)?;
    positive("slenderness", filling.slenderness.unwrap_or(1.0))?;
    let spacing = match filling.spacing {
        Some(spacing) => positive("spacing", spacing)?,
        None => natural_spacing(given, surface.size(), filling.max_interior),
    };
    if filling.interior == Interior::Springs {
        let outer = Surface::new(&boundary(positions, triangles, rounding)?.mesh)?;
        outer.check_room(spacing)?;
        return Lattice::inside(&outer, spacing, filling)?
            .tie_to(resample(positions, triangles, spacing)?);
    }
    if checks::is_manifold(&surface) && !checks::parts_touch(&surface, rounding)? {
        let flatness = surface.flatness;
        if let Ok((mesh, worst)) = follow(given, surface, spacing, filling) {
            let sources = sources::of_boundary(given, &mesh, flatness, 1e3 * flatness)?;
            return Ok(Remeshed::solid(mesh, spacing, sources, worst));
        }
    }
    let mut best = unite(given, filling, COARSENESS[0]);
    for coarseness in &COARSENESS[1..] {
        let quality = match &best {
            Ok((solid, true)) if solid.worst_quality < Some(SLIVER) => solid.worst_quality,
            Err(MeshError::Pinched { .. }) => None,
            _ => break,
        };
        let next = unite(given, filling, *coarseness);
        if next
            .as_ref()
            .is_ok_and(|(solid, _)| solid.worst_quality > quality)
        {
            best = next;
        }
    }
    best.map(|(solid, _)| solid)
}

/// Fills the boundary of `given`, and says whether parts of it met.
fn unite(given: &Mesh, filling: Filling, coarseness: f64) -> Result<(Remeshed, bool), MeshError> {
    let mut united = United::new(given, filling.rounding, coarseness)?;
    let (mesh, tolerance) = (united.to_mesh().0, united.tolerance);
    let size = Surface::new(&mesh)?.size();
    let spacing =
        (filling.spacing).unwrap_or_else(|| natural_spacing(&mesh, size, filling.max_interior));
    let flatness = (FLATNESS * size).max(mend::LEVEL * tolerance);
    let local_edge = |face: &Face| {
        let [a, b, c] = given.corners(given.triangles[face.origin as usize]);
        let shortest = a.distance(b).min(b.distance(c)).min(c.distance(a));
        shortest.max(20.0 * tolerance).min(spacing)
    };
    united.refine(spacing, flatness)?;
    mend::thicken_necks(&mut united.skin, tolerance, |face| NECK * local_edge(face))?;
    tidy::run(&mut united.skin, united.given, spacing, local_edge)?;
    let mut surface = Surface::new(&united.to_mesh().0)?;
    surface.flatness = flatness;
    let (mut mesh, mut worst) = follow(given, surface, spacing, filling)?;
    if tolerance > 0.0 {
        worst = loosen::run(&mut mesh, united.given)?;
    }
    let sources = sources::of_boundary(given, &mesh, flatness, 2.0 * spacing)?;
    Ok((
        Remeshed::solid(mesh, spacing, sources, worst),
        tolerance > 0.0,
    ))
}

/// Fills a manifold `surface` that starts with the vertices of `given`. Returns the worst quality too.
fn follow(
    given: &Mesh,
    mut surface: Surface,
    spacing: f64,
    filling: Filling,
) -> Result<(Mesh, f64), MeshError> {
    surface.check_room(spacing)?;
    let lattice = Lattice::inside(&surface, spacing, filling)?;
    surface.flip_flat_edges();
    surface.refine(spacing)?;
    if let Some(ratio) = filling.slenderness {
        walls::refine(&mut surface, ratio)?;
        surface.refine(spacing)?;
    }
    checks::free_of_crossings(&surface)?;
    let inner = lattice.clear_of(&surface.points, &surface.triangles)?;
    let (mut mesh, mut worst_quality) =
        (Mesh::surface(given.positions.clone(), Vec::new()), 1.0_f64);
    for part in parts::of(&surface, given.positions.len()) {
        let mut skin = Surface::new(&part.mesh)?;
        (skin.given, skin.flatness) = (part.count_below(surface.given), surface.flatness);
        let near: Vec<_> = inner
            .iter()
            .copied()
            .filter(|&point| parts::within(skin.bounds, point))
            .collect();
        let mut solid = conform::enclosed_by(&mut skin, &near, spacing)?;
        solid.given = part.given;
        improve::run(&mut solid, spacing, surface.flatness);
        checks::has_volume(&solid)?;
        worst_quality = worst_quality.min(solid.worst_quality());
        part.add(&solid.to_mesh(), &mut mesh);
    }
    Ok((mesh, worst_quality))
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
