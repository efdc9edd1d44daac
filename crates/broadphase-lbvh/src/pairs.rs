//! All overlapping pairs, found a tier at a time so that each tier is one parallel loop.

use std::ops::{ControlFlow, Deref};

use rayon::prelude::*;

use crate::Bvh;
use crate::join::Join;

/// Pairs of nodes worth a task of their own.
const GRAIN: usize = 512;

/// The result of a pair query, as a slice of index pairs. Keep it to reuse its memory.
#[derive(Clone, Debug, Default)]
pub struct Pairs {
    pairs: Vec<[u32; 2]>,
    traversal: Traversal,
}

impl Deref for Pairs {
    type Target = [[u32; 2]];

    fn deref(&self) -> &Self::Target {
        &self.pairs
    }
}

impl From<Pairs> for Vec<[u32; 2]> {
    fn from(found: Pairs) -> Self {
        found.pairs
    }
}

impl<const D: usize> Bvh<D> {
    /// Replaces `found` with every overlapping pair of this tree's boxes, once, lower index first.
    pub fn self_pairs(&self, found: &mut Pairs) {
        found.pairs.clear();
        found.traversal.append(self, None, None, &mut found.pairs);
    }

    /// Replaces `found` with every overlapping pair `[box of this tree, box of other]`.
    pub fn pairs_with(&self, other: &Self, found: &mut Pairs) {
        found.pairs.clear();
        found
            .traversal
            .append(self, Some(other), None, &mut found.pairs);
    }
}

/// Whether a pair is wanted.
pub type Keep<'a> = dyn Fn([u32; 2]) -> bool + Sync + 'a;

/// Scratch memory of pair queries. A `second` tree of `None` pairs the first with itself.
#[derive(Clone, Debug, Default)]
pub struct Traversal {
    nodes: Vec<[u32; 2]>,
    children: Vec<[u32; 2]>,
    parts: Vec<Vec<[u32; 2]>>,
}

impl Traversal {
    /// Adds the overlapping pairs that pass `keep` to `out`, in an order fixed by the trees.
    pub fn append<const D: usize>(
        &mut self,
        first: &Bvh<D>,
        second: Option<&Bvh<D>>,
        keep: Option<&Keep<'_>>,
        out: &mut Vec<[u32; 2]>,
    ) {
        if let Some(join) = Join::new(first, second) {
            self.descend_to_leaves(&join);
            step_in_parts(&join, 0, &self.nodes, keep, &mut self.parts, out);
        }
    }

    /// Hands batches of overlapping pairs to `visit`, from many threads, until it breaks.
    pub fn visit<const D: usize>(
        &mut self,
        first: &Bvh<D>,
        second: Option<&Bvh<D>>,
        visit: &(dyn Fn(&[[u32; 2]]) -> ControlFlow<()> + Sync),
    ) -> ControlFlow<()> {
        let Some(join) = Join::new(first, second) else {
            return ControlFlow::Continue(());
        };
        self.descend_to_leaves(&join);
        self.nodes
            .par_chunks(GRAIN)
            .try_for_each(|nodes| join.step(0, nodes, &mut |pairs| visit(pairs)))
    }

    fn descend_to_leaves<const D: usize>(&mut self, join: &Join<'_, D>) {
        self.nodes.clear();
        self.nodes.push([0, 0]);
        for height in (1..=join.top()).rev() {
            self.children.clear();
            step_in_parts(
                join,
                height,
                &self.nodes,
                None,
                &mut self.parts,
                &mut self.children,
            );
            std::mem::swap(&mut self.nodes, &mut self.children);
        }
    }
}

/// Parts are joined in order, so how the work is divided leaves no trace.
fn step_in_parts<const D: usize>(
    join: &Join<'_, D>,
    height: usize,
    nodes: &[[u32; 2]],
    keep: Option<&Keep<'_>>,
    parts: &mut Vec<Vec<[u32; 2]>>,
    out: &mut Vec<[u32; 2]>,
) {
    let step = |nodes: &[[u32; 2]], out: &mut Vec<[u32; 2]>| {
        let _never_breaks = join.step(height, nodes, &mut |pairs| {
            match keep {
                Some(keep) => out.extend(pairs.iter().filter(|&&pair| keep(pair))),
                None => out.extend_from_slice(pairs),
            }
            ControlFlow::Continue(())
        });
    };
    let count = (nodes.len() / GRAIN).min(8 * (rayon::current_num_threads() - 1));
    if count < 2 {
        return step(nodes, out);
    }
    if parts.len() < count {
        parts.resize_with(count, Vec::new);
    }
    parts.iter_mut().for_each(Vec::clear);
    let chunks = nodes.par_chunks(nodes.len().div_ceil(count));
    chunks
        .zip(&mut *parts)
        .with_max_len(1)
        .for_each(|(nodes, part)| step(nodes, part));
    for part in parts {
        out.par_extend(part.par_iter().with_min_len(1 << 14).copied());
    }
}
