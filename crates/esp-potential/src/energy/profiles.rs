//! The scalar functions that blend samples and parts of the barrier.

use barrier_core::Derivatives;
use fearless_simd::{f64x8, prelude::*};

use crate::Fade;

/// The narrow fade ends where the squared distance to an end exceeds the squared gap by this share.
const NARROW_WIDTH: f64 = 0.01;

/// `K` and its derivatives: a cubic B-spline that falls from 1 at zero to 0 at `range`.
#[cfg_attr(optimized, inline(always))]
pub(super) fn bump<S: Simd>(gap: f64x8<S>, range: f64) -> [f64x8<S>; 3] {
    let x = gap / range;
    let (rest, is_inner) = ((-x + 1.0).max(0.0), x.simd_lt(0.5));
    [
        is_inner.select(x * x * rest * -6.0 + 1.0, rest * rest * rest * 2.0),
        is_inner.select(x * (x * 18.0 - 12.0), rest * rest * -6.0) * range.recip(),
        is_inner.select(x * 36.0 - 12.0, rest * 12.0) * range.powi(-2),
    ]
}

/// A barrier's near and far parts, `(1 − H) b` and `H b`, where `H` rises smoothly from 0 at half the near
/// range to 1 at all of it.
#[inline]
pub(super) fn split(b: Derivatives, gap: f64, near_range: f64) -> [Derivatives; 2] {
    let rate = 6.0 / near_range;
    let y = 6.0 * gap / near_range - 3.0;
    let (z, rest) = (y - 1.5, 3.0 - y);
    let share = match y {
        ..=0.0 => return [b, Derivatives::default()],
        ..=1.0 => [y.powi(3) / 6.0, y * y / 2.0, y],
        ..=2.0 => [0.5 + 0.75 * z - z.powi(3) / 3.0, 0.75 - z * z, -2.0 * z],
        ..3.0 => [1.0 - rest.powi(3) / 6.0, rest * rest / 2.0, -rest],
        _ => return [Derivatives::default(), b],
    };
    [[1.0 - share[0], -share[1], -share[2]], share].map(|share| {
        let h = Derivatives::new(share[0], share[1] * rate, share[2] * (rate * rate));
        Derivatives::new(
            h.value * b.value,
            h.first * b.value + h.value * b.first,
            h.second * b.value + 2.0 * h.first * b.first + h.value * b.second,
        )
    })
}

/// The `excess` from which [`fade`] is one.
#[cfg_attr(optimized, inline(always))]
pub(super) fn fade_width(kind: Fade) -> f64 {
    match kind {
        Fade::Narrow => NARROW_WIDTH,
        Fade::Wide => 1.0,
    }
}

/// The factor for an end at distance `D` from the other edge, and its derivatives in `excess = D² / g² − 1`.
#[cfg_attr(optimized, inline(always))]
pub(super) fn fade<S: Simd>(kind: Fade, excess: f64x8<S>) -> [f64x8<S>; 3] {
    let (zero, one) = (
        f64x8::splat(excess.token(), 0.0),
        f64x8::splat(excess.token(), 1.0),
    );
    let [value, first, second] = match kind {
        Fade::Narrow => {
            let (t, rate) = (excess / NARROW_WIDTH, 1.0 / NARROW_WIDTH);
            [
                t * (-t + 2.0),
                (one - t) * (2.0 * rate),
                one * (-2.0 * rate * rate),
            ]
        }
        // The quintic step in t = √excess.
        Fade::Wide => {
            let t = excess.sqrt();
            [
                t * excess * (excess * 6.0 - t * 15.0 + 10.0),
                t * (one - t) * (one - t) * 15.0,
                (one - t) * (one - t * 3.0) * 7.5 / t,
            ]
        }
    };
    let is_over = excess.simd_le(0.0);
    let fades = excess.simd_lt(fade_width(kind)) & !is_over;
    [
        fades.select(value, is_over.select(zero, one)),
        fades.select(first, zero),
        fades.select(second, zero),
    ]
}
