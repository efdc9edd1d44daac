//! Intersection-free stepping, judged by `contact-detect`'s exact test after every step.

use std::sync::Arc;

use contact_detect::Detector;
use deformable_model::{
    Body, BodyKind, Frame, Mesh, Model, Motion, MotionKey, Scene, Solver, SolverError,
};
use deformable_xpbd::{Error, ObjectBuilder, Settings, World, XpbdSolver};

use crate::common::{Cut, DVec3, sheet};
use crate::scenes::*;

/// Runs with `substeps`, and returns the last frame unless some step ends with an intersection.
fn judged(
    scene: Scene,
    substeps: Option<u32>,
    intersection_free: bool,
    time: f64,
) -> Option<(Frame, XpbdSolver)> {
    let (model, mut settings) = (Arc::new(Model::new(scene).unwrap()), Settings::default());
    (settings.substeps, settings.intersection_free) = (substeps, intersection_free);
    let (mut solver, surface, mut detector) = (
        XpbdSolver::new(model.clone(), settings).unwrap(),
        model.surface(),
        Detector::default(),
    );
    for step in 1..=(time * 100.0).round() as u32 {
        solver.step_to(f64::from(step) / 100.0).unwrap();
        let all = solver.state().positions;
        let positions: Vec<_> = surface
            .vertices
            .iter()
            .map(|&vertex| all[vertex as usize])
            .collect();
        if detector
            .has_intersections(&surface.mesh, &positions)
            .unwrap()
        {
            return None;
        }
    }
    Some((solver.frame(), solver))
}

#[test]
fn a_sheet_drapes_as_freely_as_without_the_guarantee() {
    let heights = [false, true].map(|guarded| {
        let frame = if guarded {
            judged(drape(16), None, true, 1.0).unwrap().0
        } else {
            run_to(&mut start(drape(16), false).1, 1.0)
        };
        frame.positions[..289]
            .iter()
            .map(|point| point[1])
            .sum::<f64>()
            / 289.0
    });
    crate::common::assert_near(heights[1], heights[0], 0.1);
}

fn twist() -> Scene {
    let mut strip = fabric("strip", [0.4, 0.08], [30, 6], [0.0; 3], 5.0);
    // Without the guarantee, spheres this small let the strip through itself.
    strip.material.collision_radius = Some(1e-5);
    pin(&mut strip, |point| point.x < -0.199);
    let key = MotionKey::at(1.0).rotated([1.0, 0.0, 0.0], 1080.0, [0.0; 3]);
    pin(&mut strip, |point| point.x > 0.199).motion = Motion::new(&[key]).unwrap();
    scene(vec![strip], 0.2)
}

#[test]
fn a_strip_is_twisted_three_turns_even_with_few_substeps() {
    for substeps in [None, Some(5)] {
        let (frame, _) = judged(twist(), substeps, true, 1.0).unwrap();
        let middle = &frame.positions[15 * 7..16 * 7];
        assert!(
            middle.iter().all(|point| point[1].hypot(point[2]) < 0.03),
            "{middle:?}"
        );
    }
    assert!(judged(twist(), Some(5), false, 1.0).is_none());
}

#[test]
fn ten_sheets_come_to_rest_in_a_pile() {
    let sheets = (0..10).map(f64::from).map(|k| {
        fabric(
            &format!("sheet {k}"),
            [0.1; 2],
            [2; 2],
            [0.003 * k.sin(), 0.005 + 0.005 * k, 0.003 * k.cos()],
            5.0,
        )
    });
    let (frame, solver) = judged(on_floor(sheets.collect(), 0.3), None, true, 0.6).unwrap();
    let speed = frame
        .velocities
        .iter()
        .map(|&velocity| DVec3::from(velocity).length())
        .fold(0.0, f64::max);
    assert!(speed < 0.01, "{speed}");
    crate::common::assert_near(frame.positions[9 * 9 + 4][1], 9.5 * 5e-4, 0.05);
    assert_eq!(solver.filtered().corrections, 0);
}

