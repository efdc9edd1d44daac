use plane_forcefield::{Contacts, DampingLaw, PlaneForceField};

use crate::{assert_close, force_on};

#[test]
fn only_points_behind_the_plane_are_pushed_and_slowed() {
    let plane = PlaneForceField::default();
    assert_eq!(
        force_on(&plane, [3.0, -0.5, 1.0], [2.0, -4.0, 0.0]),
        [-5.0, 260.0, 0.0]
    );
    assert_eq!(
        force_on(&plane, [3.0, 0.5, 1.0], [2.0, -4.0, 0.0]),
        [0.0; 3]
    );
    assert_eq!(plane.exact_jacobian(&[0.0; 3], &[1.0; 3]), None);
}

#[test]
fn a_long_normal_is_used_as_given() {
    let plane = PlaneForceField::new([2.0], 1.0).unwrap();
    assert_eq!(force_on(&plane, [0.5], [0.0]), [0.0]);
    assert_eq!(force_on(&plane, [0.25], [0.0]), [500.0]);
}

#[test]
fn the_limit_shortens_spring_and_damper_together_and_spares_earlier_forces() {
    let plane = PlaneForceField::new([0.0, 1.0], 0.0)
        .unwrap()
        .with_max_force(10.0)
        .unwrap();
    let mut forces = [[100.0, 100.0]];
    plane
        .add_forces(&[[0.0, -1.0]], &[[75.0, 0.0]], &mut forces)
        .unwrap();
    assert_close(&forces[0], &[94.0, 108.0], 1e-13);
}

#[test]
fn dissipative_damping_opposes_the_motion_on_the_free_side() {
    let signed = PlaneForceField::default().with_bilateral(true);
    let dissipative = signed.with_damping_law(DampingLaw::Dissipative);
    let (above, below, velocity) = ([0.0, 0.25, 0.0], [0.0, -0.25, 0.0], [2.0, 0.0, 0.0]);
    assert_eq!(force_on(&signed, above, velocity), [2.5, -125.0, 0.0]);
    assert_eq!(force_on(&dissipative, above, velocity), [-2.5, -125.0, 0.0]);
    assert_eq!(
        force_on(&dissipative, below, velocity),
        force_on(&signed, below, velocity)
    );
}

#[test]
fn a_rigid_frame_gets_a_force_and_no_torque() {
    let mut forces = [[1.0; 6]];
    let (frame, twist) = (
        [0.0, -0.5, 0.0, 0.5, -0.5, 0.5, 0.5],
        [2.0, 0.0, 0.0, 7.0, 8.0, 9.0],
    );
    PlaneForceField::default()
        .add_forces(&[frame], &[twist], &mut forces)
        .unwrap();
    assert_eq!(forces, [[-4.0, 251.0, 1.0, 1.0, 1.0, 1.0]]);
}

#[test]
fn energy_is_quadratic_up_to_the_limit_and_linear_beyond() {
    let plane = PlaneForceField::new([1.0], 0.0)
        .unwrap()
        .with_max_force(250.0)
        .unwrap();
    assert_eq!(plane.elastic_energy(&[[-0.25], [3.0]]), 15.625);
    assert_eq!(plane.elastic_energy(&[[-2.0]]), 62.5 + 250.0 * 1.5);
    assert_eq!(
        plane.with_stiffness(0.0).unwrap().elastic_energy(&[[-2.0]]),
        0.0
    );
    assert_eq!(plane.elastic_energy::<1>(&[]), 0.0);
}

#[test]
fn a_nan_position_shows_in_the_results() {
    let plane = PlaneForceField::default().with_max_force(1.0).unwrap();
    assert!(force_on(&plane, [0.0, f64::NAN, 0.0], [0.0; 3])[1].is_nan());
    assert!(plane.elastic_energy(&[[0.0, f64::NAN, 0.0]]).is_nan());
}

#[test]
fn contacts_honour_the_range_and_both_sides() {
    let positions = [[-1.0], [-1.0], [0.0], [1.0], [-1.0]];
    let plane = PlaneForceField::new([1.0], 0.0).unwrap();
    let mut contacts = Contacts::default();
    let mut listed = |plane: PlaneForceField<1>| {
        plane.update_contacts(&positions, &mut contacts);
        contacts.indices().collect::<Vec<_>>()
    };
    assert_eq!(listed(plane), [0, 1, 4]);
    assert_eq!(listed(plane.with_local_range(1..=99).unwrap()), [1, 4]);
    assert_eq!(
        listed(plane.with_local_range(1..=3).unwrap().with_bilateral(true)),
        [1, 2, 3]
    );
    assert_eq!(listed(plane.with_local_range(9..).unwrap()), []);
}

#[test]
fn many_points_give_the_bits_of_single_points_on_any_number_of_threads() {
    let rows = |seed: f64| -> Vec<[f64; 3]> {
        (0..50_001)
            .map(|i| [1.0, 2.0, 3.0].map(|k| (k * seed * f64::from(i)).sin()))
            .collect()
    };
    let (positions, velocities) = (rows(1.0), rows(2.3));
    let whole = PlaneForceField::new([0.3, 0.9, -0.2], 0.1)
        .unwrap()
        .with_max_force(200.0)
        .unwrap();
    let plane = whole.with_local_range(7..49_990).unwrap();
    let run = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| {
            let mut forces = vec![[0.0; 3]; positions.len()];
            plane
                .add_forces(&positions, &velocities, &mut forces)
                .unwrap();
            (forces, plane.elastic_energy(&positions))
        })
    };
    let (forces, energy) = run(1);
    assert!(run(5) == (forces.clone(), energy));
    let mut sum = 0.0;
    for (i, force) in forces.into_iter().enumerate() {
        if (7..49_990).contains(&i) {
            assert_eq!(force, force_on(&whole, positions[i], velocities[i]));
            sum += whole.elastic_energy(&positions[i..=i]);
        } else {
            assert_eq!(force, [0.0; 3]);
        }
    }
    assert_close(&[energy], &[sum], 1e-12 * sum);
}
