//! Opens the gaps between bodies that were placed flush.

use contact_model::internal::spacing::Spacing;
use deformable_model::internal::{Details, shift_body};
use deformable_model::{BodyKind, Model};
use glam::DVec3;

/// The model with whole bodies shifted so that cells are `gap` apart beyond their thickness, and a
/// warning; `None` if none has to move, or no small shift will do.
///
/// Touching cells have no side to be pushed to, and pushing only them would set a stiff body ringing.
pub(super) fn spaced(model: &Model, gap: f64) -> Option<(Model, Vec<String>)> {
    if model.bodies().len() + model.planes().len() < 2 || gap <= 0.0 {
        return None;
    }
    let (surface, start) = (model.surface(), model.start_state().positions);
    let held = model
        .scene()
        .bodies
        .iter()
        .zip(model.bodies())
        .map(|(body, layout)| {
            let used = || {
                layout
                    .vertices
                    .clone()
                    .filter(|&vertex| model.used_vertices()[vertex])
            };
            [0, 1, 2].map(|axis| {
                body.kind == BodyKind::Obstacle
                    || used().any(|vertex| model.held_axes()[vertex][axis])
            })
        });
    let spacing = Spacing {
        mesh: &surface.mesh,
        positions: &surface
            .vertices
            .iter()
            .map(|&vertex| start[vertex as usize])
            .collect::<Vec<_>>(),
        // A plane has only one side, and so needs no gap.
        planes: &model
            .planes()
            .iter()
            .map(|plane| (plane.normal, plane.d - gap))
            .collect::<Vec<_>>(),
        held: &held.collect::<Vec<_>>(),
        up: (-DVec3::from(model.scene().gravity))
            .normalize_or(DVec3::Y)
            .into(),
        gap,
    };
    let mut shifts = spacing.shifts().ok()??;
    shifts
        .iter_mut()
        .filter(|shift| DVec3::from(**shift).length() < gap / 100.0)
        .for_each(|shift| *shift = [0.0; 3]);
    let mut scene = model.scene().clone();
    for (body, shift) in scene.bodies.iter_mut().zip(&mut shifts) {
        match body.animation {
            Some(_) => *shift = [0.0; 3],
            None => shift_body(body, *shift).ok()?,
        }
    }
    let warning = model.describe_shifts(&shifts, "at the start")?;
    Some((Model::new(scene).ok()?, vec![warning]))
}
