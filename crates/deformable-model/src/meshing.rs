//! Finer surfaces, and solids from closed surfaces, by way of `tet-mesher`.

use tet_mesher::MeshError;
pub use tet_mesher::{Filling, Interior, SurfacePoint};

use crate::error::Problem;
use crate::mesh::Mesh;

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
        self.validate()?;
        convert(tet_mesher::resample(
            &self.positions,
            &self.triangles,
            spacing,
        ))
    }

    /// The solid that the triangles enclose, with its outer faces as triangles.
    ///
    /// # Errors
    /// Fails if the mesh is invalid, and where [`tet_mesher::fill`] does.
    pub fn filled(&self, filling: Filling) -> Result<Remeshed, Problem> {
        self.validate()?;
        convert(tet_mesher::fill(&self.positions, &self.triangles, filling))
    }
}

fn convert(made: Result<tet_mesher::Remeshed, MeshError>) -> Result<Remeshed, Problem> {
    let made = made.map_err(|error| match error {
        MeshError::OutOfRange { name, rule, value } => Problem::OutOfRange { name, rule, value },
        MeshError::NoTriangles => Problem::Missing {
            name: "a surface of triangles",
        },
        other => Problem::Invalid(other.to_string()),
    })?;
    Ok(Remeshed {
        mesh: Mesh {
            positions: made.mesh.positions,
            tetrahedra: made.mesh.tetrahedra,
            triangles: made.mesh.triangles,
            segments: made.mesh.segments,
        },
        spacing: made.spacing,
        sources: made.sources,
        origins: made.origins,
        worst_quality: made.worst_quality,
    })
}
