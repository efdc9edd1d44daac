//! The vector between two material points, and the contact that keeps it long enough.

use glam::DVec3;

use super::settling::Unilateral;
use crate::arrays::Arrays;

/// Stands for no free body.
pub(crate) const FIXED: u32 = u32::MAX;

/// `Σ cᵢ xᵢ`, plus whatever free bodies at its two ends have been pushed within this substep.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    /// How many of `nodes` are used.
    pub(crate) len: u8,
    pub(crate) nodes: [u32; 4],
    /// `c`: positive at the first end, negative at the second.
    pub(crate) weights: [f64; 4],
    /// The free body at each end, or [`FIXED`].
    pub(crate) rigid_bodies: [u32; 2],
    /// From those bodies' centres.
    pub(crate) arms: [DVec3; 2],
}

/// The overlap that one iteration leaves is at most about this many times what a substep adds.
const RESIDUE: f64 = 3.0;
const SIGNS: [f64; 2] = [1.0, -1.0];

impl Link {
    pub(crate) const EMPTY: Self = Self {
        len: 0,
        nodes: [0; 4],
        weights: [0.0; 4],
        rigid_bodies: [FIXED; 2],
        arms: [DVec3::ZERO; 2],
    };

    pub(crate) fn add_node(&mut self, node: u32, weight: f64) {
        if weight != 0.0 {
            (
                self.nodes[usize::from(self.len)],
                self.weights[usize::from(self.len)],
            ) = (node, weight);
            self.len += 1;
        }
    }

    /// Lets `rigid_body` take the push at one end, at `point`, if it is free.
    pub(crate) fn add_rigid_body(
        &mut self,
        end: usize,
        rigid_body: Option<usize>,
        point: DVec3,
        arrays: &Arrays,
    ) {
        if let Some(rigid_body) =
            rigid_body.filter(|&rigid_body| arrays.rigid_bodies[rigid_body].is_free())
        {
            (self.rigid_bodies[end], self.arms[end]) = (
                rigid_body as u32,
                point - arrays.rigid_bodies[rigid_body].centre,
            );
        }
    }

    #[inline]
    pub(crate) fn terms(&self) -> impl Iterator<Item = (usize, f64)> {
        self.nodes
            .iter()
            .zip(&self.weights)
            .take(self.len.into())
            .map(|(&node, &weight)| (node as usize, weight))
    }

    #[inline]
    fn free_ends(&self) -> impl Iterator<Item = (usize, DVec3, f64)> {
        (0..2)
            .filter(|&end| self.rigid_bodies[end] != FIXED)
            .map(|end| (self.rigid_bodies[end] as usize, self.arms[end], SIGNS[end]))
    }

    #[inline]
    pub(crate) fn has_rigid_body(&self) -> bool {
        self.rigid_bodies != [FIXED; 2]
    }

    /// At the start of the substep, and now.
    #[inline]
    pub(crate) fn vectors(&self, arrays: &Arrays) -> [DVec3; 2] {
        let (mut before, mut now) = (DVec3::ZERO, DVec3::ZERO);
        for (node, weight) in self.terms() {
            before += arrays.previous[node].position * weight;
            now += arrays.nodes[node].position * weight;
        }
        for (rigid_body, arm, sign) in self.free_ends() {
            before += arrays.rigid_bodies[rigid_body].shift.at(arm) * sign;
            now += arrays.rigid_bodies[rigid_body].nudge.at(arm) * sign;
        }
        [before, now]
    }

    /// How far a unit push along the unit vector `direction` lengthens it.
    #[inline]
    pub(crate) fn mobility(&self, direction: DVec3, arrays: &Arrays) -> f64 {
        let nodes = self
            .terms()
            .map(|(node, weight)| weight * weight * arrays.nodes[node].weight);
        let rigid_bodies = self.free_ends().map(|(rigid_body, arm, _)| {
            arrays.rigid_bodies[rigid_body]
                .response(arm, direction)
                .at(arm)
                .dot(direction)
        });
        nodes.sum::<f64>() + rigid_bodies.sum::<f64>()
    }

    /// Applies `h²` times a force.
    #[inline]
    pub(crate) fn push(&self, push: DVec3, arrays: &mut Arrays) {
        for (node, weight) in self.terms() {
            let node = &mut arrays.nodes[node];
            node.position += push * (weight * node.weight);
        }
        for (rigid_body, arm, sign) in self.free_ends() {
            arrays.rigid_bodies[rigid_body].push(arm, push * sign);
        }
    }

    /// Moves the ends as [`push`](Self::push) does, but gives them no velocity.
    fn shift(&self, push: DVec3, arrays: &mut Arrays) {
        for (node, weight) in self.terms() {
            let moved = push * (weight * arrays.nodes[node].weight);
            arrays.nodes[node].position += moved;
            arrays.previous[node].position += moved;
        }
        for (rigid_body, arm, sign) in self.free_ends() {
            arrays.rigid_bodies[rigid_body].displace(arm, push * sign);
        }
    }
}

/// Newton's restitution between two bodies.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rebound {
    pub(super) share: f64,
    /// They bounce if they close by more than this in a substep,
    pub(super) least: f64,
    /// beyond what gravity adds to the motion of the first against the second.
    pub(super) fall: DVec3,
}

