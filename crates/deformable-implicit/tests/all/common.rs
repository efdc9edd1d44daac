use std::sync::Arc;

use contact_model::{Ipc, IpcVariant};
use deformable_implicit::{ImplicitSolver, Integrator, Settings, default_range};
use deformable_model::{
    Body, BodyKind, Frame, Material, Mesh, Model, Motion, MotionKey, Pin, Plane, Scene, Solver,
    SolverError,
};
use glam::DVec3;

pub(crate) const GRAVITY: f64 = 9.81;

/// A cube of density 1000 whose underside is at `height`.
pub(crate) fn cube(name: &str, side: f64, cells: usize, height: f64, young: f64) -> Body {
    let mesh = Mesh::cuboid([side; 3], [cells; 3]).unwrap();
    let mesh = mesh.translated([0.0, height + side / 2.0, 0.0]);
    Body::new(
        name,
        BodyKind::Solid,
        mesh,
        Material::new(1000.0, young, 0.3),
    )
}

pub(crate) fn of_kind(kind: BodyKind, mut body: Body) -> Body {
    body.kind = kind;
    body
}

/// The vertices that lie between `low` and `high` along an axis.
pub(crate) fn slab(body: &Body, axis: usize, low: f64, high: f64) -> Vec<u32> {
    let (mut min, mut max) = ([f64::MIN; 3], [f64::MAX; 3]);
    (min[axis], max[axis]) = (low - 1e-9, high + 1e-9);
    body.mesh.vertices_in_box(min, max)
}

pub(crate) fn pinned(mut body: Body, axis: usize, low: f64, high: f64) -> Body {
    body.pins
        .push(Pin::new("pin", slab(&body, axis, low, high)));
    body
}

pub(crate) fn translation(time: f64, by: [f64; 3]) -> Motion {
    Motion::new(&[MotionKey::at(time).translated(by)]).unwrap()
}

pub(crate) fn scene(bodies: impl IntoIterator<Item = Body>) -> Scene {
    let mut scene = Scene::default();
    scene.bodies.extend(bodies);
    scene
}

pub(crate) fn on_floor(bodies: impl IntoIterator<Item = Body>) -> Scene {
    let mut scene = scene(bodies);
    scene.planes.push(Plane::new("floor", [0.0, 1.0, 0.0], 0.0));
    scene
}

pub(crate) fn weightless(mut scene: Scene) -> Scene {
    scene.gravity = [0.0; 3];
    scene
}

pub(crate) fn try_solver(
    scene: Scene,
    integrator: Integrator,
) -> Result<ImplicitSolver, SolverError> {
    let model = Arc::new(Model::new(scene).unwrap());
    let contact = Ipc::new(default_range(&model), IpcVariant::Convergent).unwrap();
    let mut settings = Settings::default();
    settings.integrator = integrator;
    ImplicitSolver::new(model, settings, Box::new(contact))
}

pub(crate) fn solver(scene: Scene) -> ImplicitSolver {
    try_solver(scene, Integrator::Euler).unwrap()
}

/// Takes `count` steps, checks that every body's forces balance after each, and gives the last frame.
pub(crate) fn run(solver: &mut ImplicitSolver, step: f64, count: u32) -> Frame {
    let mut frame = solver.frame();
    for _ in 0..count {
        solver.step_to(frame.time + step).unwrap();
        frame = solver.frame();
        let rows: Vec<_> = frame.forces.rows().collect();
        for rows in rows.chunk_by(|a, b| a.body == b.body) {
            let forces = || rows.iter().map(|row| DVec3::from(row.force));
            let largest = forces().map(DVec3::length).fold(0.0, f64::max);
            let is_obstacle = frame
                .motions
                .iter()
                .any(|row| row.body == rows[0].body && row.pin.is_none())
                && rows.iter().all(|row| row.source.kind() == "body");
            let sum = forces().sum::<DVec3>().length();
            assert!(
                is_obstacle || sum <= 5e-3 * largest + 1e-9,
                "at {}: {rows:#?}",
                frame.time
            );
        }
    }
    frame
}

pub(crate) fn mean(list: &[[f64; 3]]) -> DVec3 {
    list.iter().copied().map(DVec3::from).sum::<DVec3>() / list.len() as f64
}

#[track_caller]
pub(crate) fn assert_near(found: f64, expected: f64, share: f64) {
    assert!(
        (found / expected - 1.0).abs() <= share,
        "{found} is not within {share} of {expected}"
    );
}
