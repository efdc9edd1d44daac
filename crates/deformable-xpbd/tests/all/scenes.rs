//! Whole models, through the solvers' common interface.

use std::sync::Arc;

use convex_support::{Pose, Sphere, Support};
use deformable_model::{
    Body, BodyKind, Convex, Frame, Load, LoadKind, Material, Mesh, Model, Motion, MotionKey, Pin,
    Plane, Scene, Solver, Source,
};
use deformable_xpbd::{Settings, XpbdSolver};

use crate::common::{DVec3, G, assert_near};

pub(crate) fn scene(bodies: Vec<Body>, friction: f64) -> Scene {
    let mut scene = Scene::default();
    (scene.bodies, scene.friction) = (bodies, friction);
    scene
}

pub(crate) fn on_floor(bodies: Vec<Body>, friction: f64) -> Scene {
    let mut scene = scene(bodies, friction);
    scene.planes.push(Plane::new("floor", [0.0, 1.0, 0.0], 0.0));
    scene
}

pub(crate) fn start(scene: Scene, intersection_free: bool) -> (Arc<Model>, XpbdSolver) {
    let (model, mut settings) = (Arc::new(Model::new(scene).unwrap()), Settings::default());
    settings.intersection_free = intersection_free;
    (model.clone(), XpbdSolver::new(model, settings).unwrap())
}

/// Steps by 10 ms.
pub(crate) fn run_to(solver: &mut XpbdSolver, time: f64) -> Frame {
    for step in (solver.state().time * 100.0).round() as u32 + 1..=(time * 100.0).round() as u32 {
        solver.step_to(f64::from(step) / 100.0).unwrap();
    }
    solver.frame()
}

pub(crate) fn gel(
    name: &str,
    size: [f64; 3],
    cells: [usize; 3],
    centre: [f64; 3],
    air_drag: f64,
) -> Body {
    let mut material = Material::new(1000.0, 1e5, 0.3);
    material.air_drag = air_drag;
    Body::new(
        name,
        BodyKind::Solid,
        Mesh::cuboid(size, cells).unwrap().translated(centre),
        material,
    )
}

pub(crate) fn fabric(
    name: &str,
    size: [f64; 2],
    cells: [usize; 2],
    centre: [f64; 3],
    air_drag: f64,
) -> Body {
    let mut material = Material::new(400.0, 5e5, 0.3);
    (material.thickness, material.air_drag) = (Some(5e-4), air_drag);
    Body::new(
        name,
        BodyKind::Shell,
        Mesh::sheet(size, cells).unwrap().translated(centre),
        material,
    )
}

pub(crate) fn convex(
    name: &str,
    kind: BodyKind,
    shape: impl Support + 'static,
    pose: Pose,
    density: f64,
) -> Body {
    let surface = shape
        .mesh(1e-2 * (shape.support([1.0, 0.0, 0.0])[0] + shape.rounding()))
        .unwrap();
    let mesh = Mesh::surface(
        surface
            .positions
            .iter()
            .map(|&point| pose.transform_point(point))
            .collect(),
        surface.triangles,
    );
    let mut body = Body::new(name, kind, mesh, Material::new(density, 0.0, 0.3));
    body.convex = Some(Convex::new(Arc::new(shape), pose));
    body
}

pub(crate) fn ball(kind: BodyKind, radius: f64, centre: [f64; 3], density: f64) -> Body {
    convex(
        "ball",
        kind,
        Sphere::new(radius).unwrap(),
        Pose::from_translation(centre).unwrap(),
        density,
    )
}

pub(crate) fn pin(body: &mut Body, keep: impl Fn(DVec3) -> bool) -> &mut Pin {
    let name = format!("pin {}", body.pins.len());
    body.pins.push(Pin::new(
        name,
        crate::common::select(&body.mesh.positions, keep),
    ));
    body.pins.last_mut().unwrap()
}

pub(crate) fn moving(keys: &[(f64, [f64; 3])]) -> Motion {
    Motion::new(
        &keys
            .iter()
            .map(|&(time, offset)| MotionKey::at(time).translated(offset))
            .collect::<Vec<_>>(),
    )
    .unwrap()
}

/// Asserts that the rows of each body that has a mass add up to nothing.
#[track_caller]
pub(crate) fn assert_balanced(model: &Model, frame: &Frame) {
    for (body, layout) in model
        .bodies()
        .iter()
        .enumerate()
        .filter(|(_, layout)| layout.mass > 0.0)
    {
        let rows = || frame.forces.rows().filter(|row| row.body == body);
        let size: f64 = rows().map(|row| DVec3::from(row.force).length()).sum();
        let (force, torque): (DVec3, DVec3) = (
            rows().map(|row| DVec3::from(row.force)).sum(),
            rows().map(|row| DVec3::from(row.torque)).sum(),
        );
        assert!(
            force.length() < 1e-4 * size,
            "body {body}: {force} of {size}"
        );
        // Particles have no spin to take up the torque of friction.
        let spinless = model.scene().bodies[body].kind == BodyKind::Particles;
        assert!(
            spinless || torque.length() < 1e-2 * size * layout.size,
            "body {body}: {torque} of {size}"
        );
    }
}

