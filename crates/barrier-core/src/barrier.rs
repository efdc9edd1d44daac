use std::fmt::Debug;

use crate::{BarrierError, Scalar};

/// A barrier's value and its first two derivatives with respect to the distance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Derivatives<T = f64> {
    /// `b`, in the barrier's [`units`](Barrier::units).
    pub value: T,
    /// `b′`, in those units per unit of distance.
    pub first: T,
    /// `b″`, in those units per unit of distance squared.
    pub second: T,
}

impl<T> Derivatives<T> {
    /// Bundles a value with its derivatives.
    #[inline(always)]
    pub const fn new(value: T, first: T, second: T) -> Self {
        Self {
            value,
            first,
            second,
        }
    }
}

/// A function `b(distance, range)` that is positive and decreasing for `0 < distance < range`.
///
/// Both arguments have the same unit. They may be lengths or squared lengths: the potential that
/// calls the barrier says which.
///
/// | Input | Value, first and second derivative |
/// |---|---|
/// | `distance ≥ range` | exactly `0, 0, 0` |
/// | `distance ≤ 0` | `+∞, 0, 0`, unless the barrier is bounded, like [`Cubic`](crate::Cubic) |
/// | `distance` is NaN | all NaN |
/// | `range` is zero, subnormal, negative, infinite or NaN | all NaN |
///
/// Only [`evaluate`](Self::evaluate) is required. The trait stays dyn-compatible, and methods
/// added later have defaults. Test an implementation with
/// [`check_barrier`](crate::check_barrier).
pub trait Barrier<T: Scalar = f64>: Debug + Send + Sync {
    /// The value and both derivatives at one distance.
    fn evaluate(&self, distance: T, range: T) -> Derivatives<T>;

    /// `b` alone.
    #[inline]
    fn value(&self, distance: T, range: T) -> T {
        self.evaluate(distance, range).value
    }

    /// `b′` alone.
    #[inline]
    fn first_derivative(&self, distance: T, range: T) -> T {
        self.evaluate(distance, range).first
    }

    /// `b″` alone.
    #[inline]
    fn second_derivative(&self, distance: T, range: T) -> T {
        self.evaluate(distance, range).second
    }

    /// Overwrites `values`, `firsts` and `seconds` with the result for each distance.
    ///
    /// The built-in barriers use the CPU's vector instructions here and give the same bits as
    /// [`evaluate`](Self::evaluate). An override starts with [`check_batch_lengths`].
    ///
    /// # Errors
    /// Fails, writing nothing, unless all four slices have the same length.
    fn evaluate_batch(
        &self,
        distances: &[T],
        range: T,
        values: &mut [T],
        firsts: &mut [T],
        seconds: &mut [T],
    ) -> Result<(), BarrierError> {
        check_batch_lengths(distances, values, firsts, seconds)?;
        for (i, &distance) in distances.iter().enumerate() {
            let b = self.evaluate(distance, range);
            (values[i], firsts[i], seconds[i]) = (b.value, b.first, b.second);
        }
        Ok(())
    }

    /// The scale for which `value / units` depends on `distance / range` alone.
    ///
    /// The default measures it, as `b(range / 2, range) / b(1 / 2, 1)`.
    fn units(&self, range: T) -> T {
        let half = T::from(0.5);
        self.value(half * range, range) / self.value(half, T::from(1.0))
    }

    /// `Some(p)` if the value grows as `distance⁻ᵖ` towards contact; `None`, the default, if it
    /// grows more slowly than any power. A potential that fades terms out needs it to fade faster.
    fn singularity_power(&self) -> Option<f64> {
        None
    }

    /// What error messages call this barrier. The default is the name of the type.
    fn name(&self) -> &str {
        std::any::type_name::<Self>()
    }
}

/// Checks the slices given to [`Barrier::evaluate_batch`].
///
/// # Errors
/// Names the first output that does not have one entry per distance.
#[inline]
pub fn check_batch_lengths<T>(
    distances: &[T],
    values: &[T],
    firsts: &[T],
    seconds: &[T],
) -> Result<(), BarrierError> {
    let expected = distances.len();
    for (name, output) in [("values", values), ("firsts", firsts), ("seconds", seconds)] {
        let found = output.len();
        if found != expected {
            return Err(BarrierError::LengthMismatch {
                name,
                expected,
                found,
            });
        }
    }
    Ok(())
}
