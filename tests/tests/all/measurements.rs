use std::fs;

use glam::DVec3;
use tangency_tests::{Case, SOLVERS, assert_near, files_in, vector};

use crate::{BLOCK, G};

const BAR: &str = r#"
gravity = [0, 0, 0]
time = { duration = 1, fps = 2, step = 0.02 }
probe = [{ name = "inside", body = "bar", point = [0.13, 0.01, -0.02] }]

[[body]]
name = "bar"
kind = "solid"
shape = { box = { size = [0.4, 0.1, 0.1], cells = [4, 1, 1] } }
material = { density = 1000, young = 1e5, poisson = 0, air_drag = 40 }

[[body.pin]]
name = "wall"
region = { box = { min = [-1, -1, -1], max = [-0.2, 1, 1] } }

[[body.pin]]
name = "grip"
region = { box = { min = [0.2, -1, -1], max = [1, 1, 1] } }
motion = [{ time = 0.2, translate = [0.004, 0, 0] }]
"#;

#[test]
fn a_stretched_bar_reports_its_force_motion_energy_and_probe() {
    for solver in SOLVERS {
        let out = Case::new(BAR).run(solver, &[]);
        assert_near(out.force("bar", "grip").x, 10.0, 0.02, solver);
        assert_near(out.force("bar", "wall").x, -10.0, 0.02, solver);
        let last = |table| out.table(table).pop().unwrap();
        assert!(
            vector(&last("motion.csv"), ["dx", "dy", "dz"]).abs_diff_eq(DVec3::X * 0.004, 1e-12)
        );
        assert_near(
            last("energy.csv")["elastic"].parse().unwrap(),
            0.02,
            0.02,
            solver,
        );
        assert_near(
            last("probes.csv")["dx"].parse().unwrap(),
            0.0033,
            0.01,
            solver,
        );
        if solver == "implicit" {
            assert_near(
                last("probes.csv")["sxx"].parse().unwrap(),
                1e3,
                0.02,
                solver,
            );
        }
    }
}

#[test]
fn friction_is_repeated_in_its_own_table() {
    for solver in SOLVERS {
        let out = Case::new(BLOCK).run(
            solver,
            &[
                "gravity=[2, -9.81, 0]",
                "contact.friction=0.5",
                "time.duration=0.8",
            ],
        );
        let friction = out.force_in("friction.csv", "block", "floor");
        assert!(
            friction.abs_diff_eq(DVec3::NEG_X * 2.0, 0.05),
            "{solver}: {friction}"
        );
        assert!(
            out.force("block", "floor")
                .abs_diff_eq(friction + DVec3::Y * G, 0.05),
            "{solver}"
        );
    }
}

#[test]
fn the_summary_holds_the_defaults_that_were_used() {
    let summary = Case::new(BLOCK).run("implicit", &[]).summary();
    assert!(
        summary["status"] == "done" && summary["frames"] == 6 && summary["steps"] == 10,
        "{summary}"
    );
    let settings = &summary["settings"];
    assert!(
        settings["contact"]["model"] == "esp" && settings["body"][0]["material"]["poisson"] == 0.3
    );
    for key in [
        "/contact/range",
        "/contact/stiffness",
        "/contact/esp/near_factor",
        "/solver/implicit/sticking_speed",
    ] {
        assert!(
            settings.pointer(key).and_then(|value| value.as_f64()) > Some(0.0),
            "{key}"
        );
    }
}

#[test]
fn names_stay_text_in_every_file() {
    let name = "=SUM(A1), \"<b>\"\n../x";
    let out = Case::new(BLOCK).run(
        "implicit",
        &[
            &format!("body.block.name={name:?}"),
            "output.export=['pc2', 'gltf']",
        ],
    );
    assert_eq!(out.table("forces.csv")[0]["body"], format!("'{name}"));
    assert_eq!(out.summary()["bodies"][0]["name"], name);
    let exports: Vec<_> = files_in(&out.path().join("export")).into_keys().collect();
    assert_eq!(
        exports,
        [
            "_SUM_A1_____b______x.obj",
            "_SUM_A1_____b______x.pc2",
            "scene.glb"
        ]
    );
    assert_eq!(
        fs::read_dir(out.path().parent().unwrap()).unwrap().count(),
        1
    );
}
