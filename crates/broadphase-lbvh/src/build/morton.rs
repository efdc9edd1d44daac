//! Orders box centres along a Morton curve whose resolution adapts to clusters.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::{Level, dispatch, f32x16, prelude::*, u32x16};
use rayon::prelude::*;

use super::GRAIN;
use super::radix::{DIGIT_BITS, Sorter};
use crate::node::{Bounds, Node, WIDTH};
use crate::source::{BATCH, Source};

/// Grid cells per axis. A key is then `D` digits of the sort.
const CELLS: usize = 1 << DIGIT_BITS;

/// Jump ranks that one grid takes: one per key bit.
const RANKS: u32 = 32;

/// Each nested grid resolves ten more of the 277 binary orders of `f32`, so 32 are enough.
const OUTERMOST_RANK: u32 = 32 * RANKS;

/// Twice the centres of sixteen boxes, axis by axis.
type Centres<const D: usize> = [[f32; WIDTH]; D];

#[derive(Debug, Default)]
pub(super) struct Curve<const D: usize> {
    /// Those of the range that is being sorted.
    centres: Vec<Centres<D>>,
    /// `key << 32 | id`. Atomic only so that threads may scatter into one array.
    entries: Vec<AtomicU64>,
    sorter: Sorter,
    /// How far the curve jumps after each entry, as a rank.
    pub jumps: Vec<u32>,
}

impl<const D: usize> Curve<D> {
    /// Orders the `count` boxes named in `ids`, or else the first so many.
    pub(super) fn sort(
        &mut self,
        level: Level,
        source: &Source<'_, D>,
        count: usize,
        ids: Option<&[u32]>,
    ) {
        const { assert!(D == 2 || D == 3, "trees are 2D or 3D") };
        self.centres
            .resize(count.div_ceil(WIDTH), [[0.0; WIDTH]; D]);
        self.jumps.resize(count, 0);
        self.entries.clear();
        match ids {
            Some(ids) => self
                .entries
                .extend(ids.iter().map(|&id| AtomicU64::new(id.into()))),
            None => self.entries.extend((0..count as u64).map(AtomicU64::new)),
        }
        self.sort_range(level, source, 0..count, OUTERMOST_RANK);
    }

    /// The box at a place on the curve.
    #[inline]
    pub(super) fn id_at(&self, place: usize) -> u32 {
        self.entries[place].load(Relaxed) as u32
    }

    /// Sorts a range on a grid around it, then again wherever a cell holds more than a leaf.
    fn sort_range(&mut self, level: Level, source: &Source<'_, D>, range: Range<usize>, rank: u32) {
        let Range { start, end } = range;
        let (entries, centres) = (
            &mut self.entries[range],
            &mut self.centres[..(end - start).div_ceil(WIDTH)],
        );
        let parts = entries
            .par_chunks_mut(GRAIN)
            .zip(centres.par_chunks_mut(GRAIN / WIDTH));
        let hulls = parts.map(|(entries, centres)| dispatch!(level, simd => find_centres(simd, source, entries, centres)));
        let hull = hulls.reduce(|| Bounds::EMPTY, |a, b| a.union(&b));
        // The cells are cubes, so that a flat scene is not split across its thickness.
        let side = (0..D)
            .map(|k| hull.max[k] - hull.min[k])
            .fold(0.0, f32::max);
        if side == 0.0 {
            self.jumps[start..end - 1].fill(0);
            return;
        }
        let parts = entries
            .par_chunks_mut(GRAIN)
            .zip(centres.par_chunks(GRAIN / WIDTH));
        parts.for_each(|(entries, centres)| dispatch!(level, simd => assign_keys(simd, entries, centres, hull.min, side)));
        self.sorter.sort(entries, D);
        let jumps = self.jumps[start..end - 1].par_chunks_mut(GRAIN).enumerate();
        jumps.for_each(|(part, jumps)| rank_jumps(&entries[part * GRAIN..], rank, jumps));
        let mut run = start;
        while let Some(offset) = first_long_run(&self.entries[run..end]) {
            run += offset;
            let key = key_of(&self.entries[run]);
            let length = self.entries[run..end]
                .iter()
                .take_while(|entry| key_of(entry) == key)
                .count();
            self.sort_range(level, source, run..run + length, rank - RANKS);
            run += length;
        }
    }
}

