//! How a scene starts.

use deformable_model::Mesh;
use tangency::Existing;
use tangency_tests::{Output, SOLVERS, assert_mentions, assert_near, longest, mean, vector};

use super::{CLOTH, FLOOR, body, cube, obj, scene};
use crate::G;

#[test]
fn bodies_flush_on_the_floor_and_on_each_other_are_not_launched() {
    let mount = body(
        "mount",
        "obstacle",
        "shape = { box = { size = [0.1, 0.1, 0.1] } }\ntranslate = [0.5, 0.05, 0]",
    );
    let cubes = [
        cube("lower", [0.0, 0.05, 0.0]),
        cube("upper", [0.0, 0.15, 0.0]),
        cube("mounted", [0.5, 0.15, 0.0]),
    ]
    .concat();
    let case = scene(0.2, &[&cubes, &mount, FLOOR]);
    for solver in SOLVERS {
        let out = case.run(solver, &["gravity=[0, 0, 0]"]);
        for name in ["lower", "upper", "mounted"] {
            assert!(longest(&out.displacements(name)) < 5e-4, "{solver}: {name}");
        }
    }
    assert_eq!(case.run("implicit", &[]).warnings(), "");
    assert_mentions(
        &case
            .run("implicit", &["contact.model=esp", "contact.range=1e-4"])
            .warnings(),
        &["upper"],
    );
}

#[test]
fn overlapping_bodies_are_listed_and_written_out_or_separated() {
    let case = scene(
        0.8,
        &[
            &cube("lower", [0.0, 0.049, 0.0]),
            &cube("upper", [0.01, 0.145, 0.013]),
            FLOOR,
        ],
    );
    for solver in SOLVERS {
        let out = Output::default();
        let refusal = case
            .run_into(&out, Existing::Refuse, solver, &[])
            .unwrap_err()
            .to_string();
        assert_mentions(
            &refusal,
            &[
                "body \"lower\" (cells with",
                "crosses body \"upper\"",
                "1.000e-3 m beyond plane \"floor\"",
            ],
        );
        let faces = mesh_formats::read(out.path().with_extension("overlaps.obj")).unwrap();
        assert!(!faces.triangles.is_empty() && !out.path().exists());

        let out = case.run(
            solver,
            &["contact.overlap=separate", "contact.friction=0.5"],
        );
        assert_mentions(&out.warnings(), &["\"upper\" is moved by [0, 0.005"]);
        assert_near(out.force("upper", "lower").y, G, 0.02, solver);
    }
}

#[test]
fn a_sunk_rigid_body_is_lifted_with_the_probe_inside_it() {
    let keys = "shape = { box = { size = [0.1, 0.1, 0.1] } }\ntranslate = [0, 0.045, 0]\nmaterial = { density = 1000 }";
    let probe = "[[probe]]\nname = 'inside'\nbody = 'box'\npoint = [0.01, 0.055, 0.0]\n";
    let case = scene(0.3, &[&body("box", "rigid", keys), FLOOR, probe]);
    for solver in SOLVERS {
        let out = case.run(solver, &["contact.overlap=separate"]);
        assert_near(out.force("box", "floor").y, G, 0.02, solver);
        let end = vector(out.table("probes.csv").last().unwrap(), ["x", "y", "z"]);
        assert!(
            end.distance([0.01, 0.06, 0.0].into()) < 3e-4,
            "{solver}: {end}"
        );
    }
    assert_mentions(
        &case.refusal(&["probe.inside.point=[0, 0.2, 0]"]),
        &["1.050e-1 m outside"],
    );
}

#[test]
fn a_body_wholly_inside_another_is_refused() {
    let case = scene(0.1, &[&cube("outer", [0.0; 3]), &cube("inner", [0.0; 3])]);
    assert_mentions(
        &case.refusal(&["body.inner.scale=0.3"]),
        &["\"inner\" lies inside body \"outer\""],
    );
    assert_mentions(&case.refusal(&[]), &["inner", "outer"]);
}

