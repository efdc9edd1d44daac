//! Bounds on how far things have moved, which let distant pairs go unexamined.
//!
//! A pair is passed over only while it provably makes no contact. What is solved therefore follows
//! from the positions alone, and no cache can change a result.

use glam::DVec3;

use super::Participant;
use crate::arrays::Arrays;
use crate::lanes::*;

/// Leaves room for rounding, and for the curved path of a turning body.
/// A larger value only has pairs examined sooner.
const SAFETY: f64 = 1.05;

/// An upper bound on some motion.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct MotionBound {
    /// Of any node relative to any other.
    pub(super) between_nodes: f64,
    /// Of any node relative to any body's shape.
    pub(super) against_shapes: f64,
}

#[derive(Debug, Default)]
pub(super) struct MotionTracker {
    /// The nodes at the start of the substep, before overlaps were shifted away.
    pub(super) start: Vec<Node>,
    /// Summed up to then.
    pub(super) elapsed: MotionBound,
    /// Since then.
    pub(super) stride: MotionBound,
    /// The motion that all nodes have in common since then.
    pub(super) drift: DVec3,
}

impl MotionTracker {
    pub(super) fn reset(&mut self, arrays: &mut Arrays) {
        self.start.clone_from(&arrays.nodes);
        arrays
            .rigid_bodies
            .iter_mut()
            .for_each(|rigid_body| rigid_body.start = rigid_body.now);
        (self.elapsed, self.stride) = Default::default();
    }

    /// Starts a substep.
    pub(super) fn tick(&mut self, participants: &[Participant], arrays: &mut Arrays) {
        self.measure(participants, arrays);
        self.elapsed = self.reach();
        for range in participants
            .iter()
            .filter(|p| p.moves)
            .map(|p| p.nodes.clone())
        {
            self.start[range.clone()].copy_from_slice(&arrays.nodes[range]);
        }
        arrays
            .rigid_bodies
            .iter_mut()
            .for_each(|rigid_body| rigid_body.start = rigid_body.now);
    }

    pub(super) fn measure(&mut self, participants: &[Participant], arrays: &Arrays) {
        let (mut low, mut high) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
        for participant in participants.iter().filter(|p| !p.nodes.is_empty()) {
            let range = participant.nodes.clone();
            let (own_low, own_high) = match participant.moves {
                true => displacement_box(&self.start[range.clone()], &arrays.nodes[range]),
                false => (DVec3::ZERO, DVec3::ZERO),
            };
            (low, high) = (low.min(own_low), high.max(own_high));
        }
        if low.x > high.x {
            (low, high) = (DVec3::ZERO, DVec3::ZERO);
        }
        let shapes = arrays
            .rigid_bodies
            .iter()
            .map(|rigid_body| rigid_body.surface_motion_bound())
            .fold(0.0, f64::max);
        self.stride = MotionBound {
            between_nodes: SAFETY * low.distance(high),
            against_shapes: SAFETY * (low.abs().max(high.abs()).length() + shapes),
        };
        self.drift = Some(low.midpoint(high))
            .filter(|drift| drift.is_finite())
            .unwrap_or_default();
    }

    /// Up to the positions last measured.
    pub(super) fn reach(&self) -> MotionBound {
        MotionBound {
            between_nodes: self.elapsed.between_nodes + self.stride.between_nodes,
            against_shapes: self.elapsed.against_shapes + self.stride.against_shapes,
        }
    }
}

/// The box around all displacements that are numbers.
fn displacement_box(from: &[Node], to: &[Node]) -> (DVec3, DVec3) {
    let (pairs, last) = (
        from.as_chunks::<2>().0.iter().zip(to.as_chunks::<2>().0),
        from.len() - 1,
    );
    let tail = ([from[last]; 2], [to[last]; 2]);
    let [low, high]: [[Node; 2]; 2] = vectorize!(simd => {
        let (mut low, mut high) = (F::splat(simd, f64::INFINITY), F::splat(simd, f64::NEG_INFINITY));
        for (from, to) in pairs.chain([(&tail.0, &tail.1)]) {
            let change = F::load_array_ref(simd, bytemuck::cast_ref(to)) - F::load_array_ref(simd, bytemuck::cast_ref(from));
            (low, high) = (low.min_precise(change), high.max_precise(change));
        }
        bytemuck::cast([low.to_array(), high.to_array()])
    });
    (
        low[0].position.min(low[1].position),
        high[0].position.max(high[1].position),
    )
}
