//! The table of forces, each row from its own source, and whether it sums to zero.

use deformable_model::internal::Details;
use deformable_model::{BodyKind, ForceTable, Source, StepForces};
use glam::DVec3;

use crate::applied;
use crate::failure::Failure;
use crate::nodes::spin_per_turn;
use crate::objective::Objective;

/// A body's rows sum to less than this share of the largest,
const IMBALANCE: f64 = 1e-3;
/// or of this share of the forces on its nodes, where those cancel.
const CANCELLED: f64 = 1e-4;

/// What acted during a step.
#[derive(Clone, Debug, Default)]
pub(crate) struct Forces {
    pub(crate) tables: StepForces,
    /// On each vertex of the collision mesh.
    pub(crate) pressing: Vec<[f64; 3]>,
    pub(crate) rubbing: Vec<[f64; 3]>,
}

impl Forces {
    /// Adds the forces of a part of the step, which lasted this `fraction` of it.
    pub(crate) fn add(&mut self, part: &Self, fraction: f64) {
        self.tables.all.add_scaled(&part.tables.all, fraction);
        self.tables
            .friction
            .add_scaled(&part.tables.friction, fraction);
        for (sums, parts) in [
            (&mut self.pressing, &part.pressing),
            (&mut self.rubbing, &part.rubbing),
        ] {
            sums.resize(parts.len(), [0.0; 3]);
            let entries = sums.as_flattened_mut().iter_mut().zip(parts.as_flattened());
            entries.for_each(|(sum, part)| *sum += fraction * part);
        }
    }
}

impl Objective {
    /// The forces at `at`, where the objective was last differentiated.
    pub(crate) fn forces(&mut self, at: &[DVec3]) -> Result<Forces, Failure> {
        let friction = self.friction.rows(&self.contacts)?;
        let mut all = friction.clone();
        self.contacts.add_rows(&self.model, &mut all)?;
        applied::add_rows(&self.model, &self.nodes, &self.step, at, &mut all)?;
        self.ties.add_rows(&self.model, at, &self.targets, &mut all);
        for (index, pin) in self.model.pins().iter().enumerate() {
            let reaction = |&(vertex, axes): &(u32, [bool; 3])| {
                let held = DVec3::from(axes.map(f64::from));
                (
                    at[vertex as usize].into(),
                    (self.gradient[vertex as usize] * held).into(),
                )
            };
            all.add_at_points(
                pin.body,
                Source::Pin(index),
                pin.vertices.iter().map(reaction),
            );
        }
        if !self.step.is_static {
            self.add_inertial_rows(at, &mut all);
        }
        let opposite =
            |gradient: &[[f64; 3]]| gradient.iter().map(|part| part.map(|x| 0.0 - x)).collect();
        Ok(Forces {
            tables: StepForces::new(all, friction),
            pressing: opposite(&self.contacts.gradient),
            rubbing: opposite(&self.friction.gradient),
        })
    }

    /// A body on which nothing acts gets none, since its inertia would be rounding error alone.
    fn add_inertial_rows(&self, at: &[DVec3], table: &mut ForceTable) {
        let mut is_acted_on = vec![false; self.model.bodies().len()];
        table.rows().for_each(|row| is_acted_on[row.body] = true);
        let inertia = self.step.inertia(at);
        for body in self.moving_bodies() {
            let points = self.nodes.mass_points(&self.model, body);
            let mut add = |source, force: &dyn Fn(usize) -> DVec3| {
                table.add_at_points(
                    body,
                    source,
                    points
                        .clone()
                        .map(|node| (at[node].into(), force(node).into())),
                );
                if let Some(rigid) = self.nodes.rigid(&self.model, body) {
                    let torque = spin_per_turn(at[rigid.centre + 1]).transpose().inverse()
                        * force(rigid.centre + 1);
                    table.add(body, source, [0.0; 3], torque.into());
                }
            };
            let has_drag = self.nodes.air_drag[points.clone()]
                .iter()
                .any(|&drag| drag > 0.0);
            if has_drag {
                add(Source::Drag, &|node| self.resistance[node] - inertia[node]);
            }
            if has_drag || is_acted_on[body] {
                add(Source::Inertia, &|node| inertia[node]);
            }
        }
    }

    pub(crate) fn moving_bodies(&self) -> impl Iterator<Item = usize> + '_ {
        let bodies = &self.model.scene().bodies;
        (0..bodies.len()).filter(|&body| bodies[body].kind != BodyKind::Obstacle)
    }

    /// A body whose forces or torques do not cancel, if there is one.
    pub(crate) fn unbalanced(&self, at: &[DVec3], table: &ForceTable) -> Option<usize> {
        let mut largest: Vec<_> = self
            .gross_forces
            .iter()
            .map(|gross| CANCELLED * gross)
            .collect();
        table.rows().for_each(|row| {
            largest[row.body] = DVec3::from(row.force).length().max(largest[row.body])
        });
        self.moving_bodies().find(|&body| {
            let points = self.nodes.mass_points(&self.model, body);
            let residual = |node: usize| self.gradient[node] * self.nodes.free[node];
            let torque = match self.nodes.rigid(&self.model, body) {
                Some(rigid) => residual(rigid.centre + 1),
                None => points
                    .clone()
                    .map(|node| (at[node] - at[points.start]).cross(residual(node)))
                    .sum(),
            };
            let force = points.map(residual).sum::<DVec3>().length();
            force.max(torque.length() / self.model.bodies()[body].size) > IMBALANCE * largest[body]
        })
    }
}