#[test]
fn a_garment_that_crosses_itself_runs_with_just_those_pairs_exempt() {
    let mut garment = Mesh::sheet([1.0; 2], [4; 2]).unwrap();
    garment
        .positions
        .extend([[0.1, -0.05, 0.03], [0.15, 0.05, 0.04], [0.05, 0.05, 0.02]]);
    garment.triangles.push([25, 26, 27]);
    let keys = format!("mesh = 'garment.obj'\ntranslate = [0, 0.1, 0]\n{CLOTH}");
    let case = scene(0.6, &[&body("garment", "shell", &keys), FLOOR])
        .with("garment.obj", obj(&garment.positions, &garment.triangles));
    assert_mentions(&case.refusal(&[]), &["crosses itself", "faces 21, 32"]);
    for solver in SOLVERS {
        let out = case.run(solver, &["contact.overlap=exempt"]);
        assert_mentions(&out.warnings(), &["exempt from contact", "faces 21, 32"]);
        assert!(
            out.last_frame().positions[..25]
                .iter()
                .all(|point| (0.0..0.01).contains(&point[1])),
            "{solver}"
        );
    }
}

#[test]
fn obstacles_may_overlap() {
    let slab = |name, x: f64| {
        body(
            name,
            "obstacle",
            &format!("shape = {{ box = {{ size = [1, 0.2, 1] }} }}\ntranslate = [{x}, -0.1, 0]"),
        )
    };
    let case = scene(
        0.8,
        &[
            &cube("block", [0.0, 0.051, 0.0]),
            &slab("left", -0.48),
            &slab("right", 0.48),
            FLOOR,
        ],
    );
    for solver in SOLVERS {
        let out = case.run(solver, &["plane.floor.d=-0.1", "contact.friction=0.5"]);
        assert_near(out.force("block", "body").y, G, 0.01, solver);
    }
}

#[test]
fn a_curved_rest_shape_is_free_of_force_and_a_start_pose_springs_back_to_it() {
    let mut arch = Mesh::sheet([0.2, 0.1], [6, 2]).unwrap();
    let flat = obj(&arch.positions, &arch.triangles);
    arch.positions
        .iter_mut()
        .for_each(|point| point[1] = 3.0 * point[0] * point[0]);
    let keys = "mesh = 'arch.obj'\nmaterial = { density = 500, young = 1e7, thickness = 5e-3, air_drag = 30 }";
    let case = scene(1.0, &[&body("arch", "shell", keys)])
        .with("arch.obj", obj(&arch.positions, &arch.triangles))
        .with("flat.obj", flat);
    for solver in SOLVERS {
        let rest = case.run(solver, &["gravity=[0, 0, 0]", "time.duration=0.1"]);
        assert!(longest(&rest.displacements("arch")) < 1e-6, "{solver}");
        let out = case.run(solver, &["gravity=[0, 0, 0]", "body.arch.start=flat.obj"]);
        let moved = out.displacements("arch");
        assert_near(
            mean(&[moved[7], moved[13]]).y - moved[10].y,
            0.03,
            0.05,
            solver,
        );
        assert_eq!(
            out.summary()["bodies"][0]["mass"],
            rest.summary()["bodies"][0]["mass"]
        );
    }
}

#[test]
fn a_setting_that_the_solver_cannot_honour_is_reported() {
    let case = scene(0.1, &[&cube("block", [0.0; 3])]);
    assert_mentions(
        &case
            .load(&["solver.kind=xpbd", "contact.model=ipc"])
            .unwrap()
            .warnings()
            .concat(),
        &["contact.model"],
    );
    assert_mentions(
        &case
            .run("implicit", &["body.block.material.collision_radius=0.01"])
            .warnings(),
        &["collision_radius"],
    );
    assert_mentions(
        &case.refusal(&["body.block.material={ total_mass = 1, distance_stiffness = 100 }"]),
        &["block", "youngs_modulus"],
    );
}
