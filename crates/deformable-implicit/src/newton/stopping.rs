//! When a step has converged.

use glam::DVec3;

use super::{Newton, TIGHT};
use crate::balance::Forces;
use crate::objective::Objective;
use crate::settings::Integrator;
use deformable_system::{Failure, Gradient};

/// Without a stated tolerance, a body has converged if the forces on its nodes cancel to this fraction,
const RESIDUAL: f64 = 1e-3;
/// or if its update is below this fraction of its size per second,
const SPEED: f64 = 5e-2;
/// and below this fraction of its move in the step, or of a tenth of the contact range.
const PROGRESS: f64 = 1e-2;
/// A step's own error is at least a third of a vertex's distance from where its last acceleration would have led.
/// Under error control, half that will do instead.
const OF_SURPRISE: f64 = 1.0 / 6.0;
/// So will this share of its size, a tenth of the error that a step may have, after so many iterations.
const WEARY: (u32, f64) = (30, 1e-4);
/// A body's rows sum to less than this fraction of the largest. Where contacts still come and go after
/// so many iterations, it doubles with every third, up to fourfold.
const IMBALANCE: f64 = 1e-3;
const PATIENCE: u32 = 3;
/// An update of the multipliers should divide a violation by hundreds. One that leaves more than this
/// fraction has met the error of the solve, or a conflict,
const STAGNATION: f64 = 0.7;
/// which it is if the violation is this many times the tolerance.
const CONFLICT: f64 = 1e3;

