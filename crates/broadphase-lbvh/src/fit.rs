//! Fills the nodes of a shaped tree with boxes, from the leaves up.

use fearless_simd::{Level, dispatch, f32x16, f64x8, mask32x16, prelude::*};
use rayon::prelude::*;

use crate::Aabb;
use crate::frame::{Frame, LIMIT};
use crate::node::{Bounds, Node, Tier, WIDTH};

/// Nodes worth a task of their own.
const GRAIN: usize = 256;

/// Returns whether every box was finite and ordered.
pub(crate) fn fit<const D: usize>(
    level: Level,
    tiers: &mut [Tier<D>],
    frame: &Frame<D>,
    box_of: &(impl Fn(u32) -> Aabb<D> + Sync),
) -> bool {
    let valid = tiers[0].fill(|run| dispatch!(level, simd => run.fit_leaves(simd, frame, box_of)));
    for height in 1..tiers.len() {
        let (below, above) = tiers.split_at_mut(height);
        let children = &below[height - 1].hulls;
        above[0].fill(|run| {
            dispatch!(level, simd => run.fit_branches(simd, children));
            true
        });
    }
    valid
}

/// Consecutive nodes of a tier.
struct Run<'a, const D: usize> {
    nodes: &'a mut [Node<D>],
    hulls: &'a mut [Bounds<D>],
    starts: &'a [u32],
}

impl<const D: usize> Tier<D> {
    fn fill(&mut self, fit_run: impl Fn(Run<'_, D>) -> bool + Sync) -> bool {
        let runs = self
            .nodes
            .par_chunks_mut(GRAIN)
            .zip(self.hulls.par_chunks_mut(GRAIN));
        runs.enumerate().all(|(i, (nodes, hulls))| {
            fit_run(Run {
                nodes,
                hulls,
                starts: &self.starts[i * GRAIN..],
            })
        })
    }
}

impl<const D: usize> Run<'_, D> {
    #[inline(always)]
    fn fit_leaves<S: Simd>(
        self,
        simd: S,
        frame: &Frame<D>,
        box_of: &impl Fn(u32) -> Aabb<D>,
    ) -> bool {
        // Unused lanes keep an earlier box, which has been checked already.
        let (mut min, mut max) = ([[0.0; WIDTH]; D], [[0.0; WIDTH]; D]);
        let mut valid = true;
        for (n, (node, hull)) in self.nodes.iter_mut().zip(self.hulls).enumerate() {
            let count = ((self.starts[n + 1] - self.starts[n]) as usize).min(WIDTH);
            for lane in 0..count {
                let aabb = box_of(node.ids[lane]);
                for k in 0..D {
                    min[k][lane] = aabb.min()[k];
                    max[k][lane] = aabb.max()[k];
                }
            }
            let used = mask32x16::from_bitmask(simd, (1 << count) - 1);
            let infinity = f32x16::splat(simd, f32::INFINITY);
            for k in 0..D {
                let (min, max) = (halves(simd, &min[k]), halves(simd, &max[k]));
                valid &= (is_interval(min[0], max[0]) & is_interval(min[1], max[1])).all_true();
                node.min[k] = used.select(narrow(min, frame.origin[k]), infinity).into();
                node.max[k] = used.select(narrow(max, frame.origin[k]), -infinity).into();
            }
            *hull = node.hull(simd);
        }
        valid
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

#[inline(always)]
fn halves<S: Simd>(simd: S, values: &[f64; WIDTH]) -> [f64x8<S>; 2] {
    [
        f64x8::from_slice(simd, &values[..8]),
        f64x8::from_slice(simd, &values[8..]),
    ]
}

#[inline(always)]
fn is_interval<S: Simd>(min: f64x8<S>, max: f64x8<S>) -> fearless_simd::mask64x8<S> {
    min.simd_ge(f64::MIN) & min.simd_le(max) & max.simd_le(f64::MAX)
}

/// [`Frame::point`] for one axis of sixteen points.
#[inline(always)]
fn narrow<S: Simd>([low, high]: [f64x8<S>; 2], origin: f64) -> f32x16<S> {
    (low - origin).narrow(high - origin).max(-LIMIT).min(LIMIT)
}
