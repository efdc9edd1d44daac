//! The shape of a tree: boxes in Morton order, cut into nodes where the curve jumps furthest.
//!
//! Lauterbach et al. 2009 split a binary tree at the highest differing bit of the keys. Here the
//! same splits are used from the bottom up, sixteen entries at a time, so that nodes are well
//! filled and all leaves lie at one depth.

mod morton;
mod radix;

use fearless_simd::{Level, dispatch, prelude::*, u32x16};

use crate::node::{Bounds, Node, Tier, WIDTH};
use crate::source::Source;
use morton::Curve;

/// Boxes worth a task of their own.
const GRAIN: usize = 8192;

/// Scratch memory of a build.
#[derive(Debug, Default)]
pub(crate) struct Builder<const D: usize> {
    curve: Curve<D>,
}

impl<const D: usize> Clone for Builder<D> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<const D: usize> Builder<D> {
    /// Groups `count > 0` boxes into tiers, sets the ids of the branches, and returns the height.
    ///
    /// The top tier is one node with one lane, so it can stand in for any greater height.
    pub(crate) fn shape(
        &mut self,
        level: Level,
        tiers: &mut Vec<Tier<D>>,
        source: &Source<'_, D>,
        count: usize,
        ids: Option<&[u32]>,
    ) -> usize {
        self.curve.sort(level, source, count, ids);
        let (mut entries, mut height) = (count, 0);
        loop {
            if tiers.len() == height {
                tiers.push(Tier::default());
            }
            let (tier, jumps) = (&mut tiers[height], &mut self.curve.jumps);
            dispatch!(level, simd => cut(simd, jumps, &mut tier.starts));
            tier.nodes.resize(tier.starts.len() - 1, Node::EMPTY);
            tier.hulls.resize(tier.starts.len() - 1, Bounds::EMPTY);
            if height > 0 {
                label(&mut tier.nodes, &tier.starts, |entry| entry as u32);
            }
            height += 1;
            if entries == 1 && height > 1 {
                return height;
            }
            entries = tier.nodes.len();
        }
    }

    /// The box at a place in the order of the last build.
    #[inline]
    pub(crate) fn id_at(&self, place: usize) -> u32 {
        self.curve.id_at(place)
    }
}

/// Groups entries into nodes, each ending at the highest jump that leaves it at least half full
/// (the last, on a tie).
///
/// `jumps[i]` ranks the boundary after entry `i`. On return it does so for the nodes.
#[inline(always)]
fn cut<S: Simd>(simd: S, jumps: &mut Vec<u32>, starts: &mut Vec<u32>) {
    const END: u32 = u32::MAX / WIDTH as u32;
    let entries = jumps.len();
    jumps[entries - 1] = END;
    jumps.resize(entries + WIDTH, 0);
    let lanes = u32x16::from_fn(simd, |lane| lane as u32);
    starts.clear();
    let mut start = 0;
    while start < entries {
        let window = u32x16::from_slice(simd, &jumps[start..start + WIDTH]);
        let may_end = lanes.simd_ge(WIDTH as u32 / 2 - 1) | window.simd_eq(END);
        let window = may_end.select(window, u32x16::splat(simd, 0));
        let highest = (window * WIDTH as u32 + lanes).reduce_max();
        jumps[starts.len()] = highest / WIDTH as u32;
        starts.push(start as u32);
        start += highest as usize % WIDTH + 1;
    }
    jumps.truncate(starts.len());
    starts.push(entries as u32);
}

/// Sets the ids of consecutive nodes, which begin at the entries `starts`.
#[inline]
pub(crate) fn label<const D: usize>(
    nodes: &mut [Node<D>],
    starts: &[u32],
    id_of: impl Fn(usize) -> u32,
) {
    for (node, &[start, end]) in nodes.iter_mut().zip(starts.array_windows()) {
        node.ids = std::array::from_fn(|lane| id_of((start as usize + lane).min(end as usize - 1)));
    }
}
