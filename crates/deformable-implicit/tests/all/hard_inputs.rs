//! Ordinary but awkward scenes.

use deformable_implicit::Integrator;
use deformable_model::{Body, BodyKind, Material, Mesh, Scene, Solver, SolverError, Source};
use glam::DVec3;

use crate::common::*;

#[test]
fn bodies_placed_flush_are_moved_apart_and_not_launched() {
    let table = Body::obstacle("table", Mesh::sheet([1.0; 2], [1; 2]).unwrap());
    for mut scene in [on_floor([]), scene([table])] {
        scene.bodies.extend([
            cube("lower", 0.1, 2, 0.0, 1e7),
            cube("upper", 0.1, 3, 0.1, 1e7),
        ]);
        let mut solver = solver(scene);
        let warnings = solver.take_warnings();
        assert!(
            warnings.len() == 1
                && warnings[0].starts_with("2 bodies")
                && warnings[0].contains("\"upper\" was moved"),
            "{warnings:?}"
        );
        let top = |frame: deformable_model::Frame| frame.positions.last().unwrap()[1];
        let start = top(solver.frame());
        assert!((0.2..0.2004).contains(&start));
        assert!((0..20).all(|_| top(run(&mut solver, 0.002, 1)) <= start));
    }
}

#[test]
fn overlaps_are_refused_with_bodies_and_place() {
    let refusal = |scene: Scene| {
        try_solver(scene, Integrator::Euler)
            .unwrap_err()
            .to_string()
    };
    let crossing = refusal(scene([
        cube("a", 1.0, 1, 0.0, 1e5),
        cube("b", 0.5, 1, 0.8, 1e5),
    ]));
    assert!(
        ["\"a\"", "\"b\"", "cross", "near ["]
            .iter()
            .all(|word| crossing.contains(word)),
        "{crossing}"
    );
    let inside = refusal(scene([
        cube("a", 1.0, 1, 0.0, 1e5),
        cube("b", 0.5, 1, 0.2, 1e5),
    ]));
    assert!(inside.contains("\"b\" lies inside body \"a\""), "{inside}");
    assert!(refusal(on_floor([cube("a", 1.0, 1, -0.3, 1e5)])).contains("plane \"floor\""));
}

#[test]
fn obstacles_may_overlap_and_unused_vertices_stay() {
    let obstacles = [0.0, 0.5]
        .map(|height| of_kind(BodyKind::Obstacle, cube("wall", 1.0, 1, height - 1.5, 0.0)));
    let mut block = cube("block", 0.1, 1, 0.05, 1e6);
    block.mesh.positions.push([0.0, 0.02, 0.0]);
    let frame = run(
        &mut solver(scene([block].into_iter().chain(obstacles))),
        0.05,
        12,
    );
    assert_near(frame.forces.force(0, Source::Body(2))[1], GRAVITY, 5e-3);
    assert_eq!(frame.positions[8], [0.0, 0.02, 0.0]);
}

#[test]
fn motion_that_cannot_be_met_stops_with_names_and_keeps_the_state() {
    let wall = || of_kind(BodyKind::Obstacle, cube("wall", 1.0, 1, -1.0, 0.0));
    let mut driven = pinned(cube("ram", 0.1, 1, 0.05, 1e5), 1, 0.0, 1.0);
    driven.pins[0].motion = translation(1.0, [0.0, -1.0, 0.0]);
    let mut press = of_kind(BodyKind::Obstacle, cube("ram", 1.0, 1, 0.06, 0.0));
    press.motion = translation(1.0, [0.0, -1.0, 0.0]);
    let crushed = on_floor([press, cube("grape", 0.05, 2, 0.0, 1e5)]);
    for (scene, name) in [
        (scene([driven.clone(), wall()]), "wall"),
        (on_floor([driven]), "floor"),
        (crushed, "grape"),
    ] {
        let mut solver = solver(scene);
        run(&mut solver, 0.04, 1);
        let before = solver.state();
        let Err(SolverError::Step { time, reason }) = solver.step_to(0.08) else {
            panic!("{name} gave way")
        };
        assert!(
            (0.045..=0.06).contains(&time) && reason.contains(name) && reason.contains("near ["),
            "{time} {reason}"
        );
        let mut after = solver.state();
        assert!(
            after.counters.iterations > before.counters.iterations && after.counters.retries > 0
        );
        assert_eq!(after.counters.steps, before.counters.steps);
        after.counters = before.counters;
        assert_eq!(after, before);
    }
}

#[test]
fn a_static_body_finds_its_support_or_is_named() {
    let falling = || cube("loose", 0.1, 2, 0.3, 1e6);
    let frame = run(
        &mut try_solver(on_floor([falling()]), Integrator::Static).unwrap(),
        1.0,
        1,
    );
    assert_near(frame.forces.force(0, Source::Plane(0))[1], GRAVITY, 5e-3);
    let error = try_solver(scene([falling()]), Integrator::Static)
        .unwrap()
        .step_to(1.0)
        .unwrap_err();
    assert!(
        error.to_string().contains("nothing holds body \"loose\""),
        "{error}"
    );
}

#[test]
fn neither_the_unit_nor_the_place_changes_the_motion() {
    let slide = |unit: f64, origin: f64| {
        let mut block = cube("block", 0.1 * unit, 2, 0.01 * unit, 1e5 * unit * unit);
        block.velocity = [unit, 0.0, 0.0];
        block.mesh = block.mesh.translated([origin; 3]);
        let mut scene = on_floor([block]);
        (scene.planes[0].d, scene.friction, scene.gravity[1]) = (origin, 0.3, -GRAVITY * unit);
        (mean(&run(&mut solver(scene), 0.01, 20).positions) - origin) / unit
    };
    let expected = slide(1.0, 0.0);
    for (unit, origin) in [(1e-3, 0.0), (1e3, 0.0), (1.0, 1e4)] {
        assert!(
            slide(unit, origin).abs_diff_eq(expected, 1e-5),
            "{unit} {origin}"
        );
    }
}

#[test]
fn a_fast_ball_stays_on_its_side_of_a_thin_plate() {
    let mut material = Material::new(1000.0, 0.0, 0.3);
    material.radius = Some(0.01);
    let mut ball = Body::new(
        "ball",
        BodyKind::Particles,
        Mesh::points(vec![[0.0, 0.3, 0.0]]),
        material,
    );
    ball.velocity = [0.0, -100.0, 0.0];
    let plate = Body::obstacle("plate", Mesh::sheet([1.0; 2], [2; 2]).unwrap());
    assert!(run(&mut solver(scene([ball, plate])), 0.02, 3).positions[0][1] > 0.01);
}

#[test]
fn a_curved_sheet_with_fine_cells_is_at_rest() {
    let mut mesh = Mesh::graded_sheet([1.0; 2], [8; 2], [0.0; 2], 3000.0).unwrap();
    mesh.positions
        .iter_mut()
        .for_each(|point| point[1] = point[0] * point[0]);
    let mut material = Material::new(400.0, 1e6, 0.3);
    material.thickness = Some(2e-3);
    let sheet = Body::new("sheet", BodyKind::Shell, mesh.clone(), material);
    let frame = run(&mut solver(weightless(scene([sheet]))), 0.1, 3);
    assert!(
        frame
            .positions
            .iter()
            .zip(mesh.positions)
            .all(|(&now, rest)| DVec3::from(now).distance(rest.into()) < 1e-9)
    );
}
