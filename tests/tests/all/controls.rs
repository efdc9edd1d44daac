//! Loads, pins and obstacles that are steered between steps.

use deformable_model::{Control, Frame, Solver, Source};
use glam::DVec3;
use tangency_tests::{Case, SOLVERS, assert_mentions, assert_near};

/// A bar on rollers, a rigid block on a pin, and a platen above a third body.
const SCENE: &str = r#"
gravity = [0, 0, 0]
time = { duration = 1 }

[[body]]
name = "bar"
kind = "solid"
order = 1
shape = { box = { size = [0.1, 0.1, 0.1], cells = [1, 1, 1] } }
material = { density = 1000, young = 1e5, poisson = 0, air_drag = 100 }
pin = [{ name = "wall", region = { box = { min = [-1, -1, -1], max = [0, 1, 1] } } }]
load = [
    { name = "pull", region = { box = { min = [0, -1, -1], max = [1, 1, 1] } }, force = [10, 0, 0] },
    { name = "air", region = { box = { min = [0, -1, -1], max = [1, 1, 1] } }, pressure = 0 },
]

[[body]]
name = "block"
kind = "rigid"
shape = { box = { size = [0.1, 0.1, 0.1] } }
translate = [0, 0, 1]
material = { density = 1000 }
pin = [{ name = "grip", region = "all" }]

[[body]]
name = "pad"
kind = "solid"
order = 1
shape = { box = { size = [0.1, 0.1, 0.1], cells = [1, 1, 1] } }
translate = [0, 0, 2]
material = { density = 1000, young = 1e5, poisson = 0, air_drag = 100 }
pin = [{ name = "base", region = { box = { min = [-1, -1, 0], max = [1, 0, 3] } } }]

[[body]]
name = "platen"
kind = "obstacle"
shape = { box = { size = [0.2, 0.02, 0.2] } }
translate = [0, 0.07, 2]
"#;

fn solver(kind: &str) -> Box<dyn Solver> {
    Case::new(SCENE)
        .load(&[&format!("solver.kind={kind}")])
        .unwrap()
        .solver()
        .unwrap()
}

fn advance(solver: &mut dyn Solver, steps: u32) -> Frame {
    let done = (solver.state().time * 100.0).round();
    (1..=steps).for_each(|step| solver.step_to((done + f64::from(step)) / 100.0).unwrap());
    solver.frame()
}

#[test]
fn loads_take_the_values_that_are_set_until_they_are_released() {
    for kind in SOLVERS {
        let solver = &mut *solver(kind);
        let stretch = |solver: &mut dyn Solver| advance(solver, 25).positions[7][0] - 0.05;
        solver
            .controls_mut()
            .set("bar.pull", [100.0, 0.0, 0.0])
            .unwrap();
        assert_near(stretch(solver), 0.01, 0.02, kind);
        solver.controls_mut().set("bar.air", 3e4).unwrap();
        assert_near(stretch(solver), -0.02, 0.02, kind);
        solver.controls_mut().release("bar.pull").unwrap();
        assert_near(stretch(solver), -0.029, 0.02, kind);
    }
}

#[test]
fn pins_and_obstacles_arrive_within_the_next_step_and_return_when_released() {
    for kind in SOLVERS {
        let solver = &mut *solver(kind);
        let start = solver.frame().positions;
        let pose = Control::Pose {
            translation: [0.0, 0.01, 0.0],
            rotation: [0.0, 0.0, 0.2],
        };
        solver.controls_mut().set("block.grip", pose).unwrap();
        solver
            .controls_mut()
            .set("bar.wall", [0.0, 0.0, 0.002])
            .unwrap();
        let frame = advance(solver, 1);
        assert_eq!(frame.positions[0][2], start[0][2] + 0.002, "{kind}");
        let block = frame
            .motions
            .iter()
            .find(|row| row.body == 1 && row.pin.is_none())
            .unwrap();
        assert!(
            DVec3::from(block.displacement).distance(DVec3::Y * 0.01) < 1e-6,
            "{kind}: {block:?}"
        );
        assert!(
            DVec3::from(block.rotation).distance(DVec3::Z * 0.2) < 1e-4,
            "{kind}: {block:?}"
        );

        for step in 1..=10 {
            solver
                .controls_mut()
                .set("platen", [0.0, -0.003 * f64::from(step), 0.0])
                .unwrap();
            advance(solver, 1);
        }
        assert_near(
            advance(solver, 20).forces.force(2, Source::Body(3))[1],
            -200.0,
            0.02,
            kind,
        );
        for name in ["platen", "bar.wall"] {
            solver.controls_mut().release(name).unwrap();
        }
        let frame = advance(solver, 2);
        assert_eq!(
            (frame.positions[0], &frame.positions[24..]),
            (start[0], &start[24..]),
            "{kind}"
        );
    }
}

#[test]
fn a_checkpoint_holds_the_controls_for_either_solver() {
    for kind in SOLVERS {
        let unbroken = &mut *solver(kind);
        unbroken.controls_mut().set("bar.air", 1e4).unwrap();
        unbroken
            .controls_mut()
            .set("platen", [0.01, 0.0, 0.0])
            .unwrap();
        unbroken
            .controls_mut()
            .set("block.grip", [0.0, 0.01, 0.0])
            .unwrap();
        advance(unbroken, 2);
        // One is on its way, and one on its way back.
        unbroken
            .controls_mut()
            .set("platen", [0.02, 0.0, 0.0])
            .unwrap();
        unbroken.controls_mut().release("block.grip").unwrap();
        let state = unbroken.checkpoint();
        let expected = advance(unbroken, 2);
        for reader in SOLVERS {
            let resumed = &mut *solver(reader);
            resumed.controls_mut().set("bar.pull", [1e3; 3]).unwrap();
            resumed.restore(&state).unwrap();
            let frame = advance(resumed, 2);
            assert!(reader != kind || frame == expected, "{kind}");
            assert_eq!(
                frame.positions[24..],
                expected.positions[24..],
                "{kind} to {reader}"
            );
            assert_near(
                frame.forces.force(0, Source::Load(1))[0],
                -100.0,
                0.03,
                reader,
            );
            assert_near(
                frame.forces.force(0, Source::Load(0))[0],
                10.0,
                1e-9,
                reader,
            );
        }
    }
}

#[test]
fn a_control_that_does_not_fit_is_refused_by_name() {
    let solver = &mut *solver("implicit");
    for (name, value, words) in [
        ("bar.push", Control::from(1.0), "\"bar.pull\""),
        ("bar.pull", Control::from(1.0), "three numbers"),
        ("bar.air", Control::from([0.0; 3]), "one number"),
        ("platen", Control::from(1.0), "a translation"),
        ("platen", Control::from([f64::NAN; 3]), "finite"),
    ] {
        let refusal = solver
            .controls_mut()
            .set(name, value)
            .unwrap_err()
            .to_string();
        assert_mentions(&refusal, &[name, words]);
    }
    assert!(!solver.state().extra.contains_key("controls"));
}
