//! Driving and loading.

use deformable_model::Mesh;
use mesh_formats::PointCache;
use tangency::{ErrorKind, Existing};
use tangency_tests::{Output, SOLVERS, assert_mentions, assert_near, longest, mean};

use super::{CLOTH, FLOOR, body, cube, obj, scene};
use crate::G;

#[test]
fn a_pin_driven_into_an_obstacle_stops_the_run_or_is_reported() {
    let ram = "pin = [{ name = 'ram', region = 'all', motion = [{ time = 0.5, translate = [0.5, 0, 0] }] }]\n";
    let wall = body(
        "wall",
        "obstacle",
        "shape = { box = { size = [1, 1, 1] } }\ntranslate = [0.8, 0, 0]",
    );
    let case = scene(0.5, &[&cube("block", [0.0; 3]), ram, &wall]);
    for solver in SOLVERS {
        let out = Output::default();
        let Err(error) = case.run_into(&out, Existing::Refuse, solver, &[]) else {
            assert!(solver == "xpbd");
            assert_mentions(&out.warnings(), &["block", "wall"]);
            continue;
        };
        assert_eq!(error.kind(), ErrorKind::Simulation);
        assert_mentions(&error.to_string(), &["t = 0.2", "block", "wall"]);
        assert!(out.summary()["status"] == "failed" && out.summary()["frames"] == 3);
        case.run_into(
            &out,
            Existing::Resume,
            solver,
            &["time.fps=50", "time.duration=0.22"],
        )
        .unwrap();
        assert_eq!(out.summary()["frames"], 4);
    }
}

#[test]
fn an_animation_with_a_gap_or_another_vertex_count_is_refused() {
    let triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
    let case = scene(
        0.1,
        &[&body(
            "figure",
            "obstacle",
            "animation = { file = 'walk_##.obj', fps = 10 }",
        )],
    );
    let case = case
        .with("walk_01.obj", triangle)
        .with("walk_03.obj", triangle);
    assert_mentions(
        &case.refusal(&[]),
        &["figure", "frame 2 of the sequence is missing"],
    );
    let case = case.with("walk_02.obj", format!("{triangle}v 1 1 1\n"));
    assert_mentions(&case.refusal(&[]), &["walk_02.obj has 4 vertices"]);
    let case = case.with("walk_02.obj", triangle.replace("v 1 0 0", "v 2 0 0"));
    assert_eq!(
        case.run("implicit", &[]).last_frame().positions[1],
        [2.0, 0.0, 0.0]
    );
}

#[test]
fn a_cape_follows_a_figure_that_passes_through_itself_and_comes_back_as_a_cache() {
    let (trunk, arm) = (
        Mesh::cuboid([0.4, 0.8, 0.2], [2, 2, 1]).unwrap(),
        Mesh::cuboid([0.5, 0.1, 0.1], [2, 1, 1]).unwrap(),
    );
    let first = trunk.positions.len() as u32;
    let triangles: Vec<_> = trunk
        .boundary()
        .into_iter()
        .chain(arm.boundary().iter().map(|face| face.map(|v| v + first)))
        .collect();
    let pose = |frame: usize| {
        let (time, shoulder) = (frame as f64 / 10.0, glam::DVec3::new(0.15, 0.3, 0.0));
        let swing = glam::DQuat::from_rotation_z(-2.0 * time);
        let arm = arm.positions.iter().map(|&point| {
            (shoulder + swing * (glam::DVec3::from(point) + glam::DVec3::X * 0.2)).into()
        });
        trunk
            .positions
            .iter()
            .copied()
            .chain(arm)
            .map(|[x, y, z]| [x, y, z - 0.5 * time * time])
            .collect::<Vec<_>>()
    };
    let mut cache = Vec::new();
    PointCache::write(
        &mut cache,
        pose(0).len(),
        (0..9).map(|frame| Ok(pose(frame))),
    )
    .unwrap();
    let mut cape = Mesh::sheet([0.36, 0.6], [5, 8]).unwrap();
    cape.positions
        .iter_mut()
        .for_each(|point| *point = [point[0], point[2] + 0.05, -0.11]);
    let collar = "pin = [{ name = 'collar', to = 'figure', region = { box = { min = [-1, 0.34, -1], max = [1, 1, 1] } } }]";
    let case = scene(
        0.8,
        &[
            &body(
                "figure",
                "obstacle",
                "mesh = 'figure.obj'\nanimation = { file = 'figure.PC2', fps = 10 }",
            ),
            &body(
                "cape",
                "shell",
                &format!("mesh = 'cape.obj'\n{CLOTH}\n{collar}"),
            ),
        ],
    );
    let case = case
        .with("figure.obj", obj(&pose(0), &triangles))
        .with("figure.PC2", cache)
        .with("cape.obj", obj(&cape.positions, &cape.triangles));
    for solver in SOLVERS {
        let out = case.run(solver, &["output.export=['pc2']"]);
        let samples = PointCache::read(out.path().join("export/cape.pc2"))
            .unwrap()
            .samples;
        assert_eq!((samples.len(), samples[8].len()), (9, 54));
        assert_near(samples[8][53][2], -0.43, 5e-3, solver);
        // The trunk has pushed all of it along.
        assert!(
            samples[8]
                .iter()
                .all(|point| point[2] < -0.42 && point[1] > -0.27),
            "{solver}"
        );
    }
}

