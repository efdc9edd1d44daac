//! Awkward scenes, and going on from a saved state.

use std::sync::Arc;

use deformable_model::{
    Animation, Body, BodyKind, Field, Material, Mesh, Model, Part, Scene, Solver, Source,
};
use deformable_xpbd::{Settings, XpbdSolver};
use plane_forcefield::PlaneForceField;

use crate::common::{DVec3, G, assert_near};
use crate::editing::Shelf;
use crate::scenes::*;

fn fastest(velocities: &[[f64; 3]]) -> f64 {
    velocities
        .iter()
        .map(|&velocity| DVec3::from(velocity).length())
        .fold(0.0, f64::max)
}

/// A cape on a flapping obstacle, a ball on a block, and grains in a field.
fn crowd() -> Scene {
    let bar = Mesh::sheet([0.02, 0.12], [1, 2])
        .unwrap()
        .translated([-0.06, 0.1, 0.0]);
    let frames = [0.0, 0.02, -0.01].map(|lift| {
        bar.positions
            .iter()
            .map(|&[x, y, z]| [x, y + lift * (1.0 + 5.0 * z), z])
            .collect()
    });
    let mut bar = Body::obstacle("bar", bar);
    bar.animation = Some(Animation::new(frames.into(), 10.0).unwrap());
    let mut cape = fabric("cape", [0.1; 2], [5; 2], [0.0, 0.102, 0.0], 1.0);
    pin(&mut cape, |point| point.x < -0.049).to = Some(0);
    let mut sand = Material::new(2000.0, 0.0, 0.3);
    sand.radius = Some(0.005);
    let grains = Body::new(
        "grains",
        BodyKind::Particles,
        Mesh::points(
            (0..4)
                .map(|k| [0.3 + 0.001 * f64::from(k), 0.03 + 0.011 * f64::from(k), 0.0])
                .collect(),
        ),
        sand,
    );
    let block = gel(
        "block",
        [0.08, 0.03, 0.08],
        [3, 1, 3],
        [0.0, 0.015, 0.0],
        1.0,
    );
    let balls = [[0.0, 0.052, 0.0], [0.2, 0.02, 0.0]]
        .map(|centre| ball(BodyKind::Rigid, 0.02, centre, 800.0));
    let mut scene = on_floor(
        [bar, cape, grains, block]
            .into_iter()
            .chain(balls)
            .collect(),
        0.4,
    );
    scene.fields.push(Field::new(
        "cushion",
        Arc::new(
            PlaneForceField::new([0.0, 1.0, 0.0], 0.021)
                .unwrap()
                .with_stiffness(2.0)
                .unwrap(),
        ),
    ));
    scene.fields[0].bodies = Some(vec![2, 5]);
    scene
}

#[test]
fn a_resumed_run_has_the_same_bits() {
    for intersection_free in [false, true] {
        let (model, mut unbroken) = start(crowd(), intersection_free);
        for time in [0.04, 0.11, 0.17, 0.25] {
            let (_, mut resumed) = start(crowd(), intersection_free);
            resumed.restore(&unbroken.state()).unwrap();
            let frame = run_to(&mut unbroken, time);
            assert!(
                frame == run_to(&mut resumed, time) && unbroken.state() == resumed.state(),
                "{time}"
            );
            assert_balanced(&model, &frame);
        }
    }
}

#[test]
fn a_state_of_another_solver_is_taken_and_a_wrong_one_is_not() {
    let (_, mut solver) = start(crowd(), false);
    run_to(&mut solver, 0.05);
    let mut state = solver.state();
    state.extra.get_mut("xpbd.tilts").unwrap().pop();
    assert!(
        solver
            .restore(&state)
            .unwrap_err()
            .to_string()
            .contains("xpbd.tilts")
    );
    state.extra.clear();
    solver.restore(&state).unwrap();
    assert!(crate::common::distortion(&solver.state().positions, &state.positions) < 1e-12);
}

#[test]
fn stiff_bodies_placed_flush_are_not_launched() {
    for intersection_free in [false, true] {
        let mut blocks =
            [0.025, 0.075].map(|y| gel(&format!("at {y}"), [0.05; 3], [2; 3], [0.0, y, 0.0], 0.0));
        blocks
            .iter_mut()
            .for_each(|block| block.material.young = 1e8);
        let (_, mut solver) = start(
            on_floor(
                blocks
                    .into_iter()
                    .chain([fabric("sheet", [0.1; 2], [3; 2], [0.3, 0.0, 0.0], 0.0)])
                    .collect(),
                0.5,
            ),
            intersection_free,
        );
        let warnings = solver.take_warnings();
        assert!(
            warnings.len() == 1 && warnings[0].starts_with("2 bodies were moved"),
            "{warnings:?}"
        );
        for step in 1..10 {
            let frame = run_to(&mut solver, 0.01 * f64::from(step));
            assert!(
                fastest(&frame.velocities) < 0.1
                    && frame.positions.iter().all(|point| point[1] < 0.1005)
            );
        }
    }
}

