//! Eigenvectors of tridiagonal matrices, by two steps of inverse iteration.
//!
//! The vectors serve only to form `Σ λ v vᵀ`. Two that are mixed but orthogonal change that by their gap
//! times the mixing, which is about the error of the shift whatever the gap.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::{Row, STRIP, Strip};
use crate::lanes::Packed;

/// Each shift is this far above its eigenvalue and above the shift before. It is about the error of the
/// eigenvalues, so that all directions of a repeated one grow alike.
const OFFSET: f64 = 8.0 * f64::EPSILON;
/// Rounding mixes two vectors by `ε / gap`, so those within this share of `|λ|` are made orthogonal.
const CLOSE: f64 = 0.03;
/// Those within this share may both turn to one eigenvector, so they are parted after the first step too.
const CLUSTER: f64 = 1e-6;
/// Stands in for a smaller pivot.
const LEAST_PIVOT: f64 = f64::EPSILON / 64.0;

/// A row of the factors of `T − σ`, by elimination with row exchanges.
#[derive(Clone, Copy, Debug, Default)]
struct Factor {
    inverse_pivot: Packed,
    /// The two entries right of the pivot, over it.
    upper: [Packed; 2],
    multiplier: Packed,
    /// The lanes in which this row was exchanged with the next.
    exchanged: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Vectors {
    factors: Vec<[Factor; STRIP]>,
}

impl Vectors {
    /// Writes a unit vector for each of the rising `values`, from row `first` on in strips of `stride` rows.
    #[inline(always)]
    pub(super) fn find<S: Simd>(
        &mut self,
        simd: S,
        rows: &[Row],
        values: &[Packed],
        strips: &mut [Strip],
        first: usize,
        stride: usize,
    ) {
        self.factors
            .resize(self.factors.len().max(rows.len()), Default::default());
        let factors = &mut self.factors[..rows.len()];
        let span = |vector: usize| {
            vector / STRIP * stride + first..vector / STRIP * stride + first + rows.len()
        };
        let (mut shift, mut seed) = (f64x8::splat(simd, f64::NEG_INFINITY), 1);
        for start in (0..values.len()).step_by(STRIP) {
            let mut shifts = [shift; STRIP];
            for k in 0..STRIP {
                shift = shift.max(values[(start + k).min(values.len() - 1)].load(simd)) + OFFSET;
                shifts[k] = shift;
            }
            factor(simd, rows, shifts, factors);
            let strip = &mut strips[span(start)];
            for entry in strip.as_flattened_mut() {
                entry.store(f64x8::splat(simd, scrambled(&mut seed)));
            }
            let own = start..values.len().min(start + STRIP);
            let has_cluster = is_close(simd, &values[start.saturating_sub(1)..own.end], CLUSTER);
            for is_last in [false, true] {
                solve(simd, factors, &mut strips[span(start)]);
                if !is_last && !has_cluster {
                    continue;
                }
                for vector in own.clone() {
                    for earlier in (0..vector).rev() {
                        if !is_close(simd, &[values[earlier], values[vector]], CLOSE) {
                            break;
                        }
                        remove(
                            simd,
                            strips,
                            span(vector).zip(span(earlier)),
                            [vector % STRIP, earlier % STRIP],
                        );
                    }
                    normalize(simd, &mut strips[span(vector)], vector % STRIP);
                }
            }
        }
    }
}

/// Whether two neighbouring values are within a share of each other in some lane.
#[inline(always)]
fn is_close<S: Simd>(simd: S, values: &[Packed], share: f64) -> bool {
    let mut close = mask64x8::splat(simd, false);
    for pair in values.windows(2) {
        close |= pair[0]
            .load(simd)
            .simd_gt(pair[1].load(simd) * (1.0 + share));
    }
    close.any_true()
}

/// Takes from one vector its part along another, of unit length. `rows` pairs the rows of their strips.
#[inline(always)]
fn remove<S: Simd>(
    simd: S,
    strips: &mut [Strip],
    rows: impl Iterator<Item = (usize, usize)> + Clone,
    [own, other]: [usize; 2],
) {
    let mut along = f64x8::splat(simd, 0.0);
    for (a, b) in rows.clone() {
        along = strips[a][own]
            .load(simd)
            .mul_add(-strips[b][other].load(simd), along);
    }
    for (a, b) in rows {
        let entry = strips[b][other]
            .load(simd)
            .mul_add(along, strips[a][own].load(simd));
        strips[a][own].store(entry);
    }
}

/// The next of a fixed sequence in `(−1, 1)`. Repeated eigenvalues need starts that differ.
#[inline(always)]
fn scrambled(state: &mut u64) -> f64 {
    *state = state.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(1);
    *state as i64 as f64 / i64::MAX as f64
}

#[inline(always)]
fn factor<S: Simd>(
    simd: S,
    rows: &[Row],
    shifts: [f64x8<S>; STRIP],
    factors: &mut [[Factor; STRIP]],
) {
    let zero = f64x8::splat(simd, 0.0);
    let mut pending = [[zero; 2]; STRIP];
    for k in 0..STRIP {
        pending[k] = [
            rows[0].diagonal.load(simd) - shifts[k],
            rows[0].coupling.load(simd),
        ];
    }
    for (index, (row, factors)) in rows.iter().zip(factors).enumerate() {
        // Nothing couples to the row after the last, so any stands in for it.
        let (next, left) = (rows.get(index + 1).unwrap_or(row), row.coupling.load(simd));
        let right = next.coupling.load(simd);
        for k in 0..STRIP {
            let ([own, beside], middle) = (pending[k], next.diagonal.load(simd) - shifts[k]);
            let exchanged = left.abs().simd_gt(own.abs());
            let pivot = exchanged.select(left, own);
            let inverse = pivot.abs().max(LEAST_PIVOT).copysign(pivot).recip();
            let upper = [
                exchanged.select(middle, beside) * inverse,
                exchanged.select(right, zero) * inverse,
            ];
            let eliminated = -exchanged.select(own, left);
            pending[k] = [
                eliminated.mul_add(upper[0], exchanged.select(beside, middle)),
                exchanged.select(eliminated * upper[1], right),
            ];
            let factor = &mut factors[k];
            factor.inverse_pivot.store(inverse);
            factor.upper[0].store(upper[0]);
            factor.upper[1].store(upper[1]);
            factor.multiplier.store(eliminated * inverse);
            factor.exchanged = exchanged.to_bitmask();
        }
    }
}

#[inline(always)]
fn solve<S: Simd>(simd: S, factors: &[[Factor; STRIP]], strip: &mut [Strip]) {
    let zero = f64x8::splat(simd, 0.0);
    let mut pending = [zero; STRIP];
    for k in 0..STRIP {
        pending[k] = strip[0][k].load(simd);
    }
    for (row, factors) in factors.iter().enumerate() {
        let next = (row + 1).min(strip.len() - 1);
        for k in 0..STRIP {
            let (exchanged, next) = (
                mask64x8::from_bitmask(simd, factors[k].exchanged),
                strip[next][k].load(simd),
            );
            let kept = exchanged.select(next, pending[k]);
            pending[k] = factors[k]
                .multiplier
                .load(simd)
                .mul_add(kept, exchanged.select(pending[k], next));
            strip[row][k].store(kept * factors[k].inverse_pivot.load(simd));
        }
    }
    let mut after = [[zero; 2]; STRIP];
    for (entries, factors) in strip.iter_mut().zip(factors).rev() {
        for k in 0..STRIP {
            let [near, far] = &factors[k].upper;
            let entry = (-far.load(simd)).mul_add(after[k][1], entries[k].load(simd));
            after[k] = [(-near.load(simd)).mul_add(after[k][0], entry), after[k][0]];
            entries[k].store(after[k][0]);
        }
    }
}

#[inline(always)]
fn normalize<S: Simd>(simd: S, strip: &mut [Strip], k: usize) {
    let mut squared = f64x8::splat(simd, f64::MIN_POSITIVE);
    for entries in &*strip {
        squared = entries[k]
            .load(simd)
            .mul_add(entries[k].load(simd), squared);
    }
    let inverse = squared.sqrt().recip();
    for entries in strip {
        entries[k].store(entries[k].load(simd) * inverse);
    }
}
