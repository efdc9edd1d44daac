//! What the solvers need of a model beyond its public lists.

use glam::DVec3;

use super::{AppliedLoad, Attachment, HeldPin, Model, RigidBody, Surface};
use crate::{BodyKind, Frame, State};

/// Kept apart from [`Model`]'s own methods, so that it is no part of the public API.
pub trait Details {
    /// Each vertex's air drag in 1/s: the mean by mass over its elements.
    fn air_drag(&self) -> &[f64];

    /// Whether each vertex is a particle or part of a cell. The others take no part in contact.
    fn used_vertices(&self) -> &[bool];

    /// The coordinates that [`Self::prescribe`] sets: those of pins, obstacles and unused vertices.
    fn held_axes(&self) -> &[[bool; 3]];

    /// The pins of all bodies.
    fn pins(&self) -> &[HeldPin];

    /// The pins that bind to another body.
    fn attachments(&self) -> &[Attachment];

    /// The free rigid bodies, in the order of the scene.
    fn rigid_bodies(&self) -> &[RigidBody];

    /// The loads of all bodies.
    fn loads(&self) -> &[AppliedLoad];

    /// Each force field's index, once with each body that it acts on.
    fn field_targets(&self) -> impl Iterator<Item = (usize, usize)> + '_;

    /// A frame with all that follows from `state` alone: motions, and kinetic and gravitational
    /// energy. A solver adds the forces and the other energies.
    fn frame(&self, state: &State) -> Frame;

    /// Sets the [held](Self::held_axes) coordinates of `positions`, one for each vertex, to their values at `time`.
    fn prescribe(&self, time: f64, positions: &mut [[f64; 3]]);

    /// Builds the collision mesh.
    fn surface(&self) -> Surface;
}

impl Details for Model {
    fn air_drag(&self) -> &[f64] {
        &self.air_drag
    }

    fn used_vertices(&self) -> &[bool] {
        &self.used
    }

    fn held_axes(&self) -> &[[bool; 3]] {
        &self.held
    }

    fn pins(&self) -> &[HeldPin] {
        &self.pins
    }

    fn attachments(&self) -> &[Attachment] {
        &self.attachments
    }

    fn rigid_bodies(&self) -> &[RigidBody] {
        &self.rigid_bodies
    }

    fn loads(&self) -> &[AppliedLoad] {
        &self.loads
    }

    fn field_targets(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        self.scene
            .fields
            .iter()
            .enumerate()
            .flat_map(move |(index, field)| {
                let acts_on = move |body: &usize| match &field.bodies {
                    Some(bodies) => bodies.contains(body),
                    None => self.scene.bodies[*body].kind != BodyKind::Obstacle,
                };
                (0..self.bodies.len())
                    .filter(acts_on)
                    .map(move |body| (index, body))
            })
    }

    fn frame(&self, state: &State) -> Frame {
        let mut frame = Frame {
            time: state.time,
            positions: state.positions.clone(),
            velocities: state.velocities.clone(),
            contact_forces: vec![[0.0; 3]; self.rest.len()],
            motions: self.motion_rows(state.time, &state.positions),
            counters: state.counters,
            ..Frame::default()
        };
        let gravity = DVec3::from(self.scene.gravity);
        for (vertex, &mass) in self.masses.iter().enumerate() {
            if self.scene.bodies[self.vertex_bodies[vertex] as usize].kind != BodyKind::Rigid {
                let speed_squared = DVec3::from(state.velocities[vertex]).length_squared();
                frame.energies.kinetic += mass * speed_squared / 2.0;
                frame.energies.gravity -= mass * gravity.dot(state.positions[vertex].into());
            }
        }
        for rigid in &self.rigid_bodies {
            let state = rigid.state(self, &state.positions, &state.velocities);
            frame.energies.kinetic += rigid.kinetic_energy(&state);
            frame.energies.gravity -= rigid.mass * gravity.dot(state.centre.into());
        }
        frame
    }

    fn prescribe(&self, time: f64, positions: &mut [[f64; 3]]) {
        self.move_held(time, positions);
    }

    fn surface(&self) -> Surface {
        self.build_surface()
    }
}
