//! A first guess that costs no linear solve: everything moves on as it did.

use glam::DVec3;

use super::Newton;
use deformable_system::Failure;

/// Held vertices move steadily if their way differs from the last step's by less than this fraction.
const STEADY: f64 = 0.2;
/// The fraction of a guess that is taken if a contact cuts it short,
const SHORT_OF_CONTACT: f64 = 0.8;
/// or if it also moves held vertices, so that the energy cannot tell whether it crowds that contact.
const DRIVEN_SHORT_OF_CONTACT: f64 = 0.35;

impl Newton<'_> {
    /// Moves to where inertia alone would lead, if that is a better start.
    pub(super) fn predict(&mut self) -> Result<(), Failure> {
        if self.objective.step.is_static {
            return Ok(());
        }
        let (dofs, predicted) = (&self.objective.dofs, &self.objective.inertia.predicted);
        let (mut longest, mut surprise) = (0.0_f64, 0.0_f64);
        let guess = |(node, way): (usize, DVec3)| {
            let coasting = predicted[node] - self.pose.nodes[node];
            if node >= dofs.vertex_count() || !dofs.is_carried(node) {
                longest = longest.max(way.length());
                surprise = surprise.max((way - coasting * (1.0 - dofs.free[node])).length());
            }
            way + coasting * dofs.free[node]
        };
        self.direction = self.remaining().enumerate().map(guess).collect();
        if surprise > STEADY * longest || self.direction.iter().all(|&way| way == DVec3::ZERO) {
            return Ok(());
        }
        let (before, safe) = (self.objective.energy, self.max_step()?);
        let length = if safe == 1.0 {
            1.0
        } else if longest == 0.0 {
            SHORT_OF_CONTACT * safe
        } else {
            DRIVEN_SHORT_OF_CONTACT * safe
        };
        let is_better = if longest == 0.0 {
            self.try_step(length, &before)? < 0.0
        } else {
            // The energy rises in any case where held vertices move.
            self.try_driven_step(length)?
        };
        if is_better {
            self.accept()
        } else {
            self.objective.evaluate(&self.pose.nodes)
        }
    }
}
