//! A first guess that costs no linear solve: everything moves on as it did.

use glam::DVec3;

use super::Newton;
use crate::objective::Objective;
use crate::settings::{Integrator, least_size};
use deformable_model::BodyKind;
use deformable_system::Failure;

/// Held vertices move steadily if their way differs from the last step's by less than this fraction.
pub(super) const STEADY: f64 = 0.2;
/// The fraction of a guess that is taken if a contact cuts it short,
const SHORT_OF_CONTACT: f64 = 0.8;
/// or if it also moves held vertices, so that the energy cannot tell whether it crowds that contact.
const DRIVEN_SHORT_OF_CONTACT: f64 = 0.35;
/// A guess that goes this share of a body's size past a contact could be steered round it.
const DEEP: f64 = 0.25;
/// A step of at most this share of the caller's is solved however deep its impacts are.
const SHORT: f64 = 0.05;
/// The first guess is off by this share of a body's size. Newton's method removes that again, unless
/// the body is in an unstable equilibrium, which perfect symmetry would never leave.
const IMPERFECTION: f64 = 1e-12;

impl Newton<'_> {
    pub(super) fn refuse_long_step(&self) -> Result<(), Failure> {
        if self.share > SHORT {
            return Err(Failure::Stalled("the step is too long".into()));
        }
        Ok(())
    }

    /// Moves the trial's free vertices of deformable bodies by a flaw, the same in every step.
    pub(super) fn spoil_symmetry(&mut self) {
        let (Objective { model, dofs, .. }, mut random) =
            (&*self.objective, fastrand::Rng::with_seed(0));
        for (vertex, x) in self.trial.nodes[..dofs.vertex_count()]
            .iter_mut()
            .enumerate()
        {
            let body = dofs.bodies[vertex] as usize;
            if matches!(
                model.scene().bodies[body].kind,
                BodyKind::Solid | BodyKind::Shell | BodyKind::Rod
            ) {
                let flaw = DVec3::from([(); 3].map(|()| random.f64() - 0.5));
                *x += flaw * dofs.free[vertex] * (IMPERFECTION * model.bodies()[body].size);
            }
        }
    }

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
        let beyond = (1.0 - safe)
            * self
                .direction
                .iter()
                .fold(0.0, |most, way| way.length().max(most));
        if self.settings.integrator == Integrator::Adaptive
            && beyond > DEEP * least_size(&self.objective.model)
        {
            self.refuse_long_step()?;
        }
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
