//! The arithmetic in which a law is written once, for numbers, SIMD lanes and shaders alike.
//!
//! Everything is `#[cfg_attr(optimized, inline(always))]`, and uses no closures, so that it inherits the CPU features of
//! the dispatching caller.

use std::ops::{Add, Mul, Sub};

use fearless_simd::{Select, Simd, SimdBase, SimdMask, f64x8};

/// A real number, or several side by side, or a name for one.
pub trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Add<f64, Output = Self>
    + Mul<f64, Output = Self>
{
    /// `value`, as the same kind of number.
    fn constant(self, value: f64) -> Self;

    /// `1/x`.
    fn inverse(self) -> Self;

    /// `ln(1 + x)`, which keeps the digits of a small `x`.
    fn ln_1p(self) -> Self;

    /// `eˣ − 1`, likewise.
    fn exp_m1(self) -> Self;
}

/// A [`Real`] that can be compared.
pub trait Ordered: Real {
    /// Bounds an iteration that ends by [`Self::all_below`]. Numbers that cannot tell take them all.
    const MOST_ITERATIONS: usize = 40;

    /// `yes` where `self < limit`, and `no` elsewhere.
    fn if_below(self, limit: Self, yes: Self, no: Self) -> Self;

    /// Whether none is known to reach `limit`, as far as that can be told.
    fn all_below(self, limit: f64) -> bool;

    /// The greater of the two.
    #[cfg_attr(optimized, inline(always))]
    fn at_least(self, other: Self) -> Self {
        self.if_below(other, other, self)
    }

    /// `|x|`.
    #[cfg_attr(optimized, inline(always))]
    fn magnitude(self) -> Self {
        self.at_least(self * -1.0)
    }
}

impl Real for f64 {
    #[cfg_attr(optimized, inline(always))]
    fn constant(self, value: f64) -> Self {
        value
    }

    #[cfg_attr(optimized, inline(always))]
    fn inverse(self) -> Self {
        self.recip()
    }

    #[cfg_attr(optimized, inline(always))]
    fn ln_1p(self) -> Self {
        self.ln_1p()
    }

    #[cfg_attr(optimized, inline(always))]
    fn exp_m1(self) -> Self {
        self.exp_m1()
    }
}

impl Ordered for f64 {
    #[cfg_attr(optimized, inline(always))]
    fn if_below(self, limit: Self, yes: Self, no: Self) -> Self {
        if self < limit { yes } else { no }
    }

    #[cfg_attr(optimized, inline(always))]
    fn all_below(self, limit: f64) -> bool {
        self < limit || self.is_nan()
    }
}

impl<S: Simd> Real for f64x8<S> {
    #[cfg_attr(optimized, inline(always))]
    fn constant(self, value: f64) -> Self {
        Self::splat(self.simd, value)
    }

    #[cfg_attr(optimized, inline(always))]
    fn inverse(self) -> Self {
        self.constant(1.0) / self
    }

    #[cfg_attr(optimized, inline(always))]
    fn ln_1p(self) -> Self {
        // 2 atanh z, whose series has reached rounding error by z²³ for such a small z.
        let z = self / (self + 2.0);
        if !z.abs().simd_lt(0.17).all_true() {
            return Self::load_array(self.simd, self.to_array().map(f64::ln_1p));
        }
        let mut sum = self.constant(0.0);
        for power in (0..11).rev() {
            sum = sum * (z * z) + 2.0 / f64::from(2 * power + 1);
        }
        sum * z
    }

    #[cfg_attr(optimized, inline(always))]
    fn exp_m1(self) -> Self {
        // Taylor's series, likewise by x¹⁵.
        if !self.abs().simd_lt(0.5).all_true() {
            return Self::load_array(self.simd, self.to_array().map(f64::exp_m1));
        }
        let mut sum = self.constant(1.0);
        for power in (2..15).rev() {
            sum = sum * (self * f64::from(power).recip()) + 1.0;
        }
        sum * self
    }
}

impl<S: Simd> Ordered for f64x8<S> {
    #[cfg_attr(optimized, inline(always))]
    fn if_below(self, limit: Self, yes: Self, no: Self) -> Self {
        self.simd_lt(limit).select(yes, no)
    }

    #[cfg_attr(optimized, inline(always))]
    fn all_below(self, limit: f64) -> bool {
        !self.simd_ge(limit).any_true()
    }

    #[cfg_attr(optimized, inline(always))]
    fn magnitude(self) -> Self {
        self.abs()
    }
}
