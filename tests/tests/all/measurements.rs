use std::fs;

use glam::{DQuat, DVec3};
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

/// The fall and the landing both lie between two frames.
#[test]
fn the_rows_of_every_step_add_up_to_the_impulse() {
    let case = Case::new(
        &BLOCK
            .replace("young = 1e5, air_drag = 20", "")
            .replace("solid", "rigid"),
    );
    let settings = [
        "time={ duration = 1, fps = 1, step = 0.01 }",
        "body.block.translate=[0, 0.3, 0]",
        "body.block.velocity=[0.2, 0, 0]",
        "contact.friction=0.3",
    ];
    for solver in SOLVERS {
        let out = case.run(solver, &settings);
        let impulse = |table| -> DVec3 {
            let rows = out
                .table(table)
                .into_iter()
                .filter(|row| row["source"] == "floor");
            rows.map(|row| 0.01 * vector(&row, ["fx", "fy", "fz"]))
                .sum()
        };
        assert_near(impulse("forces.csv").y, G, 0.01, solver);
        assert_near(impulse("friction.csv").x, -0.2, 0.02, solver);
    }
}

/// Their rows come to more than a table holds in memory.
#[test]
fn a_frame_of_very_many_steps_loses_no_row() {
    let name = "long ".repeat(1000);
    let case = Case::new(&BLOCK.replace("block", &name));
    let out = case.run("xpbd", &["time={ duration = 1, fps = 2, step = 1e-3 }"]);
    assert!(fs::metadata(out.path().join("forces.csv")).unwrap().len() > 10 << 20);
    let rows = out.table("forces.csv");
    let weights = rows.iter().filter(|row| row["source_kind"] == "gravity");
    let steps = weights.map(|row| (row["time"].parse::<f64>().unwrap() * 1e3).round() as u32);
    assert!(steps.eq(1..=1000));
}

/// Each body is turned about z by 60° in a second, and its probe lies off its mesh.
#[test]
fn a_probe_is_a_material_point_in_every_kind_of_body() {
    let turn = "motion = [{ time = 1, rotate = { axis = [0, 0, 1], degrees = 60 } }]";
    let pin = format!("pin = [{{ name = 'all', region = 'all', {turn} }}]");
    let (plate, sheet) = ("box.size = [1, 0.01, 1]", "sheet.size = [1, 1]");
    let cases = [
        ("rigid", plate, Some(""), [0.1, 0.002, 0.2]),
        ("obstacle", "box.size = [1, 1, 1]", None, [0.1, 0.2, 0.3]),
        (
            "obstacle",
            "sphere = { radius = 0.5, max_error = 0.005 }",
            None,
            [0.3, 0.4, 0.0],
        ),
        ("obstacle", sheet, None, [0.1, 0.002, 0.2]),
        ("solid", plate, Some(", young = 1e3"), [0.1, 0.008, 0.2]),
        (
            "shell",
            sheet,
            Some(", young = 1e3, thickness = 0.1"),
            [0.1, 0.05, 0.2],
        ),
        (
            "rod",
            "line = { length = 1, cells = 2 }",
            Some(", young = 1e3, radius = 0.1"),
            [0.1, 0.06, 0.08],
        ),
    ];
    for (kind, shape, material, point) in cases {
        let keys = material.map_or(turn.into(), |keys| {
            format!("material = {{ density = 1000{keys} }}\n{pin}")
        });
        let case = Case::new(&format!(
            "gravity = [0, 0, 0]
            time = {{ duration = 0.5, fps = 2 }}
            probe = [{{ name = 'spot', body = 'it', point = {point:?} }}]
            [[body]]
            name = 'it'
            kind = '{kind}'
            shape.{shape}
            {keys}
            [[body]]
            name = 'far'
            kind = 'particles'
            shape.points = [[9, 9, 9]]
            material = {{ density = 1000, radius = 0.1 }}"
        ));
        for solver in SOLVERS {
            let rows = case.run(solver, &[]).table("probes.csv");
            let (start, rate) = (DVec3::from(point), 60_f64.to_radians());
            let end = DQuat::from_rotation_z(rate / 2.0) * start;
            let velocity = rate * DVec3::Z.cross(end);
            for (row, columns, expected, tolerance) in [
                (0, ["x", "y", "z"], start, 1e-12),
                (1, ["x", "y", "z"], end, 1e-6),
                (1, ["dx", "dy", "dz"], end - start, 1e-6),
                (1, ["vx", "vy", "vz"], velocity, 0.01 * velocity.length()),
            ] {
                let found = vector(&rows[row], columns);
                assert!(
                    found.abs_diff_eq(expected, tolerance),
                    "{kind} on {solver}: {found}, not {expected}"
                );
            }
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
    let settings = &Case::new(BLOCK).run("implicit", &[]).summary()["settings"];
    assert!(
        settings["contact"]["model"] == "multipliers"
            && settings["solver"]["implicit"]["integrator"] == "adaptive"
    );
    let summary = Case::new(BLOCK)
        .run(
            "implicit",
            &[
                "contact.model=esp",
                "contact.range=1e-4",
                "solver.implicit.integrator=euler",
            ],
        )
        .summary();
    assert!(
        summary["status"] == "done" && summary["frames"] == 6 && summary["steps"] == 10,
        "{summary}"
    );
    let settings = &summary["settings"];
    assert!(
        settings["contact"]["model"] == "esp" && settings["body"][0]["material"]["poisson"] == 0.3
    );
    for key in [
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
