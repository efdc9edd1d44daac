//! Bodies, and ways to run them.

use std::sync::Arc;

use deformable_model::{
    Body, BodyKind, Frame, Material, Mesh, Model, Pin, Plane, Scene, Solver, XpbdMaterial,
};
use deformable_xpbd::XpbdSolver;
pub(crate) use glam::DVec3;
use xpbd_gpu::{GpuSolver, Settings};

pub(crate) const G: f64 = 9.81;

/// A body of the default material with some fields changed.
macro_rules! body {
    ($kind:ident, $mesh:expr, $($field:ident: $value:expr),* $(,)?) => {
        crate::common::body_of(deformable_model::BodyKind::$kind, $mesh, |material| {
            $(material.$field = $value;)*
        })
    };
}
pub(crate) use body;

pub(crate) fn body_of(kind: BodyKind, mesh: Mesh, change: impl FnOnce(&mut XpbdMaterial)) -> Body {
    let mut material = XpbdMaterial::default();
    change(&mut material);
    Body::with_total_mass("body", kind, mesh, material).unwrap()
}

pub(crate) fn fabric(size: [f64; 2], cells: [usize; 2], height: f64) -> Body {
    let mut material = Material::new(400.0, 2e4, 0.3);
    (material.thickness, material.air_drag) = (Some(2e-3), 4.0);
    let mesh = Mesh::sheet(size, cells)
        .unwrap()
        .translated([0.0, height, 0.0]);
    Body::new("sheet", BodyKind::Shell, mesh, material)
}

pub(crate) fn grains(name: &str, positions: Vec<[f64; 3]>, radius: f64) -> Body {
    let mut material = Material::new(1000.0, 1e6, 0.3);
    material.radius = Some(radius);
    Body::new(name, BodyKind::Particles, Mesh::points(positions), material)
}

pub(crate) fn scene(bodies: Vec<Body>, gravity: f64) -> Scene {
    let mut scene = Scene::default();
    (scene.bodies, scene.gravity) = (bodies, [0.0, -gravity, 0.0]);
    scene
}

pub(crate) fn on_floor(bodies: Vec<Body>) -> Scene {
    let mut scene = scene(bodies, G);
    scene.planes.push(Plane::new("floor", [0.0, 1.0, 0.0], 0.0));
    scene.friction = 0.4;
    scene
}

pub(crate) fn select(mesh: &Mesh, keep: impl Fn(DVec3) -> bool) -> Vec<u32> {
    let all = (0..).zip(&mesh.positions);
    all.filter(|(_, point)| keep((**point).into()))
        .map(|(vertex, _)| vertex)
        .collect()
}

pub(crate) fn pin(body: &mut Body, keep: impl Fn(DVec3) -> bool) -> &mut Pin {
    let name = format!("pin {}", body.pins.len());
    body.pins.push(Pin::new(name, select(&body.mesh, keep)));
    body.pins.last_mut().unwrap()
}

pub(crate) fn model(scene: &Scene) -> Arc<Model> {
    Arc::new(Model::new(scene.clone()).unwrap())
}

pub(crate) fn gpu(scene: &Scene) -> GpuSolver {
    GpuSolver::new(model(scene), Settings::default()).unwrap()
}

pub(crate) fn cpu(scene: &Scene) -> XpbdSolver {
    XpbdSolver::new(model(scene), Settings::default()).unwrap()
}

/// Goes on to `time` in steps of `step`.
pub(crate) fn run(solver: &mut dyn Solver, step: f64, time: f64) -> Frame {
    let [done, last] = [solver.state().time, time].map(|time| (time / step).round() as u32);
    for index in done + 1..=last {
        solver.step_to(f64::from(index) * step).unwrap();
    }
    solver.fetch().unwrap();
    solver.frame()
}

#[track_caller]
pub(crate) fn assert_near(found: f64, expected: f64, fraction: f64) {
    assert!(
        (found / expected - 1.0).abs() <= fraction,
        "{found} is not within {fraction} of {expected}"
    );
}
