//! Loops over points: in fixed chunks, on rayon's threads when there are many, and compiled for
//! the vector instructions of the CPU at hand. Results depend on neither.

use std::iter::Zip;
use std::ops::Range;
use std::slice::Iter;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

const CHUNK: usize = 4096;
/// Below this many points, waking other threads costs more than it saves.
const PARALLEL_FROM: usize = 8 * CHUNK;

/// Calls `change` with the input and the entry of `output` at each index. `inputs` lists the inputs
/// of a run of indices. To inherit the CPU's features, `change` must be `#[inline(always)]`.
pub(crate) fn update<I: Iterator, T: Send>(
    indices: Range<usize>,
    output: &mut [T],
    inputs: impl Fn(Range<usize>) -> I + Sync,
    change: impl Fn(I::Item, &mut T) + Copy + Sync,
) {
    let run = |start: usize, chunk: &mut [T]| {
        let inputs = inputs(start..start + chunk.len());
        dispatch!(Level::new(), _simd => update_chunk(inputs, chunk, change));
    };
    let (first, output) = (indices.start, &mut output[indices]);
    if output.len() < PARALLEL_FROM {
        return run(first, output);
    }
    let chunks = output.par_chunks_mut(CHUNK).enumerate();
    chunks.for_each(|(k, chunk)| run(first + k * CHUNK, chunk));
}

#[inline(always)]
fn update_chunk<I: Iterator, T>(inputs: I, output: &mut [T], change: impl Fn(I::Item, &mut T)) {
    for (input, entry) in inputs.zip(output) {
        change(input, entry);
    }
}

/// The entries of two slices side by side, as inputs for [`update`].
pub(crate) fn pairs<'a, A, B>(
    a: &'a [A],
    b: &'a [B],
) -> impl Fn(Range<usize>) -> Zip<Iter<'a, A>, Iter<'a, B>> {
    |run| a[run.clone()].iter().zip(&b[run])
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
