//! Joints, motors, cables, restitution and twist.

use std::f64::consts::PI;
use std::fmt::Write;

use glam::DVec3;
use tangency::Existing;
use tangency_tests::{Case, Output, SOLVERS, assert_mentions, assert_near, mean, vector};

use crate::G;

/// A bar of 0.1 m along x, from `start`.
fn bar(name: &str, start: [f64; 2], mass: f64) -> String {
    let [x, y] = start;
    format!(
        "[[body]]\nname = '{name}'\nkind = 'rigid'\nshape = {{ box = {{ size = [0.08, 0.01, 0.01] }} }}\ntranslate = [{}, {y}, 0]\nmass = {mass}\n",
        x + 0.05
    )
}

fn hinge(name: &str, bodies: &[&str], [x, y]: [f64; 2], more: &str) -> String {
    format!(
        "[[joint]]\nname = '{name}'\nkind = 'hinge'\nbodies = {bodies:?}\npoint = [{x}, {y}, 0]\naxis = [0, 0, 1]\n{more}\n"
    )
}

fn lever(more: &str) -> Case {
    Case::new(&format!(
        "time = {{ duration = 1, fps = 10 }}\n{}{}",
        bar("it", [0.0; 2], 1.0),
        hinge("pivot", &["it"], [0.0; 2], more)
    ))
}

/// The position, speed and effort at the end.
fn drive(out: &Output, joint: &str) -> DVec3 {
    let rows = out.table("joints.csv");
    vector(
        rows.iter().rfind(|row| row["joint"] == joint).unwrap(),
        ["position", "speed", "effort"],
    )
}

#[test]
fn motors_springs_friction_and_limits_balance_the_weight() {
    let weight = 0.05 * G;
    for solver in SOLVERS {
        let end = |more: &str| drive(&lever(more).run(solver, &[]), "pivot");
        let held = end("motor = { position = [[0, 0], [0.3, 0.5]] }");
        assert_near(held.x, 0.5, 1e-4, solver);
        assert_near(held.z, weight * 0.5_f64.cos(), 1e-3, solver);
        assert_near(end("motor = { speed = 9 }").x, 9.0, 0.01, solver);
        let stalled = end("damping = 0.05\nmotor = { position = 0, max_effort = 0.3 }");
        assert_near(stalled.z, 0.3, 1e-6, solver);
        assert_near(stalled.x, -(0.3 / weight).acos(), 0.01, solver);
        let sprung = end("stiffness = 2\ndamping = 0.1").x;
        assert_near(-2.0 * sprung, weight * sprung.cos(), 0.01, solver);
        assert!(end("friction = 0.5").x.abs() < 1e-4, "{solver}");
        assert_near(end("limits = [-0.4, 0]").x, -0.4, 1e-4, solver);
    }
}

#[test]
fn a_long_chain_with_a_heavy_end_stays_together() {
    let mut text = String::from("time = { duration = 0.6, fps = 5 }\n");
    for link in 0..100 {
        let (names, start) = (
            [link - 1, link].map(|link| format!("l{link}")),
            [0.1 * f64::from(link), 0.0],
        );
        let bodies = [names[0].as_str(), &names[1]];
        text += &bar(&names[1], start, if link == 99 { 10.0 } else { 0.01 });
        text += &hinge(
            &format!("j{link}"),
            &bodies[usize::from(link == 0)..],
            start,
            "",
        );
    }
    for solver in SOLVERS {
        let out = Case::new(&text).run(solver, &[]);
        let (frame, mut end) = (out.last_frame(), DVec3::ZERO);
        let (first, mut worst) = (out.frame(0), 0.0_f64);
        for link in 0..100 {
            let [from, to] =
                [&first, &frame].map(|frame| out.positions(frame, &format!("l{link}")));
            let (centre, placed) = (mean(&to), mean(&from).x);
            let arm: DVec3 = from
                .iter()
                .zip(&to)
                .map(|(from, to)| (to - centre) * (from.x - placed).signum())
                .sum();
            worst = worst.max(end.distance(centre - 0.05 * arm.normalize()));
            end = centre + 0.05 * arm.normalize();
        }
        assert!(worst < 1e-5 && end.y < -1.0, "{solver}: {worst}, {end}");
    }
}

