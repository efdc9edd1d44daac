use std::fmt::Debug;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A precision in which barriers are evaluated: `f32` or `f64`. Sealed.
pub trait Scalar:
    sealed::Sealed
    + Copy
    + Debug
    + PartialOrd
    + From<f32>
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Send
    + Sync
    + 'static
{
}

mod sealed {
    pub trait Sealed {}
}

/// What the built-in formulas need of a precision beyond arithmetic.
pub(crate) trait Real: Scalar {
    const MIN_POSITIVE: Self;
    const MAX: Self;
    /// Terms of the series of `atanh` that reach full precision for arguments up to 0.201.
    const ATANH_TERMS: usize;

    /// The nearest number of this precision.
    fn of(value: f64) -> Self;

    /// Returns `(k, a, b)` with `self / divisor = 2ᵏ a / b` exactly, `1 ≤ b < 2` and
    /// `2/3 ≤ a / b ≤ 3/2`. Both numbers must be positive, and the divisor normal.
    fn split_ratio(self, divisor: Self) -> (Self, Self, Self);
}

macro_rules! precision {
    ($float:ty, $bits:ty, $atanh_terms:literal) => {
        impl sealed::Sealed for $float {}
        impl Scalar for $float {}
        impl Real for $float {
            const MIN_POSITIVE: Self = <$float>::MIN_POSITIVE;
            const MAX: Self = <$float>::MAX;
            const ATANH_TERMS: usize = $atanh_terms;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            // A float's bits are a piecewise linear logarithm, so their difference gives `k`.
            // Only unsigned shifts and masks appear: every instruction set has those on vectors.
            #[inline(always)]
            fn split_ratio(self, divisor: Self) -> (Self, Self, Self) {
                const SHIFT: u32 = <$float>::MANTISSA_DIGITS - 1;
                const OCTAVE: $bits = 1 << SHIFT;
                const BIAS: $bits = 1 << (<$bits>::BITS - 1);
                const WHOLE: $float = OCTAVE as $float;

                let subnormal = self < Self::MIN_POSITIVE;
                let normal = if subnormal { self * WHOLE } else { self };
                let boost = if subnormal { SHIFT as Self } else { 0.0 };
                let difference = normal.to_bits().wrapping_sub(divisor.to_bits());
                let biased = difference.wrapping_add(BIAS + OCTAVE / 2);
                let octaves = Self::from_bits(WHOLE.to_bits() | (biased >> SHIFT))
                    - (WHOLE + (BIAS >> SHIFT) as Self);
                let b = (divisor.to_bits() % OCTAVE) | Self::to_bits(1.0);
                let a = b.wrapping_add(biased % OCTAVE).wrapping_sub(OCTAVE / 2);
                (octaves - boost, Self::from_bits(a), Self::from_bits(b))
            }
        }
    };
}

precision!(f32, u32, 5);
precision!(f64, u64, 11);
