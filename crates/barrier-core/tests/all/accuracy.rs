use barrier_core::{Barrier, ClampedLog, Scalar};
use num_dual::{Dual2_64, DualNum};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{built_ins, outputs};

/// The textbook definition, differentiated by dual numbers.
fn definition(barrier: &dyn Barrier, distance: f64, range: f64) -> [f64; 3] {
    let d = Dual2_64::from_re(distance).derivative();
    let g = -d + range;
    let inner = distance < range / 2.0;
    let ln = if inner {
        (d / range).ln()
    } else {
        (-g / range).ln_1p()
    };
    let b = match barrier.name() {
        "clamped-log" => -g * g * ln,
        "normalized-clamped-log" => -g * g * ln / (range * range),
        "clamped-log-squared" => g * g * ln * ln,
        "cubic" => g * g * g * 2.0 / (3.0 * range),
        "two-stage" if inner => (-(d * 2.0 / range).ln() + 0.5) * range * range / 4.0,
        "two-stage" => g * g / 2.0,
        _ => {
            let t = d * 2.0 / range;
            let spline = if inner {
                t * t * t / 2.0 - t * t + 2.0 / 3.0
            } else {
                (g * 2.0 / range).powi(3) / 6.0
            };
            spline * 2.0 * d.powf(-barrier.singularity_power().unwrap())
        }
    };
    [b.re, b.v1, b.v2]
}

fn close(found: [f64; 3], expected: [f64; 3], tolerance: f64) -> bool {
    (0..3).all(|i| (found[i] - expected[i]).abs() <= tolerance * expected[i].abs())
}

/// Fractions of the range: anywhere, close to contact, and close to the range.
fn fraction() -> impl Strategy<Value = f64> {
    let small = || (-12.0..-1.0).prop_map(|exponent| 10_f64.powf(exponent));
    prop_oneof![0.01..0.99, small(), small().prop_map(|gap| 1.0 - gap)]
}

fn batch_equals_singles<T: Scalar>(barrier: &dyn Barrier<T>, distances: &[T], range: T) -> bool {
    let [mut values, mut firsts, mut seconds] = [(); 3].map(|()| distances.to_vec());
    barrier
        .evaluate_batch(distances, range, &mut values, &mut firsts, &mut seconds)
        .unwrap();
    let bits = |x: f64| (!x.is_nan()).then(|| x.to_bits());
    distances.iter().enumerate().all(|(i, &distance)| {
        [values[i], firsts[i], seconds[i]].map(|x| bits(x.into()))
            == outputs(barrier, distance, range).map(bits)
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(1000)
    })]

    #[test]
    fn doubles_match_the_definitions(y in fraction(), exponent in -9.0..3.0) {
        let range = 10_f64.powf(exponent);
        for barrier in built_ins!(f64) {
            let found = outputs(&*barrier, y * range, range);
            let expected = definition(&*barrier, y * range, range);
            prop_assert!(close(found, expected, 3e-14), "{barrier:?}: {found:?}, not {expected:?}");
        }
    }

    #[test]
    fn singles_match_doubles(y in 0.01_f32..0.99999, range in 0.1_f32..10.0) {
        for (single, double) in built_ins!(f32).into_iter().zip(built_ins!(f64)) {
            let found = outputs(&*single, y * range, range);
            let expected = outputs(&*double, (y * range).into(), range.into());
            prop_assert!(close(found, expected, 4e-6), "{single:?}: {found:?}, not {expected:?}");
        }
    }

    #[test]
    fn batches_have_the_bits_of_single_values(
        distances in prop::collection::vec(prop_oneof![4 => -0.1..1.2, 1 => prop::num::f64::ANY], 0..150),
        range in prop_oneof![9 => 0.5..1.0, 1 => prop::num::f64::ANY],
    ) {
        for barrier in built_ins!(f64) {
            prop_assert!(batch_equals_singles(&*barrier, &distances, range), "{barrier:?}");
        }
        let distances: Vec<f32> = distances.iter().map(|&d| d as f32).collect();
        for barrier in built_ins!(f32) {
            prop_assert!(batch_equals_singles(&*barrier, &distances, range as f32), "{barrier:?}");
        }
    }

    #[test]
    fn values_over_units_depend_on_the_ratio_alone(y in 0.01..0.9, exponent in -9.0..3.0) {
        let range = 10_f64.powf(exponent);
        for barrier in built_ins!(f64) {
            let scaled = barrier.value(y * range, range) / barrier.units(range);
            prop_assert!((scaled / barrier.value(y, 1.0) - 1.0).abs() < 1e-13, "{barrier:?}");
        }
    }
}

#[test]
fn the_last_number_below_the_range_keeps_its_digits() {
    let range = 0.001_f64;
    let gap = range - range.next_down();
    let leading_terms = [
        gap.powi(3) / range,
        -3.0 * gap * gap / range,
        6.0 * gap / range,
    ];
    assert!(close(
        outputs(&ClampedLog, range - gap, range),
        leading_terms,
        1e-15
    ));
}
