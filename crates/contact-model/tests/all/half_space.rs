//! A hard plane.

use contact_detect::Candidates;
use contact_mesh::CollisionMesh;
use contact_model::{BodyForces, ContactError, ContactModel, HalfSpace, check_contact_model};

const TRIANGLE: [[f64; 3]; 3] = [[0.0, 1.05, 0.0], [2.0, 1.05, 0.0], [0.0, 1.05, 3.0]];

fn mesh(half_thickness: f64) -> CollisionMesh {
    CollisionMesh::builder(&TRIANGLE)
        .faces(&[[0, 1, 2]])
        .bodies(&[0; 3], &[half_thickness])
        .build()
        .unwrap()
}

/// The plane `y = 1`, written with a normal that is not unit.
fn floor() -> HalfSpace {
    HalfSpace::new([0.0, 2.0, 0.0], 2.0, 0.08).unwrap()
}

#[test]
fn it_carries_the_suggested_pressure_at_the_centroid() {
    let (mesh, mut floor, mut forces) = (mesh(0.01), floor(), BodyForces::default());
    floor
        .update(&mesh, &TRIANGLE, &Candidates::default())
        .unwrap();
    assert!((floor.least_gap() - 0.04).abs() < 1e-15);
    floor
        .add_body_forces(
            &mesh,
            floor.suggested_stiffness(&mesh, 10.0).unwrap(),
            &mut forces,
        )
        .unwrap();
    let rows: Vec<_> = forces.iter().collect();
    assert_eq!((rows.len(), rows[0].source), (1, None));
    for (got, expected) in rows[0]
        .force
        .into_iter()
        .chain(rows[0].torque)
        .zip([0.0, 30.0, 0.0, -30.0, 0.0, 20.0])
    {
        assert!((got - expected).abs() < 1e-11, "{rows:?}");
    }
}

#[test]
fn its_derivatives_match_differences() {
    check_contact_model(
        &mut HalfSpace::new([0.01, 1.0, -0.005], 1.0, 0.08).unwrap(),
        &mesh(0.01),
        &TRIANGLE,
        1e-6,
    )
    .unwrap();
}

#[test]
fn a_step_stops_short_of_it_and_a_vertex_beyond_it_is_infinite() {
    let (mesh, mut floor, mut end) = (mesh(0.01), floor(), TRIANGLE);
    end[1][1] += 5.0;
    assert_eq!(floor.safe_step(&mesh, &TRIANGLE, &end), Ok(1.0));
    end[2][1] -= 4.0;
    assert!((floor.safe_step(&mesh, &TRIANGLE, &end).unwrap() - 0.009).abs() < 1e-15);
    assert_eq!(
        floor.update(&mesh, &end, &Candidates::default()),
        Ok(f64::INFINITY)
    );
    assert!(matches!(
        floor.add_gradient(&mesh, 1.0, &mut [[0.0; 3]; 3]),
        Err(ContactError::Touching { vertex: 2, .. })
    ));
}

#[test]
fn bad_planes_are_refused() {
    for (normal, d, range) in [
        ([0.0; 3], 0.0, 1.0),
        ([f64::NAN; 3], 0.0, 1.0),
        ([1.0; 3], f64::INFINITY, 1.0),
        ([1.0; 3], 0.0, 0.0),
    ] {
        assert!(matches!(
            HalfSpace::new(normal, d, range),
            Err(ContactError::Parameter { .. })
        ));
    }
}
