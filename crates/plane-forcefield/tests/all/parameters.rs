use std::ops::RangeInclusive;

use plane_forcefield::{
    Contacts, FieldPoints, ForceField, PlaneError, PlaneForceField, SofaParameters,
};

fn message<T>(result: Result<T, PlaneError>) -> String {
    result.err().expect("an error").to_string()
}

#[test]
fn invalid_parameters_are_named_with_their_rule() {
    let plane = PlaneForceField::default();
    assert_eq!(
        message(plane.with_stiffness(-2.5)),
        "stiffness must be finite and not negative, got -2.5"
    );
    assert_eq!(
        message(PlaneForceField::new([0.0; 2], 0.0)),
        "normal must have a finite length that is not zero, got [0.0, 0.0]"
    );
    assert_eq!(
        message(PlaneForceField::new([1.0], f64::NAN)),
        "d must be finite, got NaN"
    );
    assert_eq!(
        message(plane.with_local_range(RangeInclusive::new(2, 1))),
        "local_range must not start after it ends, got 2 to 1"
    );
    assert_eq!(
        message(plane.with_plane_color([0.0, 255.0, 0.0, 1.0])),
        "each channel of plane_color must be from 0 to 1, got 255.0"
    );
    for bad in [-1.0, f64::INFINITY, f64::NAN] {
        assert!(message(plane.with_damping(bad)).starts_with("damping"));
        assert!(message(plane.with_max_force(bad)).starts_with("max_force"));
        assert!(message(plane.with_rayleigh_stiffness(bad)).starts_with("rayleigh_stiffness"));
        assert!(message(plane.with_show_plane_size(bad)).starts_with("show_plane_size"));
    }
}

#[test]
fn a_refused_move_changes_nothing() {
    let mut plane = PlaneForceField::default();
    assert!(message(plane.set_plane([0.0; 3], 1.0)).starts_with("normal"));
    assert!(message(plane.set_plane([1.0; 3], f64::INFINITY)).starts_with("d "));
    assert!(message(plane.rotate([0.0; 3], 1.0)).starts_with("axis"));
    assert!(message(plane.rotate([1.0; 3], f64::NAN)).starts_with("angle"));
    assert!(message(plane.rotate_like_sofa([f64::NAN; 3], 1.0)).contains("axis"));
    assert_eq!(plane, PlaneForceField::default());
}

#[test]
fn slices_of_the_wrong_length_are_refused_with_both_sizes() {
    let plane = PlaneForceField::default();
    let (two, mut one) = ([[-1.0; 3]; 2], [[0.0; 3]]);
    assert_eq!(
        message(plane.add_forces(&two, &two, &mut one)),
        "forces has 1 entries, but 2 are needed"
    );
    assert!(
        message(plane.add_dforce(&Contacts::default(), 1.0, &two, &mut one))
            .starts_with("dx has 2")
    );
    assert!(message(plane.add_exact_dforce(&two, &two, &two, &two, &mut one)).starts_with("df"));
    assert!(message(plane.exact_triplets(&two, &one, 1.0, 1.0, 0)).starts_with("velocities"));

    let points = FieldPoints::new(0.0, &two, &two, &[1.0; 2]).unwrap();
    assert!(plane.add_force(&points, &mut one).is_err());
    assert!(plane.add_gradient(&points, &mut one).is_err());
    assert!(plane.add_hessian(&points, &mut []).is_err());
    assert!(
        plane
            .add_dissipation(&points, &mut [[0.0; 3]; 2], &mut [])
            .is_err()
    );
    assert_eq!(one, [[0.0; 3]]);
}

#[test]
fn rayleigh_damping_scales_the_stiffness() {
    let plane = PlaneForceField::default()
        .with_rayleigh_stiffness(0.25)
        .unwrap();
    assert_eq!(plane.stiffness_factor(3.0, -2.0), 2.5);
}

#[test]
fn the_import_replaces_what_sofa_replaces_and_says_so() {
    let mut given = SofaParameters::default();
    assert_eq!(
        PlaneForceField::from_sofa(&given),
        Ok((PlaneForceField::default(), vec![]))
    );

    (
        given.stiffness,
        given.damping,
        given.max_force,
        given.local_range,
    ) = (-1.5, -2.0, -3.0, [2, -1]);
    let (plane, replacements) = PlaneForceField::from_sofa(&given).unwrap();
    assert_eq!(plane, PlaneForceField::default());
    assert_eq!(
        replacements
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>(),
        [
            "stiffness = -1.5 is not valid; using 500",
            "damping = -2 is not valid; using 5",
            "maxForce = -3 is not valid; using 0",
            "localRange = [2, -1] is not valid; using all points",
        ]
    );

    given.local_range = [2, 2];
    assert_eq!(
        PlaneForceField::from_sofa(&given)
            .unwrap()
            .0
            .local_range(10),
        2..3
    );
    given.damping = f64::NAN;
    assert!(message(PlaneForceField::from_sofa(&given)).starts_with("damping"));
}
