//! Forward-mode automatic differentiation, to second order in three variables.

use std::ops::{Add, Mul, Sub};

use contact_math::three;

use super::Real;

/// A value with its derivatives. The optimiser drops those that a caller does not read.
#[derive(Clone, Copy, Debug)]
pub struct Jet<R> {
    /// `f`.
    pub value: R,
    /// `∂f/∂xₖ`.
    pub gradient: [R; 3],
    /// `∂²f/∂xₖ²`.
    pub diagonal: [R; 3],
    /// Entry `k` is `∂²f/∂xᵢ∂xⱼ` for the two variables other than `k`.
    pub mixed: [R; 3],
}

/// The jet whose every entry is `$entry`, for those of `$a` and `$b`.
macro_rules! entrywise {
    ($first:expr, $second:expr, |$a:ident, $b:pat_param| $entry:expr) => {
        Jet {
            value: {
                let ($a, $b) = ($first.value, $second.value);
                $entry
            },
            gradient: three!(|k| {
                let ($a, $b) = ($first.gradient[k], $second.gradient[k]);
                $entry
            }),
            diagonal: three!(|k| {
                let ($a, $b) = ($first.diagonal[k], $second.diagonal[k]);
                $entry
            }),
            mixed: three!(|k| {
                let ($a, $b) = ($first.mixed[k], $second.mixed[k]);
                $entry
            }),
        }
    };
}

impl<R: Real> Jet<R> {
    /// The three variables, at these values.
    #[cfg_attr(optimized, inline(always))]
    pub fn variables(values: [R; 3]) -> [Self; 3] {
        let zeros = [values[0].constant(0.0); 3];
        three!(|k| Self {
            value: values[k],
            gradient: three!(|other| values[k].constant(f64::from(other == k))),
            diagonal: zeros,
            mixed: zeros,
        })
    }

    /// Times a factor that does not depend on the variables.
    #[cfg_attr(optimized, inline(always))]
    pub fn scaled(self, factor: R) -> Self {
        entrywise!(self, self, |entry, _| entry * factor)
    }

    /// `g(f)` by the chain rule, given `g`, `g′` and `g″`.
    #[cfg_attr(optimized, inline(always))]
    fn through(self, value: R, slope: R, curvature: R) -> Self {
        let (linear, gradient) = (self.scaled(slope), self.gradient);
        let bent = three!(|k| gradient[k] * curvature);
        Self {
            value,
            gradient: linear.gradient,
            diagonal: three!(|k| linear.diagonal[k] + bent[k] * gradient[k]),
            mixed: three!(|k| linear.mixed[k] + bent[(k + 1) % 3] * gradient[(k + 2) % 3]),
        }
    }
}

impl<R: Real> Add for Jet<R> {
    type Output = Self;

    #[cfg_attr(optimized, inline(always))]
    fn add(self, other: Self) -> Self {
        entrywise!(self, other, |a, b| a + b)
    }
}

impl<R: Real> Sub for Jet<R> {
    type Output = Self;

    #[cfg_attr(optimized, inline(always))]
    fn sub(self, other: Self) -> Self {
        entrywise!(self, other, |a, b| a - b)
    }
}

impl<R: Real> Mul for Jet<R> {
    type Output = Self;

    #[cfg_attr(optimized, inline(always))]
    fn mul(self, other: Self) -> Self {
        let (linear, f, g) = (
            self.scaled(other.value) + other.scaled(self.value),
            self.gradient,
            other.gradient,
        );
        Self {
            value: self.value * other.value,
            gradient: linear.gradient,
            diagonal: three!(|k| linear.diagonal[k] + f[k] * g[k] * 2.0),
            mixed: three!(|k| linear.mixed[k]
                + f[(k + 1) % 3] * g[(k + 2) % 3]
                + f[(k + 2) % 3] * g[(k + 1) % 3]),
        }
    }
}

impl<R: Real> Add<f64> for Jet<R> {
    type Output = Self;

    #[cfg_attr(optimized, inline(always))]
    fn add(self, constant: f64) -> Self {
        Self {
            value: self.value + constant,
            ..self
        }
    }
}

impl<R: Real> Mul<f64> for Jet<R> {
    type Output = Self;

    #[cfg_attr(optimized, inline(always))]
    fn mul(self, factor: f64) -> Self {
        entrywise!(self, self, |entry, _| entry * factor)
    }
}

impl<R: Real> Real for Jet<R> {
    #[cfg_attr(optimized, inline(always))]
    fn constant(self, value: f64) -> Self {
        let zeros = [self.value.constant(0.0); 3];
        Self {
            value: self.value.constant(value),
            gradient: zeros,
            diagonal: zeros,
            mixed: zeros,
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn inverse(self) -> Self {
        let inverse = self.value.inverse();
        let square = inverse * inverse;
        self.through(inverse, square * -1.0, square * inverse * 2.0)
    }

    #[cfg_attr(optimized, inline(always))]
    fn ln_1p(self) -> Self {
        let slope = (self.value + 1.0).inverse();
        self.through(self.value.ln_1p(), slope, slope * slope * -1.0)
    }

    #[cfg_attr(optimized, inline(always))]
    fn exp_m1(self) -> Self {
        let value = self.value.exp_m1();
        self.through(value, value + 1.0, value + 1.0)
    }
}
