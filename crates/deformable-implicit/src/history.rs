//! All that carries over from step to step, and its form in a checkpoint.

use deformable_model::{Counters, Model, State};
use glam::{DMat3, DQuat, DVec3};

use crate::integrator::Kinematics;
use crate::multipliers::Row;
use crate::plan::{Impact, Pace};
use deformable_system::{Configuration, Dofs, Rigid};

const STIFFNESSES: &str = "implicit.contact_stiffness";
const RIGID: &str = "implicit.rigid";
const MULTIPLIERS: &str = "implicit.multipliers";
const CONTACTS: &str = "implicit.contacts";
const PRESSURES: &str = "implicit.pressures";
const IMPACTS: &str = "implicit.impacts";
const PACE: &str = "implicit.pace";
const BEFORE: &str = "implicit.before";

#[derive(Clone, Debug)]
pub(crate) struct History {
    pub(crate) now: Kinematics,
    /// One step earlier, for BDF2 and for the first guess of a static step.
    pub(crate) before: Option<Kinematics>,
    /// Of the contact model, then of each plane.
    pub(crate) stiffnesses: Vec<f64>,
    /// Of the constraints.
    pub(crate) multipliers: Vec<f64>,
    /// Those that act, with their multipliers.
    pub(crate) contacts: Vec<Row>,
    /// Of the sealed fluids.
    pub(crate) pressures: Vec<f64>,
    /// The positions of the joints and cables.
    pub(crate) joints: Vec<f64>,
    pub(crate) impacts: Vec<Impact>,
    pub(crate) pace: Pace,
}

impl Kinematics {
    /// The time, the nodes from `first` on with their velocities, and the rotations.
    fn pack(&self, first: usize) -> Vec<f64> {
        let vectors = self.pose.nodes[first..]
            .iter()
            .chain(&self.velocities[first..])
            .flat_map(DVec3::to_array);
        let rotations = self
            .pose
            .rotations
            .iter()
            .flat_map(|rotation| rotation.to_array());
        std::iter::once(self.time)
            .chain(vectors)
            .chain(rotations)
            .collect()
    }

    /// This instant with what [`Self::pack`] gave, if that has the right size.
    fn unpack(&self, first: usize, numbers: &[f64]) -> Option<Self> {
        let (count, mut instant) = (self.velocities.len() - first, self.clone());
        if numbers.len() != 1 + 6 * count + 4 * self.pose.rotations.len() {
            return None;
        }
        let (vectors, rotations) = numbers[1..].split_at(6 * count);
        let (nodes, velocities) = bytemuck::cast_slice(vectors).split_at(count);
        instant.time = numbers[0];
        instant.pose.nodes[first..].copy_from_slice(nodes);
        instant.velocities[first..].copy_from_slice(velocities);
        instant.pose.rotations = rotations.chunks(4).map(DQuat::from_slice).collect();
        Some(instant)
    }
}

impl History {
    /// What `state` lacks follows from its vertices. Failing that, contact has the stiffnesses `own`,
    /// and the `row_count` constraints carry no force.
    pub(crate) fn from_state(
        model: &Model,
        dofs: &Dofs,
        state: &State,
        own: Vec<f64>,
        row_count: usize,
    ) -> Self {
        let vectors = |list: &[[f64; 3]]| bytemuck::cast_slice(list).to_vec();
        let pose = Configuration {
            nodes: vectors(&state.positions),
            rotations: Vec::new(),
        };
        let mut now = Kinematics {
            time: state.time,
            pose,
            velocities: vectors(&state.velocities),
        };
        for (rigid, described) in dofs.rigids.iter().zip(model.rigid_bodies()) {
            let shown = described.state(model, &state.positions, &state.velocities);
            let rotation = DQuat::from_array(shown.rotation);
            now.pose.nodes.extend([shown.centre.into(), DVec3::ZERO]);
            now.pose.rotations.push(rotation);
            now.velocities.extend([
                shown.velocity.into(),
                rigid.inertia(rotation) * DVec3::from(shown.spin),
            ]);
        }
        let directors = state
            .extra
            .get(State::DIRECTORS)
            .map_or(&[][..], |numbers| numbers.as_chunks::<6>().0);
        let untwisted = model.twisting_rods().iter().flat_map(|(body, frames)| {
            frames.directors(&state.positions[model.bodies()[*body].vertices.clone()])
        });
        for (index, director) in untwisted.enumerate() {
            let given = directors
                .get(index)
                .filter(|_| directors.len() == dofs.directors.len());
            now.pose
                .nodes
                .push(given.map_or(director.into(), |numbers| DVec3::from_slice(numbers)));
            now.velocities
                .push(given.map_or(DVec3::ZERO, |numbers| DVec3::from_slice(&numbers[3..])));
        }
        let stored = |key: &str, first: usize| now.unpack(first, state.extra.get(key)?);
        let before = stored(BEFORE, 0).filter(|before| before.time < state.time);
        // Digits that the vertices cannot show count only if they describe the same pose.
        let exact = stored(RIGID, dofs.vertex_count()).filter(|exact| {
            let mut carried = exact.pose.clone();
            dofs.carry(&mut carried);
            carried.nodes == exact.pose.nodes && exact.vertex_velocities(dofs) == state.velocities
        });
        let mut now = exact.map_or(now, |exact| Kinematics {
            time: state.time,
            ..exact
        });
        dofs.carry(&mut now.pose);
        let multipliers = state
            .extra
            .get(MULTIPLIERS)
            .filter(|list| list.len() == row_count);
        let stored = state
            .extra
            .get(STIFFNESSES)
            .filter(|list| list.len() == own.len() && list.iter().all(|&x| x > 0.0));
        let pace = state.extra.get(PACE).filter(|_| before.is_some());
        Self {
            now,
            before,
            contacts: Vec::new(),
            joints: state.extra.get(State::JOINTS).cloned().unwrap_or_default(),
            impacts: Impact::unpack(state.extra.get(IMPACTS).map_or(&[], Vec::as_slice), model),
            pressures: state.extra.get(PRESSURES).cloned().unwrap_or_default(),
            pace: pace
                .and_then(|numbers| Pace::unpack(numbers))
                .unwrap_or_default(),
            stiffnesses: stored.cloned().unwrap_or(own),
            multipliers: multipliers.cloned().unwrap_or_else(|| vec![0.0; row_count]),
        }
    }

