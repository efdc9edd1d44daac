//! Weight, friction and force fields.

use std::f64::consts::PI;
use std::sync::Arc;

use deformable_implicit::Integrator;
use deformable_model::{Body, BodyKind, Field, Material, Mesh, Solver, Source};
use plane_forcefield::PlaneForceField;

use crate::common::*;

#[test]
fn a_pad_carries_the_weight_of_a_cube_at_any_step_and_modulus() {
    for (step, young) in [(1.0, 1e6), (0.1, 1e9), (0.01, 1e9), (1.0, 2e11)] {
        let pad = pinned(cube("pad", 1.5, 2, -1.5, young), 1, -1.5, -1.5);
        let frame = run(
            &mut solver(scene([pad, cube("cube", 1.0, 2, 0.0, young)])),
            step,
            20,
        );
        assert_near(frame.forces.force(1, Source::Body(0))[1], 9810.0, 5e-3);
        assert_near(frame.forces.force(0, Source::Body(1))[1], -9810.0, 5e-3);
        assert!(frame.least_gap.unwrap() > 3f64.sqrt() * 1e-3 / 4.0);
    }
}

#[test]
fn a_light_cube_carries_one_a_million_times_heavier() {
    let mut heavy = cube("heavy", 0.08, 2, 0.1, 1e11);
    heavy.material.density = 1e6 / 0.08f64.powi(3);
    let mut scene = on_floor([cube("light", 0.1, 2, 0.0, 1e11), heavy]);
    scene.friction = 0.3;
    let frame = run(&mut solver(scene), 0.02, 15);
    assert_near(
        frame.forces.force(1, Source::Body(0))[1],
        1e6 * GRAVITY,
        5e-3,
    );
}

#[test]
fn stress_and_pressure_are_in_pascals() {
    let mut block = cube("block", 1.0, 2, 0.0, 1e8);
    let top = slab(&block, 1, 1.0, 1.0);
    block.loads.push(deformable_model::Load::new(
        "press",
        top,
        deformable_model::LoadKind::Pressure(1e4),
    ));
    let frame = run(
        &mut try_solver(weightless(on_floor([block])), Integrator::Static).unwrap(),
        1.0,
        1,
    );
    let value = |name: &str, vertex: usize, component: usize| {
        let field = frame
            .vertex_values
            .iter()
            .find(|field| field.name == name)
            .unwrap();
        field.values[vertex * field.components + component]
    };
    // Vertex 13 is the centre.
    assert_near(value("stress", 13, 1), -1e4, 0.1);
    assert_near(value("von_mises", 13, 0), 1e4, 0.1);
    assert_near(value("strain", 13, 1), -1e-4, 0.1);
    // The diagonals of the underside meet in its middle.
    let areas = [1.0, 1.0, 1.0, 1.0, 4.0, 1.0, 1.0, 1.0, 1.0].map(|share| share / 12.0);
    let underside =
        [0, 1, 2, 9, 10, 11, 18, 19, 20].map(|vertex| value("contact_pressure", vertex, 0));
    assert_near(
        underside
            .iter()
            .zip(areas)
            .map(|(pressure, area)| pressure * area)
            .sum(),
        1e4,
        5e-3,
    );
}

#[test]
fn a_block_on_a_slope_obeys_coulomb() {
    let speeds = |friction: f64| {
        let mut scene = on_floor([cube("block", 0.1, 1, 0.0, 1e9)]);
        scene.gravity = [1.0, -2.0, 0.0].map(|x| x * GRAVITY / 5f64.sqrt());
        scene.friction = friction;
        let mut solver = solver(scene);
        [(); 2].map(|()| mean(&run(&mut solver, 0.01, 50).velocities).x)
    };
    assert!(speeds(0.51)[1].abs() < 1e-4 * 0.1 * 3f64.sqrt());
    for (friction, share) in [(0.49, 0.1), (0.4, 0.02)] {
        let [early, late] = speeds(friction);
        assert_near(
            (late - early) / 0.5,
            GRAVITY * (1.0 - 2.0 * friction) / 5f64.sqrt(),
            share,
        );
    }
}

fn particle_on_cushion(max_force_share: f64) -> (f64, deformable_model::Frame) {
    let mut material = Material::new(1000.0, 0.0, 0.3);
    material.radius = Some(0.05);
    let weight = 1000.0 * 4.0 / 3.0 * PI * 0.05f64.powi(3) * GRAVITY;
    let mut scene = scene([Body::new(
        "drop",
        BodyKind::Particles,
        Mesh::points(vec![[0.0, 0.1, 0.0]]),
        material,
    )]);
    let plane = PlaneForceField::<3>::new([0.0, 1.0, 0.0], 0.0)
        .unwrap()
        .with_stiffness(500.0)
        .unwrap();
    let plane = plane.with_max_force(max_force_share * weight).unwrap();
    scene.fields.push(Field::new("cushion", Arc::new(plane)));
    (weight, run(&mut solver(scene), 0.02, 150))
}

#[test]
fn a_particle_sinks_into_a_plane_force_by_its_weight() {
    let (weight, frame) = particle_on_cushion(100.0);
    assert_near(frame.positions[0][1], -weight / 500.0, 2e-3);
    assert_near(frame.forces.force(0, Source::Field(0))[1], weight, 2e-3);
    assert!(particle_on_cushion(0.9).1.positions[0][1] < -1.0);
}

#[test]
fn thin_bodies_rest_on_the_floor_and_on_each_other_at_their_thickness() {
    let mut material = Material::new(1000.0, 1e6, 0.3);
    (material.radius, material.thickness) = (Some(0.01), Some(0.02));
    let sheet = Body::new(
        "sheet",
        BodyKind::Shell,
        Mesh::sheet([0.3; 2], [3; 2]).unwrap(),
        material,
    );
    let rod = Mesh::line(0.2, 4).unwrap().translated([0.0, 0.02, 0.03]);
    let drop = Mesh::points(vec![[0.02, 0.03, -0.07]]);
    let others = [
        ("rod", BodyKind::Rod, rod),
        ("drop", BodyKind::Particles, drop),
    ];
    let others = others.map(|(name, kind, mesh)| Body::new(name, kind, mesh, material));
    let mut scene = on_floor([sheet].into_iter().chain(others));
    scene.friction = 0.5;
    let mut solver = solver(scene);
    assert!(solver.take_warnings()[0].starts_with("3 bodies were moved"));
    let frame = run(&mut solver, 0.02, 20);
    for (vertices, height) in [(0..16, 0.01), (16..21, 0.03), (21..22, 0.03)] {
        assert_near(mean(&frame.positions[vertices]).y, height, 0.01);
    }
}

#[test]
fn air_drag_gives_the_terminal_speed_at_any_step() {
    for (integrator, step) in [
        (Integrator::Euler, 1.0),
        (Integrator::Euler, 0.05),
        (Integrator::Bdf2, 0.1),
    ] {
        let mut body = cube("cube", 0.1, 1, 0.0, 1e5);
        body.material.air_drag = 5.0;
        let frame = run(
            &mut try_solver(scene([body]), integrator).unwrap(),
            step,
            40,
        );
        assert_near(mean(&frame.velocities).y, -GRAVITY / 5.0, 1e-3);
        assert_near(frame.forces.force(0, Source::Drag)[1], GRAVITY, 1e-3);
    }
}
