//! One time step as a minimisation: the inertial part of it.

use std::f64::consts::TAU;

use deformable_model::free_rotation;
use glam::{DMat3, DQuat, DVec3};

use crate::Integrator;
use crate::linear::Matrix;
use crate::nodes::{Nodes, Pose};

/// Positions and velocities at one time.
#[derive(Clone, Debug, Default)]
pub(crate) struct Instant {
    pub(crate) time: f64,
    pub(crate) pose: Pose,
    /// For a turn, the angular momentum: carrying that over is what conserves it.
    pub(crate) velocities: Vec<DVec3>,
}

/// Inertia and air drag act on a node with `−weight (x − predicted)`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Step {
    /// When the step ends.
    pub(crate) time: f64,
    pub(crate) length: f64,
    /// `τ` in `v = (x − origin) / τ` and `a = (v − base_velocity) / τ`.
    pub(crate) lag: f64,
    pub(crate) is_static: bool,
    origin: Vec<DVec3>,
    base_velocity: Vec<DVec3>,
    /// Per unit of `masses`, or of `turning`.
    weights: Vec<f64>,
    masses: Vec<f64>,
    turning: Vec<Turning>,
    pub(crate) predicted: Vec<DVec3>,
}

/// How a rigid body would turn in the step if no torque acted.
#[derive(Clone, Copy, Debug)]
struct Turning {
    node: usize,
    momentum: DVec3,
    half_turn: DQuat,
    /// After that half turn.
    inertia: DMat3,
}

/// The steady angular velocity that turns a free body as it turns in `length` seconds.
fn free_spin(inertia: DMat3, momentum: DVec3, length: f64) -> DVec3 {
    let inverse = inertia.inverse();
    let turn = free_rotation(&inverse.to_cols_array_2d(), momentum.into(), length);
    let turn = DQuat::from_array(turn);
    let (axis, sine) = turn.xyz().normalize_and_length();
    let angle = 2.0 * sine.atan2(turn.w);
    // A quaternion does not show whole turns.
    let turns = ((axis.dot(inverse * momentum) * length - angle) / TAU).round();
    if sine > 0.0 {
        axis * ((angle + TAU * turns) / length)
    } else {
        DVec3::ZERO
    }
}

/// BDF2 starts each quantity from this mix of its present and its previous value.
pub(crate) const BDF2_WEIGHTS: [f64; 2] = [4.0 / 3.0, -1.0 / 3.0];

impl Step {
    /// The step from `now` to `time`: BDF2 if the state one equal step `before` is given.
    pub(crate) fn new(
        nodes: &Nodes,
        integrator: Integrator,
        now: &Instant,
        before: Option<&Instant>,
        time: f64,
    ) -> Self {
        let length = time - now.time;
        let mix = |list: fn(&Instant) -> &Vec<DVec3>| match before {
            Some(before) => list(now)
                .iter()
                .zip(list(before))
                .map(|(a, b)| a + (b - a) * BDF2_WEIGHTS[1])
                .collect(),
            None => list(now).clone(),
        };
        let (mut origin, mut base_velocity) = (
            mix(|state| &state.pose.nodes),
            mix(|state| &state.velocities),
        );
        let lag = if before.is_some() {
            2.0 * length / 3.0
        } else {
            length
        };
        let mut turning = Vec::new();
        for (rigid, &rotation) in nodes.rigids.iter().zip(&now.pose.rotations) {
            let (node, momentum) = (rigid.centre + 1, base_velocity[rigid.centre + 1]);
            let spin = free_spin(rigid.inertia(rotation), momentum, length);
            let half_turn = DQuat::from_scaled_axis(spin * (length / 2.0));
            (origin[node], base_velocity[node]) = (spin * (length - lag), spin);
            turning.push(Turning {
                node,
                momentum,
                half_turn,
                inertia: rigid.inertia(half_turn * rotation),
            });
        }
        let is_static = integrator == Integrator::Static;
        let (weights, predicted) = (0..origin.len())
            .map(|node| {
                let drag = nodes.air_drag[node] * lag;
                // Euler integrates drag exactly: v = e^(−ch) v₀ + h φ f/m, with φ = (1 − e^(−ch))/(ch).
                let (kept, mobility) = match before {
                    _ if drag == 0.0 => (1.0, 1.0),
                    None => ((-drag).exp(), -(-drag).exp_m1() / drag),
                    Some(_) => ((1.0 + drag).recip(), (1.0 + drag).recip()),
                };
                let weight = if is_static {
                    0.0
                } else {
                    (lag * lag * mobility).recip()
                };
                (weight, origin[node] + base_velocity[node] * (lag * kept))
            })
            .unzip();
        let masses = nodes.masses.clone();
        Self {
            time,
            length,
            lag,
            is_static,
            origin,
            base_velocity,
            weights,
            masses,
            turning,
            predicted,
        }
    }

