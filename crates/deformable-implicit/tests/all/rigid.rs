//! Rigid bodies and attachments.

use deformable_model::{Body, BodyKind, Material, Mesh, Model, Pin, Solver, Source};
use glam::{DMat3, DQuat, DVec3};

use crate::common::*;

pub(crate) fn rigid_cube(name: &str, side: f64, height: f64) -> Body {
    of_kind(BodyKind::Rigid, cube(name, side, 1, height, 0.0))
}

#[test]
fn a_stack_of_rigid_boxes_stands() {
    let mut scene =
        on_floor((0..4).map(|k| rigid_cube(&format!("box {k}"), 0.1, 0.1 * f64::from(k))));
    scene.friction = 0.5;
    let frame = run(&mut solver(scene), 0.02, 50);
    assert_near(
        frame.forces.force(0, Source::Plane(0))[1],
        4.0 * GRAVITY,
        1e-2,
    );
    assert!(DVec3::from(frame.motions[3].displacement).length() < 1e-3);
}

#[test]
fn a_tumbling_body_keeps_its_angular_momentum_and_energy() {
    let mesh = Mesh::cuboid([0.1, 0.2, 0.3], [1; 3]).unwrap();
    let mut brick = Body::new(
        "brick",
        BodyKind::Rigid,
        mesh,
        Material::new(1000.0, 0.0, 0.3),
    );
    brick.spin = [1.0, 10.0, 1.0];
    let scene = weightless(scene([brick]));
    let (model, mut solver) = (Model::new(scene.clone()).unwrap(), solver(scene));
    let rigid = &model.rigid_bodies()[0];
    let [first, last] = [solver.frame(), run(&mut solver, 0.01, 200)].map(|frame| {
        let state = rigid.state(&model, &frame.positions, &frame.velocities);
        let turn = DMat3::from_quat(DQuat::from_array(state.rotation));
        let momentum = turn
            * DMat3::from_cols_array_2d(&rigid.inertia)
            * turn.transpose()
            * DVec3::from(state.spin);
        (momentum, frame.energies.kinetic)
    });
    assert!(first.0.abs_diff_eq(DVec3::new(0.065, 0.5, 0.025), 1e-12));
    assert!(last.0.abs_diff_eq(first.0, 1e-9));
    assert_near(last.1, first.1, 5e-3);
}

#[test]
fn a_spinning_bar_cannot_sweep_through_a_post_within_a_step() {
    let material = Material::new(1000.0, 0.0, 0.3);
    let mut bar = Body::new(
        "bar",
        BodyKind::Rigid,
        Mesh::cuboid([1.0, 0.01, 0.01], [1; 3]).unwrap(),
        material,
    );
    bar.spin = [0.0, 45.0, 0.0];
    // The tips' arcs meet the posts, and the chords between their ends do not.
    let post = Mesh::cuboid([0.002, 0.1, 0.002], [1; 3]).unwrap();
    let at = |reach: f64| [reach * 0.225f64.cos(), 0.0, -reach * 0.225f64.sin()];
    let [near, far] =
        [0.495, -0.495].map(|reach| Body::obstacle("post", post.clone().translated(at(reach))));
    let frame = run(&mut solver(weightless(scene([bar, near, far]))), 0.01, 1);
    assert!(DVec3::from(frame.forces.force(0, Source::Body(1))).length() > 10.0);
    assert!(frame.motions[0].rotation[1] < 0.225);
}

#[test]
fn a_rope_carries_a_rigid_load() {
    let mut material = Material::new(1000.0, 1e8, 0.3);
    (material.radius, material.air_drag) = (Some(0.002), 1.0);
    let points = (0..6)
        .map(|k| [0.0, 0.1 + 0.1 * f64::from(k), 0.0])
        .collect();
    let rope = Body::new(
        "rope",
        BodyKind::Rod,
        Mesh::curve(points, (0..5).map(|k| [k, k + 1]).collect()),
        material,
    );
    let mut rope = pinned(rope, 1, 0.6, 0.6);
    rope.pins.push(Pin::new("knot", vec![0]));
    rope.pins[1].to = Some(1);
    let frame = run(
        &mut solver(scene([rope, rigid_cube("load", 0.1, 0.0)])),
        0.1,
        20,
    );
    assert_near(frame.forces.force(1, Source::Pin(1))[1], GRAVITY, 5e-3);
    assert_near(frame.forces.force(0, Source::Pin(1))[1], -GRAVITY, 5e-3);
    let stretch = GRAVITY * 0.5 / (1e8 * material.cross_section());
    assert_near(-frame.motions[1].displacement[1], stretch, 0.02);
}

#[test]
fn a_pad_follows_the_finger_that_it_is_attached_to() {
    for kind in [BodyKind::Obstacle, BodyKind::Rigid, BodyKind::Solid] {
        let mut finger = of_kind(kind, cube("finger", 0.2, 1, 0.1, 1e9));
        let motion = translation(0.5, [0.3, 0.1, 0.0]);
        if kind == BodyKind::Obstacle {
            finger.motion = motion;
        } else {
            finger = pinned(finger, 1, 0.3, 0.3);
            finger.pins[0].motion = motion;
        }
        let mut pad = pinned(cube("pad", 0.1, 2, 0.0, 1e6), 1, 0.1, 0.1);
        pad.pins[0].to = Some(1);
        let frame = run(&mut solver(scene([pad, finger])), 0.1, 10);
        assert!(
            mean(&frame.positions[..27]).abs_diff_eq(DVec3::new(0.3, 0.15, 0.0), 1e-4),
            "{kind:?}"
        );
        assert_near(frame.forces.force(0, Source::Pin(0))[1], GRAVITY, 5e-3);
    }
}
