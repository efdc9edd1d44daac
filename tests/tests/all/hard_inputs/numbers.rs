//! Numbers that people rely on.

use tangency_tests::{Case, SOLVERS, assert_near, mean};

use super::{FLOOR, body, cube, scene};
use crate::G;

#[test]
fn contact_carries_the_weight_at_any_step_modulus_and_barrier() {
    let case = scene(
        1.0,
        &[
            &cube("lower", [0.0, 0.05, 0.0]),
            &cube("upper", [0.0, 0.15, 0.0]),
            FLOOR,
        ],
    );
    let variants = [
        "time.step=0.1",
        "time.step=0.01",
        "body.upper.material.young=1e7",
        "contact.barrier.kind=cubic",
        "contact.model=ipc",
    ];
    for (solver, variant) in SOLVERS
        .into_iter()
        .flat_map(|solver| variants.map(|variant| (solver, variant)))
    {
        let (out, what) = (
            case.run(solver, &[variant, "contact.friction=0.5"]),
            format!("{solver}, {variant}"),
        );
        assert_near(out.force("upper", "lower").y, G, 0.01, &what);
        assert_near(out.force("lower", "floor").y, 2.0 * G, 0.01, &what);
        assert!(
            (out.force("upper", "lower") + out.force("lower", "upper")).length() < 1e-5,
            "{what}"
        );
    }
}

/// Pulled with 1000 Pa, it stretches by 2 mm.
fn bar() -> Case {
    let keys = "shape = { box = { size = [0.2, 0.05, 0.05], cells = [4, 1, 1] } }
        material = { density = 1000, young = 1e5, poisson = 0, air_drag = 60 }
        pin = [{ name = 'wall', region = { box = { min = [-1, -1, -1], max = [-0.1, 1, 1] } } }]
        load = [{ name = 'pull', region = { box = { min = [0.1, -1, -1], max = [1, 1, 1] } }, pressure = -1e3 }]";
    scene(0.6, &["gravity = [0, 0, 0]\n", &body("bar", "solid", keys)])
}

fn stretch(solver: &str, settings: &[&str]) -> f64 {
    let moved = bar().run(solver, settings).displacements("bar");
    // Linear along the bar, so the end moves twice the mean.
    2.0 * mean(&moved).x
}

#[test]
fn a_load_gives_the_same_shape_at_any_step_and_on_a_finer_mesh() {
    for solver in SOLVERS {
        for setting in [
            "time.step=0.05",
            "time.step=0.005",
            "body.bar.shape.box.cells=[8, 2, 2]",
        ] {
            assert_near(
                stretch(solver, &[setting]),
                2e-3,
                0.02,
                &format!("{solver}, {setting}"),
            );
        }
    }
}

#[test]
fn more_xpbd_work_approaches_the_stated_stiffness() {
    for solver in SOLVERS.into_iter().skip(1) {
        let error = |substeps, iterations| {
            let settings = [
                format!("solver.xpbd.substeps={substeps}"),
                format!("solver.xpbd.iterations={iterations}"),
            ];
            (stretch(solver, &[&settings[0], &settings[1], "body.bar.order=1"]) / 2e-3 - 1.0).abs()
        };
        assert!(error(1, 1) > error(8, 1) && error(100, 1) < 0.01 && error(8, 100) < 0.01);
    }
}

#[test]
fn a_distant_body_changes_nothing() {
    let near = cube("near", [0.0, 0.06, 0.0]);
    for solver in SOLVERS {
        let alone = scene(0.4, &[&near, FLOOR])
            .run(solver, &[])
            .displacements("near");
        let together = scene(0.4, &[&near, &cube("far", [9.0, 0.3, 0.0]), FLOOR])
            .run(solver, &[])
            .displacements("near");
        assert_near(mean(&together).y, mean(&alone).y, 1e-3, solver);
    }
}
