//! The vector between two material points, and the contact that keeps it long enough.

use glam::DVec3;

use crate::arrays::Stage;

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
    pub(crate) movers: [u32; 2],
    /// From those bodies' centres.
    pub(crate) arms: [DVec3; 2],
}

/// The overlap that one sweep leaves is at most about this many times what a substep adds.
const RESIDUE: f64 = 3.0;
const SIGNS: [f64; 2] = [1.0, -1.0];

impl Link {
    pub(crate) const EMPTY: Self = Self {
        len: 0,
        nodes: [0; 4],
        weights: [0.0; 4],
        movers: [FIXED; 2],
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

    /// Lets `mover` take the push at one end, at `point`, if it is free.
    pub(crate) fn add_mover(
        &mut self,
        end: usize,
        mover: Option<usize>,
        point: DVec3,
        stage: &Stage,
    ) {
        if let Some(mover) = mover.filter(|&mover| stage.movers[mover].is_free()) {
            (self.movers[end], self.arms[end]) = (mover as u32, point - stage.movers[mover].centre);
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
            .filter(|&end| self.movers[end] != FIXED)
            .map(|end| (self.movers[end] as usize, self.arms[end], SIGNS[end]))
    }

    #[inline]
    pub(crate) fn has_mover(&self) -> bool {
        self.movers != [FIXED; 2]
    }

    /// At the start of the substep, and now.
    #[inline]
    pub(crate) fn vectors(&self, stage: &Stage) -> [DVec3; 2] {
        let (mut before, mut now) = (DVec3::ZERO, DVec3::ZERO);
        for (node, weight) in self.terms() {
            before += stage.previous[node].position * weight;
            now += stage.nodes[node].position * weight;
        }
        for (mover, arm, sign) in self.free_ends() {
            before += stage.movers[mover].shift.at(arm) * sign;
            now += stage.movers[mover].nudge.at(arm) * sign;
        }
        [before, now]
    }

    /// How far a unit push along the unit vector `direction` lengthens it.
    #[inline]
    pub(crate) fn mobility(&self, direction: DVec3, stage: &Stage) -> f64 {
        let nodes = self
            .terms()
            .map(|(node, weight)| weight * weight * stage.nodes[node].weight);
        let movers = self.free_ends().map(|(mover, arm, _)| {
            stage.movers[mover]
                .response(arm, direction)
                .at(arm)
                .dot(direction)
        });
        nodes.sum::<f64>() + movers.sum::<f64>()
    }

    /// Applies `h²` times a force.
    #[inline]
    pub(crate) fn push(&self, push: DVec3, stage: &mut Stage) {
        for (node, weight) in self.terms() {
            let node = &mut stage.nodes[node];
            node.position += push * (weight * node.weight);
        }
        for (mover, arm, sign) in self.free_ends() {
            let mover = &mut stage.movers[mover];
            let response = mover.response(arm, push * sign);
            mover.nudge.linear += response.linear;
            mover.nudge.angular += response.angular;
        }
    }

    /// Moves the ends as [`push`](Self::push) does, but gives them no velocity.
    fn shift(&self, push: DVec3, stage: &mut Stage) {
        self.push(push, stage);
        for (node, weight) in self.terms() {
            stage.previous[node].position += push * (weight * stage.nodes[node].weight);
        }
        for (mover, arm, sign) in self.free_ends() {
            let mover = &mut stage.movers[mover];
            let response = mover.response(arm, push * sign);
            mover.shift.linear += response.linear;
            mover.shift.angular += response.angular;
        }
    }
}

/// An inelastic contact with Coulomb friction, linearised for one substep.
#[derive(Clone, Debug)]
pub(super) struct Contact {
    /// What found it, so that a later sweep does not add it again.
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
    /// Whether that overlap is pushed out by force. One sweep leaves a loaded pile some overlap, and
    /// shifting it away would leave the pile a velocity while it stands still.
    pub(super) recovers: bool,
    /// An overlap beyond this is reported.
    pub(super) alarm: f64,
    pub(super) alarmed: bool,
    /// `h²` times the normal force.
    pub(super) pressure: f64,
    /// `h²` times the friction force.
    pub(super) grip: DVec3,
}

impl Contact {
    #[inline]
    pub(super) fn solve(&mut self, stage: &mut Stage) {
        let (link, normal) = (&self.link, self.normal);
        let mobility = link.mobility(normal, stage);
        let gaps = |stage: &Stage| {
            let [before, now] = link.vectors(stage);
            (before + self.offsets[0], now + self.offsets[1])
        };
        let (before, now) = gaps(stage);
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
            link.shift(normal * ((overlap - self.slop) * inverse), stage);
        }
        let owed = overlap.min(if self.recovers { self.slop } else { 0.0 });
        let change = ((closing + owed) * inverse).max(-self.pressure);
        if change == 0.0 && self.pressure == 0.0 {
            return;
        }
        self.pressure += change;
        let mut push = normal * change;
        if self.friction > 0.0 {
            let (mut slip, mut inverse) = ((now - before).reject_from_normalized(normal), inverse);
            if link.has_mover() {
                link.push(std::mem::take(&mut push), stage);
                let (before, now) = gaps(stage);
                slip = (now - before).reject_from_normalized(normal);
                // One scale for every direction, so that sliding friction ends up against the slip.
                let (u, v) = normal.any_orthonormal_pair();
                inverse = link.mobility(u, stage).max(link.mobility(v, stage)).recip();
            }
            let grip = (self.grip - slip * inverse).clamp_length_max(self.friction * self.pressure);
            push += grip - std::mem::replace(&mut self.grip, grip);
        }
        link.push(push, stage);
    }

    /// Adds as much of `h²` times a force as is admissible, and returns that.
    pub(super) fn add_force(&mut self, more: DVec3, stage: &mut Stage) -> DVec3 {
        let (before, wanted) = (self.force(), self.force() + more);
        self.pressure = wanted.dot(self.normal).max(0.0);
        self.grip = (wanted.reject_from_normalized(self.normal))
            .clamp_length_max(self.friction * self.pressure);
        self.link.push(self.force() - before, stage);
        self.force() - before
    }

    /// `h²` times the force on the first end.
    pub(super) fn force(&self) -> DVec3 {
        self.normal * self.pressure + self.grip
    }
}

impl Stage {
    pub(crate) fn react(&mut self, link: &Link, push: DVec3) {
        link.terms()
            .for_each(|(node, weight)| self.react_at(node, push * weight));
    }
}
