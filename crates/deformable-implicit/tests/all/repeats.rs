//! The same bits on any number of threads and after a resume.

use deformable_implicit::Integrator;
use deformable_model::{Body, BodyKind, Material, Mesh, Scene, Solver, SolverError};

use crate::common::*;
use crate::rigid::rigid_cube;

/// A spinning rigid box and a damped sheet fall on a nearly incompressible block.
fn pile() -> Scene {
    let mut block = cube("block", 0.2, 5, 0.0, 1e5);
    (block.material.poisson, block.material.damping) = (0.45, 0.01);
    let mut material = Material::new(400.0, 1e6, 0.3);
    (material.thickness, material.damping) = (Some(1e-3), 0.01);
    let mesh = Mesh::sheet([0.15; 2], [6; 2])
        .unwrap()
        .translated([0.01, 0.203, 0.0]);
    let mut rigid = rigid_cube("box", 0.05, 0.21);
    rigid.spin = [0.5, 3.0, 0.0];
    let mut scene = on_floor([
        block,
        Body::new("sheet", BodyKind::Shell, mesh, material),
        rigid,
    ]);
    scene.friction = 0.3;
    scene
}

#[test]
fn threads_and_resumes_change_no_bit() {
    for integrator in [Integrator::Euler, Integrator::Bdf2] {
        let [unbroken, resumed, crowded] =
            [(1, false), (2, true), (5, false)].map(|(threads, resumes)| {
                rayon::ThreadPoolBuilder::new()
                    .num_threads(threads)
                    .build()
                    .unwrap()
                    .install(|| {
                        let mut solver = try_solver(pile(), integrator).unwrap();
                        run(&mut solver, 0.01, 6);
                        let state = solver.checkpoint();
                        if resumes {
                            solver = try_solver(pile(), integrator).unwrap();
                            solver.restore(&state).unwrap();
                        }
                        run(&mut solver, 0.01, 2)
                    })
            });
        assert!(unbroken.least_gap.is_some());
        assert!(unbroken == resumed && unbroken == crowded);
    }
}

#[test]
fn a_state_that_does_not_fit_changes_nothing() {
    let mut solver = solver(on_floor([cube("cube", 0.1, 1, 0.1, 1e5)]));
    let good = solver.state();
    let (mut short, mut sunk) = (good.clone(), good.clone());
    short.positions.pop();
    sunk.positions.iter_mut().for_each(|point| point[1] -= 0.15);
    for (state, words) in [(short, "7 positions"), (sunk, "plane \"floor\"")] {
        assert!(
            matches!(solver.restore(&state), Err(SolverError::Input(text)) if text.contains(words))
        );
    }
    assert_eq!(solver.state(), good);
}

#[test]
fn asking_for_frames_changes_no_later_result() {
    let [watched, unwatched] = [true, false].map(|is_watched| {
        let mut solver = solver(pile());
        for step in 1..=8 {
            if is_watched {
                solver.frame();
            }
            solver.step_to(0.01 * f64::from(step)).unwrap();
        }
        solver.state()
    });
    assert!(watched == unwatched);
}
