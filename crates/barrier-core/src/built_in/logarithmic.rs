use crate::Derivatives;
use crate::elementary::ln_ratio;
use crate::kernel::{Formula, impl_barrier, select};
use crate::scalar::Real;

/// `b = −(D − d)² ln(d / D)` for distance `d` and range `D`: the barrier of IPC (Li et al. 2020).
/// Units `D²`; C² at `d = D`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClampedLog;

/// `b = −(1 − d / D)² ln(d / D)`, which is [`ClampedLog`] divided by `D²`. Dimensionless; C² at
/// `d = D`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NormalizedClampedLog;

/// `b = (D − d)² ln²(d / D)` for distance `d` and range `D` (Huang et al. 2024). Units `D²`; C³ at
/// `d = D`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClampedLogSquared;

/// A spring that hardens into a logarithm (Chen et al. 2025), for distance `d` and range `D`:
/// `b = (D − d)² / 2` down to `d = D / 2`, and `b = D² (1/2 − ln(2d / D)) / 4` below.
/// Units `D²`; C² where the stages meet, but only C¹ at `d = D`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TwoStage;

/// The clamped log times `scale²`: `b′ = g (2L − q)`, `b″ = q² + 4q − 2L`, with `L = ln(d / D)`.
#[inline(always)]
fn clamped_log<T: Real>(d: T, range: T, scale: T) -> Derivatives<T> {
    let (g, ln) = (range - d, ln_ratio(d, range));
    let (q, scaled) = (g / d, g * scale);
    Derivatives::new(
        -(scaled * scaled) * ln,
        scaled * (ln + ln - q) * scale,
        (q * (q + T::of(4.0)) - (ln + ln)) * scale * scale,
    )
}

impl Formula for ClampedLog {
    #[inline(always)]
    fn inside<T: Real>(self, d: T, range: T) -> Derivatives<T> {
        clamped_log(d, range, T::of(1.0))
    }
}

impl Formula for NormalizedClampedLog {
    #[inline(always)]
    fn inside<T: Real>(self, d: T, range: T) -> Derivatives<T> {
        clamped_log(d, range, T::of(1.0) / range)
    }

    fn units(self, _range: f64) -> f64 {
        1.0
    }
}

impl Formula for ClampedLogSquared {
    /// `b′ = 2gL (q − L)`, `b″ = 2 (L² − 4qL + q² (1 − L))`, with `L = ln(d / D)`.
    #[inline(always)]
    fn inside<T: Real>(self, d: T, range: T) -> Derivatives<T> {
        let (g, ln) = (range - d, ln_ratio(d, range));
        let (q, root) = (g / d, g * ln);
        let half_second = ln * ln + q * (q * (T::of(1.0) - ln) - T::of(4.0) * ln);
        Derivatives::new(
            root * root,
            (root + root) * (q - ln),
            half_second + half_second,
        )
    }
}

impl Formula for TwoStage {
    #[inline(always)]
    fn inside<T: Real>(self, d: T, range: T) -> Derivatives<T> {
        let half = T::of(0.5);
        let (g, join) = (range - d, half * range);
        let ratio = join / d;
        let inner = Derivatives::new(
            join * join * (half - ln_ratio(d + d, range)),
            -join * ratio,
            ratio * ratio,
        );
        select(
            d < join,
            inner,
            Derivatives::new(half * g * g, -g, T::of(1.0)),
        )
    }
}

impl_barrier!(ClampedLog, "clamped-log");
impl_barrier!(NormalizedClampedLog, "normalized-clamped-log");
impl_barrier!(ClampedLogSquared, "clamped-log-squared");
impl_barrier!(TwoStage, "two-stage");
