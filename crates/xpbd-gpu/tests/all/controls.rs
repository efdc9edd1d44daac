//! Loads, pins and obstacles that are steered between steps.

use deformable_model::{Body, Control, ElasticModel, Load, LoadKind, Mesh, Scene, Solver};
use xpbd_gpu::diagnostics::Probe;
use xpbd_gpu::{GpuSolver, Settings};

use crate::common::*;
use crate::parity::{assert_frames_agree, block};

/// A block that is pinned at one end, under two loads and over a table. The scene moves none of them.
fn rig() -> Scene {
    let mut block = block(ElasticModel::Corotated);
    pin(&mut block, |point| point.x < -0.049 && point.y > 0.05);
    let end = select(&block.mesh, |point| point.x > 0.049);
    block
        .loads
        .push(Load::new("pull", end.clone(), LoadKind::Force([0.0; 3])));
    block
        .loads
        .push(Load::new("press", end, LoadKind::Pressure(0.0)));
    let table = Mesh::cuboid([0.5, 0.1, 0.5], [1; 3]).unwrap();
    let table = Body::obstacle("table", table.translated([0.0, -0.052, 0.0]));
    let mut scene = scene(vec![block, table], 0.0);
    scene.friction = 0.0;
    scene
}

/// What is set before this step.
fn steer(solver: &mut dyn Solver, step: u32) {
    let (controls, time) = (solver.controls_mut(), f64::from(step) * 0.01);
    if step == 3 {
        controls.set("block.pull", [3.0, 0.0, 1.0]).unwrap();
        controls.set("block.press", 100.0).unwrap();
    }
    if (2..16).contains(&step) {
        let pose = Control::Pose {
            translation: [0.05 * time, 0.0, 0.0],
            rotation: [0.0, time, 0.0],
        };
        controls.set("block.pin 0", pose).unwrap();
        controls.set("table", [0.0, 0.06 * time, 0.0]).unwrap();
    }
    if step == 17 {
        controls.release("block.pull").unwrap();
    }
}

fn step(solver: &mut dyn Solver, step: u32) {
    steer(solver, step);
    solver.step_to(f64::from(step) * 0.01).unwrap();
}

#[test]
fn controls_act_as_on_the_cpu() {
    let scene = rig();
    let (mut device, mut host) = (gpu(&scene), cpu(&scene));
    for index in 1..=20 {
        step(&mut device, index);
        step(&mut host, index);
        if index % 10 == 0 {
            let frames = [device.frame(), host.frame()];
            assert_frames_agree(&scene, &frames, 0.03);
            assert_eq!(frames[0].velocities.last(), frames[1].velocities.last());
        }
    }
}

#[test]
fn a_checkpoint_holds_the_controls_and_reading_leaves_them() {
    let scene = rig();
    let mut settings = Settings::default();
    settings.substeps = Some(3);
    let [mut unseen, mut watched, mut resumed] =
        [(); 3].map(|()| GpuSolver::new(model(&scene), settings).unwrap());
    for index in 1..=18 {
        step(&mut unseen, index);
        // The last step is read only after the next values are set.
        steer(&mut watched, index);
        resumed.restore(&watched.checkpoint()).unwrap();
        for solver in [&mut watched, &mut resumed] {
            solver.step_to(f64::from(index) * 0.01).unwrap();
        }
    }
    assert_eq!(watched.state(), unseen.state());
    assert_eq!(resumed.state(), unseen.state());
}

#[test]
fn a_pin_takes_a_launch_only_while_it_is_steered() {
    let mut solver = gpu(&rig());
    let mut launches = Vec::new();
    for index in 1..=4 {
        match index {
            2 => solver
                .controls_mut()
                .set("block.pin 0", [1e-3, 0.0, 0.0])
                .unwrap(),
            3 => solver.controls_mut().release("block.pin 0").unwrap(),
            _ => (),
        }
        solver.step_to(f64::from(index) * 0.01).unwrap();
        launches.push(solver.work()[0]);
    }
    let steered = launches[0] + solver.state().counters.iterations / 4;
    assert_eq!(launches, [launches[0], steered, steered, launches[0]]);
}
