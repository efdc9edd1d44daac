//! A frame's tables. Every force is an impulse that the solver applied, over the step.

use contact_math::FieldPoints;
use deformable_model::{ForceTable, Frame, RigidBody, Source, State, StepForces};
use glam::{DMat3, DQuat, DVec3};

use super::XpbdSolver;
use crate::prediction::{drag_factor, drag_impulse};
use crate::wrench::Wrench;
use crate::{Body, Object, Party};

/// The impulses of gravity, drag and inertia on one body.
#[derive(Default)]
struct Balance([Wrench; 3]);

/// How a mass moves within a step.
#[derive(Clone, Copy)]
struct Prediction {
    gravity: DVec3,
    step: f64,
    substep: f64,
    /// `φ`.
    factor: f64,
}

impl Balance {
    /// Adds a point mass, given its position and velocity before and after.
    fn add(
        &mut self,
        prediction: Prediction,
        mass: f64,
        drag: f64,
        [x0, v0]: [DVec3; 2],
        [x1, v1]: [DVec3; 2],
    ) {
        let slowing = drag_impulse(
            drag,
            prediction.factor,
            prediction.substep,
            x1 - x0,
            v1 - v0,
        );
        // The time average of a path that is cubic between its ends.
        let centre = x0.midpoint(x1) + (v0 - v1) * (prediction.step / 12.0);
        self.0[0] += Wrench::at(centre, prediction.gravity * (mass * prediction.step));
        self.0[1] += Wrench::at(centre, slowing * mass);
        self.0[2] += Wrench {
            force: (v0 - v1) * mass,
            torque: (x0.cross(v0) - x1.cross(v1)) * mass,
        };
    }
}

fn add_row(table: &mut ForceTable, body: usize, source: Source, mean: Wrench) {
    if mean != Wrench::default() {
        table.add(body, source, mean.force.into(), mean.torque.into());
    }
}

impl XpbdSolver {
    pub(super) fn add_energies(&self, frame: &mut Frame) {
        frame.energies.elastic = self
            .world
            .objects()
            .fold(0.0, |sum, (_, object)| sum + object.elastic_energy())
            + self.world.spring_energy();
        for (body, layout) in self.model.bodies().iter().enumerate() {
            for applied in self.loads(body) {
                let of_vertex = |vertex: usize| {
                    (
                        frame.positions[vertex],
                        frame.velocities[vertex],
                        self.model.masses()[vertex],
                    )
                };
                let (positions, velocities, masses): (Vec<_>, Vec<_>, Vec<_>) =
                    match (&applied.vertices, self.model.rigid_body(body)) {
                        (Some(chosen), _) => chosen
                            .iter()
                            .map(|&own| {
                                let (position, velocity, mass) =
                                    of_vertex(layout.vertices.start + own as usize);
                                (
                                    position,
                                    velocity,
                                    applied
                                        .masses
                                        .as_ref()
                                        .map_or(mass, |masses| masses[own as usize]),
                                )
                            })
                            .collect(),
                        (None, None) => layout.vertices.clone().map(of_vertex).collect(),
                        (None, Some(rigid)) => {
                            let now = rigid.state(&self.model, &frame.positions, &frame.velocities);
                            (vec![now.centre], vec![now.velocity], vec![rigid.mass])
                        }
                    };
                let points = FieldPoints::new(frame.time, &positions, &velocities, &masses);
                let energy = points
                    .and_then(|points| applied.load.energy(&points, &self.world.state.controls));
                frame.energies.field += energy.unwrap_or(0.0);
            }
        }
    }

    pub(super) fn step_forces(&self, before: &State, after: &State) -> StepForces {
        let mut forces = StepForces::default();
        let rate = (after.time - before.time).recip();
        let body_of = |party: Party| {
            if let Source::Body(body) = self.source(party) {
                Some(body)
            } else {
                None
            }
        };
        for exchange in &self.world.report.0.exchanges {
            for (own, other, sign) in [(0, 1, rate), (1, 0, -rate)] {
                if let (Some(body), source) = (
                    body_of(exchange.parties[own]),
                    self.source(exchange.parties[other]),
                ) {
                    add_row(&mut forces.all, body, source, exchange.total * sign);
                    add_row(&mut forces.friction, body, source, exchange.friction * sign);
                }
            }
        }
        for (attachment, &source) in self
            .world
            .state
            .attachments
            .iter()
            .zip(&self.attachment_sources)
        {
            for (&party, &impulse) in attachment.parties.iter().zip(&attachment.impulses) {
                let body = body_of(party).filter(|&body| self.model.bodies()[body].mass > 0.0);
                if let Some((body, source)) = body.zip(source) {
                    add_row(&mut forces.all, body, source, impulse * rate);
                }
            }
        }
        for index in 0..self.model.bodies().len() {
            let rigid = self.model.rigid_body(index);
            let (Balance(balance), applied) =
                match (self.object(index), self.body(index).zip(rigid)) {
                    (Some(object), _) => (
                        self.object_forces(index, object, [before, after], &mut forces.all),
                        &object.outcome.applied,
                    ),
                    (_, Some((body, rigid))) => (
                        self.rigid_balance(body, rigid, before, after),
                        &body.applied,
                    ),
                    _ => continue,
                };
            let loads = self.loads(index).iter().map(|applied| applied.source);
            let sources = [Source::Gravity, Source::Drag, Source::Inertia]
                .into_iter()
                .chain(loads);
            for (source, &impulse) in sources.zip(balance.iter().chain(applied)) {
                add_row(&mut forces.all, index, source, impulse * rate);
            }
        }
        forces
    }

