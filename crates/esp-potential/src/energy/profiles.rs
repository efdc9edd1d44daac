//! The scalar functions that blend samples and parts of the barrier.

use barrier_core::Derivatives;

use crate::Fade;

/// The narrow fade ends where the squared distance to an end exceeds the squared gap by this share.
const NARROW_WIDTH: f64 = 0.01;

/// `f(x / width)` and its derivatives in `x`, from those in the ratio.
#[inline]
fn stretched([value, first, second]: [f64; 3], width: f64) -> Derivatives {
    Derivatives::new(value, first / width, second / (width * width))
}

/// `K`: a cubic B-spline that falls from 1 at zero to 0 at `range`.
#[inline]
pub(super) fn bump(gap: f64, range: f64) -> Derivatives {
    let x = gap / range;
    let rest = (1.0 - x).max(0.0);
    let parts = if x < 0.5 {
        [
            1.0 - 6.0 * x * x * rest,
            x * (18.0 * x - 12.0),
            36.0 * x - 12.0,
        ]
    } else {
        [2.0 * rest.powi(3), -6.0 * rest * rest, 12.0 * rest]
    };
    stretched(parts, range)
}

/// A barrier's near and far parts, `(1 − H) b` and `H b`, where `H` rises smoothly from 0 at half the near
/// range to 1 at all of it.
#[inline]
pub(super) fn split(b: Derivatives, gap: f64, near_range: f64) -> [Derivatives; 2] {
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
        let h = stretched(share, near_range / 6.0);
        Derivatives::new(
            h.value * b.value,
            h.first * b.value + h.value * b.first,
            h.second * b.value + 2.0 * h.first * b.first + h.value * b.second,
        )
    })
}

/// The factor for an end at distance `D` from the other edge, as a function of `excess = D² / g² − 1`;
/// nothing where it is one.
#[inline]
pub(super) fn fade(kind: Fade, excess: f64) -> Option<Derivatives> {
    if excess <= 0.0 {
        return Some(Derivatives::default());
    }
    match kind {
        Fade::Narrow => {
            let t = excess / NARROW_WIDTH;
            (t < 1.0).then(|| stretched([t * (2.0 - t), 2.0 - 2.0 * t, -2.0], NARROW_WIDTH))
        }
        // The quintic step in t = √excess.
        Fade::Wide => (excess < 1.0).then(|| {
            let t = excess.sqrt();
            Derivatives::new(
                t * excess * (10.0 - 15.0 * t + 6.0 * excess),
                15.0 * t * (1.0 - t).powi(2),
                7.5 * (1.0 - t) * (1.0 - 3.0 * t) / t,
            )
        }),
    }
}