#[test]
fn steel_on_gel_at_a_mass_ratio_of_ten_thousand() {
    let case = scene(
        0.6,
        &[
            &cube("gel", [0.0, 0.05, 0.0]),
            &cube("steel", [0.0, 0.15, 0.0]),
            FLOOR,
        ],
    );
    let materials = [
        "body.gel.material.density=0.78",
        "body.steel.material.density=7800",
        "body.steel.material.young=2e11",
        "contact.friction=0.5",
    ];
    let out = case.run("implicit", &materials);
    assert_near(out.force("steel", "gel").y, 7.8 * G, 0.01, "weight");
    assert!(
        out.table("energy.csv")[1..]
            .iter()
            .all(|row| row["least_gap"].parse::<f64>().unwrap() > 0.0)
    );
    for solver in SOLVERS.into_iter().skip(1) {
        let out = case.run(
            solver,
            &[&materials[..], &["solver.xpbd.substeps=10"]].concat(),
        );
        assert!(longest(&out.displacements("steel")) < 1.0);
        assert_mentions(&out.warnings(), &["steel"]);
    }
}

#[test]
fn nearly_incompressible_rubber_keeps_its_volume() {
    let press = "pin = [
        { name = 'base', axes = 'y', region = { box = { min = [-1, -1, -1], max = [1, -0.05, 1] } } },
        { name = 'lid', axes = 'y', region = { box = { min = [-1, 0.05, -1], max = [1, 1, 1] } }, motion = [{ time = 0.2, translate = [0, -0.02, 0] }] }]";
    let case = scene(0.4, &[&cube("rubber", [0.0; 3]), press]);
    for solver in SOLVERS {
        let out = case.run(
            solver,
            &[
                "body.rubber.material.poisson=0.499",
                "body.rubber.material.model=neo-hookean",
            ],
        );
        assert_near(
            tangency::Report::of_mesh_file(out.path().join("frame_00004.vtu"))
                .unwrap()
                .sizes
                .volume,
            1e-3,
            3e-3,
            solver,
        );
    }
}

#[test]
fn what_friction_holds_stays_for_a_minute() {
    let case = scene(60.0, &[&cube("block", [0.0, 0.05, 0.0]), FLOOR]);
    let slope = [
        "gravity=[0.5, -9.81, 0]",
        "contact.friction=0.5",
        "time.fps=0.1",
    ];
    let drift = |solver, settings: &[&str]| {
        mean(
            &case
                .run(solver, &[&slope, settings].concat())
                .displacements("block"),
        )
        .x
    };
    let [early, late] = ["time.duration=20", "time.duration=60"]
        .map(|until| drift("implicit", &["time.step=1", until]));
    assert!(
        late < 1e-4 && (late - early).abs() < 1e-7,
        "{early}, {late}"
    );
    let usual = drift("implicit", &["time.step=1", "contact.model=esp"]);
    let finer = drift(
        "implicit",
        &[
            "time.step=1",
            "contact.model=esp",
            "solver.implicit.sticking_speed=1e-7",
        ],
    );
    assert!(usual < 60.0 * 1e-4 * 0.174 && finer < usual, "{usual}");
    assert!(
        SOLVERS
            .iter()
            .skip(1)
            .all(|solver| drift(solver, &[]).abs() < 1e-3)
    );
}

#[test]
fn a_static_problem_names_the_body_that_nothing_holds() {
    let case = scene(0.1, &[&cube("loose", [0.0; 3])]);
    let result = case.run_into(
        &Output::default(),
        Existing::Refuse,
        "implicit",
        &["solver.implicit.integrator=static"],
    );
    assert_mentions(&result.unwrap_err().to_string(), &["loose"]);
}