/// Two cranks and a coupler, on four hinges: three more rows than it needs.
fn parallelogram(first: &str, second: &str) -> Case {
    let mut text = format!(
        "time = {{ duration = 0.6, fps = 5 }}\n{}{}",
        bar("upper", [0.0, 0.1], 1.0),
        bar("lower", [0.0; 2], 1.0)
    );
    text += "[[body]]\nname = 'coupler'\nkind = 'rigid'\nshape = { box = { size = [0.01, 0.1, 0.01] } }\ntranslate = [0.1, 0.05, 0.02]\nmass = 1\n";
    for (crank, y, more) in [("upper", 0.1, first), ("lower", 0.0, second)] {
        write!(
            text,
            "{}{}",
            hinge(crank, &[crank], [0.0, y], more),
            hinge(&format!("{crank} end"), &[crank, "coupler"], [0.1, y], "")
        )
        .unwrap();
    }
    Case::new(&text)
}

#[test]
fn a_redundant_loop_moves_and_a_jammed_one_names_a_joint() {
    let turn = "motor = { position = [[0, 0], [0.3, 0.5]] }";
    for solver in SOLVERS {
        let out = parallelogram(turn, "").run(solver, &[]);
        assert_near(drive(&out, "lower").x, 0.5, 1e-4, solver);
        assert_near(
            drive(&out, "upper").z,
            0.2 * G * 0.5_f64.cos(),
            0.01,
            solver,
        );
        let jammed = parallelogram(turn, "motor = { position = 0 }").run_into(
            &Output::default(),
            Existing::Refuse,
            solver,
            &[],
        );
        assert_mentions(&jammed.unwrap_err().to_string(), &["joint \""]);
    }
}

#[test]
fn faults_name_the_joint() {
    for (setting, cause) in [
        ("bodies=['ti']", "body"),
        ("axis=[0, 0, 0]", "axis"),
        ("limits=[1, -1]", "wrong way round"),
    ] {
        assert_mentions(
            &lever("").refusal(&[&format!("joint.pivot.{setting}")]),
            &["joint.pivot", cause],
        );
    }
}

#[test]
fn a_mechanism_resumes_bit_for_bit() {
    let case = Case::of_file(include_str!("../../../crates/tangency-cli/scenes/arm.toml"));
    for solver in SOLVERS {
        let out = Output::default();
        for duration in ["time.duration=0.52", "time.duration=0.8"] {
            case.run_into(&out, Existing::Resume, solver, &[duration])
                .unwrap();
        }
        assert!(
            out.results() == case.run(solver, &["time.duration=0.8"]).results(),
            "{solver}"
        );
    }
}

#[test]
fn a_cable_goes_slack_and_comes_taut() {
    let case = Case::new(&format!(
        "time = {{ duration = 0.6, fps = 10 }}\n{}\
[[cable]]\nname = 'rope'\npull = -0.1\npath = [{{ point = [1, 1, 0] }}, {{ point = [0.05, 1, 0] }}, {{ body = 'it', point = [0.05, 0, 0] }}]",
        bar("it", [0.0; 2], 2.0)
    ));
    for solver in SOLVERS {
        let out = case.run(solver, &[]);
        let tensions: Vec<f64> = out
            .table("cables.csv")
            .iter()
            .map(|row| row["tension"].parse().unwrap())
            .collect();
        assert_eq!(tensions[1], 0.0, "{solver}");
        assert_near(tensions[6], 2.0 * G, 0.01, solver);
        assert_near(mean(&out.displacements("it")).y, -0.1, 1e-3, solver);
    }
}