impl Rebound {
    /// How far two points part in this substep, if they are predicted to close by more than their `gap`.
    pub(super) fn parting(self, normal: DVec3, closing: f64, gap: f64) -> Option<f64> {
        let (fall, height) = (-normal.dot(self.fall), gap.max(0.0));
        let arrival = closing - fall;
        // They end `p` further apart, with the energy of a bounce at touch: `p² + 2 fall (height + p) = e² (arrival² + 2 fall height)`.
        let kept = self.share.powi(2) * (arrival * arrival + 2.0 * fall * height);
        let parting = (kept - 2.0 * fall * height + fall * fall).sqrt() - fall;
        (closing > gap && arrival > self.least && parting > 0.0).then_some(parting)
    }
}

/// An inelastic contact with Coulomb friction, linearised for one substep.
#[derive(Clone, Debug)]
pub(super) struct Contact {
    /// What found it, so that a later iteration does not add it again.
    pub(super) key: [u32; 5],
    /// The participants at its two ends.
    pub(super) ends: [u32; 2],
    pub(super) link: Link,
    /// Added to the link's vectors, so that their normal parts are the gaps.
    pub(super) offsets: [DVec3; 2],
    pub(super) point: DVec3,
    /// From the second end to the first.
    pub(super) normal: DVec3,
    pub(super) friction: f64,
    /// The overlap that is not shifted away.
    pub(super) slop: f64,
    /// Whether that overlap is pushed out by force. One iteration leaves a loaded pile some
    /// overlap, and shifting it away would leave the pile a velocity while it stands still.
    pub(super) recovers: bool,
    /// An overlap beyond this is reported.
    pub(super) alarm: f64,
    pub(super) alarmed: bool,
    /// `h²` times the normal force.
    pub(super) normal_multiplier: f64,
    /// `h²` times the friction force.
    pub(super) friction_multiplier: DVec3,
}

impl Contact {
    /// One without friction, which shifts any overlap away and raises no alarm.
    #[inline]
    pub(super) fn new(
        ends: [u32; 2],
        link: Link,
        offsets: [DVec3; 2],
        (point, normal): (DVec3, DVec3),
    ) -> Self {
        Self {
            key: [0; 5],
            ends,
            link,
            offsets,
            point,
            normal,
            friction: 0.0,
            slop: 0.0,
            recovers: false,
            alarm: f64::INFINITY,
            alarmed: false,
            normal_multiplier: 0.0,
            friction_multiplier: DVec3::ZERO,
        }
    }

    /// How much deeper it would end than it starts, or than it should if it starts apart.
    #[inline]
    pub(super) fn shortfall(&self, arrays: &Arrays) -> f64 {
        let [before, now] = self.link.vectors(arrays);
        self.normal.dot(before + self.offsets[0]).min(0.0) - self.normal.dot(now + self.offsets[1])
    }
}

impl Unilateral for Contact {
    #[inline]
    fn solve(&mut self, arrays: &mut Arrays) {
        let (link, normal) = (&self.link, self.normal);
        let mobility = link.mobility(normal, arrays);
        let gaps = |arrays: &Arrays| {
            let [before, now] = link.vectors(arrays);
            (before + self.offsets[0], now + self.offsets[1])
        };
        let (before, now) = gaps(arrays);
        let (overlap, closing) = (-normal.dot(before), normal.dot(before - now));
        // Pins that are driven in meet no resistance, so there a small overlap is only the start.
        self.alarmed |=
            overlap > self.alarm || mobility == 0.0 && closing > 0.0 && overlap > self.alarm / 10.0;
        if !(mobility > 0.0 && closing.is_finite()) {
            return;
        }
        let inverse = mobility.recip();
        if self.recovers {
            self.slop = self.slop.max(RESIDUE * closing);
        }
        if overlap > self.slop {
            link.shift(normal * ((overlap - self.slop) * inverse), arrays);
        }
        let owed = overlap.min(if self.recovers { self.slop } else { 0.0 });
        let change = ((closing + owed) * inverse).max(-self.normal_multiplier);
        if change == 0.0 && self.normal_multiplier == 0.0 {
            return;
        }
        self.normal_multiplier += change;
        let mut push = normal * change;
        if self.friction > 0.0 {
            let (mut slip, mut inverse) = ((now - before).reject_from_normalized(normal), inverse);
            if link.has_rigid_body() {
                link.push(std::mem::take(&mut push), arrays);
                let (before, now) = gaps(arrays);
                slip = (now - before).reject_from_normalized(normal);
                // One scale for every direction, so that sliding friction ends up against the slip.
                let (u, v) = normal.any_orthonormal_pair();
                inverse = link
                    .mobility(u, arrays)
                    .max(link.mobility(v, arrays))
                    .recip();
            }
            let friction_multiplier = (self.friction_multiplier - slip * inverse)
                .clamp_length_max(self.friction * self.normal_multiplier);
            push += friction_multiplier
                - std::mem::replace(&mut self.friction_multiplier, friction_multiplier);
        }
        link.push(push, arrays);
    }

    fn add_force(&mut self, more: DVec3, arrays: &mut Arrays) -> DVec3 {
        let (before, wanted) = (self.force(), self.force() + more);
        self.normal_multiplier = wanted.dot(self.normal).max(0.0);
        self.friction_multiplier = (wanted.reject_from_normalized(self.normal))
            .clamp_length_max(self.friction * self.normal_multiplier);
        self.link.push(self.force() - before, arrays);
        self.force() - before
    }

    fn force(&self) -> DVec3 {
        self.normal * self.normal_multiplier + self.friction_multiplier
    }
}

impl Arrays {
    pub(crate) fn react(&mut self, link: &Link, push: DVec3) {
        link.terms()
            .for_each(|(node, weight)| self.react_at(node, push * weight));
    }
}