#[test]
fn a_bullet_does_not_pass_through_a_pinned_sheet() {
    for (kind, substeps) in [
        (BodyKind::Rigid, None),
        (BodyKind::Rigid, Some(1)),
        (BodyKind::Particles, None),
        (BodyKind::Particles, Some(1)),
    ] {
        let mut sheet = fabric("sheet", [0.3; 2], [8; 2], [0.0; 3], 0.0);
        pin(&mut sheet, |point| point.abs().max_element() > 0.149);
        let mut bullet = ball(BodyKind::Rigid, 0.005, [0.013, 0.1, 0.007], 2000.0);
        if kind == BodyKind::Particles {
            bullet = Body::new(
                "ball",
                kind,
                Mesh::points(vec![[0.013, 0.1, 0.007]]),
                bullet.material,
            );
            bullet.material.radius = Some(0.005);
        }
        bullet.velocity = [0.0, -20.0, 0.0];
        let (frame, _) = judged(scene(vec![sheet, bullet], 0.2), substeps, true, 0.1).unwrap();
        assert!(
            frame.positions[81][1] > -0.05,
            "{kind:?} {substeps:?}: {:?}",
            frame.positions[81]
        );
    }
}

#[test]
fn without_any_sweep_the_filter_alone_keeps_sheets_apart_and_keeps_their_momentum() {
    let mut world = World::new([0.0; 3]).unwrap();
    world.set_intersection_free(true);
    let ids = [(0.0, 0.0), (0.05, -4.0)].map(|(height, speed)| {
        let (points, triangles) = sheet([0.1; 2], [5; 2], Cut::Irregular);
        let builder = ObjectBuilder::cloth(&points, &triangles)
            .material(crate::common::material!(iterations: 0));
        let mut object = builder.surface_contact(1e-3).build().unwrap();
        object
            .translate([height / 10.0, height, height / 7.0])
            .unwrap();
        object.set_velocities(&[[0.0, speed, 0.0]; 36]).unwrap();
        world.add_object(object)
    });
    let corrections: u64 = (0..3)
        .map(|_| world.step(0.01).unwrap().filtered().corrections)
        .sum();
    let [lower, upper] = ids.map(|id| world.object(id).unwrap());
    let momentum: f64 = [lower, upper]
        .iter()
        .flat_map(|object| object.masses().zip(object.velocities()))
        .map(|(mass, v)| mass * v[1])
        .sum();
    assert!(
        (momentum + 4.0).abs() < 1e-9 && upper.positions()[14][1] > lower.positions()[14][1],
        "{momentum} {corrections}"
    );
}

#[test]
fn a_start_that_intersects_is_refused() {
    let mut world = World::default();
    world.set_intersection_free(true);
    let (points, triangles) = sheet([1.0; 2], [2; 2], Cut::Parallel);
    let flat = ObjectBuilder::cloth(&points, &triangles)
        .surface_contact(1e-3)
        .build()
        .unwrap();
    let ids = [0.0, 1.0].map(|height| {
        let mut object = flat.clone();
        object.translate([0.1, height, 0.2 * height]).unwrap();
        world.add_object(object)
    });
    world.step(0.01).unwrap();
    let tilted: Vec<_> = points
        .iter()
        .map(|&[x, _, z]| [x, x - 0.4, z + 0.03])
        .collect();
    world
        .object_mut(ids[1])
        .unwrap()
        .set_positions(&tilted)
        .unwrap();
    assert!(matches!(world.step(0.01), Err(Error::Crossing { .. })));
    assert_eq!(
        (world.time(), world.object(ids[1]).unwrap().positions()),
        (0.01, &tilted[..])
    );
}

#[test]
fn pins_driven_through_an_obstacle_stop_the_run_or_are_reported() {
    let doomed = || {
        let mut sheet = fabric("sheet", [0.1; 2], [4; 2], [0.0, 0.02, 0.0], 5.0);
        pin(&mut sheet, |point| point.x < -0.049).motion = moving(&[(0.1, [0.0, -0.045, 0.0])]);
        scene(
            vec![
                sheet,
                Body::obstacle("table", Mesh::sheet([1.0; 2], [1; 2]).unwrap()),
            ],
            0.0,
        )
    };
    let (_, mut solver) = start(doomed(), true);
    run_to(&mut solver, 0.04);
    let before = solver.state();
    let Err(SolverError::Step { time: 0.04, reason }) = solver.step_to(0.05) else {
        panic!("the step succeeded")
    };
    assert!(
        reason.contains("\"sheet\"") && reason.contains("\"table\""),
        "{reason}"
    );
    assert_eq!(solver.state(), before);

    let (_, mut solver) = start(doomed(), false);
    run_to(&mut solver, 0.1);
    assert!(
        solver
            .take_warnings()
            .iter()
            .any(|warning| warning.contains("\"table\"") && warning.contains("overlap"))
    );
}
