//! What the device refuses, and what is left when it fails.

use contact_math::{FieldError, FieldPoints};
use convex_support::{Sphere, Support};
use deformable_model::{Body, BodyKind, Controls, LoadKind, Material, Mesh, Scene, Solver};
use deformable_system::constraints::{Block, ConstraintSet, Row, Rows};
use deformable_system::loads::Response;
use deformable_system::{Constraint, Load, System};
use xpbd_gpu::diagnostics::Probe;
use xpbd_gpu::{GpuSolver, Settings};

use crate::common::*;

fn sheet() -> Body {
    fabric([0.1, 0.1], [4, 4], 0.2)
}

#[test]
fn what_needs_the_cpu_is_named() {
    let refusal = |scene: Scene, settings| {
        GpuSolver::new(model(&scene), settings)
            .unwrap_err()
            .to_string()
    };
    let cube = Mesh::cuboid([0.1; 3], [2; 3]).unwrap();
    let (mut dented, mut attached) = (cube.clone(), sheet());
    dented.positions[16][1] = 0.02;
    pin(&mut attached, |point| point.x < -0.049).to = Some(1);
    let material = Material::new(1000.0, 1e5, 0.3);
    let room = Mesh::cuboid([1.0; 3], [1; 3]).unwrap();
    let cases = [
        (
            sheet(),
            Body::new("die", BodyKind::Rigid, cube.clone(), material),
            r#"body "die" is rigid"#,
        ),
        (
            sheet(),
            Body::new("gel", BodyKind::Solid, cube.clone(), material),
            r#"body "sheet" may touch another deformable"#,
        ),
        (
            sheet(),
            Body::obstacle("bowl", dented),
            r#"body "bowl" is not a convex solid"#,
        ),
        (
            sheet(),
            Body::obstacle("room", room),
            r#"body "room" holds another body"#,
        ),
        (
            attached,
            Body::obstacle("post", cube),
            r#"pin "pin 0" is attached"#,
        ),
    ];
    for (first, second, cause) in cases {
        let text = refusal(scene(vec![first, second], G), Settings::default());
        assert!(
            text.starts_with(cause) && text.ends_with("needs the CPU"),
            "{text}"
        );
    }
    let mut guarded = Settings::default();
    guarded.intersection_free = true;
    assert!(refusal(scene(vec![sheet()], G), guarded).contains("`intersection_free`"));
}

#[test]
fn a_sealed_cavity_needs_the_cpu() {
    let surface = Sphere::new(0.1).unwrap().mesh(1e-2).unwrap();
    let mesh = Mesh::surface(surface.positions, surface.triangles);
    let mut balloon = body!(Shell, mesh, youngs_modulus: 1e5);
    let all = select(&balloon.mesh, |_| true);
    (balloon.loads).push(deformable_model::Load::new(
        "air",
        all,
        LoadKind::Volume(1e-4),
    ));
    let error = GpuSolver::new(model(&scene(vec![balloon], 0.0)), Settings::default());
    let text = error.unwrap_err().to_string();
    assert!(
        text.contains(r#""air""#) && text.ends_with("needs the CPU"),
        "{text}"
    );
}

#[derive(Debug)]
struct Magnet;

impl Load for Magnet {
    fn respond(
        &self,
        _: &FieldPoints,
        _: &Controls,
        response: &mut Response,
    ) -> Result<(), FieldError> {
        response.lagged.fill(DVec3::Y);
        Ok(())
    }
}

impl Constraint for Magnet {
    fn rows(&self, points: &[DVec3], _: &Controls, _: f64, rows: &mut Rows) {
        rows.push(Row::exact(points[0].y))[0] = DVec3::Y;
    }
}

#[test]
fn a_load_or_a_constraint_without_a_shader_is_named() {
    let mut sheet = sheet();
    let force = LoadKind::Force([0.0, 1.0, 0.0]);
    sheet
        .loads
        .push(deformable_model::Load::new("lift", vec![0], force));
    let system = System::from(model(&scene(vec![sheet], G)));
    let (mut loaded, mut constrained) = (system.clone(), system);
    loaded.loads[0][0].load = std::sync::Arc::new(Magnet);
    let blocks = vec![Block::new(vec![0], Magnet)];
    constrained
        .constraints
        .push(ConstraintSet::new(None, blocks));
    for (system, kind) in [(loaded, "the load"), (constrained, "the constraint")] {
        let text = GpuSolver::from_system(system, Settings::default())
            .unwrap_err()
            .to_string();
        assert!(text.starts_with(kind) && text.contains("Magnet"), "{text}");
    }
}

#[test]
fn too_little_memory_is_said_at_the_start() {
    let model = model(&on_floor(vec![fabric([1.0; 2], [100; 2], 0.1)]));
    let error = GpuSolver::with_largest_buffer(model, Settings::default(), 300_000).unwrap_err();
    assert!(error.to_string().contains("too little memory"), "{error}");
}

#[test]
fn a_lost_device_leaves_the_last_frame_for_the_cpu() {
    let scene = on_floor(vec![sheet()]);
    for steps_after_frame in [0, 1] {
        let mut solver = gpu(&scene);
        let frame = run(&mut solver, 0.01, 0.05);
        (0..steps_after_frame).for_each(|_| solver.step_to(0.06).unwrap());
        solver.lose_device();
        let error = solver
            .fetch()
            .and_then(|()| solver.step_to(0.07))
            .unwrap_err();
        assert!(error.to_string().contains("was lost"), "{error}");
        assert_eq!(solver.state().positions, frame.positions);
        let mut host = cpu(&scene);
        host.restore(&solver.state()).unwrap();
        assert!(run(&mut host, 0.01, 0.1).positions[0][1] < frame.positions[0][1]);
    }
}

#[test]
fn work_that_the_driver_drops_in_silence_is_an_error() {
    for reads_first in [false, true] {
        let mut solver = gpu(&on_floor(vec![sheet()]));
        let frame = run(&mut solver, 0.01, 0.02);
        solver.step_to(0.03).unwrap();
        solver.drop_submission();
        let outcome = if reads_first {
            solver.fetch()
        } else {
            solver.step_to(0.04)
        };
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains("did not finish its work"), "{error}");
        assert!(solver.step_to(0.04).is_err());
        let kept = solver.frame();
        assert_eq!(
            (kept.positions, kept.forces),
            (frame.positions, frame.forces)
        );
    }
}

#[test]
fn a_step_that_overflows_names_the_body_and_changes_nothing() {
    let mut solver = gpu(&scene(vec![sheet()], 1e45));
    let before = solver.state();
    let error = solver.step_to(0.01).unwrap_err().to_string();
    assert!(error.contains(r#"body "sheet": particle"#), "{error}");
    assert_eq!(solver.state(), before);
}