#[test]
fn a_compound_bounces_and_comes_to_rest() {
    let case = Case::new(
        "time = { duration = 2, fps = 50 }\nplane = [{ name = 'floor', normal = [0, 1, 0] }]\n[[body]]\nname = 'it'\nkind = 'rigid'\nmass = 2\n\
restitution = 0.5\ntranslate = [0, 0.25, 0]\n\
shape.compound = [{ box = { size = [0.1, 0.1, 0.1] } }, { box = { size = [0.02, 0.1, 0.02] }, translate = [0, 0.08, 0] }]",
    );
    for solver in SOLVERS {
        let out = case.run(solver, &[]);
        let heights: Vec<f64> = out
            .table("motion.csv")
            .iter()
            .map(|row| 0.2 + row["dy"].parse::<f64>().unwrap())
            .collect();
        assert_near(
            heights[11..].iter().copied().fold(0.0, f64::max),
            0.05,
            0.08,
            solver,
        );
        assert!(
            heights[80..]
                .iter()
                .all(|height| (height - heights[100]).abs() < 1e-6),
            "{solver}"
        );
        assert_near(out.force("it", "floor").y, 2.0 * G, 0.01, solver);
    }
}

/// `k = G d⁴ / (8 D³ n)`.
#[test]
fn a_coil_is_a_spring() {
    let mut coil = String::new();
    for step in 0..=120 {
        let angle = f64::from(step) * PI / 12.0;
        writeln!(
            coil,
            "v {} {} {}",
            0.02 * angle.cos(),
            -0.001 * angle,
            0.02 * angle.sin()
        )
        .unwrap();
    }
    (1..=120).for_each(|step| writeln!(coil, "l {step} {}", step + 1).unwrap());
    let case = Case::new("gravity = [0, 0, 0]\ntime = { duration = 1, fps = 1 }\n[[body]]\nname = 'it'\nkind = 'rod'\nmesh = 'coil.obj'\n\
material = { density = 1000, young = 1e8, poisson = 0.25, radius = 1e-3, air_drag = 40 }\n\
pin = [{ name = 'top', region = { vertices = [0, 1] } }, { name = 'foot', region = { vertices = [119, 120] }, motion = [{ time = 0.3, translate = [0, -0.005, 0] }] }]").with("coil.obj", coil);
    for solver in SOLVERS {
        let stiffness = case.run(solver, &[]).force("it", "top").y / 0.005;
        assert_near(
            stiffness,
            4e7 * 0.002_f64.powi(4) / (8.0 * 0.04_f64.powi(3) * 118.0 / 24.0),
            0.08,
            solver,
        );
    }
}

#[test]
fn a_motor_that_is_driven_into_a_limit_or_the_floor_stops_the_run() {
    for (solver, more) in SOLVERS.into_iter().flat_map(|solver| {
        [
            "limits = [-0.2, 0]",
            "[[plane]]\nname = 'floor'\nnormal = [0, 1, 0]\nd = -0.02",
        ]
        .map(|more| (solver, more))
    }) {
        let jammed = lever(&format!("motor = {{ speed = -1 }}\n{more}")).run_into(
            &Output::default(),
            Existing::Refuse,
            solver,
            &[],
        );
        assert_mentions(&jammed.expect_err(solver).to_string(), &["joint \"pivot\""]);
    }
}

#[test]
fn a_row_of_balls_gains_no_energy() {
    for (solver, gap) in SOLVERS
        .into_iter()
        .flat_map(|solver| [0.0, 1e-4, 5e-3].map(|gap| (solver, gap)))
    {
        let ball = |index: u32| {
            format!(
                "[[body]]\nname = '{index}'\nkind = 'rigid'\nshape.sphere.radius = 0.05\nmass = 2\nrestitution = 1\ntranslate = [{}, 0, 0]\nvelocity = [{}, 0, 0]\n",
                f64::from(index) * (0.1 + gap) - 0.05 * f64::from(index == 0),
                u32::from(index == 0)
            )
        };
        let out = Case::new(&format!(
            "gravity = [0, 0, 0]\ntime = {{ duration = 0.2, fps = 5 }}\n{}",
            String::from_iter((0..4).map(ball))
        ))
        .run(solver, &[]);
        assert_near(
            out.table("energy.csv")[1]["kinetic"].parse().unwrap(),
            1.0,
            0.03,
            &format!("{solver} at {gap}"),
        );
    }
}

#[test]
fn a_piece_inside_another_is_no_hole() {
    let case = Case::new(
        "time.duration = 0\n[[body]]\nname = 'it'\nkind = 'rigid'\nmaterial.density = 1000\n\
shape.compound = [{ sphere = { radius = 0.04 } }, { box = { size = [0.1, 0.1, 0.1] } }]",
    );
    assert_near(
        case.load(&[]).unwrap().model().bodies()[0].mass,
        1.0,
        1e-12,
        "the mass",
    );
}