impl Newton<'_> {
    /// Positions cannot be told apart below this, in metres.
    pub(super) fn resolution(&self) -> f64 {
        let vertices = &self.pose.nodes[..self.objective.dofs.vertex_count()];
        8.0 * f64::EPSILON
            * vertices
                .iter()
                .fold(DVec3::ZERO, |most, x| most.max(x.abs()))
                .max_element()
    }

    /// The largest component of `moves` in each body, in metres.
    fn largest(&self, moves: impl Iterator<Item = DVec3>) -> Vec<f64> {
        let dofs = &self.objective.dofs;
        let mut largest = vec![0.0_f64; self.objective.model.bodies().len()];
        for (node, way) in moves.enumerate() {
            let most = &mut largest[dofs.bodies[node] as usize];
            *most = most.max(way.abs().max_element() * dofs.lever(node));
        }
        largest
    }

    /// The size of `moves` in each body, in metres. Under error control it is their mean square by
    /// mass, as the step's own error is: a few wrinkling vertices would otherwise set the cost.
    fn sizes(&self, moves: impl Iterator<Item = DVec3>) -> Vec<f64> {
        if self.settings.integrator != Integrator::Adaptive {
            return self.largest(moves);
        }
        let Objective { model, dofs, .. } = &*self.objective;
        let mut sums = vec![0.0; model.bodies().len()];
        for (node, way) in moves.enumerate() {
            let (body, is_rigid) = (dofs.bodies[node] as usize, node >= dofs.vertex_count());
            let share = if node >= dofs.len() - dofs.directors.len() {
                (model.bodies()[body].segments.len() as f64).recip()
            } else if is_rigid {
                1.0
            } else {
                dofs.masses[node] / model.bodies()[body].mass.max(f64::MIN_POSITIVE)
            };
            sums[body] += share * (way * dofs.lever(node)).length_squared();
        }
        sums.into_iter().map(f64::sqrt).collect()
    }

    /// Whether the iterate will do. If not, `direction` holds the next update.
    pub(super) fn is_converged(&mut self) -> Result<bool, Failure> {
        self.direction.clear();
        let settled = self.settled_bodies();
        if self.iterations > 0 && settled.iter().all(|&settled| settled) {
            return Ok(true);
        }
        self.find_direction(false)?;
        if !self.is_update_small(&settled) {
            return Ok(false);
        }
        let places = self.objective.dofs.places(&self.pose.nodes);
        let solved = self
            .linear
            .refine(&*self.objective, &places, &mut self.direction, TIGHT);
        Ok(solved == Ok(true) && self.is_update_small(&settled))
    }

    /// For each body, the sum of the sizes of `forces` on its free coordinates.
    fn by_body(&self, forces: &[DVec3]) -> Vec<f64> {
        let Objective { model, dofs, .. } = &*self.objective;
        let mut sums = vec![0.0; model.bodies().len()];
        for (node, force) in forces.iter().enumerate() {
            sums[dofs.bodies[node] as usize] += dofs.as_force(node, force * dofs.free[node]);
        }
        sums
    }

    /// For each body, whether the forces on its nodes cancel. A stated tolerance asks for more.
    pub(super) fn settled_bodies(&self) -> Vec<bool> {
        let gross_forces = &self.objective.gradient.gross_forces;
        let fraction = if self.settings.tolerance.is_some() {
            0.0
        } else {
            RESIDUAL
        };
        let mut settled: Vec<_> = self
            .by_body(&self.objective.gradient.values)
            .iter()
            .zip(gross_forces)
            .map(|(residual, gross)| *residual <= fraction * gross)
            .collect();
        for fluid in self.objective.loading.fluids() {
            settled[fluid.body] &= super::fluids::is_settled(fluid);
        }
        settled
    }

    pub(super) fn is_update_small(&self, settled: &[bool]) -> bool {
        let Objective {
            model,
            step,
            contacts,
            inertia,
            ..
        } = &*self.objective;
        let (update, resolution) = (self.direction.iter().copied(), self.resolution());
        if let Some(tolerance) = self.settings.tolerance {
            return self
                .largest(update)
                .iter()
                .all(|&update| update <= resolution.max(tolerance * step.length));
        }
        let updates = self.sizes(update);
        let moves = self.sizes(
            self.pose
                .nodes
                .iter()
                .zip(&self.start.nodes)
                .map(|(x, start)| x - start),
        );
        let is_adaptive = self.settings.integrator == Integrator::Adaptive;
        let extrapolated = inertia.extrapolated.iter().filter(|_| is_adaptive);
        let surprises = self.sizes(
            self.pose
                .nodes
                .iter()
                .zip(extrapolated)
                .map(|(x, guess)| x - guess),
        );
        (0..updates.len()).all(|body| {
            let size = model.bodies()[body].size;
            let least_move = if contacts.has_barriers() {
                0.1 * contacts.narrowest_range()
            } else {
                1e-4 * size
            };
            let (by_speed, by_progress) = (
                SPEED * size * step.length,
                (PROGRESS * moves[body].max(least_move)).max(OF_SURPRISE * surprises[body]),
            );
            let by_patience = f64::from(is_adaptive && self.iterations > WEARY.0) * WEARY.1 * size;
            settled[body]
                || updates[body] <= by_speed.min(by_progress).max(by_patience).max(resolution)
        })
    }

    /// Whether these forces may end the step. If not, `direction` holds the next update.
    pub(super) fn is_balanced(&mut self, forces: &Forces) -> Result<bool, Failure> {
        let doublings = self.iterations.saturating_sub(PATIENCE).min(6) / 3
            * u32::from(!self.objective.contacts.has_barriers());
        // The forces of a step's parts may cancel where their errors do not.
        let allowed = IMBALANCE * (self.share * f64::from(1 << doublings)).max(1.0);
        if self.settings.tolerance.is_some() {
            return Ok(true);
        }
        let unbalanced = self
            .objective
            .unbalanced(&self.pose.nodes, &forces.tables.all, allowed);
        if !unbalanced.is_empty() && self.direction.is_empty() {
            self.find_direction(false)?;
        }
        // What an update below the resolution cannot mend is rounding, and so is one near it that keeps coming.
        let (updates, resolution) = (
            self.largest(self.direction.iter().copied()),
            self.resolution() * f64::from(1 << self.iterations.saturating_sub(PATIENCE).min(10)),
        );
        Ok(unbalanced.iter().all(|&body| updates[body] <= resolution))
    }

    /// Says whether the constraints need more iterations. Their multipliers are updated only from
    /// forces that have settled, since a stiff penalty makes a large force of a small error.
    pub(super) fn tighten_constraints(&mut self) -> bool {
        let (violation, _) = self.objective.constraints.worst();
        if violation <= 1.0 || self.iterations > self.settings.max_iterations / 2 {
            return false;
        }
        if (self.previous_violation / violation - 1.0).abs() > 1.0 - STAGNATION {
            return true;
        }
        let helps = violation < STAGNATION * self.violation;
        if helps {
            self.violation = violation;
            self.objective.constraints.update_multipliers();
        }
        helps
    }

    /// Leaves the multipliers from which the next step starts.
    pub(super) fn keep_multipliers(&mut self) -> Result<(), Failure> {
        let Objective {
            model, constraints, ..
        } = &mut *self.objective;
        constraints.update_multipliers();
        if let (CONFLICT.., source) = constraints.worst() {
            if let Some(reason) = source.and_then(|source| model.jammed(source)) {
                return Err(Failure::Stalled(reason));
            }
            // They would grow without bound.
            constraints.multipliers.fill(0.0);
            let name = source.map_or("a constraint".into(), |source| {
                format!("{} {:?}", source.kind(), model.source_name(source))
            });
            self.shortfalls.push(format!(
                "{name} cannot be met, since other pins or contact leave it no room"
            ));
        }
        Ok(())
    }

    /// Takes friction's normal forces afresh, unless that changes too little to matter. Says whether the step must go on.
    pub(super) fn refresh_friction(&mut self) -> Result<bool, Failure> {
        let Objective {
            model,
            dofs,
            contacts,
            friction,
            step,
            controls,
            ..
        } = &mut *self.objective;
        if friction.is_off() {
            return Ok(false);
        }
        let mut fresh = friction.clone();
        fresh.lag(model, contacts, &self.pose.nodes)?;
        fresh.evaluate(
            contacts,
            &step.instant((model, dofs, controls), &self.pose.nodes),
        )?;
        let mut changes = vec![DVec3::ZERO; dofs.len()];
        for ((&vertex, &new), &old) in contacts
            .vertices
            .iter()
            .zip(&fresh.gradient)
            .zip(&friction.gradient)
        {
            dofs.add_force(&fresh.at, vertex as usize, new.into(), &mut changes);
            dofs.add_force(
                &friction.at,
                vertex as usize,
                -DVec3::from(old),
                &mut changes,
            );
        }
        let Gradient {
            values,
            gross_forces,
        } = &self.objective.gradient;
        let [changed, residuals] = [&changes, values].map(|forces| self.by_body(forces));
        let mut stale = (0..changed.len())
            .filter(|&body| changed[body] > self.settings.friction_tolerance * gross_forces[body])
            .peekable();
        let Some(&body) = stale.peek() else {
            return Ok(false);
        };
        // An update that is small beside the step may still cross a narrow barrier. Until its forces have settled,
        // the new normal forces are mostly the error of the solve.
        let is_unsettled = stale.any(|body| residuals[body] > changed[body]);
        if is_unsettled && self.iterations <= self.settings.max_iterations / 4 {
            return Ok(true);
        }
        // Refreshing need not converge, and must leave iterations to finish the step with.
        if self.refreshes == self.settings.friction_iterations
            || self.iterations > self.settings.max_iterations / 2
        {
            let name = self.name(body);
            let shortfall = format!("friction on body {name:?} did not reach friction_tolerance");
            self.shortfalls = vec![shortfall];
            return Ok(false);
        }
        self.refreshes += 1;
        self.objective.friction = fresh;
        Ok(true)
    }
}
