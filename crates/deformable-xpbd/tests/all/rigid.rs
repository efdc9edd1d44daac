//! Free rigid bodies and attachments in scenes.

use convex_support::{Cuboid, Cylinder, Pose};
use deformable_model::{Body, BodyKind, Load, LoadKind, Material, Mesh, Plane, Solver, Source};

use crate::common::{DVec3, G, assert_near};
use crate::scenes::*;

fn brick(name: &str, half: [f64; 3], centre: [f64; 3]) -> Body {
    convex(
        name,
        BodyKind::Rigid,
        Cuboid::new(half).unwrap(),
        Pose::from_translation(centre).unwrap(),
        1000.0,
    )
}

fn assert_stands(bodies: Vec<Body>, intersection_free: bool) {
    let (model, mut solver) = start(on_floor(bodies, 0.5), intersection_free);
    let weight: f64 = model.bodies().iter().map(|body| body.mass * G).sum();
    for time in [1.0, 5.0, 10.0] {
        let frame = run_to(&mut solver, time);
        assert_balanced(&model, &frame);
        assert_near(frame.forces.force(0, Source::Plane(0))[1], weight, 0.01);
        for row in &frame.motions {
            let (displacement, rotation) =
                (DVec3::from(row.displacement), DVec3::from(row.rotation));
            assert!(
                displacement.with_y(0.0).length() < 1e-4 && rotation.length() < 5e-3,
                "{row:?}"
            );
        }
    }
}

#[test]
fn a_stack_of_ten_boxes_stands() {
    let stack = |pitch: f64, lean: f64| {
        (0..10)
            .map(|k| {
                brick(
                    &format!("box {k}"),
                    [0.05; 3],
                    [lean * f64::from(k % 3), 0.05 + pitch * f64::from(k), 0.0],
                )
            })
            .collect()
    };
    assert_stands(stack(0.1, 0.0), false);
    assert_stands(stack(0.1005, 0.007), false);
    assert_stands(stack(0.1, 0.007), true);
}

#[test]
fn a_cylinder_stands_on_its_end_and_lies_on_its_side() {
    for (axis, height) in [([0.0, 1.0, 0.0], 0.1), ([1.0, 0.0, 0.3], 0.05)] {
        let pose = Pose::from_z_axis(axis, [0.0, height + 1e-3, 0.0]).unwrap();
        assert_stands(
            vec![convex(
                "can",
                BodyKind::Rigid,
                Cylinder::new(0.05, 0.1).unwrap(),
                pose,
                1000.0,
            )],
            false,
        );
    }
}

/// A closed mesh that is not convex: a cube with a dent in its top.
fn dented(name: &str, centre: [f64; 3]) -> Body {
    let mut mesh = Mesh::cuboid([0.1; 3], [2; 3]).unwrap();
    mesh.positions
        .iter_mut()
        .filter(|point| **point == [0.0, 0.05, 0.0])
        .for_each(|point| point[1] = 0.03);
    Body::new(
        name,
        BodyKind::Rigid,
        Mesh::surface(mesh.positions.clone(), mesh.boundary()).translated(centre),
        Material::new(1000.0, 0.0, 0.3),
    )
}

#[test]
fn meshes_that_are_not_convex_rest_on_each_other() {
    assert_stands(
        vec![
            dented("lower", [0.0, 0.05, 0.0]),
            dented("upper", [0.01, 0.1505, 0.005]),
        ],
        false,
    );
}

#[test]
fn a_ball_rolls_down_a_slope_at_five_sevenths_of_the_pull() {
    let (sine, cosine) = 20_f64.to_radians().sin_cos();
    let mut scene = scene(
        vec![ball(
            BodyKind::Rigid,
            0.1,
            [0.1 * sine, 0.1 * cosine, 0.0],
            1000.0,
        )],
        0.5,
    );
    scene
        .planes
        .push(Plane::new("slope", [sine, cosine, 0.0], 0.0));
    let (model, mut solver) = start(scene, false);
    let frame = run_to(&mut solver, 1.0);
    assert_balanced(&model, &frame);
    let state = model.rigid_bodies()[0].state(&model, &frame.positions, &frame.velocities);
    assert_near(
        DVec3::from(state.velocity).length(),
        5.0 / 7.0 * G * sine,
        1e-3,
    );
    assert_near(
        DVec3::from(frame.friction.force(0, Source::Plane(0))).length(),
        2.0 / 7.0 * model.bodies()[0].mass * G * sine,
        1e-3,
    );
}