/// A ball of radius 10 mm, 20 mm over a floor.
fn bouncing_ball(more: &str) -> Case {
    Case::new(&format!(
        "plane = [{{ name = 'floor', normal = [0, 1, 0] }}]\n[[body]]\nname = 'it'\nkind = 'rigid'\nmass = 1\n\
shape.sphere.radius = 0.01\ntranslate = [0, 0.03, 0]\n{more}"
    ))
}

#[test]
fn forty_elastic_bounces_keep_their_energy() {
    for solver in SOLVERS {
        let out = bouncing_ball("restitution = 1\n[time]\nduration = 5").run(solver, &[]);
        let rows = out.table("energy.csv");
        let [first, last] =
            [0, rows.len() - 1].map(|row| rows[row]["total"].parse::<f64>().unwrap());
        assert!(
            (last - first).abs() < 0.03 * G * 0.02,
            "{solver}: {first} to {last}"
        );
    }
}

#[test]
fn friction_acts_throughout_a_bounce() {
    // It takes `μ (1 + e)` of the normal speed, or the two sevenths that make the ball roll.
    let case = bouncing_ball("restitution = 0.8\nvelocity = [2, -1, 0]\n[time]\nduration = 0.2");
    for (friction, speed) in [(0.1, 1.82), (0.4, 10.0 / 7.0)] {
        for solver in SOLVERS {
            let out = case.run(
                solver,
                &["gravity=[0, 0, 0]", &format!("contact.friction={friction}")],
            );
            let [from, to] = [3, 5].map(|frame| mean(&out.positions(&out.frame(frame), "it")).x);
            assert_near((to - from) / 0.08, speed, 0.01, solver);
        }
    }
}

#[test]
fn a_joint_s_spring_keeps_its_period_and_its_energy() {
    // Released 10 mm from rest, with a period of 0.2 s.
    let stiffness = 100.0 * PI * PI;
    let case = Case::new(&format!(
        "gravity = [0, 0, 0]\ntime = {{ duration = 1, fps = 20 }}\n{}\
[[joint]]\nname = 'rail'\nkind = 'slider'\nbodies = ['it']\naxis = [1, 0, 0]\nstiffness = {stiffness}\nrest = 0.01",
        bar("it", [0.0; 2], 1.0)
    ));
    for (solver, share) in [("xpbd", 0.04), ("implicit", 0.1)] {
        let out = case.run(solver, &[]);
        for row in out.table("energy.csv") {
            assert_near(
                row["total"].parse().unwrap(),
                stiffness * 1e-4 / 2.0,
                share,
                solver,
            );
        }
        assert!(drive(&out, "rail").x.abs() < share * 0.01, "{solver}");
    }
    let stiff = drive(&case.run("xpbd", &["joint.rail.stiffness=1e10"]), "rail");
    assert!(
        (stiff.x - 0.01).abs() < 1e-9 && stiff.y.abs() < 1e-6,
        "{stiff}"
    );
}

#[test]
fn a_barrier_s_own_push_is_part_of_the_rebound() {
    let cube = |name: &str, x: f64, speed: f64| {
        format!(
            "[[body]]\nname = '{name}'\nkind = 'rigid'\nshape.box.size = [0.1, 0.1, 0.1]\nmass = 1\ntranslate = [{x}, 0, 0]\nvelocity = [{speed}, 0, 0]\n"
        )
    };
    let case = Case::new(&format!(
        "gravity = [0, 0, 0]\ntime.duration = 0.2\n{}{}",
        cube("a", 0.0, 1.0),
        cube("b", 0.2, 0.0)
    ));
    for model in ["esp", "ipc"] {
        for restitution in [1.0, 0.5] {
            let out = case.run(
                "implicit",
                &[
                    &format!("contact.model={model}"),
                    &format!("body.a.restitution={restitution}"),
                ],
            );
            let kinetic = out.table("energy.csv")[5]["kinetic"].parse().unwrap();
            assert_near(
                kinetic,
                (1.0 + restitution * restitution) / 4.0,
                0.01,
                model,
            );
        }
    }
}
