//! The solver's unknowns, three to a node: the model's vertices, then the centre and the turn of
//! each rigid body, whose vertices follow those two.
//!
//! A turn is the rotation vector since the step began, in the scene's axes.

use std::ops::Range;

use deformable_model::Model;
use deformable_model::internal::Details;
use glam::{DMat3, DQuat, DVec3};

use crate::linear::{Matrix, cross_matrix};

/// A value for every node, and the rotation of each rigid body from rest.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pose {
    pub(crate) nodes: Vec<DVec3>,
    pub(crate) rotations: Vec<DQuat>,
}

pub(crate) struct Rigid {
    pub(crate) body: usize,
    pub(crate) vertices: Range<usize>,
    /// Its node. The next one is its turn.
    pub(crate) centre: usize,
    /// From the centre to each vertex, at rest.
    arms: Vec<DVec3>,
    pub(crate) reach: f64,
    inertia: DMat3,
}

impl Rigid {
    pub(crate) fn inertia(&self, rotation: DQuat) -> DMat3 {
        let turn = DMat3::from_quat(rotation);
        turn * self.inertia * turn.transpose()
    }
}

/// The small rotation that a change of `turn` makes: the left Jacobian of the exponential map.
pub(crate) fn spin_per_turn(turn: DVec3) -> DMat3 {
    let (angle, cross) = (turn.length(), cross_matrix(turn));
    let [first, second] = if angle < 1e-3 {
        [0.5 - angle * angle / 24.0, 1.0 / 6.0]
    } else {
        [
            2.0 * ((angle / 2.0).sin() / angle).powi(2),
            (angle - angle.sin()) / angle.powi(3),
        ]
    };
    DMat3::IDENTITY + cross * first + cross * cross * second
}

pub(crate) struct Nodes {
    pub(crate) rigids: Vec<Rigid>,
    /// 0 for a rigid body's vertices and for turns.
    pub(crate) masses: Vec<f64>,
    pub(crate) air_drag: Vec<f64>,
    /// 1 for each coordinate that is solved for, and 0 for the others.
    pub(crate) free: Vec<DVec3>,
    pub(crate) bodies: Vec<u32>,
    /// For each vertex, the centre that it follows.
    leaders: Vec<Option<u32>>,
}

impl Nodes {
    pub(crate) fn new(model: &Model) -> Self {
        let free = |held: &[bool; 3]| DVec3::from(held.map(|held| f64::from(!held)));
        let mut nodes = Self {
            rigids: Vec::new(),
            masses: model.masses().to_vec(),
            air_drag: model.air_drag().to_vec(),
            free: model.held_axes().iter().map(free).collect(),
            bodies: model.vertex_bodies().to_vec(),
            leaders: vec![None; model.masses().len()],
        };
        for rigid in model.rigid_bodies() {
            let (vertices, centre) = (model.bodies()[rigid.body].vertices.clone(), nodes.len());
            let rest = model.rest_positions()[vertices.clone()].iter();
            let arms: Vec<_> = rest
                .map(|&x| DVec3::from(x) - DVec3::from(rigid.centre))
                .collect();
            nodes.masses[vertices.clone()].fill(0.0);
            nodes.free[vertices.clone()].fill(DVec3::ZERO);
            nodes.leaders[vertices.clone()].fill(Some(centre as u32));
            nodes.masses.extend([rigid.mass, 0.0]);
            nodes
                .air_drag
                .extend([model.scene().bodies[rigid.body].material.air_drag; 2]);
            nodes.free.extend([DVec3::ONE; 2]);
            nodes.bodies.extend([rigid.body as u32; 2]);
            nodes.rigids.push(Rigid {
                body: rigid.body,
                vertices,
                centre,
                reach: arms.iter().fold(0.0, |most, arm| arm.length().max(most)),
                arms,
                inertia: DMat3::from_cols_array_2d(&rigid.inertia),
            });
        }
        nodes
    }

    pub(crate) fn len(&self) -> usize {
        self.masses.len()
    }

    pub(crate) fn vertex_count(&self) -> usize {
        self.leaders.len()
    }

    pub(crate) fn is_carried(&self, vertex: usize) -> bool {
        self.leaders[vertex].is_some()
    }

    pub(crate) fn rigid(&self, model: &Model, body: usize) -> Option<&Rigid> {
        let centre = self.leaders[model.bodies()[body].vertices.start]? as usize;
        Some(&self.rigids[(centre - self.vertex_count()) / 2])
    }

    /// Metres moved per unit of a node: 1, or for a turn the reach of its body.
    pub(crate) fn lever(&self, node: usize) -> f64 {
        match node.checked_sub(self.vertex_count()) {
            Some(index) if index % 2 == 1 => self.rigids[index / 2].reach,
            _ => 1.0,
        }
    }