#[test]
fn a_tumbling_box_keeps_its_energy() {
    let mut body = brick("box", [0.1, 0.05, 0.02], [0.0; 3]);
    body.spin = [0.1, 20.0, 0.1];
    let mut scene = scene(vec![body], 0.0);
    scene.gravity = [0.0; 3];
    let (_, mut solver) = start(scene, false);
    assert_near(
        solver.frame().energies.kinetic,
        run_to(&mut solver, 5.0).energies.kinetic,
        1e-3,
    );
}

#[test]
fn a_pinned_sheet_carries_a_ball() {
    for intersection_free in [false, true] {
        let mut sheet = fabric("sheet", [0.3; 2], [10; 2], [0.0; 3], 20.0);
        pin(&mut sheet, |point| point.abs().max_element() > 0.149);
        let mut ball = ball(BodyKind::Rigid, 0.04, [0.01, 0.041, 0.0], 500.0);
        ball.material.air_drag = 20.0;
        let (model, mut solver) = start(scene(vec![sheet, ball], 0.3), intersection_free);
        let frame = run_to(&mut solver, 1.0);
        assert_balanced(&model, &frame);
        assert_near(
            frame.forces.force(1, Source::Body(0))[1],
            model.bodies()[1].mass * G,
            0.01,
        );
    }
}

#[test]
fn two_pads_lift_a_box_by_friction() {
    for intersection_free in [false, true] {
        let pad = |name, side: f64| {
            let mut pad = gel(
                name,
                [0.01, 0.03, 0.03],
                [1, 3, 3],
                [side * 0.0255, 0.02, 0.0],
                40.0,
            );

            let squeeze = -side * 0.0015;
            pin(&mut pad, |point| point.x.abs() > 0.03).motion =
                moving(&[(0.1, [squeeze, 0.0, 0.0]), (0.3, [squeeze, 0.02, 0.0])]);
            pad
        };
        let mut load = brick("box", [0.02; 3], [0.0, 0.02, 0.0]);
        load.material.air_drag = 40.0;
        let (model, mut solver) = start(
            on_floor(vec![load, pad("left", -1.0), pad("right", 1.0)], 0.6),
            intersection_free,
        );
        let frame = run_to(&mut solver, 0.6);
        assert_balanced(&model, &frame);
        assert_near(
            frame.friction.force(0, Source::Body(1))[1]
                + frame.friction.force(0, Source::Body(2))[1],
            0.064 * G,
            0.02,
        );
        assert_near(frame.motions[0].displacement[1], 0.02, 0.02);
    }
}

#[test]
fn attachments_pull_both_ways() {
    let mut pad = gel("pad", [0.05; 3], [2; 3], [0.0; 3], 40.0);
    pin(&mut pad, |point| point.y > 0.024);
    let mut rubber = Material::new(1000.0, 1e7, 0.3);
    (rubber.radius, rubber.air_drag) = (Some(1e-3), 40.0);
    let rope = Mesh::curve(
        (0..6)
            .map(|k| [0.003, -0.027 - 0.02 * f64::from(k), 0.0])
            .collect(),
        (0..5).map(|k| [k, k + 1]).collect(),
    );
    let mut rope = Body::new("rope", BodyKind::Rod, rope, rubber);
    pin(&mut rope, |point| point.y > -0.03).to = Some(0);
    pin(&mut rope, |point| point.y < -0.12).to = Some(2);
    let mut load = brick("load", [0.01; 3], [0.003, -0.137, 0.0]);
    load.material.air_drag = 40.0;
    load.loads.push(Load::new(
        "pull",
        (0..8).collect(),
        LoadKind::Force([0.0, -0.1, 0.0]),
    ));
    let (model, mut solver) = start(scene(vec![pad, rope, load], 0.0), false);
    assert_balanced(&model, &run_to(&mut solver, 0.03));
    let (frame, weight) = (run_to(&mut solver, 0.6), |body: usize| {
        model.bodies()[body].mass * G
    });
    assert_near(
        frame.forces.force(2, Source::Pin(2))[1],
        weight(2) + 0.1,
        1e-3,
    );
    assert_near(
        frame.forces.force(0, Source::Pin(0))[1],
        weight(0) + weight(1) + weight(2) + 0.1,
        1e-3,
    );
}

#[test]
fn a_pinned_edge_of_a_rigid_body_is_a_hinge() {
    let mut door = brick("door", [0.1, 0.01, 0.05], [0.1, -0.01, 0.0]);
    door.material.air_drag = 15.0;
    pin(&mut door, |point| point.x < 1e-9 && point.y > -1e-9);
    let (model, mut solver) = start(scene(vec![door], 0.0), false);
    let frame = run_to(&mut solver, 3.0);
    assert_near(frame.motions[0].rotation[2], -10_f64.atan(), 1e-3);
    assert_near(
        frame.forces.force(0, Source::Pin(0))[1],
        model.bodies()[0].mass * G,
        1e-3,
    );
}
