//! Turns a formula that holds inside the range into a barrier on single values and on slices.
//!
//! A formula is straight-line scalar code whose `if`s only choose between computed numbers. The
//! loop over it is compiled once per instruction set and vectorised there, so single values, vector
//! lanes and the tail of a slice all go through the same operations.

use fearless_simd::{Level, dispatch};

use crate::scalar::Real;
use crate::{BarrierError, Derivatives, check_batch_lengths};

pub(crate) trait Formula: Copy {
    /// Whether the formula also holds at and below zero.
    const BOUNDED: bool = false;

    /// The result for `0 < d < range`. Elsewhere it is computed and discarded.
    fn inside<T: Real>(self, d: T, range: T) -> Derivatives<T>;

    /// The scale of the value, for a valid range.
    fn units(self, range: f64) -> f64 {
        range * range
    }
}

#[inline(always)]
pub(crate) fn select<T: Real>(
    condition: bool,
    a: Derivatives<T>,
    b: Derivatives<T>,
) -> Derivatives<T> {
    let pick = |a, b| if condition { a } else { b };
    Derivatives::new(
        pick(a.value, b.value),
        pick(a.first, b.first),
        pick(a.second, b.second),
    )
}

#[inline(always)]
fn is_valid<T: Real>(range: T) -> bool {
    (range >= T::MIN_POSITIVE) & (range <= T::MAX)
}

pub(crate) fn units<T: Real>(formula: impl Formula, range: T) -> T {
    T::of(if is_valid(range) {
        formula.units(range.into())
    } else {
        f64::NAN
    })
}

#[inline(always)]
pub(crate) fn evaluate<F: Formula, T: Real>(formula: F, d: T, range: T) -> Derivatives<T> {
    let (zero, nan) = (T::of(0.0), T::of(f64::NAN));
    if !is_valid(range) {
        return Derivatives::new(nan, nan, nan);
    }
    let contact = Derivatives::new(T::of(f64::INFINITY), zero, zero);
    let near = select(F::BOUNDED | (d > zero), formula.inside(d, range), contact);
    let idle = if d >= range { zero } else { nan };
    select(d < range, near, Derivatives::new(idle, idle, idle))
}

pub(crate) fn evaluate_batch<F: Formula, T: Real>(
    formula: F,
    distances: &[T],
    range: T,
    [values, firsts, seconds]: [&mut [T]; 3],
) -> Result<(), BarrierError> {
    check_batch_lengths(distances, values, firsts, seconds)?;
    dispatch!(Level::new(), _simd => fill(formula, distances, range, values, firsts, seconds));
    Ok(())
}

#[inline(always)] // Inherits the dispatching caller's CPU features.
fn fill<F: Formula, T: Real>(
    formula: F,
    distances: &[T],
    range: T,
    values: &mut [T],
    firsts: &mut [T],
    seconds: &mut [T],
) {
    let outputs = values.iter_mut().zip(firsts).zip(seconds);
    for (&d, ((value, first), second)) in distances.iter().zip(outputs) {
        let b = evaluate(formula, d, range);
        (*value, *first, *second) = (b.value, b.first, b.second);
    }
}

/// Implements `Barrier<f32>` and `Barrier<f64>` for a type that is its own [`Formula`].
macro_rules! impl_barrier {
    ($barrier:ty, $name:literal) => {
        impl_barrier!($barrier, $name, f32);
        impl_barrier!($barrier, $name, f64);
    };
    ($barrier:ty, $name:literal, $float:ty) => {
        impl $crate::Barrier<$float> for $barrier {
            #[inline]
            fn evaluate(&self, distance: $float, range: $float) -> Derivatives<$float> {
                $crate::kernel::evaluate(*self, distance, range)
            }

            fn evaluate_batch(
                &self,
                distances: &[$float],
                range: $float,
                values: &mut [$float],
                firsts: &mut [$float],
                seconds: &mut [$float],
            ) -> Result<(), $crate::BarrierError> {
                $crate::kernel::evaluate_batch(*self, distances, range, [values, firsts, seconds])
            }

            fn units(&self, range: $float) -> $float {
                $crate::kernel::units(*self, range)
            }

            fn name(&self) -> &str {
                $name
            }
        }
    };
}
pub(crate) use impl_barrier;
