//! Fills the nodes of a shaped tree with boxes, from the leaves up.

use fearless_simd::{Level, dispatch, f32x16, mask32x16, prelude::*};
use rayon::prelude::*;

use crate::build::{Builder, label};
use crate::node::{Bounds, Labels, Node, Tier};
use crate::source::{BATCH, Source};

/// Nodes worth a task of their own.
const GRAIN: usize = 256;

/// `tags` has the same number for each leaf. With an `order`, the leaves first take their ids from it.
pub(crate) fn fit<const D: usize>(
    level: Level,
    tiers: &mut [Tier<D>],
    source: &Source<'_, D>,
    order: Option<&Builder<D>>,
    tags: &mut [Labels],
) {
    let per_leaf = tags.len() / tiers[0].nodes.len();
    let runs = tiers[0].runs();
    let fit_run =
        |(run, tags): (Run<'_, D>, &mut [Labels])| run.fit_leaves(level, source, order, tags);
    if per_leaf == 0 {
        runs.for_each(|run| fit_run((run, &mut [])));
    } else {
        runs.zip(tags.par_chunks_mut(GRAIN * per_leaf))
            .for_each(fit_run);
    }
    for height in 1..tiers.len() {
        let (below, above) = tiers.split_at_mut(height);
        let children = &below[height - 1].hulls;
        above[0]
            .runs()
            .for_each(|run| dispatch!(level, simd => run.fit_branches(simd, children)));
    }
}

/// Consecutive nodes of a tier.
struct Run<'a, const D: usize> {
    nodes: &'a mut [Node<D>],
    hulls: &'a mut [Bounds<D>],
    starts: &'a [u32],
}

impl<const D: usize> Tier<D> {
    fn runs(&mut self) -> impl IndexedParallelIterator<Item = Run<'_, D>> {
        let (nodes, starts) = (self.nodes.par_chunks_mut(GRAIN), &self.starts);
        let runs = nodes.zip(self.hulls.par_chunks_mut(GRAIN)).enumerate();
        runs.map(|(i, (nodes, hulls))| Run {
            nodes,
            hulls,
            starts: &starts[i * GRAIN..],
        })
    }
}

impl<const D: usize> Run<'_, D> {
    fn fit_leaves(
        self,
        level: Level,
        source: &Source<'_, D>,
        order: Option<&Builder<D>>,
        tags: &mut [Labels],
    ) {
        let per_leaf = tags.len() / self.nodes.len();
        let batches = self
            .nodes
            .chunks_mut(BATCH)
            .zip(self.hulls.chunks_mut(BATCH));
        for ((nodes, hulls), first) in batches.zip((0..).step_by(BATCH)) {
            let starts = &self.starts[first..];
            if let Some(order) = order {
                label(nodes, starts, |place| order.id_at(place));
            }
            source.load(
                level,
                nodes,
                &mut tags[first * per_leaf..][..nodes.len() * per_leaf],
            );
            dispatch!(level, simd => Run { nodes, hulls, starts }.trim(simd));
        }
    }

    /// Empties the unused lanes, and finds the hulls.
    #[inline(always)]
    fn trim<S: Simd>(self, simd: S) {
        let infinity = f32x16::splat(simd, f32::INFINITY);
        for (n, (node, hull)) in self.nodes.iter_mut().zip(self.hulls).enumerate() {
            *hull = node.hull(simd);
            let used =
                mask32x16::from_bitmask(simd, (1 << (self.starts[n + 1] - self.starts[n])) - 1);
            for k in 0..D {
                node.min[k] = used
                    .select(f32x16::simd_from(simd, node.min[k]), infinity)
                    .into();
                node.max[k] = used
                    .select(f32x16::simd_from(simd, node.max[k]), -infinity)
                    .into();
            }
        }
    }

    #[inline(always)]
    fn fit_branches<S: Simd>(self, simd: S, children: &[Bounds<D>]) {
        for (n, (node, hull)) in self.nodes.iter_mut().zip(self.hulls).enumerate() {
            *node = Node {
                ids: node.ids,
                ..Node::EMPTY
            };
            let children = &children[self.starts[n] as usize..self.starts[n + 1] as usize];
            for (lane, child) in children.iter().enumerate() {
                for k in 0..D {
                    node.min[k][lane] = child.min[k];
                    node.max[k][lane] = child.max[k];
                }
            }
            *hull = node.hull(simd);
        }
    }
}
