//! The extrema of a Legendre polynomial `Pₙ(cos θ)`, in `O(n)` time for all of them.
//!
//! As in Hale and Townsend (2013), Newton's method runs in `θ` on an asymptotic series. The series
//! fails within a few extrema of the ends, and there the recurrence takes over.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

/// From this value of `n sin θ` on, the terms of the series fall below rounding before they grow.
const SERIES_FROM: f64 = 25.0;

/// The angle of the `k`-th extremum, `0 < k ≤ n / 2`, and the value of `Pₙ` there.
pub(crate) fn extremum(degree: usize, k: usize) -> (f64, f64) {
    let n = degree as f64;
    let frequency = n + 0.5;
    let guess = (k as f64 + 0.25) * PI / frequency;
    let mut angle = guess - 0.375 / (frequency * frequency * guess.tan());
    loop {
        let (value, slope) = if n * angle.sin() < SERIES_FROM {
            recurrence(degree, angle)
        } else {
            series(n, angle)
        };
        // Legendre's equation gives the second derivative.
        let step = slope / (slope / angle.tan() + n * (n + 1.0) * value);
        angle += step;
        // The error left in both the angle and the value is of the order of this phase squared.
        if (step * frequency).abs() < 1e-8 {
            return (angle, value);
        }
    }
}

/// `Pₙ` and `dPₙ/dθ` by Bonnet's recurrence, written in `1 − cos θ` and in differences of
/// consecutive polynomials so that nothing cancels at small angles.
fn recurrence(degree: usize, angle: f64) -> (f64, f64) {
    let versine = 2.0 * (0.5 * angle).sin().powi(2);
    // `scaled` is `j (Pⱼ − Pⱼ₋₁)`.
    let (mut value, mut scaled) = (1.0, 0.0);
    for j in (1..=degree).map(|j| j as f64) {
        scaled -= (2.0 * j - 1.0) * versine * value;
        value += scaled / j;
    }
    (
        value,
        (scaled - degree as f64 * versine * value) / angle.sin(),
    )
}

/// `Pₙ` and `dPₙ/dθ` by Stieltjes's series:
///
/// `Pₙ = Cₙ Σ hₘ cos((n + m + ½) θ − (m + ½) π/2) / (2 sin θ)^(m + ½)`,
/// with `h₀ = 1` and `hₘ₊₁ = hₘ (m + ½)² / ((m + 1) (n + m + 3/2))`.
fn series(n: f64, angle: f64) -> (f64, f64) {
    let (sin, cos) = angle.sin_cos();
    let (mut value, mut slope) = (0.0, 0.0);
    let (mut term, mut half_odd) = (1.0, 0.5);
    let mut phase = (n + 0.5) * angle - FRAC_PI_4;
    while term > 0.1 * f64::EPSILON {
        let (phase_sin, phase_cos) = phase.sin_cos();
        value += term * phase_cos;
        slope -= term * ((n + half_odd) * phase_sin + half_odd * phase_cos * cos / sin);
        term *= half_odd * half_odd / ((half_odd + 0.5) * (n + half_odd + 1.0) * 2.0 * sin);
        half_odd += 1.0;
        phase += angle - FRAC_PI_2;
    }
    let scale = series_constant(n) / (2.0 * sin).sqrt();
    (scale * value, scale * slope)
}

/// `Cₙ = (2 / √π) Γ(n + 1) / Γ(n + 3/2)`, expanded in `1 / (n + ¾)²`; exact to rounding from 25 on.
fn series_constant(n: f64) -> f64 {
    const EXPANSION: [f64; 5] = [
        1.0,
        -1.0 / 64.0,
        21.0 / 8192.0,
        -671.0 / 524_288.0,
        180_323.0 / 134_217_728.0,
    ];
    let z = n + 0.75;
    let sum = EXPANSION
        .iter()
        .rev()
        .fold(0.0, |sum, term| sum / (z * z) + term);
    2.0 * sum / (PI * z).sqrt()
}
