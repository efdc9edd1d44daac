//! Angles without branches.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2, TAU};

use super::*;

/// Chebyshev fit of `(atan(t) / t − 1) / t²` in `t²`, for `|t| ≤ tan(π/8)`.
const SERIES: [f64; 9] = [
    -0.3333333333333093,
    0.19999999997724888,
    -0.14285713930378566,
    0.11111089649211055,
    -0.09090255952690657,
    0.07681045202742948,
    -0.0655090730756309,
    0.05168834935919362,
    -0.02723288406057488,
];

/// The angle of `(x, y)` to within 3e-15; zero at the origin.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn atan2<S: Simd>(y: F<S>, x: F<S>) -> F<S> {
    let (across, along) = (y.abs(), x.abs());
    // The usual case in a smooth sheet needs no reduction.
    if across.simd_lt(x * (SQRT_2 - 1.0)).all_true() {
        return small_atan(y / x);
    }
    let (low, high) = (across.min(along), across.max(along));
    // atan(t) = π/4 + atan((t − 1) / (t + 1))
    let turned = low.simd_gt(high * (SQRT_2 - 1.0));
    let denominator = turned.select(low + high, high) + f64::MIN_POSITIVE;
    let angle = small_atan(turned.select(low - high, low) / denominator);
    let angle = turned.select(angle + FRAC_PI_4, angle);
    let angle = across.simd_gt(along).select(-angle + FRAC_PI_2, angle);
    x.simd_lt(0.0).select(-angle + PI, angle).copysign(y)
}

/// Estrin's scheme, whose short chains matter more here than its extra products.
#[cfg_attr(optimized, inline(always))]
fn small_atan<S: Simd>(t: F<S>) -> F<S> {
    let c = SERIES;
    let z = t * t;
    let z2 = z * z;
    let z4 = z2 * z2;
    let low = z.mul_add(c[3], c[2]).mul_add(z2, z.mul_add(c[1], c[0]));
    let high = z.mul_add(c[7], c[6]).mul_add(z2, z.mul_add(c[5], c[4]));
    z4.mul_add(c[8], high).mul_add(z4, low).mul_add(t * z, t)
}

/// An angle of less than one and a half turns, brought into `[−π, π]`.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn wrap<S: Simd>(angle: F<S>) -> F<S> {
    let turn = F::splat(angle.token(), TAU).copysign(angle);
    angle.abs().simd_gt(PI).select(angle - turn, angle)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn atan2_matches_the_standard_library_all_round() {
        for batch in 0..500 {
            let angles: [f64; 8] = std::array::from_fn(|k| (batch * 8 + k) as f64 * TAU / 3999.0);
            let (y, x) = (
                angles.map(|a| 3e-20 * a.sin()),
                angles.map(|a| 3e-20 * a.cos()),
            );
            let found = vectorize!(simd => {
                atan2(F::load_array(simd, y), F::load_array(simd, x)).to_array()
            });
            for lane in 0..8 {
                assert!((found[lane] - y[lane].atan2(x[lane])).abs() < 3e-15);
            }
        }
    }
}
