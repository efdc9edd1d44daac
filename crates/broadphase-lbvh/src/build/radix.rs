//! A stable, parallel least-significant-digit radix sort of the upper halves of 64-bit entries.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::GRAIN;

pub(super) const DIGIT_BITS: usize = 10;
const BUCKETS: usize = 1 << DIGIT_BITS;

/// Below this many entries, clearing the buckets costs more than comparing.
const FEW: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Sorter {
    spare: Vec<AtomicU64>,
    /// Per slice of the input: first its digit counts, then where it writes next.
    cursors: Vec<[u32; BUCKETS]>,
}

impl Sorter {
    /// Sorts by `digits` digits from bit 32 up. The result is the same on any number of threads.
    pub(super) fn sort(&mut self, entries: &mut [AtomicU64], digits: usize) {
        let count = entries.len();
        if count < FEW {
            entries.sort_unstable_by_key(|entry| entry.load(Relaxed));
            return;
        }
        if self.spare.len() < count {
            self.spare.resize_with(count, AtomicU64::default);
        }
        let slices = (count / (2 * GRAIN)).clamp(1, rayon::current_num_threads());
        self.cursors.resize(slices, [0; BUCKETS]);
        let (mut from, mut to) = (&*entries, &self.spare[..count]);
        for digit in 0..digits {
            distribute(from, to, 32 + digit * DIGIT_BITS, &mut self.cursors);
            (from, to) = (to, from);
        }
        if digits % 2 == 1 {
            entries.swap_with_slice(&mut self.spare[..count]);
        }
    }
}

fn distribute(from: &[AtomicU64], to: &[AtomicU64], shift: usize, cursors: &mut [[u32; BUCKETS]]) {
    let bucket = move |entry: u64| (entry >> shift) as usize % BUCKETS;
    let slices = from.par_chunks(from.len().div_ceil(cursors.len()));
    slices
        .clone()
        .zip(&mut *cursors)
        .for_each(|(slice, counts)| {
            counts.fill(0);
            for entry in slice {
                counts[bucket(entry.load(Relaxed))] += 1;
            }
        });
    let mut next = 0;
    for bucket in 0..BUCKETS {
        for slice in &mut *cursors {
            next += std::mem::replace(&mut slice[bucket], next);
        }
    }
    slices.zip(cursors).for_each(|(slice, cursors)| {
        for entry in slice {
            let entry = entry.load(Relaxed);
            let cursor = &mut cursors[bucket(entry)];
            let place = *cursor;
            *cursor = place + 1;
            to[place as usize].store(entry, Relaxed);
        }
    });
}
