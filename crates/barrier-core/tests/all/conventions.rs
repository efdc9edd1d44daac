use barrier_core::{Cubic, InversePower};

use crate::{built_ins, outputs};

#[test]
fn everything_vanishes_from_the_range_on() {
    for barrier in built_ins!(f64) {
        for distance in [0.3, 0.3_f64.next_up(), 1e300, f64::INFINITY] {
            assert_eq!(outputs(&*barrier, distance, 0.3), [0.0; 3], "{barrier:?}");
        }
    }
}

#[test]
fn contact_is_infinite_with_no_force_except_for_the_cubic() {
    for barrier in built_ins!(f64)
        .iter()
        .filter(|barrier| barrier.name() != "cubic")
    {
        for distance in [0.0, -0.0, -1e-300, -2.0, f64::NEG_INFINITY] {
            assert_eq!(
                outputs(&**barrier, distance, 1.0),
                [f64::INFINITY, 0.0, 0.0],
                "{barrier:?}"
            );
        }
    }
    assert_eq!(outputs(&Cubic, -4.0, 2.0), [72.0, -36.0, 12.0]);
}

#[test]
fn the_smallest_distances_overflow_in_the_right_direction() {
    for barrier in built_ins!(f64) {
        for distance in [5e-324, 1e-310, 1e-200] {
            let [value, first, second] = outputs(&*barrier, distance, 1e-3);
            assert!(
                value > 0.0 && first < 0.0 && second > 0.0,
                "{barrier:?} at {distance:e}"
            );
        }
    }
}

#[test]
fn a_nan_distance_or_an_invalid_range_gives_nan() {
    for barrier in built_ins!(f64) {
        assert!(outputs(&*barrier, f64::NAN, 1.0).iter().all(|x| x.is_nan()));
        for range in [0.0, -1.0, 1e-320, f64::INFINITY, f64::NAN] {
            assert!(barrier.units(range).is_nan());
            for distance in [-2.0, 0.0, 0.5] {
                assert!(
                    outputs(&*barrier, distance, range)
                        .iter()
                        .all(|x| x.is_nan())
                );
            }
        }
    }
}

#[test]
fn a_power_must_be_finite_and_positive() {
    for power in [0.0, -0.0, f64::INFINITY, f64::NAN] {
        assert!(InversePower::new(power).is_err());
    }
    let error = InversePower::new(-2.0).unwrap_err();
    assert_eq!(
        error.to_string(),
        "power must be finite and positive, got -2.0"
    );
    assert_eq!(InversePower::new(2.5).unwrap().power(), 2.5);
}

#[test]
fn only_the_inverse_power_has_a_singularity_power() {
    let powers: Vec<f64> = built_ins!(f32)
        .iter()
        .filter_map(|b| b.singularity_power())
        .collect();
    assert_eq!(powers, crate::POWERS);
}

#[test]
fn a_short_output_is_named_and_nothing_is_written() {
    for barrier in built_ins!(f64) {
        let mut values = [7.0; 3];
        let result =
            barrier.evaluate_batch(&[0.5; 3], 1.0, &mut values, &mut [0.0; 2], &mut [0.0; 3]);
        assert_eq!(
            result.unwrap_err().to_string(),
            "`firsts` has 2 entries, but there are 3 distances"
        );
        assert_eq!(values, [7.0; 3]);
    }
}
