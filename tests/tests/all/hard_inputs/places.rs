//! Units, size and place.

use deformable_model::Mesh;
use tangency_tests::{SOLVERS, assert_near, longest, mean};

use super::{CLOTH, FLOOR, SOFT, body, cube, gmsh, scene};

#[test]
fn a_part_in_millimetres_with_z_up_moves_as_it_does_in_metres() {
    let metres = Mesh::cuboid([0.1, 0.06, 0.08], [2; 3])
        .unwrap()
        .translated([0.0, 0.035, 0.0]);
    let mut millimetres = metres.clone();
    millimetres
        .positions
        .iter_mut()
        .for_each(|point| *point = [point[0], -point[2], point[1]].map(|x| 1000.0 * x));
    let case = scene(
        0.4,
        &[
            &body("part", "solid", &format!("mesh = 'm.msh'\n{SOFT}")),
            FLOOR,
        ],
    )
    .with("m.msh", gmsh(&metres, |_| 1, &[]))
    .with("mm.msh", gmsh(&millimetres, |_| 1, &[]));
    for solver in SOLVERS {
        let converted = case.run(
            solver,
            &[
                "body.part.mesh=mm.msh",
                "body.part.unit=mm",
                "body.part.up=z",
            ],
        );
        assert_near(
            mean(&converted.displacements("part")).y,
            mean(&case.run(solver, &[]).displacements("part")).y,
            1e-3,
            solver,
        );
        let shown = &converted.summary()["bodies"][0];
        assert_near(shown["mass"].as_f64().unwrap(), 0.48, 1e-12, "mass");
        assert_near(shown["size"][1].as_f64().unwrap(), 0.06, 1e-12, "height");
    }
}

/// Lengths times `s` with Young's modulus times `s²` and gravity times `s` is the same motion.
#[test]
fn no_tolerance_is_an_absolute_length() {
    let case = scene(0.4, &[&cube("block", [0.0, 0.06, 0.0]), FLOOR]);
    for solver in SOLVERS {
        let drop = |scale: f64| {
            let settings = [
                format!("body.block.scale={scale:e}"),
                format!("body.block.translate=[0, {:e}, 0]", 0.06 * scale),
                format!("body.block.material.young={:e}", 1e5 * scale * scale),
                format!("gravity=[0, {:e}, 0]", -9.81 * scale),
            ];
            mean(
                &case
                    .run(solver, &settings.each_ref().map(String::as_str))
                    .displacements("block"),
            )
            .y / scale
        };
        let expected = drop(1.0);
        [1e-4, 1e3]
            .into_iter()
            .for_each(|scale| assert_near(drop(scale), expected, 5e-3, solver));
    }
}

#[test]
fn centimetre_parts_pass_within_half_a_millimetre_untouched() {
    let case = scene(
        0.4,
        &[
            &cube("still", [0.0; 3]),
            &cube("passing", [-0.02, 0.0105, 0.0]),
        ],
    );
    let small = [
        "gravity=[0, 0, 0]",
        "body.still.scale=0.1",
        "body.passing.scale=0.1",
        "body.passing.velocity=[0.1, 0, 0]",
    ];
    for solver in SOLVERS {
        let out = case.run(
            solver,
            &[&small[..], &["body.passing.material.air_drag=0"]].concat(),
        );
        assert!(longest(&out.displacements("still")) < 1e-7, "{solver}");
        assert_near(mean(&out.displacements("passing")).x, 0.04, 1e-3, solver);
    }
}

#[test]
fn ten_kilometres_from_the_origin_the_motion_is_the_same() {
    let case = scene(0.4, &[&cube("block", [0.0, 0.06, 0.0]), FLOOR]);
    for solver in SOLVERS {
        let sliding = ["body.block.velocity=[0.2, 0, 0]", "contact.friction=0.3"];
        let near = case.run(solver, &sliding).displacements("block");
        let far = case.run(
            solver,
            &[
                sliding[0],
                sliding[1],
                "body.block.translate=[1e4, 10000.06, -1e4]",
                "plane.floor.d=1e4",
            ],
        );
        let differences: Vec<_> = far
            .displacements("block")
            .iter()
            .zip(&near)
            .map(|(far, near)| far - near)
            .collect();
        assert!(
            longest(&differences) < 5e-3 * longest(&near),
            "{solver}: {}",
            longest(&differences)
        );
    }
}

#[test]
fn a_range_or_thickness_above_the_edge_length_swells_no_sheet_silently() {
    let sheet = body(
        "sheet",
        "shell",
        &format!("shape = {{ sheet = {{ size = [0.1, 0.1], cells = [6, 6] }} }}\n{CLOTH}"),
    );
    let case = scene(0.2, &[&sheet]);
    for solver in SOLVERS {
        for (setting, word) in [
            ("contact.range=0.04", "range"),
            ("body.sheet.material.thickness=0.04", "thick"),
        ] {
            let out = tangency_tests::Output::default();
            match case.run_into(
                &out,
                tangency::Existing::Refuse,
                solver,
                &["gravity=[0, 0, 0]", setting],
            ) {
                Ok(_) => assert!(
                    longest(&out.displacements("sheet")) < 1e-6 || out.warnings().contains(word),
                    "{solver}, {setting}"
                ),
                Err(error) => assert!(error.to_string().contains(word), "{solver}: {error}"),
            }
        }
    }
}
