//! Opens the gaps between bodies that were placed flush.

use contact_mesh::CollisionMesh;
use contact_model::ContactError;
use contact_model::spacing::Spacing;
use deformable_model::{BodyKind, Model};
use glam::DVec3;

/// For each body, the axes along which any of it is held.
pub fn supported_axes(model: &Model) -> Vec<[bool; 3]> {
    let bodies = model.scene().bodies.iter().zip(model.bodies());
    let held = bodies.map(|(body, layout)| {
        let used = || (layout.vertices.clone()).filter(|&vertex| model.used_vertices()[vertex]);
        [0, 1, 2].map(|k| {
            body.kind == BodyKind::Obstacle || used().any(|vertex| model.held_axes()[vertex][k])
        })
    });
    held.collect()
}

/// A small shift for each body after which the cells of `mesh`, at `positions`, are `gap` apart beyond
/// their thickness and `plane_gap` from the planes, if there are such.
///
/// # Errors
/// Fails if the positions do not fit the mesh.
pub fn opening_shifts(
    model: &Model,
    mesh: &CollisionMesh,
    positions: &[[f64; 3]],
    [gap, plane_gap]: [f64; 2],
) -> Result<Option<Vec<[f64; 3]>>, ContactError> {
    let planes = model
        .planes()
        .iter()
        .map(|plane| (plane.normal, plane.d - (gap - plane_gap)));
    let spacing = Spacing {
        mesh,
        positions,
        planes: &planes.collect::<Vec<_>>(),
        held: &supported_axes(model),
        up: (-DVec3::from(model.scene().gravity))
            .normalize_or(DVec3::Y)
            .into(),
        gap,
    };
    Ok(spacing.shifts()?)
}
