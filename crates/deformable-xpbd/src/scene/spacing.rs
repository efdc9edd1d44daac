//! Opens the gaps between bodies that were placed flush.

use deformable_model::Model;
use deformable_system::{System, opening_shifts};
use glam::DVec3;

/// The system with whole bodies shifted so that cells are `gap` apart beyond their thickness, and a
/// warning; `None` if none has to move, or no small shift will do.
///
/// Touching cells have no side to be pushed to, and pushing only them would set a stiff body ringing.
pub(super) fn spaced(mut system: System, gap: f64) -> Option<(System, String)> {
    let model = system.model.clone();
    if model.bodies().len() + model.planes().len() < 2 || gap <= 0.0 {
        return None;
    }
    let surface = model.surface();
    let start: Vec<_> = (surface.vertices.iter())
        .map(|&vertex| model.start_positions()[vertex as usize])
        .collect();
    // A plane has only one side, and so needs no gap.
    let mut shifts = opening_shifts(&model, &surface.mesh, &start, [gap, 0.0]).ok()??;
    for (body, shift) in model.scene().bodies.iter().zip(&mut shifts) {
        if body.animation.is_some() || DVec3::from(*shift).length() < gap / 100.0 {
            *shift = [0.0; 3];
        }
    }
    let warning = model.describe_shifts(&shifts, "at the start")?;
    let mut scene = model.scene().clone();
    for (body, &shift) in scene.bodies.iter_mut().zip(&shifts) {
        body.shift(shift).ok()?;
    }
    system.restart_constraints(&shifts);
    system.model = Model::new(scene).ok()?.into();
    Some((system, warning))
}
