//! f32 that stays accurate, and results that repeat.

use deformable_model::{Mesh, Solver};

use crate::common::*;

#[test]
fn free_fall_is_right_far_from_the_origin_and_at_tiny_substeps() {
    for (distance, substeps) in [(1.0, 10), (10.0, 100), (1e6, 500)] {
        let places = vec![[distance; 3], [distance + 10.0; 3]];
        let drops = body!(Particles, Mesh::points(places), iterations: 1, substeps: substeps);
        let frame = run(&mut gpu(&scene(vec![drops], G)), 0.01, 0.1);
        assert_near(frame.velocities[1][1], -0.1 * G, 1e-3);
        assert_near(frame.positions[0][1] - distance, -0.005 * G, 0.011);
    }
}

#[test]
fn a_sheet_hangs_alike_a_thousand_kilometres_away() {
    let [near, far] = [0.0, 1e6].map(|height| {
        let mut sheet = fabric([0.1, 0.1], [4, 4], height);
        pin(&mut sheet, |point| point.x < -0.049);
        let positions = run(&mut gpu(&scene(vec![sheet], G)), 0.01, 0.1).positions;
        DVec3::from(positions[24]) - DVec3::Y * height
    });
    assert!(near.y < -0.01 && near.distance(far) < 1e-5, "{near} {far}");
}

#[test]
fn a_particle_may_fly_any_number_of_its_own_sizes() {
    let mut shot = grains("shot", vec![[0.0; 3]], 1e-4);
    shot.velocity = [500.0, 0.0, 0.0];
    let frame = run(&mut gpu(&scene(vec![shot], 0.0)), 0.01, 0.2);
    assert_near(frame.positions[0][0], 100.0, 1e-5);
}

#[test]
fn steps_may_differ_in_length() {
    let mut solver = gpu(&scene(vec![grains("drop", vec![[0.0; 3]], 0.01)], G));
    [0.01, 0.03, 0.035, 0.1]
        .into_iter()
        .for_each(|time| solver.step_to(time).unwrap());
    assert_near(solver.state().velocities[0][1], -0.1 * G, 1e-5);
}

#[test]
fn a_resumed_run_has_the_same_bits_and_the_cpu_can_go_on_too() {
    let mut sheet = fabric([0.2, 0.1], [10, 5], 0.03);
    sheet.spin = [0.0, 0.0, 8.0];
    sheet.mesh = sheet.mesh.translated([0.0, 0.02, 0.0]);
    let scene = on_floor(vec![sheet]);
    let (mut unbroken, mut resumed, mut host) = (gpu(&scene), gpu(&scene), cpu(&scene));
    assert_eq!(
        run(&mut unbroken, 0.01, 0.08),
        run(&mut gpu(&scene), 0.01, 0.08)
    );
    resumed.restore(&unbroken.state()).unwrap();
    host.restore(&unbroken.state()).unwrap();
    let last = run(&mut unbroken, 0.01, 0.12);
    assert_eq!(last, run(&mut resumed, 0.01, 0.12));
    for (&a, &b) in last
        .positions
        .iter()
        .zip(&run(&mut host, 0.01, 0.12).positions)
    {
        assert!(DVec3::from(a).distance(b.into()) < 2e-3, "{a:?} {b:?}");
    }
}

#[test]
fn reading_a_frame_changes_nothing_and_an_edited_state_is_obeyed() {
    let scene = on_floor(vec![fabric([0.1, 0.1], [4, 4], 0.5)]);
    let mut watched = gpu(&scene);
    run(&mut watched, 0.01, 0.02);
    let frame = run(&mut watched, 0.01, 0.04);
    assert_eq!(frame, run(&mut gpu(&scene), 0.01, 0.04));

    let mut state = watched.state();
    state.velocities.fill([1.0, 0.0, 0.0]);
    watched.restore(&state).unwrap();
    let moved = run(&mut watched, 0.01, 0.05).positions[0][0] - frame.positions[0][0];
    assert_near(moved, 0.01, 0.03);
}
