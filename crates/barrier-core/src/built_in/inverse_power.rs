use crate::error::require_positive;
use crate::kernel::{self, Formula, select};
use crate::scalar::Real;
use crate::{Barrier, BarrierError, Derivatives, elementary};

/// `b = h / dᵖ` for distance `d` and range `D`, where the window `h` is twice the cubic B-spline
/// at `2d / D`. Units `D⁻ᵖ`; C² everywhere.
///
/// The window is 4/3 at contact. For the integral over a sharp tip to diverge as it touches a
/// plane, `p` must be at least 2 in 3D and 1 in 2D. Whole powers up to 7 are the fastest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InversePower {
    power: f64,
    /// The power, if a few multiplications give it.
    whole: Option<WholePower>,
}

impl InversePower {
    /// The barrier that grows as `distance⁻ᵖᵒʷᵉʳ`.
    ///
    /// # Errors
    /// Fails unless `power` is finite and positive.
    pub fn new(power: f64) -> Result<Self, BarrierError> {
        require_positive("power", power)?;
        let whole = (power.fract() == 0.0 && power < 8.0).then_some(WholePower(power as u8));
        Ok(Self { power, whole })
    }

    /// The exponent `p`.
    pub fn power(&self) -> f64 {
        self.power
    }
}

/// From 1 to 7.
#[derive(Clone, Copy, Debug, PartialEq)]
struct WholePower(u8);

#[derive(Clone, Copy)]
struct AnyPower(f64);

impl Formula for WholePower {
    #[inline(always)]
    fn inside<T: Real>(self, d: T, range: T) -> Derivatives<T> {
        let r = T::of(1.0) / d;
        let factor = |bit: u8, value: T| if self.0 & bit == 0 { T::of(1.0) } else { value };
        let pole = factor(1, r) * factor(2, r * r) * factor(4, (r * r) * (r * r));
        windowed(window(d, range), T::of(self.0.into()), r, pole)
    }
}

impl Formula for AnyPower {
    #[inline(always)]
    fn inside<T: Real>(self, d: T, range: T) -> Derivatives<T> {
        let pole = T::of(elementary::power(d.into(), -self.0));
        windowed(window(d, range), T::of(self.0), T::of(1.0) / d, pole)
    }

    fn units(self, range: f64) -> f64 {
        range.powf(-self.0)
    }
}

/// `h = 4/3 − 8y²z` below `D / 2` and `8z³ / 3` above, with `y = d / D` and `z = g / D`.
#[inline(always)]
fn window<T: Real>(d: T, range: T) -> Derivatives<T> {
    let [one, two, three, eight] = [T::of(1.0), T::of(2.0), T::of(3.0), T::of(8.0)];
    let scale = one / range;
    let (y, z) = (d * scale, (range - d) * scale);
    let inner = Derivatives::new(
        T::of(4.0 / 3.0) - eight * y * y * z,
        y * (three * y - two),
        three * y - one,
    );
    let outer = Derivatives::new(T::of(8.0 / 3.0) * z * z * z, -z * z, z);
    let h = select(y < z, inner, outer);
    Derivatives::new(
        h.value,
        h.first * (eight * scale),
        h.second * (T::of(16.0) * scale) * scale,
    )
}

/// The product rule for `h · pole`, where `pole = d⁻ᵖ` and `r = 1 / d`.
#[inline(always)]
fn windowed<T: Real>(h: Derivatives<T>, p: T, r: T, pole: T) -> Derivatives<T> {
    let ratio = h.value * r;
    Derivatives::new(
        h.value * pole,
        (h.first - p * ratio) * pole,
        (h.second + p * r * ((p + T::of(1.0)) * ratio - (h.first + h.first))) * pole,
    )
}

macro_rules! precision {
    ($float:ty) => {
        impl Barrier<$float> for InversePower {
            #[inline]
            fn evaluate(&self, distance: $float, range: $float) -> Derivatives<$float> {
                match self.whole {
                    Some(whole) => kernel::evaluate(whole, distance, range),
                    None => kernel::evaluate(AnyPower(self.power), distance, range),
                }
            }

            fn evaluate_batch(
                &self,
                distances: &[$float],
                range: $float,
                values: &mut [$float],
                firsts: &mut [$float],
                seconds: &mut [$float],
            ) -> Result<(), BarrierError> {
                let outputs = [values, firsts, seconds];
                match self.whole {
                    Some(whole) => kernel::evaluate_batch(whole, distances, range, outputs),
                    None => kernel::evaluate_batch(AnyPower(self.power), distances, range, outputs),
                }
            }

            fn units(&self, range: $float) -> $float {
                kernel::units(AnyPower(self.power), range)
            }

            fn singularity_power(&self) -> Option<f64> {
                Some(self.power)
            }

            fn name(&self) -> &str {
                "inverse-power"
            }
        }
    };
}

precision!(f32);
precision!(f64);
