//! What a caller may rely on: errors that explain themselves, and workspaces that are only that.

use convex_support::*;
use fastrand::Rng;

use crate::common::*;

#[test]
fn an_invalid_parameter_is_named_with_its_value_and_rule() {
    let options = DistanceOptions::default();
    let mirror = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, -1.0]];
    for (error, message) in [
        (
            Sphere::new(-1.0).err(),
            "sphere radius must be finite and at least 0, got -1",
        ),
        (
            Cuboid::new([1.0, f64::NAN, 1.0]).err(),
            "box half extent must be finite and at least 0, got NaN",
        ),
        (
            Cone::new(1.0, f64::INFINITY).err(),
            "cone half length must be finite and at least 0, got inf",
        ),
        (
            Rounded::new(Sphere::new(1.0).unwrap(), -0.5).err(),
            "swept-sphere radius must be finite and at least 0, got -0.5",
        ),
        (
            HalfSpace::new([0.0; 3], 1.0).err(),
            "normal must be a vector of non-zero length, got 0",
        ),
        (
            SetOptions::new(2, 1e-3).err(),
            "number of samples must be from 3 to 4096, got 2",
        ),
        (
            SetOptions::new(6, -1.0).err(),
            "support set tolerance must be finite and at least 0, got -1",
        ),
        (
            options.with_tolerance(0.0).err(),
            "distance tolerance must be above 0 and below 1, got 0",
        ),
        (
            options.with_epa_iterations(0).err(),
            "EPA iteration limit must be from 1 to 1000000, got 0",
        ),
        (
            Contact::new([0.0; 3], [1.0; 3], f64::NAN).err(),
            "contact distance must be finite, got NaN",
        ),
    ] {
        assert_eq!(error.unwrap().to_string(), message);
    }
    assert!(matches!(
        Pose::new(mirror, [0.0; 3]),
        Err(Error::Rotation { .. })
    ));
}

#[test]
fn a_rotation_that_went_through_f32_is_accepted() {
    let exact = pose(&mut Rng::with_seed(1), 1.0);
    let rows = exact
        .rotation()
        .map(|row| row.map(|entry| f64::from(entry as f32)));
    let repaired = Pose::new(rows, [0.0; 3]).unwrap();
    let unit = glam::DVec3::from(repaired.transform_vector([0.6, 0.0, 0.8]));
    assert_near(unit.length(), 1.0, 1e-15);
    assert!(unit.abs_diff_eq(exact.transform_vector([0.6, 0.0, 0.8]).into(), 1e-6));
}

#[test]
fn a_warm_workspace_allocates_nothing_and_changes_no_result() {
    let rng = &mut Rng::with_seed(2);
    let pairs: Vec<_> = (0..300)
        .map(|_| (shape(rng, 1.0), shape(rng, 1.0), pose(rng, 0.7)))
        .collect();
    let mut solver = DistanceSolver::default();
    let mut patch = ContactPatch::new(SetOptions::new(12, 0.3).unwrap());
    let mut query = |(a, b, pose): &(Shape, Shape, Pose)| {
        let (a, b) = (Placed::new(a, &Pose::IDENTITY), Placed::new(b, pose));
        let contact = solver.distance_from(a, b, &mut WarmStart::default());
        patch.compute(a, b, &contact);
        patch.reduce(4).unwrap();
        (contact, patch.points().last(), b.point_distance([0.1; 3]))
    };
    let first: Vec<_> = pairs.iter().map(&mut query).collect();
    let counted = allocation_counter::measure(|| {
        assert!(
            pairs
                .iter()
                .rev()
                .map(&mut query)
                .eq(first.iter().rev().copied())
        );
    });
    assert_eq!(counted.count_total, 0);
}

#[test]
fn the_check_passes_true_support_functions_and_names_false_ones() {
    struct Custom(fn([f64; 3]) -> [f64; 3]);
    impl Support for Custom {
        fn support(&self, direction: [f64; 3]) -> [f64; 3] {
            self.0(direction)
        }
    }
    check_support(&Cone::new(1.0, 2.0).unwrap()).unwrap();
    check_support(&Ellipsoid::new([1e-6, 2e-6, 3e-6]).unwrap()).unwrap();
    check_support(&Custom(|direction| direction.map(f64::signum))).unwrap();
    let fault = |support| check_support(&Custom(support)).unwrap_err().to_string();
    assert!(fault(|direction| direction).starts_with("`support` reaches"));
    assert!(
        fault(|direction| direction.map(|part| -part.signum())).starts_with("`support` reaches")
    );
    assert!(fault(|direction| direction.map(|part| part / part.abs())).contains("finite"));
}