#[test]
fn ten_kilometres_away_and_in_millimetres_the_motion_is_the_same() {
    let tip = |offset: f64, unit: f64| {
        let mut block = gel(
            "block",
            [0.1 * unit; 3],
            [2; 3],
            [offset, offset + 0.06 * unit, 0.0],
            3.0,
        );
        (block.material.density, block.material.young, block.velocity) =
            (1000.0 / unit.powi(3), 1e5 / unit, [0.5 * unit, 0.0, 0.0]);
        let mut scene = on_floor(vec![block], 0.3);
        (scene.planes[0].d, scene.gravity[1]) = (offset, -G * unit);
        (DVec3::from(run_to(&mut start(scene, false).1, 0.3).positions[26])
            - DVec3::new(offset, offset, 0.0))
            / unit
    };
    assert!(
        tip(0.0, 1.0).distance(tip(1e4, 1.0)) < 1e-6
            && tip(0.0, 1.0).distance(tip(0.0, 1e3)) < 1e-9
    );
}

#[test]
fn a_sheet_thicker_than_its_edges_does_not_swell_and_stray_vertices_stay() {
    for intersection_free in [false, true] {
        let mut slab = fabric("slab", [0.05; 2], [6; 2], [0.0; 3], 0.0);
        (slab.material.thickness, slab.material.bending) = (Some(0.03), Some(1e-6));
        slab.mesh.positions.push([0.0, 0.001, 0.0]);
        let mut scene = scene(vec![slab], 0.0);
        scene.gravity = [0.0; 3];
        let (model, mut solver) = start(scene, intersection_free);
        assert!(
            crate::common::distortion(&run_to(&mut solver, 0.05).positions, model.rest_positions())
                < 1e-12
        );
    }
}

#[test]
fn parts_have_their_own_stiffness_and_drag() {
    let mut bar = gel("bar", [0.2, 0.05, 0.05], [4, 1, 1], [0.0; 3], 0.0);
    bar.material.poisson = 0.0;
    let mut other = Material::new(1000.0, 4e5, 0.0);
    other.air_drag = 100.0;
    let right = (0..).zip(&bar.mesh.tetrahedra).filter(|(_, cell)| {
        cell.iter()
            .all(|&corner| bar.mesh.positions[corner as usize][0] > -1e-9)
    });
    bar.parts
        .push(Part::new(right.map(|(index, _)| index).collect(), other));
    assert_near(
        -run_to(&mut start(scene(vec![bar.clone()], 0.0), false).1, 3.0)
            .forces
            .force(0, Source::Drag)[1],
        -0.5 * G,
        0.01,
    );
    pin(&mut bar, |point| point.x < -0.099);
    pin(&mut bar, |point| point.x > 0.099).motion = moving(&[(0.1, [0.001, 0.0, 0.0])]);
    let mut scene = scene(vec![bar], 0.0);
    scene.gravity = [0.0; 3];
    assert_near(
        run_to(&mut start(scene, false).1, 0.5)
            .forces
            .force(0, Source::Pin(1))[0],
        0.001 * 0.0025 / (0.1 / 1e5 + 0.1 / 4e5),
        0.02,
    );
}

#[test]
fn steel_on_gel_stays_finite_and_reports_its_shortfall() {
    let mut steel = gel("steel", [0.02; 3], [1; 3], [0.0, 0.031, 0.0], 0.0);
    (steel.material.density, steel.material.young) = (7800.0, 2e11);
    let (model, mut settings) = (
        Model::new(on_floor(
            vec![
                gel("gel", [0.04, 0.02, 0.04], [2; 3], [0.0, 0.01, 0.0], 0.0),
                steel,
            ],
            0.3,
        )),
        Settings::default(),
    );
    settings.substeps = Some(100);
    let mut solver = XpbdSolver::new(Arc::new(model.unwrap()), settings).unwrap();
    assert!(fastest(&run_to(&mut solver, 0.3).velocities) < 0.5);
    assert!(
        solver
            .take_warnings()
            .iter()
            .any(|warning| warning.starts_with("body \"steel\" is up to 100% softer"))
    );
}

#[test]
fn friction_holds_a_block_on_a_slope() {
    let held = |support: Option<Body>| {
        let block = gel(
            "block",
            [0.1, 0.03, 0.1],
            [2, 1, 2],
            [0.0, 0.015 + 0.03 * f64::from(support.is_some()), 0.0],
            30.0,
        );
        let mut scene = on_floor([block].into_iter().chain(support).collect(), 0.6);
        scene.gravity = [2.0, -9.0, 0.0];
        let (_, mut solver) = start(scene, false);
        let settled = run_to(&mut solver, 1.0).positions[0][0];
        (run_to(&mut solver, 6.0).positions[0][0] - settled).abs() / 5.0
    };
    let creep = [
        held(None),
        held(Some(gel(
            "base",
            [0.15, 0.03, 0.15],
            [3, 1, 4],
            [0.0, 0.015, 0.0],
            30.0,
        ))),
    ];
    assert!(creep[0] < 1e-9 && creep[1] < 1e-4, "{creep:?}");
}

#[test]
fn a_failing_plugin_stops_the_run_by_name() {
    let (_, mut solver) = start(
        scene(vec![gel("block", [0.1; 3], [1; 3], [0.0; 3], 0.0)], 0.0),
        false,
    );
    solver
        .add_constraints(
            0,
            Arc::new(Shelf {
                particles: vec![0],
                level: f64::NAN,
            }),
        )
        .unwrap();
    let message = solver.step_to(0.01).unwrap_err().to_string();
    assert!(
        message.contains("\"block\"") && message.contains("Shelf"),
        "{message}"
    );
    assert_eq!(solver.state().time, 0.0);
}
