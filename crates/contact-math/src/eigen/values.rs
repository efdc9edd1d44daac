//! The eigenvalues of tridiagonal matrices, by QL sweeps with explicit Wilkinson shifts.
//!
//! Explicit shifts pass through zeros off the diagonal, so lanes need not split at the same rows.

use fearless_simd::{f64x8, prelude::*};

use super::{NEGLIGIBLE, Row};
use crate::lanes::Packed;

const NEGLIGIBLE_SQUARED: f64 = NEGLIGIBLE * NEGLIGIBLE;
/// Convergence is cubic and takes two or three sweeps; only NaN gets this far.
const MAX_SWEEPS: usize = 40;
/// A lane that is done with the top row takes its shift from one of this many, and so works ahead.
const AHEAD: usize = 4;
/// Rows between two rescalings of a sweep. Each row scales by at least [`NEGLIGIBLE_SQUARED`].
const RESCALED: usize = 6;

#[derive(Clone, Debug, Default)]
pub(super) struct Values {
    /// With the couplings squared.
    rows: Vec<Row>,
    negative: Vec<Packed>,
}

impl Values {
    /// The negative eigenvalues in rising order. A lane that has fewer than another ends with zeros.
    #[inline(always)]
    pub(super) fn negative<S: Simd>(&mut self, simd: S, rows: &[Row]) -> &[Packed] {
        let zero = f64x8::splat(simd, 0.0);
        rows.clone_into(&mut self.rows);
        for Row { coupling, .. } in &mut self.rows {
            coupling.store(coupling.load(simd) * coupling.load(simd));
        }
        self.negative.clear();
        for top in 0..rows.len() {
            let rows = &mut self.rows[top..];
            for _ in 0..MAX_SWEEPS {
                if !rows[0]
                    .coupling
                    .load(simd)
                    .simd_gt(NEGLIGIBLE_SQUARED)
                    .any_true()
                {
                    break;
                }
                sweep(simd, rows, shift(simd, rows));
            }
            let value = rows[0].diagonal.load(simd);
            let mut carried = value.simd_lt(-NEGLIGIBLE).select(value, zero);
            for sorted in &mut self.negative {
                let value = sorted.load(simd);
                sorted.store(value.min(carried));
                carried = value.max(carried);
            }
            if carried.simd_lt(0.0).any_true() {
                self.negative.push(Packed(carried.to_array()));
            }
        }
        &self.negative
    }
}

/// In each lane, the eigenvalue of the first coupled pair of rows that is nearer to its first entry.
#[inline(always)]
fn shift<S: Simd>(simd: S, rows: &[Row]) -> f64x8<S> {
    let [mut first, mut second, mut squared] = [f64x8::splat(simd, 0.0); 3];
    for pair in rows.windows(2).take(AHEAD).rev() {
        let coupled = pair[0].coupling.load(simd).simd_gt(NEGLIGIBLE_SQUARED);
        first = coupled.select(pair[0].diagonal.load(simd), first);
        second = coupled.select(pair[1].diagonal.load(simd), second);
        squared = coupled.select(pair[0].coupling.load(simd), squared);
    }
    let half_gap = (second - first) * 0.5;
    let root = half_gap
        .mul_add(half_gap, squared + f64::MIN_POSITIVE)
        .sqrt();
    first - squared / (half_gap + root.copysign(half_gap))
}

/// One QL step, from the last row up, with no root and no division on which the next row waits.
///
/// With `N` the product of the rotations' lengths so far, `pivot` and `cos` are `N` times the true ones and
/// `scale` is `N²`. They then follow Sturm's recurrence. A row's new entry is `γ + entry − γ′`, where `γ` is
/// the true cosine times the true pivot.
#[inline(always)]
fn sweep<S: Simd>(simd: S, rows: &mut [Row], shift: f64x8<S>) {
    let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
    let last = rows.len() - 1;
    let mut pivot = rows[last].diagonal.load(simd) - shift;
    let (mut cos, mut scale, mut inverse, mut gamma, mut sin_squared) =
        (one, one, one, pivot, zero);
    for (count, row) in (0..last).rev().enumerate() {
        if count % RESCALED == RESCALED - 1 {
            let factor = inverse.sqrt();
            (pivot, cos, scale, inverse) = (pivot * factor, cos * factor, one, one);
        }
        let (entry, squared) = (rows[row].diagonal.load(simd), rows[row].coupling.load(simd));
        // Where the matrix splits the rotation is the identity, even if the pivot is zero.
        let coupled = squared.simd_gt(NEGLIGIBLE_SQUARED);
        let squared = coupled.select(squared, zero);
        let (across, pivot_squared) = (squared * scale, pivot * pivot);
        rows[row + 1]
            .coupling
            .store(sin_squared * inverse * (pivot_squared + across));
        let turned = coupled.select(pivot, one);
        (pivot, cos) = (turned.mul_sub(entry - shift, squared * cos), turned);
        scale = turned.mul_add(turned, across);
        inverse = scale.recip();
        let below = std::mem::replace(&mut gamma, cos * pivot * inverse);
        rows[row + 1].diagonal.store(below + (entry - gamma));
        sin_squared = across * inverse;
    }
    rows[0]
        .coupling
        .store(sin_squared * inverse * (pivot * pivot));
    rows[0].diagonal.store(gamma + shift);
}