#[inline]
fn key_of(entry: &AtomicU64) -> u32 {
    (entry.load(Relaxed) >> 32) as u32
}

/// Also returns the box around the centres.
#[inline(always)]
fn find_centres<S: Simd, const D: usize>(
    simd: S,
    source: &Source<'_, D>,
    entries: &mut [AtomicU64],
    centres: &mut [Centres<D>],
) -> Bounds<D> {
    let (mut leaves, mut hull) = ([Node::EMPTY; BATCH], Node::EMPTY);
    for (entries, centres) in entries
        .chunks_mut(BATCH * WIDTH)
        .zip(centres.chunks_mut(BATCH))
    {
        for (leaf, entries) in leaves.iter_mut().zip(entries.chunks_mut(WIDTH)) {
            leaf.ids = [*entries[0].get_mut() as u32; WIDTH];
            for (id, entry) in leaf.ids.iter_mut().zip(entries) {
                *id = *entry.get_mut() as u32;
            }
        }
        source.load(simd.level(), &mut leaves[..centres.len()], &mut []);
        for (leaf, centres) in leaves.iter().zip(centres) {
            for (k, centres) in centres.iter_mut().enumerate() {
                let twice =
                    f32x16::simd_from(simd, leaf.min[k]) + f32x16::simd_from(simd, leaf.max[k]);
                (hull.min[k], hull.max[k]) =
                    (twice.min(hull.min[k]).into(), twice.max(hull.max[k]).into());
                *centres = twice.into();
            }
        }
    }
    hull.hull(simd)
}

/// On the grid with the lowest corner `low` and the given side.
#[inline(always)]
fn assign_keys<S: Simd, const D: usize>(
    simd: S,
    entries: &mut [AtomicU64],
    centres: &[Centres<D>],
    low: [f32; D],
    side: f32,
) {
    // Each step halves the groups of bits and moves them apart, until `D - 1` zeros lie between.
    let steps = match D {
        2 => [
            (8, 0x00ff_00ff),
            (4, 0x0f0f_0f0f),
            (2, 0x3333_3333),
            (1, 0x5555_5555),
        ],
        _ => [
            (16, 0x0300_00ff),
            (8, 0x0300_f00f),
            (4, 0x030c_30c3),
            (2, 0x0924_9249),
        ],
    };
    for (entries, centres) in entries.chunks_mut(WIDTH).zip(centres) {
        let mut keys = u32x16::splat(simd, 0);
        for k in 0..D {
            let share = (f32x16::simd_from(simd, centres[k]) - low[k]) / side;
            let mut bits: u32x16<S> = (share * (CELLS as f32 - 0.5)).to_int();
            for (shift, mask) in steps {
                bits = (bits | (bits << shift)) & mask;
            }
            keys |= bits << k as u32;
        }
        for (entry, key) in entries.iter_mut().zip(keys.to_array()) {
            *entry.get_mut() = u64::from(key) << 32 | u64::from(*entry.get_mut() as u32);
        }
    }
}

fn rank_jumps(entries: &[AtomicU64], rank: u32, jumps: &mut [u32]) {
    for (jump, [before, after]) in jumps.iter_mut().zip(entries.array_windows()) {
        let differing = key_of(before) ^ key_of(after);
        *jump = u32::from(differing != 0) * (rank + (differing | 1).ilog2() + 1);
    }
}

/// Where more sorted entries than a leaf holds first have the same key.
fn first_long_run(entries: &[AtomicU64]) -> Option<usize> {
    entries
        .windows(WIDTH + 1)
        .position(|run| key_of(&run[0]) == key_of(&run[WIDTH]))
}
