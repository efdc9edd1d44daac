//! Loops over points: in fixed chunks, on rayon's threads when there are many, and compiled for
//! the vector instructions of the CPU at hand. Results depend on neither.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

const CHUNK: usize = 4096;
/// Below this many points, waking other threads costs more than it saves.
const PARALLEL_FROM: usize = 8 * CHUNK;

/// Calls `work` with the indices and the entries of each chunk of `output[indices]`.
pub(crate) fn for_each_chunk<T: Send>(
    indices: Range<usize>,
    output: &mut [T],
    work: impl Fn(Range<usize>, &mut [T]) + Sync,
) {
    if indices.len() < PARALLEL_FROM {
        return work(indices.clone(), &mut output[indices]);
    }
    let first = indices.start;
    output[indices]
        .par_chunks_mut(CHUNK)
        .enumerate()
        .for_each(|(k, chunk)| {
            let start = first + k * CHUNK;
            work(start..start + chunk.len(), chunk);
        });
}

/// Calls `update(&a[i], &b[i], &mut output[i])` for each index. To inherit the CPU's features,
/// `update` must be marked `#[inline(always)]`.
pub(crate) fn zip_update<A: Sync, B: Sync, T: Send>(
    indices: Range<usize>,
    (a, b): (&[A], &[B]),
    output: &mut [T],
    update: impl Fn(&A, &B, &mut T) + Copy + Sync,
) {
    for_each_chunk(indices, output, |chunk, output| {
        let (a, b) = (&a[chunk.clone()], &b[chunk]);
        dispatch!(Level::new(), _simd => zip_chunk(a, b, output, update));
    });
}

#[inline(always)]
fn zip_chunk<A, B, T>(a: &[A], b: &[B], output: &mut [T], update: impl Fn(&A, &B, &mut T)) {
    for ((a, b), entry) in a.iter().zip(b).zip(output) {
        update(a, b, entry);
    }
}

/// The sum of `term` over the items, in an order that their number alone decides.
pub(crate) fn sum<A: Sync>(items: &[A], term: impl Fn(&A) -> f64 + Copy + Sync) -> f64 {
    let chunk_sum = |chunk: &[A]| dispatch!(Level::new(), _simd => sum_chunk(chunk, term));
    if items.len() < PARALLEL_FROM {
        return chunk_sum(items);
    }
    let sums: Vec<f64> = items.par_chunks(CHUNK).map(chunk_sum).collect();
    sums.iter().sum()
}

#[inline(always)]
fn sum_chunk<A>(items: &[A], term: impl Fn(&A) -> f64) -> f64 {
    let mut lanes = [0.0; 64];
    for group in items.chunks(lanes.len()) {
        for (lane, item) in lanes.iter_mut().zip(group) {
            *lane += term(item);
        }
    }
    lanes.iter().sum()
}