    pub(crate) fn read_contacts(&mut self, state: &State, vertex_count: usize, plane_count: usize) {
        let numbers = state.extra.get(CONTACTS).map_or(&[][..], Vec::as_slice);
        self.contacts = Row::unpack(numbers, vertex_count, plane_count);
    }

    pub(crate) fn to_state(&self, dofs: &Dofs, counters: Counters) -> State {
        let mut state = State::default();
        (state.time, state.counters) = (self.now.time, counters);
        state.positions =
            bytemuck::cast_slice(&self.now.pose.nodes[..dofs.vertex_count()]).to_vec();
        state.velocities = self.now.vertex_velocities(dofs);
        state
            .extra
            .insert(STIFFNESSES.into(), self.stiffnesses.clone());
        if !self.multipliers.is_empty() {
            state
                .extra
                .insert(MULTIPLIERS.into(), self.multipliers.clone());
        }
        if !self.pressures.is_empty() {
            state.extra.insert(PRESSURES.into(), self.pressures.clone());
        }
        let directors = dofs.directors.iter().flat_map(|director| {
            [
                self.now.pose.nodes[director.node],
                self.now.velocities[director.node],
            ]
        });
        for (key, numbers) in [
            (
                State::DIRECTORS,
                directors.flat_map(|vector| vector.to_array()).collect(),
            ),
            (State::JOINTS, self.joints.clone()),
            (
                IMPACTS,
                self.impacts
                    .iter()
                    .flat_map(|impact| impact.pack())
                    .collect(),
            ),
        ] {
            state
                .extra
                .extend((!numbers.is_empty()).then(|| (key.into(), numbers)));
        }
        if !self.contacts.is_empty() {
            state.extra.insert(
                CONTACTS.into(),
                self.contacts.iter().flat_map(Row::pack).collect(),
            );
        }
        if !dofs.rigids.is_empty() {
            state
                .extra
                .insert(RIGID.into(), self.now.pack(dofs.vertex_count()));
        }
        state.extra.extend(self.before.iter().flat_map(|before| {
            [
                (BEFORE.into(), before.pack(0)),
                (PACE.into(), self.pace.pack()),
            ]
        }));
        state
    }
}

impl Kinematics {
    fn vertex_velocities(&self, dofs: &Dofs) -> Vec<[f64; 3]> {
        bytemuck::cast_slice(&self.rates(dofs)[..dofs.vertex_count()]).to_vec()
    }

    /// Of a rigid body as it is turned, in the scene's axes.
    pub(crate) fn inverse_inertia(&self, dofs: &Dofs, rigid: &Rigid) -> DMat3 {
        rigid
            .inertia(self.pose.rotations[(rigid.centre - dofs.vertex_count()) / 2])
            .inverse()
    }

    /// The velocity of every node; for a rotation vector, the angular velocity.
    pub(crate) fn rates(&self, dofs: &Dofs) -> Vec<DVec3> {
        let mut velocities = self.velocities.clone();
        for rigid in &dofs.rigids {
            velocities[rigid.centre + 1] =
                self.inverse_inertia(dofs, rigid) * velocities[rigid.centre + 1];
        }
        dofs.spread(&self.pose.nodes, &mut velocities);
        velocities
    }
}
