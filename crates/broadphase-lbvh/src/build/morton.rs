//! Orders box centres along a Morton curve whose resolution adapts to clusters.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::GRAIN;
use super::radix::{DIGIT_BITS, Sorter};
use crate::node::WIDTH;

/// Grid cells per axis. A key is then `D` digits of the sort.
const CELLS: usize = 1 << DIGIT_BITS;

/// Jump ranks that one grid takes: one per key bit.
const RANKS: u32 = 32;

/// Each nested grid resolves ten more of the 277 binary orders of `f32`, so 32 are enough.
const OUTERMOST_RANK: u32 = 32 * RANKS;

#[derive(Debug, Default)]
pub(super) struct Curve<const D: usize> {
    centres: Vec<[f32; D]>,
    /// `key << 32 | index`. Atomic only so that threads may scatter into one array.
    entries: Vec<AtomicU64>,
    sorter: Sorter,
    /// How far the curve jumps after each entry, as a rank.
    pub jumps: Vec<u32>,
}

impl<const D: usize> Curve<D> {
    /// A cell number with `D - 1` zeros between its bits.
    const SPREAD: [u32; CELLS] = {
        assert!(D == 2 || D == 3, "trees are 2D or 3D");
        let mut table = [0; CELLS];
        let mut cell = 1;
        while cell < CELLS {
            table[cell] = table[cell / 2] << D | (cell % 2) as u32;
            cell += 1;
        }
        table
    };

    pub(super) fn sort(&mut self, count: usize, centre_at: impl Fn(usize) -> [f32; D] + Sync) {
        self.centres.resize(count, [0.0; D]);
        self.entries.resize_with(count, AtomicU64::default);
        self.jumps.resize(count, 0);
        let slots = self
            .centres
            .par_iter_mut()
            .zip(&mut self.entries)
            .enumerate();
        slots
            .with_min_len(GRAIN)
            .for_each(|(index, (centre, entry))| {
                *centre = centre_at(index);
                *entry.get_mut() = index as u64;
            });
        self.sort_range(0, count, OUTERMOST_RANK);
    }

    /// The box at a place on the curve.
    #[inline]
    pub(super) fn index_at(&self, place: usize) -> usize {
        index_of(&self.entries[place])
    }

    /// Sorts `start..end` on a grid around it, then again wherever a cell holds more than a leaf.
    fn sort_range(&mut self, start: usize, end: usize, rank: u32) {
        self.jumps[start..end - 1].fill(0);
        if !assign_keys(&mut self.entries[start..end], &self.centres) {
            return;
        }
        self.sorter.sort(&mut self.entries[start..end], D);
        let mut run = start;
        for place in start + 1..end {
            let differing = key_of(&self.entries[place - 1]) ^ key_of(&self.entries[place]);
            let is_jump = differing != 0;
            self.jumps[place - 1] = u32::from(is_jump) * (rank + RANKS - differing.leading_zeros());
            if place - run > WIDTH && is_jump {
                self.sort_range(run, place, rank - RANKS);
            }
            run = std::hint::select_unpredictable(is_jump, place, run);
        }
        if end - run > WIDTH {
            self.sort_range(run, end, rank - RANKS);
        }
    }
}

#[inline]
fn index_of(entry: &AtomicU64) -> usize {
    entry.load(Relaxed) as u32 as usize
}

#[inline]
fn key_of(entry: &AtomicU64) -> u32 {
    (entry.load(Relaxed) >> 32) as u32
}

/// Keys on a grid of cubes, so that a flat scene is not split across its thickness.
/// Returns false, and does nothing, if all centres are equal.
fn assign_keys<const D: usize>(entries: &mut [AtomicU64], centres: &[[f32; D]]) -> bool {
    let nothing = || ([f32::INFINITY; D], [f32::NEG_INFINITY; D]);
    let widen = |(mut low, mut high): ([f32; D], [f32; D]), (min, max): ([f32; D], [f32; D])| {
        for k in 0..D {
            low[k] = if min[k] < low[k] { min[k] } else { low[k] };
            high[k] = if max[k] > high[k] { max[k] } else { high[k] };
        }
        (low, high)
    };
    let (low, high) = entries
        .par_chunks(GRAIN)
        .map(|chunk| {
            chunk
                .iter()
                .map(|e| centres[index_of(e)])
                .map(|c| (c, c))
                .fold(nothing(), widen)
        })
        .reduce(nothing, widen);
    let side = (0..D).map(|k| high[k] - low[k]).fold(0.0, f32::max);
    if side == 0.0 {
        return false;
    }
    let cells_per_length = (CELLS - 1) as f64 / f64::from(side);
    entries
        .par_iter_mut()
        .with_min_len(GRAIN)
        .for_each(|entry| {
            let index = index_of(entry);
            let key = (0..D).fold(0, |key, k| {
                // Adding 2^52 leaves the nearest integer in the low bits.
                let along = f64::from(centres[index][k] - low[k]) * cells_per_length;
                let cell = (along + 1.0 / f64::EPSILON).to_bits() as usize % CELLS;
                key | Curve::<D>::SPREAD[cell] << k
            });
            *entry.get_mut() = u64::from(key) << 32 | index as u64;
        });
    true
}