    /// The size in newtons of a force or torque on a node.
    pub(crate) fn as_force(&self, node: usize, load: DVec3) -> f64 {
        load.length() / self.lever(node)
    }

    /// The nodes that carry a body's mass.
    pub(crate) fn mass_points(&self, model: &Model, body: usize) -> Range<usize> {
        match self.rigid(model, body) {
            Some(rigid) => rigid.centre..rigid.centre + 1,
            None => model.bodies()[body].vertices.clone(),
        }
    }

    /// Puts the rigid bodies' vertices in their places.
    pub(crate) fn carry(&self, pose: &mut Pose) {
        for (rigid, &rotation) in self.rigids.iter().zip(&pose.rotations) {
            let (centre, turn) = (pose.nodes[rigid.centre], DMat3::from_quat(rotation));
            let vertices = pose.nodes[rigid.vertices.clone()].iter_mut();
            vertices
                .zip(&rigid.arms)
                .for_each(|(x, &arm)| *x = centre + turn * arm);
        }
    }

    /// `to = from + share × direction`, with rigid bodies on their arcs.
    pub(crate) fn advance(&self, from: &Pose, direction: &[DVec3], share: f64, to: &mut Pose) {
        to.nodes.clear();
        to.nodes
            .extend(from.nodes.iter().zip(direction).map(|(x, p)| x + p * share));
        let turned = |(rigid, &rotation): (&Rigid, &DQuat)| {
            let [old, new] = [&from.nodes, &to.nodes]
                .map(|nodes| DQuat::from_scaled_axis(nodes[rigid.centre + 1]));
            (new * old.inverse() * rotation).normalize()
        };
        to.rotations = self
            .rigids
            .iter()
            .zip(&from.rotations)
            .map(turned)
            .collect();
        self.carry(to);
    }

    /// Gives the rigid bodies' vertices the rates that follow from those of centres and turns.
    pub(crate) fn spread(&self, at: &[DVec3], rates: &mut [DVec3]) {
        for rigid in &self.rigids {
            let (shift, turn) = (
                rates[rigid.centre],
                spin_per_turn(at[rigid.centre + 1]) * rates[rigid.centre + 1],
            );
            for vertex in rigid.vertices.clone() {
                rates[vertex] = shift + turn.cross(at[vertex] - at[rigid.centre]);
            }
        }
    }

    /// Adds a force on a vertex to the nodes that carry it.
    pub(crate) fn add_force(&self, at: &[DVec3], vertex: usize, force: DVec3, sums: &mut [DVec3]) {
        match self.leaders[vertex] {
            None => sums[vertex] += force,
            Some(centre) => {
                sums[centre as usize] += force;
                let torque = (at[vertex] - at[centre as usize]).cross(force);
                sums[centre as usize + 1] +=
                    spin_per_turn(at[centre as usize + 1]).transpose() * torque;
            }
        }
    }

    /// Adds a block of a symmetric matrix over vertices, whose mirror image is also given.
    pub(crate) fn add_block(
        &self,
        at: &[DVec3],
        pair: [u32; 2],
        block: DMat3,
        matrix: &mut Matrix,
    ) {
        let [row, column] = pair.map(|vertex| vertex as usize);
        if !self.is_carried(row) && !self.is_carried(column) {
            if row <= column && self.free[row] + self.free[column] != DVec3::ZERO {
                matrix.add(pair[0], pair[1], block);
            }
            return;
        }
        for (row, left) in self.jacobian(at, row) {
            for (column, right) in self.jacobian(at, column).filter(|entry| row <= entry.0) {
                matrix.add(row, column, left.transpose() * block * right);
            }
        }
    }

    /// How a vertex moves with each node.
    fn jacobian(&self, at: &[DVec3], vertex: usize) -> impl Iterator<Item = (u32, DMat3)> {
        let leader = self.leaders[vertex];
        let turn = leader.map(|centre| {
            (
                centre + 1,
                cross_matrix(at[centre as usize] - at[vertex])
                    * spin_per_turn(at[centre as usize + 1]),
            )
        });
        std::iter::once((leader.unwrap_or(vertex as u32), DMat3::IDENTITY)).chain(turn)
    }

    /// A point for each node: a turn lies at its centre.
    pub(crate) fn places(&self, nodes: &[DVec3]) -> Vec<DVec3> {
        let mut places = nodes.to_vec();
        self.rigids
            .iter()
            .for_each(|rigid| places[rigid.centre + 1] = places[rigid.centre]);
        places
    }
}
