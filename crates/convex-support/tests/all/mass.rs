use std::f64::consts::PI;

use convex_support::*;
use fastrand::Rng;
use glam::{DMat3, DVec3};

use crate::common::*;

#[track_caller]
fn assert_same(found: MassProperties, expected: MassProperties, tolerance: f64) {
    assert_near(found.volume, expected.volume, tolerance * expected.volume);
    assert_near(
        DVec3::from(found.centroid).distance(expected.centroid.into()),
        0.0,
        tolerance * expected.volume.cbrt(),
    );
    let largest = expected
        .inertia
        .as_flattened()
        .iter()
        .fold(0.0, |most: f64, entry| most.max(*entry));
    for (found, expected) in found
        .inertia
        .as_flattened()
        .iter()
        .zip(expected.inertia.as_flattened())
    {
        assert_near(*found, *expected, tolerance * largest);
    }
}

#[test]
fn closed_forms_agree_with_integration_over_the_support_function() {
    let rng = &mut Rng::with_seed(1);
    for kind in 0..KINDS {
        let shape = built_in(rng, kind, 1e-3);
        assert_same(
            Custom(&shape).mass_properties().unwrap(),
            shape.mass_properties().unwrap(),
            1e-3,
        );
    }
}

#[test]
fn a_capsule_is_a_cylinder_and_two_half_balls() {
    let (r, h): (f64, f64) = (0.3, 0.7);
    let (tube, ball) = (2.0 * PI * r * r * h, 4.0 / 3.0 * PI * r.powi(3));
    let along = tube * r * r / 2.0 + ball * 0.4 * r * r;
    let across = tube * (r * r / 4.0 + h * h / 3.0) + ball * (0.4 * r * r + h * h + 0.75 * h * r);
    let expected = MassProperties::new(
        tube + ball,
        [0.0; 3],
        DMat3::from_diagonal([across, across, along].into()).to_cols_array_2d(),
    );
    assert_same(
        Capsule::new(r, h).unwrap().mass_properties().unwrap(),
        expected,
        1e-14,
    );
}

#[test]
fn rounded_shapes_agree_with_the_hull_of_their_mesh() {
    let rng = &mut Rng::with_seed(2);
    for kind in [0, 5, 6, 7] {
        let shape = Rounded::new(built_in(rng, kind, 1.0), 0.3).unwrap();
        let hull = ConvexHull::new(&shape.mesh(4e-4).unwrap().positions).unwrap();
        assert_same(
            shape.mass_properties().unwrap(),
            hull.mass_properties().unwrap(),
            3e-3,
        );
    }
}

#[test]
fn a_hull_far_from_the_origin_keeps_its_digits() {
    let cuboid = Cuboid::new([0.5, 1.0, 2.0]).unwrap();
    let corners: Vec<_> = cuboid
        .mesh(1.0)
        .unwrap()
        .positions
        .iter()
        .map(|&corner| (DVec3::from(corner) + 1e4).into())
        .collect();
    let mut expected = cuboid.mass_properties().unwrap();
    expected.centroid = [1e4; 3];
    assert_same(
        ConvexHull::new(&corners)
            .unwrap()
            .mass_properties()
            .unwrap(),
        expected,
        1e-14,
    );
}
