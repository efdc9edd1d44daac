use crate::Derivatives;
use crate::kernel::{Formula, impl_barrier};
use crate::scalar::Real;

/// `b = 2 (D − d)³ / (3D)` for distance `d` and range `D` (Ando 2024). Units `D²`; C² at `d = D`.
///
/// It is finite at contact and continues below zero, so on its own it does not stop penetration.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cubic;

impl Formula for Cubic {
    const BOUNDED: bool = true;

    #[inline(always)]
    fn inside<T: Real>(self, d: T, range: T) -> Derivatives<T> {
        let g = range - d;
        let z = g * (T::of(1.0) / range);
        Derivatives::new(
            T::of(2.0 / 3.0) * z * g * g,
            T::of(-2.0) * z * g,
            T::of(4.0) * z,
        )
    }
}

impl_barrier!(Cubic, "cubic");
