//! The arrays that one island's constraints work on.

use glam::DVec3;

use crate::lanes::Node;
use crate::rigid_body::RigidBody;

/// Velocities are implied: `v = (x − xⁿ) / h`.
#[derive(Debug, Default)]
pub(crate) struct Arrays {
    /// Each object's particles and edge rotations, and then the vertices of bodies, which have no
    /// weight.
    pub(crate) nodes: Vec<Node>,
    /// `xⁿ`.
    pub(crate) previous: Vec<Node>,
    /// Sums `−h²` times the force on each pinned node. Empty if there are no pins.
    pub(crate) reactions: Vec<Node>,
    /// What contacts have given each node, in N·s. Empty if there is nothing to touch.
    pub(crate) impulses: Vec<DVec3>,
    pub(crate) rigid_bodies: Vec<RigidBody>,
    pub(crate) has_free_body: bool,
    /// Whether a budget has made the substeps too long.
    pub(crate) is_rationed: bool,
    /// What all positions are measured from, so that a distant island keeps its digits.
    pub(crate) origin: DVec3,
    /// `h`, in seconds.
    pub(crate) substep: f64,
    /// How many true substeps that stands for.
    pub(crate) span: f64,
    /// `g h²`.
    pub(crate) fall: DVec3,
}

impl Arrays {
    /// The part of a body's predicted motion that gravity has added in this substep.
    pub(crate) fn fall_of(&self, body: &RigidBody) -> DVec3 {
        if body.is_free() {
            self.fall
        } else {
            DVec3::ZERO
        }
    }

    /// Notes `h²` times a force on a node, in case it is pinned.
    pub(crate) fn react_at(&mut self, node: usize, push: DVec3) {
        if let Some(reaction) = self.reactions.get_mut(node) {
            reaction.position -= push / self.span;
        }
    }

    /// Turns what free bodies have been pushed into their poses and velocities.
    pub(crate) fn settle_bodies(&mut self) {
        for rigid_body in self
            .rigid_bodies
            .iter_mut()
            .filter(|rigid_body| rigid_body.is_free())
        {
            rigid_body.settle(self.substep, &mut self.nodes);
        }
    }

    /// Replaces a free body's motion in this substep by a translation from `start`.
    pub(crate) fn slide_body(&mut self, rigid_body: usize, displacement: DVec3, start: &[Node]) {
        let rigid_body = &mut self.rigid_bodies[rigid_body];
        rigid_body.slide(displacement, self.substep);
        for node in rigid_body.nodes.clone() {
            self.nodes[node].position = start[node].position + displacement;
        }
    }
}
