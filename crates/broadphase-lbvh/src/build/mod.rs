//! The shape of a tree: boxes in Morton order, cut into nodes where the curve jumps furthest.
//!
//! Lauterbach et al. 2009 split a binary tree at the highest differing bit of the keys. Here the
//! same splits are used from the bottom up, sixteen entries at a time, so that nodes are well
//! filled and all leaves lie at one depth.

mod morton;
mod radix;

use fearless_simd::{Level, dispatch, prelude::*, u32x16};
use rayon::prelude::*;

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
    /// Sets the ids of all nodes over `count > 0` boxes, and returns the number of tiers used, unless
    /// a box is bad.
    ///
    /// The top tier is one node with one lane, so it can stand in for any greater height.
    pub(crate) fn shape(
        &mut self,
        level: Level,
        tiers: &mut Vec<Tier<D>>,
        source: &dyn Source<D>,
        count: usize,
        ids: Option<&[u32]>,
    ) -> Option<usize> {
        self.curve.sort(level, source, count, ids)?;
        let (mut entries, mut height) = (count, 0);
        loop {
            if tiers.len() == height {
                tiers.push(Tier::default());
            }
            let (tier, jumps) = (&mut tiers[height], &mut self.curve.jumps);
            dispatch!(level, simd => cut(simd, jumps, &mut tier.starts));
            if height == 0 {
                tier.label(|entry| self.curve.id_at(entry));
            } else {
                tier.label(|entry| entry as u32);
            }
            height += 1;
            if entries == 1 && height > 1 {
                return Some(height);
            }
            entries = tier.nodes.len();
        }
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

impl<const D: usize> Tier<D> {
    fn label(&mut self, id_of: impl Fn(usize) -> u32 + Sync) {
        let count = self.starts.len() - 1;
        self.nodes.resize(count, Node::EMPTY);
        self.hulls.resize(count, Bounds::EMPTY);
        let nodes = self.nodes.par_iter_mut().zip(self.starts.par_windows(2));
        nodes.with_min_len(GRAIN / WIDTH).for_each(|(node, range)| {
            let (first, last) = (range[0] as usize, range[1] as usize - 1);
            node.ids = std::array::from_fn(|lane| id_of((first + lane).min(last)));
        });
    }
}
