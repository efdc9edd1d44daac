//! A logarithm and a power without branches, tables or calls, so that loops over them vectorise.
//!
//! No operation is fused, so every instruction set rounds alike.

use std::f64::consts::{LN_2, LOG2_E};

use crate::scalar::Real;

/// `1 / (2i + 1)`: the series of `atanh(s) / s` in `s²`.
const ATANH_SERIES: [f64; 11] = {
    let mut series = [1.0; 11];
    let mut i = 1;
    while i < series.len() {
        series[i] = 1.0 / (2 * i + 1) as f64;
        i += 1;
    }
    series
};

/// `(ln 2)ⁱ / i!`: the series of `2ˣ`, long enough for `|x| ≤ 1/2`.
const EXP2_SERIES: [f64; 14] = {
    let mut series = [1.0; 14];
    let mut i = 1;
    while i < series.len() {
        series[i] = series[i - 1] * LN_2 / i as f64;
        i += 1;
    }
    series
};

/// Adding this rounds to a whole number, which then stands in the low bits of the sum.
const ROUNDER: f64 = (3_u64 << 51) as f64;

/// Horner's scheme on pairs of terms, which halves the chain of dependent operations.
#[inline(always)]
fn polynomial<T: Real>(x: T, coefficients: &[f64]) -> T {
    let (pairs, rest) = coefficients.as_chunks::<2>();
    let mut sum = T::of(rest.first().copied().unwrap_or(0.0));
    for &[even, odd] in pairs.iter().rev() {
        sum = sum * (x * x) + (T::of(even) + T::of(odd) * x);
    }
    sum
}

/// `(k, r)` with `ln(x / y) = k ln 2 + r`, through `ln(a / b) = 2 atanh((a − b) / (a + b))`.
#[inline(always)]
fn split_ln_ratio<T: Real>(x: T, y: T) -> (T, T) {
    let (octaves, a, b) = x.split_ratio(y);
    let s = (a - b) / (a + b);
    (
        octaves,
        (s + s) * polynomial(s * s, &ATANH_SERIES[..T::ATANH_TERMS]),
    )
}

/// `ln(x / y)` for positive `x` and normal `y`. The ratio is never rounded, so the result keeps
/// its relative accuracy as `x` approaches `y`.
#[inline(always)]
pub(crate) fn ln_ratio<T: Real>(x: T, y: T) -> T {
    let (octaves, rest) = split_ln_ratio(x, y);
    octaves * T::of(LN_2) + rest
}

/// `xᵖ` for positive `x`, with an error that does not grow with the exponent of `x`.
#[inline(always)]
pub(crate) fn power(x: f64, p: f64) -> f64 {
    // Beyond this many octaves the result is zero or infinite.
    const LIMIT: f64 = 1100.0;

    let (octaves, rest) = split_ln_ratio(x, 1.0);
    // `octaves` has at most 11 bits, so its product with `p_high` is exact.
    let p_high = f64::from_bits(p.to_bits() & !0xfff);
    let coarse = p_high * octaves;
    let fine = (p - p_high) * octaves + p * LOG2_E * rest;
    let whole = round((coarse + fine).clamp(-LIMIT, LIMIT));
    let fraction = ((coarse - whole) + fine).clamp(-1.0, 1.0);
    let half = round(0.5 * whole);
    polynomial(fraction, &EXP2_SERIES) * exp2_whole(half) * exp2_whole(whole - half)
}

#[inline(always)]
fn round(x: f64) -> f64 {
    (x + ROUNDER) - ROUNDER
}

/// `2ⁿ` for a whole `n` from −1022 to 1023.
#[inline(always)]
fn exp2_whole(n: f64) -> f64 {
    f64::from_bits((n + (ROUNDER + 1023.0)).to_bits() << 52)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From the subnormals to near the largest number, in steps that visit all mantissas.
    fn sweep() -> impl Iterator<Item = f64> {
        (1..100_000_u64).map(|i| f64::from_bits(i * (f64::MAX.to_bits() / 100_003)))
    }

    #[test]
    fn the_logarithm_matches_the_standard_library() {
        for x in sweep() {
            let error = (ln_ratio(x, 1.0) / x.ln() - 1.0).abs();
            assert!(error < 4.0 * f64::EPSILON, "ln {x:e} is off by {error:e}");
        }
        for x in (1..f32::MAX.to_bits()).step_by(20_011).map(f32::from_bits) {
            let error = (ln_ratio(x, 1.0) / x.ln() - 1.0).abs();
            assert!(error < 4.0 * f32::EPSILON, "ln {x:e} is off by {error:e}");
        }
    }

    #[test]
    fn the_power_matches_the_standard_library_through_overflow_and_underflow() {
        for p in [-0.1, -0.5, -2.3, -9.0] {
            for x in sweep() {
                let (found, expected) = (power(x, p), x.powf(p));
                let allowed = (4.0 - 2.0 * p) * f64::EPSILON * expected.min(f64::MAX) + 1e-323;
                assert!(
                    found == expected || (found - expected).abs() <= allowed,
                    "{x:e} to the {p}: {found:e}, not {expected:e}"
                );
            }
        }
    }
}
