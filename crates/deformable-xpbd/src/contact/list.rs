//! Pairs of cells, and a test of eight at a time for those that stay apart.
//!
//! Each keeps the normal that last parted it. A slab across that is a proof whatever the normal, so what
//! is solved follows from the positions alone.

use contact_model::near::{segment_to_segment, triangle_to_point};
use glam::DVec3;

use super::cells::{Cells, Terms};
use super::closest::Kind;
use super::motion_bound::{MotionTracker, relative_motion};
use crate::lanes::*;

/// A contact is set up this fraction of its thickness early, in case another pushes it shut.
pub(super) const EARLY: f64 = 1.1;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pair {
    pub(super) kind: Kind,
    pub(super) nodes: [u32; 4],
    pub(super) terms: Terms,
}

#[cfg_attr(optimized, inline(always))]
pub(super) fn corners([a, b, c, d]: [u32; 4], nodes: &[Node]) -> [DVec3; 4] {
    let at = |node: u32| nodes[node as usize].position;
    [at(a), at(b), at(c), at(d)]
}

impl Pair {
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn at(&self, nodes: &[Node]) -> [DVec3; 4] {
        corners(self.nodes, nodes)
    }

    pub(super) fn key(&self) -> [u32; 5] {
        let [a, b, c, d] = self.nodes;
        [self.kind as u32, a, b, c, d]
    }
}

#[derive(Debug, Default)]
pub(super) struct List {
    /// By kind, and then by their cells.
    pub(super) batches: Vec<Batch>,
    pub(super) slacks: Vec<Slack>,
    /// The nodes when the pairs were last sifted, and the substep in which that was.
    sifted: Vec<Node>,
    serial: Option<u64>,
}

/// Pairs of one kind. Spare lanes repeat the first.
#[derive(Debug)]
pub(super) struct Batch {
    nodes: [Indices; 4],
    normals: Vectors,
    /// No pair is thicker.
    thickness: f64,
    kind: Kind,
    len: u8,
}

/// How far apart a batch's pairs are, at least: at the start of the substep, and when it was last sifted.
pub(super) type Slack = [f64; 2];

/// The way of the nodes within a substep, for one sifting.
#[derive(Clone, Copy)]
pub(super) struct Way<'a> {
    ends: [&'a [Node]; 2],
    /// How far they have moved against each other since the last sifting, to each end. The start of a
    /// substep stays where it is.
    moved: (Option<f64>, f64),
}

impl List {
    pub(super) fn clear(&mut self) {
        self.batches.clear();
        self.slacks.clear();
    }

    /// Adds up to eight pairs, with their nodes at the start of the substep.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn push<S: Simd>(
        &mut self,
        simd: S,
        kind: Kind,
        (nodes, len): ([Indices; 4], usize),
        thickness: f64,
        start: &[Node],
    ) {
        let a = read(simd, start, &nodes[0]).position;
        let [b, c, d] = three!(|k| read(simd, start, &nodes[k + 1]).position - a);
        let direction = match kind {
            Kind::PointTriangle => triangle_to_point(-b, c - b, d - b),
            _ => -segment_to_segment([c, d], b),
        };
        let normals =
            store(direction * (dot(direction, direction).sqrt() + f64::MIN_POSITIVE).recip());
        self.batches.push(Batch {
            nodes,
            normals,
            thickness,
            kind,
            len: len as u8,
        });
        self.slacks.push([f64::NEG_INFINITY; 2]);
    }

    /// Begins a sifting.
    pub(super) fn way<'a>(
        &mut self,
        cells: &Cells,
        tracker: &'a MotionTracker,
        nodes: &'a [Node],
    ) -> Way<'a> {
        self.sifted.resize(nodes.len(), Node::default());
        let is_new = self.serial.replace(tracker.serial) != Some(tracker.serial);
        let moved = |to: &[Node]| relative_motion(&cells.participants, &self.sifted, to);
        let moved = (is_new.then(|| moved(&tracker.start)), moved(nodes));
        for range in cells
            .participants
            .iter()
            .filter(|participant| participant.moves)
            .map(|participant| participant.nodes.clone())
        {
            self.sifted[range.clone()].copy_from_slice(&nodes[range]);
        }
        Way {
            ends: [&tracker.start, nodes],
            moved,
        }
    }
}

impl Way<'_> {
    /// Replaces `found` by each of these batches with its lanes that may come within `share` of their thickness.
    pub(super) fn sift(
        self,
        batches: &[Batch],
        slacks: &mut [Slack],
        share: f64,
        found: &mut Vec<(usize, u64)>,
    ) {
        found.clear();
        vectorize!(simd => for (index, (batch, slack)) in batches.iter().zip(slacks.iter_mut()).enumerate() {
            *slack = [self.moved.0.map_or(slack[0], |moved| slack[1] - moved), slack[1] - self.moved.1];
            let mut lanes = 0;
            for (slack, end) in slack.iter_mut().zip(self.ends) {
                if *slack > share * batch.thickness {
                    continue;
                }
                let separations = batch.separations(simd, end);
                *slack = least_of(separations);
                lanes |= separations.simd_lt(share * batch.thickness).to_bitmask();
            }
            if lanes != 0 {
                found.push((index, lanes & ((1 << batch.len) - 1)));
            }
        });
    }
}

impl Batch {
    /// Its kind and its nodes.
    #[inline]
    pub(super) fn cells(&self, lane: usize) -> (Kind, [u32; 4]) {
        let [a, b, c, d] = &self.nodes;
        (self.kind, [a[lane], b[lane], c[lane], d[lane]])
    }

    /// No pair keeps a larger distance.
    pub(super) fn thickness(&self) -> f64 {
        self.thickness
    }

    /// The batch then has no [`Slack`].
    pub(super) fn set_normal(&mut self, lane: usize, normal: DVec3) {
        (0..3).for_each(|axis| self.normals[axis].0[lane] = normal[axis]);
    }

    /// See [`Kind::separation`].
    #[cfg_attr(optimized, inline(always))]
    fn separations<S: Simd>(&self, simd: S, nodes: &[Node]) -> F<S> {
        let (normal, a) = (
            load(simd, &self.normals),
            read(simd, nodes, &self.nodes[0]).position,
        );
        let [b, c, d] = three!(|k| dot(normal, read(simd, nodes, &self.nodes[k + 1]).position - a));
        match self.kind {
            Kind::PointTriangle => -b.max(c).max(d),
            _ => b.min(0.0) - c.max(d),
        }
    }
}

/// Each batch and lane that a sifting has found.
pub(super) fn each(found: &[(usize, u64)]) -> impl Iterator<Item = (usize, usize)> {
    (found.iter()).flat_map(|&(batch, lanes)| set_lanes(lanes).map(move |lane| (batch, lane)))
}
