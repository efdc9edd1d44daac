//! `scenes/drape.toml`, with and without the guarantee against intersections.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use convex_support::{Pose, Sphere, Support};
use deformable_model::{
    Body, BodyKind, Convex, Material, Mesh, Model, Motion, MotionKey, Plane, Scene, Solver,
};
use deformable_xpbd::{Settings, XpbdSolver};

/// In seconds.
const DURATION: f64 = 3.0;

fn drape() -> Result<Model> {
    let mut material = Material::new(400.0, 5e5, 0.3);
    (material.thickness, material.air_drag) = (Some(5e-4), 1.0);
    let sheet = Body::new(
        "sheet",
        BodyKind::Shell,
        Mesh::sheet([1.0; 2], [64; 2])?.translated([0.0, 0.45, 0.0]),
        material,
    );
    let (sphere, centre) = (Sphere::new(0.15)?, [0.0, 0.25, 0.0]);
    let surface = sphere.mesh(3e-4)?;
    let mut ball = Body::obstacle(
        "ball",
        Mesh::surface(surface.positions, surface.triangles).translated(centre),
    );
    ball.convex = Some(Convex::new(
        Arc::new(sphere),
        Pose::from_translation(centre)?,
    ));
    ball.motion = Motion::new(&[
        MotionKey::at(1.0),
        MotionKey::at(3.0).rotated([0.0, 1.0, 0.0], 360.0, centre),
    ])?;
    let mut scene = Scene::default();
    (scene.bodies, scene.friction) = (vec![sheet, ball], 0.4);
    scene.planes.push(Plane::new("floor", [0.0, 1.0, 0.0], 0.0));
    Ok(Model::new(scene)?)
}

/// The seconds that the whole run takes at the default substeps.
pub(crate) fn time_drape(intersection_free: bool) -> Result<f64> {
    let mut settings = Settings::default();
    settings.intersection_free = intersection_free;
    let (mut solver, start) = (
        XpbdSolver::new(Arc::new(drape()?), settings)?,
        Instant::now(),
    );
    (1..=300).try_for_each(|step| solver.step_to(DURATION * f64::from(step) / 300.0))?;
    Ok(start.elapsed().as_secs_f64())
}