    /// `1/τ` for damping, which a static step has none of.
    pub(crate) fn damping_rate(&self) -> f64 {
        if self.is_static {
            0.0
        } else {
            self.lag.recip()
        }
    }

    /// For a turn, the angular velocity.
    pub(crate) fn velocities(&self, nodes: &[DVec3]) -> Vec<DVec3> {
        nodes
            .iter()
            .zip(&self.origin)
            .map(|(x, origin)| (x - origin) / self.lag)
            .collect()
    }

    /// The state in which the step ends at `pose`.
    pub(crate) fn finish(&self, mut pose: Pose) -> Instant {
        let mut velocities = self.velocities(&pose.nodes);
        for &Turning {
            node,
            momentum,
            half_turn,
            inertia,
        } in &self.turning
        {
            // The momentum stays with the body where that turns otherwise than it would freely.
            // Else a slender body would be left spinning about its length.
            let impulse = half_turn * (inertia * (velocities[node] - self.base_velocity[node]));
            let turn = DQuat::from_scaled_axis(std::mem::take(&mut pose.nodes[node]));
            velocities[node] =
                (turn * (half_turn * half_turn).inverse()).normalize() * (momentum + impulse);
        }
        if self.is_static {
            velocities.fill(DVec3::ZERO);
        }
        Instant {
            time: self.time,
            pose,
            velocities,
        }
    }

    /// Replaces `product` by the mass matrix times `value` of each node.
    fn weigh(&self, value: impl Fn(usize) -> DVec3, product: &mut Vec<DVec3>) {
        product.clear();
        product.extend(
            self.masses
                .iter()
                .enumerate()
                .map(|(node, mass)| value(node) * mass),
        );
        self.turning
            .iter()
            .for_each(|&Turning { node, inertia, .. }| product[node] = inertia * value(node));
    }

    /// Inertia and drag together. They are linear in `nodes`.
    pub(crate) fn resistance(&self, nodes: &[DVec3], forces: &mut Vec<DVec3>) {
        self.weigh(
            |node| (self.predicted[node] - nodes[node]) * self.weights[node],
            forces,
        );
    }

    /// `−m a`.
    pub(crate) fn inertia(&self, nodes: &[DVec3]) -> Vec<DVec3> {
        let mut forces = Vec::new();
        let behind =
            |node: usize| self.origin[node] + self.base_velocity[node] * self.lag - nodes[node];
        self.weigh(|node| behind(node) / (self.lag * self.lag), &mut forces);
        forces
    }

    /// Adds the stiffness of inertia and drag, and that of `extra` more per unit of mass.
    pub(crate) fn add_hessian(&self, extra: impl Fn(usize) -> f64, matrix: &mut Matrix) {
        for (node, mass) in self.masses.iter().enumerate() {
            matrix.add_to_slot(
                node as u32,
                &(DMat3::IDENTITY * (mass * (self.weights[node] + extra(node)))),
            );
        }
        for &Turning { node, inertia, .. } in &self.turning {
            matrix.add_to_slot(node as u32, &(inertia * (self.weights[node] + extra(node))));
        }
    }
}