#[test]
fn a_block_on_the_floor_is_carried_and_every_frame_balances() {
    let (model, mut solver) = start(
        on_floor(
            vec![gel("block", [0.1; 3], [3; 3], [0.0, 0.06, 0.0], 20.0)],
            0.5,
        ),
        false,
    );
    for time in [0.02, 0.06, 0.1, 1.0] {
        assert_balanced(&model, &run_to(&mut solver, time));
    }
    let frame = solver.frame();
    assert_near(frame.forces.force(0, Source::Plane(0))[1], G, 1e-3);
    assert_near(
        frame.contact_forces.iter().map(|force| force[1]).sum(),
        G,
        1e-3,
    );
    assert!(frame.positions.iter().all(|point| point[1] > -1e-15));
    assert_eq!(solver.take_warnings(), [""; 0]);
}

#[test]
fn rollers_and_a_pressure_give_hookes_law() {
    let mut block = gel("block", [0.1; 3], [3; 3], [0.05; 3], 150.0);
    for axis in 0..3 {
        pin(&mut block, |point| point[axis] < 1e-9).axes = [0, 1, 2].map(|k| k == axis);
    }
    let top = block.mesh.vertices_in_box([-1.0, 0.099, -1.0], [1.0; 3]);
    block
        .loads
        .push(Load::new("press", top, LoadKind::Pressure(500.0)));
    let mut scene = scene(vec![block], 0.0);
    scene.gravity = [0.0; 3];
    let (model, mut solver) = start(scene, false);
    assert_balanced(&model, &run_to(&mut solver, 0.02));
    let frame = run_to(&mut solver, 0.3);
    let corner = frame.positions.last().unwrap();
    assert_near(0.1 - corner[1], 5e-4, 0.03);
    assert_near(corner[0] - 0.1, 1.5e-4, 0.05);
    assert_near(frame.forces.force(0, Source::Pin(1))[1], 5.0, 0.01);
}

#[test]
fn a_moving_pin_stretches_a_bar_and_reports_the_force() {
    let mut bar = gel("bar", [0.2, 0.05, 0.05], [8, 2, 2], [0.0; 3], 100.0);
    bar.material.poisson = 0.0;
    pin(&mut bar, |point| point.x < -0.099);
    pin(&mut bar, |point| point.x > 0.099).motion = moving(&[(0.1, [0.002, 0.0, 0.0])]);
    let mut scene = scene(vec![bar], 0.0);
    scene.gravity = [0.0; 3];
    let (model, mut solver) = start(scene, false);
    assert_balanced(&model, &run_to(&mut solver, 0.05));
    assert_near(
        run_to(&mut solver, 0.3).forces.force(0, Source::Pin(1))[0],
        1e5 * 0.0025 * 0.01,
        0.025,
    );
}

#[test]
fn a_block_rests_on_a_block_of_another_mesh() {
    let bodies = vec![
        gel(
            "lower",
            [0.12, 0.05, 0.12],
            [4, 2, 4],
            [0.0, 0.025, 0.0],
            30.0,
        ),
        gel("upper", [0.1, 0.05, 0.1], [3, 2, 3], [0.0, 0.08, 0.0], 30.0),
    ];
    let (model, mut solver) = start(on_floor(bodies, 0.5), false);
    let frame = run_to(&mut solver, 0.6);
    assert_balanced(&model, &frame);
    assert_near(frame.forces.force(1, Source::Body(0))[1], 0.5 * G, 0.01);
    assert_eq!(
        frame.forces.force(0, Source::Body(1)),
        frame.forces.force(1, Source::Body(0)).map(|x| -x)
    );
    assert_near(
        frame.positions[model.bodies()[1].vertices.start][1],
        0.05,
        0.01,
    );
}

pub(crate) fn drape(cells: usize) -> Scene {
    let mut ball = ball(BodyKind::Obstacle, 0.15, [0.0, 0.25, 0.0], 0.0);
    ball.motion = Motion::new(&[
        MotionKey::at(1.0),
        MotionKey::at(3.0).rotated([0.0, 1.0, 0.0], 360.0, [0.0, 0.25, 0.0]),
    ])
    .unwrap();
    on_floor(
        vec![
            fabric("sheet", [1.0; 2], [cells; 2], [0.0, 0.45, 0.0], 1.0),
            ball,
        ],
        0.4,
    )
}

#[test]
fn a_sheet_drapes_over_a_ball_and_turns_with_it() {
    let (model, mut solver) = start(drape(16), false);
    let sheet = model.bodies()[0].vertices.clone();
    let (mut heading, mut turned) = (DVec3::Z, 0.0);
    for frame in (1..=30).map(|k| run_to(&mut solver, f64::from(k) / 10.0)) {
        assert_balanced(&model, &frame);
        let outside = |&point: &[f64; 3]| {
            point[1] > 2.4e-4 && DVec3::from(point).distance(DVec3::Y * 0.25) > 0.1502
        };
        assert!(frame.positions[sheet.clone()].iter().all(outside));
        let side =
            (DVec3::from(frame.positions[145]) - DVec3::from(frame.positions[143])).normalize();
        turned += std::mem::replace(&mut heading, side).cross(side).y;
    }
    assert!(
        solver.state().positions[144][1] > 0.39 && turned > 1.0,
        "{turned}"
    );
}
