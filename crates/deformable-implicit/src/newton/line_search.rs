//! Moves along a Newton update, as far as is safe and useful.

use glam::DVec3;

use super::Newton;
use deformable_system::Energy;
use deformable_system::Failure;
use deformable_system::hessian::dot;

/// The energy must fall by this fraction of what its slope predicts,
const ARMIJO: f64 = 0.1;
/// and a shortened move on which it falls by more than this fraction is too short (Goldstein 1965).
const GOLDSTEIN: f64 = 0.9;
pub(super) const MOST_HALVINGS: u32 = 40;
/// The fraction of a cut-short move of held vertices that is taken. No energy judges such a move, and
/// a gap that it crowds only doubles with each iteration.
const CAUTION: f64 = 0.65;
/// The most that a rigid body turns in one move, in radians.
const LARGEST_TURN: f64 = 0.5;
/// A static body that has moved this many times its size is falling for ever.
const RUNAWAY: f64 = 100.0;
/// Stiffness rises before convergence if a gap falls to this fraction of the wanted one.
const URGENT: f64 = 0.1;
/// A move that contact cuts short crowds a gap whatever the stiffness. But if the gap was below this
/// share of the range already, the barrier is too soft: its energy grows only with the gap's logarithm.
const COLLAPSING: f64 = 0.02;

impl Newton<'_> {
    /// Counts an iteration, and returns the fraction of the update that crushes no element and closes no gap.
    pub(super) fn begin_move(&mut self) -> Result<f64, Failure> {
        if self.iterations >= self.settings.max_iterations {
            return Err(Failure::Stalled(format!(
                "Newton's method did not converge in {} iterations",
                self.iterations
            )));
        }
        self.iterations += 1;
        self.max_step()
    }

    pub(super) fn max_step(&mut self) -> Result<f64, Failure> {
        let (objective, direction) = (&mut *self.objective, &self.direction);
        let turns = objective
            .dofs
            .rigids
            .iter()
            .map(|rigid| LARGEST_TURN / direction[rigid.centre + 1].length());
        let limit = turns.fold(
            objective.elasticity.max_step(&self.pose.nodes, direction),
            f64::min,
        );
        objective
            .contacts
            .max_step(&objective.dofs, &self.pose, direction, limit)
    }

    /// Takes the safe part of an update that moves held vertices, and says whether they arrived.
    pub(super) fn push(&mut self) -> Result<bool, Failure> {
        let safe = self.begin_move()?;
        let mut length = if safe < 1.0 { CAUTION * safe } else { 1.0 };
        for _ in 0..MOST_HALVINGS {
            if self.try_driven_step(length)? {
                self.accept()?;
                return Ok(length == 1.0);
            }
            length /= 2.0;
        }
        Err(Failure::Stalled(
            "the prescribed motion cannot be met".into(),
        ))
    }

    /// Evaluates the trial at this fraction of an update that moves held vertices, and says whether
    /// its energy is finite.
    pub(super) fn try_driven_step(&mut self, length: f64) -> Result<bool, Failure> {
        self.objective
            .dofs
            .advance(&self.pose, &self.direction, length, &mut self.trial);
        if length == 1.0 {
            self.land();
        }
        self.objective.evaluate(&self.trial.nodes)?;
        Ok(self.objective.energy.size().is_finite())
    }

    /// Removes the rounding error of the trial's held coordinates.
    pub(super) fn land(&mut self) {
        let dofs = &self.objective.dofs;
        for (vertex, (x, &target)) in self
            .trial
            .nodes
            .iter_mut()
            .zip(&self.objective.targets)
            .enumerate()
        {
            if !dofs.is_carried(vertex) {
                *x = DVec3::select(dofs.free[vertex].cmpeq(DVec3::ZERO), target, *x);
            }
        }
    }

    /// Moves along the update to where the energy has fallen enough.
    ///
    /// If the whole move is too long, a barrier or the reversal of a slip usually lies in the way.
    /// The search then closes in on it, so that the next Hessian knows of it.
    pub(super) fn descend(&mut self) -> Result<(), Failure> {
        self.previous_violation = self.objective.constraints.worst().0;
        let crowding = self.objective.contacts.relative_gap();
        let safe = self.begin_move()?;
        let (before, slope) = (
            self.objective.energy,
            dot(&self.objective.gradient.values, &self.direction),
        );
        let (noise, mut short, mut long, mut length) = (self.energy_noise(), 0.0, safe, safe);
        for trial in 0..MOST_HALVINGS {
            let rise = self.try_step(length, &before)?;
            let falls = rise <= ARMIJO * length * slope + noise;
            let is_steep = rise < GOLDSTEIN * length * slope - noise && long - short > 1e-3 * long;
            if falls && (trial == 0 || !is_steep || trial + 1 == MOST_HALVINGS) {
                let contacts = &mut self.objective.contacts;
                if (safe == 1.0 || crowding < COLLAPSING)
                    && contacts.relative_gap() <= crowding
                    && contacts.stiffen(URGENT, true)
                {
                    self.objective.energy.contact = contacts.energy();
                }
                self.accept()?;
                return self.check_held();
            }
            *(if falls { &mut short } else { &mut long }) = length;
            length = if short == 0.0 && trial >= 2 {
                long / 8.0
            } else {
                short.midpoint(long)
            };
        }
        Err(Failure::Stalled(
            "the energy does not fall along Newton's update".into(),
        ))
    }

    /// Evaluates the trial at this fraction of the update, and returns how far the energy rises.
    pub(super) fn try_step(&mut self, length: f64, before: &Energy) -> Result<f64, Failure> {
        self.objective
            .dofs
            .advance(&self.pose, &self.direction, length, &mut self.trial);
        self.objective.evaluate(&self.trial.nodes)?;
        Ok(self.objective.energy.rise_from(before))
    }

    /// Makes the trial the iterate.
    pub(super) fn accept(&mut self) -> Result<(), Failure> {
        std::mem::swap(&mut self.pose, &mut self.trial);
        self.objective.differentiate(&self.pose.nodes)
    }

    /// How much the rounding of positions and sums can change the energy.
    pub(super) fn energy_noise(&self) -> f64 {
        let objective = &*self.objective;
        let residual: f64 = objective
            .gradient
            .values
            .iter()
            .map(|part| part.abs().element_sum())
            .sum();
        1e-13 * objective.energy.size()
            + self.resolution() * (residual + objective.gradient.gross_forces.iter().sum::<f64>())
    }

    pub(super) fn check_held(&self) -> Result<(), Failure> {
        let model = &self.objective.model;
        let moved = |vertex: usize| self.pose.nodes[vertex].distance(self.start.nodes[vertex]);
        let falls = |&body: &usize| {
            let layout = &model.bodies()[body];
            layout
                .vertices
                .clone()
                .any(|vertex| moved(vertex) > RUNAWAY * layout.size)
        };
        match self
            .objective
            .moving_bodies()
            .filter(|_| self.objective.step.is_static)
            .find(falls)
        {
            Some(body) => Err(Failure::Fatal(format!(
                "nothing holds body {:?}, so it has no static equilibrium; pin or support it, or use another integrator. \
                If a pressure has burst it, drive its cavity by `volume`",
                self.name(body)
            ))),
            None => Ok(()),
        }
    }
}
