//! Finer surfaces, and solids from closed surfaces.
//!
//! A fill splits the surface to the spacing, lays a lattice inside it, and joins all points into a
//! Delaunay mesh, splitting the surface further until its triangles are faces of that mesh. Poor
//! tetrahedra are then rebuilt. The shape never changes: only flat parts of the surface are
//! triangulated anew.

mod cavity;
mod checks;
mod conform;
mod delaunay;
mod improve;
mod lattice;
mod parts;
mod quality;
mod sources;
mod surface;
mod tetrahedra;

use glam::DVec3;

use crate::error::{Problem, positive};
use crate::mesh::{Mesh, area_vector};
use lattice::Lattice;
use surface::Surface;

/// A fold lower than this share of the mesh's size counts as flat. It covers `f32` coordinates.
const FLATNESS: f64 = 3e-7;

/// What a closed surface is filled with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interior {
    /// Tetrahedra, on a body-centred cubic lattice with one point per `spacing³`. Near the surface,
    /// points move, come and go to give them a good shape.
    #[default]
    Tetrahedra,
    /// A cubic grid, with a segment from each of its points to every vertex within `√3 · spacing`.
    Springs,
}

/// How [`Mesh::filled`] fills a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Filling {
    spacing: Option<f64>,
    max_interior: usize,
    interior: Interior,
}

impl Default for Filling {
    /// Tetrahedra, at a spacing that suits the surface, with at most 50 000 lattice points.
    fn default() -> Self {
        Self {
            spacing: None,
            max_interior: 50_000,
            interior: Interior::Tetrahedra,
        }
    }
}

impl Filling {
    /// Sets the lattice's spacing and the longest edge on the surface, in metres.
    #[must_use]
    pub fn with_spacing(self, spacing: f64) -> Self {
        Self {
            spacing: Some(spacing),
            ..self
        }
    }

    /// Sets the most lattice points. More are an error.
    #[must_use]
    pub fn with_max_interior(self, max_interior: usize) -> Self {
        Self {
            max_interior,
            ..self
        }
    }

    /// Chooses between tetrahedra and springs.
    #[must_use]
    pub fn with_interior(self, interior: Interior) -> Self {
        Self { interior, ..self }
    }
}

/// A place on the surface that was given.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SurfacePoint {
    /// An index into its triangles.
    pub triangle: u32,
    /// Of that triangle's corners. On an edge, the third corner's is exactly 0.
    pub weights: [f64; 3],
}

/// A mesh made from a surface, and how the two relate.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Remeshed {
    /// The given vertices come first, in their order and place. Generated ones follow.
    pub mesh: Mesh,
    /// The spacing used, in metres.
    pub spacing: f64,
    /// For each generated vertex, where it lies on the given surface; `None` inside.
    pub sources: Vec<Option<SurfacePoint>>,
    /// For each triangle, the given one it is a part of. Empty after a fill with tetrahedra.
    pub origins: Vec<u32>,
    /// The lowest `6√2 · volume / (root mean square edge)³` of any tetrahedron, if there are some:
    /// 1 is regular and 0 flat. Thin triangles or sharp tips in the given surface limit it.
    pub worst_quality: Option<f64>,
}

impl Mesh {
    /// The same surface with triangles halved, longest edge first, until no edge exceeds `spacing`.
    /// It may be open or branch. Cells other than triangles are left out.
    ///
    /// # Errors
    /// Fails if the mesh is invalid or has no triangle, or if `spacing` is not positive or needs
    /// more than 4 million vertices.
    pub fn resampled(&self, spacing: f64) -> Result<Remeshed, Problem> {
        let mut surface = Surface::new(self)?;
        surface.check_room(positive("spacing", spacing)?)?;
        surface.refine(spacing)?;
        Ok(Remeshed {
            sources: sources::of_parts(self, &surface),
            mesh: Mesh::surface(bytemuck::cast_vec(surface.points), surface.triangles),
            spacing,
            origins: surface.origins,
            worst_quality: None,
        })
    }

    /// The solid that the triangles enclose, with its outer faces as triangles.
    ///
    /// The surface may have several parts and cavities: a point is inside if an odd number of walls
    /// surround it, however they are wound. The result is the same on every run.
    ///
    /// # Errors
    /// Fails like [`resampled`](Self::resampled), if an edge does not have exactly two triangles,
    /// if the surface meets itself (for tetrahedra), or if there would be too many lattice points.
    pub fn filled(&self, filling: Filling) -> Result<Remeshed, Problem> {
        let mut surface = Surface::new(self)?;
        surface.flatness = FLATNESS * surface.size();
        checks::closed(&surface)?;
        let spacing = match filling.spacing {
            Some(spacing) => positive("spacing", spacing)?,
            None => self.natural_spacing(surface.size(), filling.max_interior),
        };
        surface.check_room(spacing)?;
        let lattice = Lattice::inside(&surface, spacing, filling)?;
        if filling.interior == Interior::Springs {
            return lattice.tie_to(self.resampled(spacing)?);
        }
        surface.flip_flat_edges();
        surface.refine(spacing)?;
        checks::free_of_crossings(&surface)?;
        let inner = lattice.clear_of(&surface.points, &surface.triangles)?;
        let (mut mesh, mut worst_quality) = (Mesh::points(self.positions.clone()), 1.0_f64);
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
            sources: sources::of_boundary(self, &mesh, surface.flatness)?,
            mesh,
            spacing,
            origins: Vec::new(),
            worst_quality: Some(worst_quality),
        })
    }

    /// Coarse enough to leave even triangles whole, and fine enough for thin triangles, for a thin
    /// wall and for a coarse shape to bend, as far as a modest number of points allows.
    fn natural_spacing(&self, size: f64, max_interior: usize) -> f64 {
        let origin = DVec3::from(self.positions[self.triangles[0][0] as usize]);
        let (mut area, mut volume, mut shortest_edges) = (0.0, 0.0, Vec::new());
        for &triangle in &self.triangles {
            let [a, b, c] = self.corners(triangle);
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
        let surface_points = self.triangles.len().max(4000) as f64;
        let least = (area / surface_points)
            .sqrt()
            .max((volume.abs() / max_interior.max(1) as f64).cbrt() * 1.1);
        by_triangles.min(by_shape).max(least)
    }
}
