//! How finely a file has saved its coordinates, as the numbers themselves show.

use std::ops::RangeInclusive;

/// How many decimals or significant digits programs print.
const DIGITS: RangeInclusive<i32> = 6..=9;

/// The step between neighbouring numbers at the largest coordinate, in the file's unit.
pub(crate) fn rounding_step(positions: &[[f64; 3]]) -> f64 {
    let numbers = || {
        positions
            .as_flattened()
            .iter()
            .map(|x| x.abs())
            .filter(|&x| x > 0.0)
    };
    let largest = numbers().fold(0.0, f64::max);
    let is_single = numbers().all(|x| f64::from(x as f32) == x);
    let precision = if is_single {
        f32::EPSILON.into()
    } else {
        4.0 * f64::EPSILON
    };
    let is_multiple = |x: f64, step: f64| (x - (x / step).round() * step).abs() <= precision * x;
    let last_digit = |x: f64, digits: i32| 10_f64.powi(x.log10().floor() as i32 + 1 - digits);

    let mut decimals = DIGITS.map(|digits| 10_f64.powi(-digits));
    let fixed = decimals.find(|&step| numbers().all(|x| is_multiple(x, step)));
    // Short numbers fit any count of digits, and so prove none.
    let long = numbers().filter(|&x| !is_multiple(x, last_digit(x, DIGITS.start() - 2)));
    let mut counts = DIGITS.filter({
        let are_long = 4 * long.count() > numbers().count();
        move |_| are_long
    });
    let floating = counts.find(|&digits| numbers().all(|x| is_multiple(x, last_digit(x, digits))));
    let printed = fixed
        .into_iter()
        .chain(floating.map(|digits| last_digit(largest, digits)));
    printed.fold(precision * largest, f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_step_is_that_of_the_format() {
        let step = |save: fn(f64) -> f64| {
            let numbers = (1..40).map(|k| save(30.0 * f64::from(k).sin()));
            rounding_step(numbers.collect::<Vec<_>>().as_chunks().0)
        };
        for (found, expected) in [
            (step(|x| x), 2.7e-14),
            (step(|x| f64::from(x as f32)), 1e-5),
            (step(|x| format!("{x:.6}").parse().unwrap()), 1e-6),
            (step(|x| format!("{x:.5e}").parse().unwrap()), 1e-4),
            (step(|x| format!("{x:.1}").parse().unwrap()), 1e-6),
        ] {
            assert!(
                (found / expected - 1.0).abs() < 0.7,
                "{found:e} for {expected:e}"
            );
        }
    }
}
