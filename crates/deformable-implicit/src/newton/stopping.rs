//! When a step has converged.

use glam::DVec3;

use super::{Newton, TIGHT};
use crate::balance::Forces;
use crate::failure::Failure;
use crate::objective::Objective;

/// Without a stated tolerance, a body has converged if the forces on its nodes cancel to this share,
const RESIDUAL: f64 = 1e-3;
/// or if its update is below this share of its size per second,
const SPEED: f64 = 5e-2;
/// and below this share of its move in the step, or of a tenth of the contact range.
const PROGRESS: f64 = 1e-2;

impl Newton<'_> {
    /// Positions cannot be told apart below this, in metres.
    pub(super) fn resolution(&self) -> f64 {
        let vertices = &self.pose.nodes[..self.objective.nodes.vertex_count()];
        8.0 * f64::EPSILON
            * vertices
                .iter()
                .fold(DVec3::ZERO, |most, x| most.max(x.abs()))
                .max_element()
    }

    /// The largest component of `moves` in each body, in metres.
    fn largest(&self, moves: impl Iterator<Item = DVec3>) -> Vec<f64> {
        let nodes = &self.objective.nodes;
        let mut largest = vec![0.0_f64; self.objective.model.bodies().len()];
        for (node, way) in moves.enumerate() {
            let most = &mut largest[nodes.bodies[node] as usize];
            *most = most.max(way.abs().max_element() * nodes.lever(node));
        }
        largest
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
        let places = self.objective.nodes.places(&self.pose.nodes);
        let solved = self
            .linear
            .refine(&*self.objective, &places, &mut self.direction, TIGHT);
        Ok(solved == Ok(true) && self.is_update_small(&settled))
    }

    /// For each body, whether the forces on its nodes cancel. A stated tolerance asks for more.
    fn settled_bodies(&self) -> Vec<bool> {
        let Objective {
            nodes,
            gradient,
            gross_forces,
            ..
        } = &*self.objective;
        let mut residuals = vec![0.0; gross_forces.len()];
        for (node, part) in gradient.iter().enumerate() {
            residuals[nodes.bodies[node] as usize] += nodes.as_force(node, part * nodes.free[node]);
        }
        let share = if self.settings.tolerance.is_some() {
            0.0
        } else {
            RESIDUAL
        };
        residuals
            .iter()
            .zip(gross_forces)
            .map(|(residual, gross)| *residual <= share * gross)
            .collect()
    }

    fn is_update_small(&self, settled: &[bool]) -> bool {
        let Objective {
            model,
            step,
            contacts,
            ..
        } = &*self.objective;
        let (updates, resolution) = (
            self.largest(self.direction.iter().copied()),
            self.resolution(),
        );
        if let Some(tolerance) = self.settings.tolerance {
            return updates
                .iter()
                .all(|&update| update <= resolution.max(tolerance * step.length));
        }
        let moves = self.largest(
            self.pose
                .nodes
                .iter()
                .zip(&self.start.nodes)
                .map(|(x, start)| x - start),
        );
        (0..updates.len()).all(|body| {
            let by_speed = SPEED * model.bodies()[body].size * step.length;
            let by_progress = PROGRESS * moves[body].max(0.1 * contacts.range());
            settled[body] || updates[body] <= by_speed.min(by_progress).max(resolution)
        })
    }

    /// Whether these forces may end the step. If not, `direction` holds the next update.
    pub(super) fn is_balanced(&mut self, forces: &Forces) -> Result<bool, Failure> {
        if self.settings.tolerance.is_some()
            || self
                .objective
                .unbalanced(&self.pose.nodes, &forces.tables.all)
                .is_none()
        {
            return Ok(true);
        }
        if self.direction.is_empty() {
            self.find_direction(false)?;
        }
        let resolution = self.resolution();
        Ok(self
            .largest(self.direction.iter().copied())
            .iter()
            .all(|&update| update <= resolution))
    }

    /// Takes friction's normal forces afresh, unless that changes too little to matter.
    pub(super) fn refresh_friction(&mut self) -> Result<bool, Failure> {
        let Objective {
            model,
            nodes,
            contacts,
            friction,
            step,
            gross_forces,
            ..
        } = &mut *self.objective;
        if friction.is_off() {
            return Ok(false);
        }
        let mut fresh = friction.clone();
        fresh.lag(model, contacts, &self.pose.nodes)?;
        fresh.evaluate(contacts, nodes, step, &self.pose.nodes)?;
        let mut changes = vec![DVec3::ZERO; nodes.len()];
        for ((&vertex, &new), &old) in contacts
            .vertices
            .iter()
            .zip(&fresh.gradient)
            .zip(&friction.gradient)
        {
            nodes.add_force(&fresh.at, vertex as usize, new.into(), &mut changes);
            nodes.add_force(
                &friction.at,
                vertex as usize,
                -DVec3::from(old),
                &mut changes,
            );
        }
        let mut allowed: Vec<_> = gross_forces
            .iter()
            .map(|gross| gross * self.settings.friction_tolerance)
            .collect();
        for (node, change) in changes.iter().enumerate() {
            allowed[nodes.bodies[node] as usize] -= nodes.as_force(node, change * nodes.free[node]);
        }
        let Some(body) = allowed.iter().position(|&left| left < 0.0) else {
            return Ok(false);
        };
        // Refreshing need not converge, and must leave iterations to finish the step with.
        if self.refreshes == self.settings.friction_iterations
            || self.iterations > self.settings.max_iterations / 2
        {
            let name = self.name(body);
            self.shortfalls = vec![format!(
                "friction on body {name:?} did not reach friction_tolerance"
            )];
            return Ok(false);
        }
        self.refreshes += 1;
        *friction = fresh;
        Ok(true)
    }
}
