//! Finer surfaces.

use crate::error::{MeshError, positive};
use crate::mesh::{Mesh, Remeshed};
use crate::sources;
use crate::surface::Surface;

/// The same surface with triangles halved, longest edge first, until no edge exceeds `spacing`.
/// It may be open or branch.
///
/// # Errors
/// Fails if a position or a corner is invalid, if there is no triangle, or if `spacing` is not
/// positive or needs more than 4 million vertices.
pub fn resample(
    positions: &[[f64; 3]],
    triangles: &[[u32; 3]],
    spacing: f64,
) -> Result<Remeshed, MeshError> {
    let given = Mesh::given(positions, triangles)?;
    let mut surface = Surface::new(&given)?;
    surface.check_room(positive("spacing", spacing)?)?;
    surface.refine(spacing)?;
    Ok(Remeshed {
        sources: sources::of_parts(&given, &surface),
        mesh: Mesh::surface(bytemuck::cast_vec(surface.points), surface.triangles),
        spacing,
        origins: surface.origins,
        worst_quality: None,
    })
}