    pub(super) fn add_contact_forces(&self, step: f64, frame: &mut Frame) {
        let rate = step.recip();
        for (index, layout) in self.model.bodies().iter().enumerate() {
            let impulses = self
                .object(index)
                .map(Object::contact_impulses)
                .or(self.body(index).map(|body| &body.vertex_impulses[..]));
            for (force, &impulse) in frame.contact_forces[layout.vertices.clone()]
                .iter_mut()
                .zip(impulses.unwrap_or_default())
            {
                *force = (DVec3::from(impulse) * rate).into();
            }
        }
    }

    fn prediction(&self, step: f64, substep: f64, drag: f64) -> Prediction {
        Prediction {
            gravity: self.world.state.gravity,
            step,
            substep,
            factor: drag_factor(drag, substep),
        }
    }

    /// Adds the rows of the object's pins, and returns its balance.
    fn object_forces(
        &self,
        index: usize,
        object: &Object,
        [before, after]: [&State; 2],
        table: &mut ForceTable,
    ) -> Balance {
        let (range, mut balance) = (
            self.model.bodies()[index].vertices.clone(),
            Balance::default(),
        );
        let prediction = self.prediction(
            after.time - before.time,
            object.outcome.substep,
            object.compiled().drag,
        );
        for vertex in range.clone() {
            let ends = [
                (&before.positions, &before.velocities),
                (&after.positions, &after.velocities),
            ];
            let [from, to] = ends.map(|(positions, velocities)| {
                [positions[vertex], velocities[vertex]].map(DVec3::from)
            });
            balance.add(
                prediction,
                self.model.masses()[vertex],
                self.model.air_drag()[vertex],
                from,
                to,
            );
        }
        for (number, pin) in self
            .model
            .pins()
            .iter()
            .enumerate()
            .filter(|(_, pin)| pin.body == index)
        {
            let mut total = Wrench::default();
            for &(vertex, axes) in &pin.vertices {
                if let Ok(place) = object
                    .pin_forces()
                    .binary_search_by_key(&(vertex - range.start as u32), |entry| entry.0)
                {
                    let point = DVec3::from(before.positions[vertex as usize])
                        .midpoint(after.positions[vertex as usize].into());
                    total += Wrench::at(
                        point,
                        DVec3::select(
                            axes.into(),
                            object.pin_forces()[place].1.into(),
                            DVec3::ZERO,
                        ),
                    );
                }
            }
            let clamps = object
                .drive
                .prescribed_motions
                .iter()
                .filter(|own| own.source == Source::Pin(number))
                .flat_map(|own| &own.clamps);
            total.torque += clamps
                .filter_map(|clamp| object.outcome.clamp_torques.get(clamp.0))
                .sum::<DVec3>();
            add_row(table, index, Source::Pin(number), total);
        }
        balance
    }

    fn rigid_balance(
        &self,
        body: &Body,
        rigid: &RigidBody,
        before: &State,
        after: &State,
    ) -> Balance {
        let drag = self.model.scene().bodies[rigid.body].material.air_drag;
        let (prediction, mut balance) = (
            self.prediction(after.time - before.time, body.substep, drag),
            Balance::default(),
        );
        let ends = [
            rigid.state(&self.model, &before.positions, &before.velocities),
            rigid.state(&self.model, &after.positions, &after.velocities),
        ];
        let [from, to] = ends.map(|end| [end.centre, end.velocity].map(DVec3::from));
        balance.add(prediction, rigid.mass, drag, from, to);
        let [from, to] = ends.map(|end| {
            let turn = DQuat::from_array(end.rotation);
            turn * (DMat3::from_cols_array_2d(&rigid.inertia)
                * (turn.inverse() * DVec3::from(end.spin)))
        });
        balance.0[1].torque -= from.midpoint(to) * (drag * prediction.step);
        balance.0[2].torque += from - to;
        balance
    }
}
