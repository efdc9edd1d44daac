//! Quadratic tetrahedra, default meshes and the estimate of their error.

use tangency_tests::{Case, Output, SOLVERS, assert_mentions, assert_near, longest, mean, vector};

const STATIC: &str = "gravity = [0, 0, 0]\ntime = { duration = 1, fps = 1, step = 1 }\nsolver.implicit.integrator = 'static'";

fn bar(poisson: f64, cells: [u32; 3], more: &str) -> Case {
    Case::new(&format!(
        "{STATIC}\n[[body]]\nname = 'bar'\nkind = 'solid'\ntranslate = [0.1, 0.005, 0.005]\n\
         shape = {{ box = {{ size = [0.2, 0.01, 0.01], cells = {cells:?} }} }}\n\
         material = {{ density = 1000, young = 1e8, poisson = {poisson} }}\n{more}"
    ))
}

fn side(axis: usize, at: f64) -> String {
    let (mut min, mut max) = ([-1.0; 3], [1.0; 3]);
    (min[axis], max[axis]) = (at - 1e-6, at + 1e-6);
    format!("{{ box = {{ min = {min:?}, max = {max:?} }} }}")
}

fn rollers() -> String {
    let pin = |(axis, name)| {
        format!(
            "{{ name = '{name}', axes = '{name}', region = {} }}",
            side(axis, 0.0)
        )
    };
    format!(
        "pin = [{}]",
        ["x", "y", "z"]
            .into_iter()
            .enumerate()
            .map(pin)
            .collect::<Vec<_>>()
            .join(", ")
    )
}

#[test]
fn a_beam_one_cell_thick_bends_as_it_should_however_incompressible() {
    let holds = format!(
        "pin = [{{ name = 'wall', region = {} }}]\nload = [{{ name = 'tip', region = {}, force = [0, -0.03, 0] }}]\n\
         [[probe]]\nname = 'tip'\nbody = 'bar'\npoint = [0.2, 0.005, 0.005]",
        side(0, 0.0),
        side(0, 0.2)
    );
    for poisson in [0.3, 0.4999] {
        let probes = bar(poisson, [20, 1, 1], &holds)
            .run("implicit", &[])
            .table("probes.csv");
        let beam_theory = 4.0 * 0.03 * 0.2_f64.powi(3) / (1e8 * 0.01_f64.powi(4));
        assert_near(
            -vector(&probes[1], ["dx", "dy", "dz"]).y,
            beam_theory,
            0.05,
            "the deflection",
        );
    }
}

#[test]
fn a_uniform_pressure_or_traction_gives_a_uniform_strain() {
    for load in ["pressure = 1e4", "force = [-1, 0, 0]"] {
        let holds = format!(
            "{}\nload = [{{ name = 'end', region = {}, {load} }}]",
            rollers(),
            side(0, 0.2)
        );
        let out = bar(0.45, [3, 2, 1], &holds).run("implicit", &[]);
        let rest = out.positions(&out.frame(0), "bar");
        let strain = glam::DVec3::new(-1e-4, 0.45e-4, 0.45e-4);
        let errors: Vec<_> = out
            .displacements("bar")
            .iter()
            .zip(rest)
            .map(|(moved, at)| moved - strain * at)
            .collect();
        assert!(longest(&errors) < 2e-8, "{load}: {}", longest(&errors));
    }
}

fn clamped() -> String {
    format!(
        "pin = [{{ name = 'wall', region = {} }}]\nload = [{{ name = 'tip', region = {}, force = [0, -0.03, 0] }}]\n\
         [[probe]]\nname = 'top'\nbody = 'bar'\npoint = [0.093, 0.01, 0.004]",
        side(0, 0.0),
        side(0, 0.2)
    )
}

fn sag(out: &Output) -> f64 {
    -out.displacements("bar")
        .iter()
        .map(|moved| moved.y)
        .fold(0.0, f64::min)
}

#[test]
fn both_solvers_give_a_beam_its_deflection_and_its_stress_at_the_surface() {
    let settings = [
        "time={ duration = 0.4, fps = 2.5 }",
        "solver.implicit.integrator=adaptive",
        "body.bar.material.air_drag=150",
    ];
    for solver in SOLVERS {
        let out = bar(0.4, [12, 1, 1], &clamped()).run(solver, &settings);
        let top = &out.table("probes.csv")[1];
        assert_near(
            top["sxx"].parse().unwrap(),
            6.0 * 0.03 * 0.107 / 1e-6,
            0.03,
            solver,
        );
        assert_near(
            -vector(top, ["dx", "dy", "dz"]).y,
            2.0 * 0.03 * 0.093f64.powi(2) * 0.507,
            0.04,
            solver,
        );
    }
}

#[test]
fn a_coarse_mesh_is_reported_and_refining_mends_it() {
    let error = |out: &Output| {
        out.summary()["bodies"][0]["mesh_error"]["share"]
            .as_f64()
            .unwrap()
    };
    let case = bar(0.3, [2, 1, 1], &clamped());
    let linear = case.run("implicit", &["body.bar.order=1"]);
    assert_mentions(
        &linear.warnings(),
        &["\"bar\"", "too coarse", "near [0.0", "order = 2"],
    );
    assert!(error(&linear) > 0.3, "{}", error(&linear));
    let [coarse, fine] =
        ["body.bar.refine=0", "body.bar.refine=2"].map(|key| case.run("implicit", &[key]));
    let shortfall = 1.0 - sag(&coarse) / 9.6e-4;
    assert!(
        (0.4..2.5).contains(&(error(&coarse) / shortfall)),
        "{} for {shortfall}",
        error(&coarse)
    );
    assert_near(sag(&fine), 9.6e-4, 0.02, "the deflection");
    assert!(error(&fine) < 0.02 && fine.warnings().is_empty());
    assert_eq!(
        fine.positions(&fine.frame(0), "bar")[..12],
        linear.positions(&linear.frame(0), "bar")
    );
    assert_mentions(
        &case.refusal(&["body.bar.refine=30"]),
        &["refine", "at most"],
    );
    assert_mentions(&case.refusal(&["body.bar.order=3"]), &["1 or 2"]);
}

#[test]
fn a_solid_is_linear_only_if_its_material_or_its_order_says_so() {
    let count = |settings: &[&str]| {
        Case::new(crate::BLOCK)
            .load(settings)
            .unwrap()
            .model()
            .masses()
            .len()
    };
    assert_eq!(count(&[]), 125);
    assert_eq!(count(&["body.block.order=1"]), 27);
    assert_eq!(count(&["body.block.material.average_volume=true"]), 27);
    assert_eq!(
        count(&["body.block.material={ total_mass = 1, youngs_modulus = 1e5 }"]),
        27
    );
    assert_eq!(
        count(&[
            "body.block.material={ total_mass = 1, youngs_modulus = 1e5 }",
            "body.block.order=2"
        ]),
        125
    );
}

#[test]
fn a_quadratic_block_weighs_on_the_floor_and_falls_as_any_other() {
    for solver in SOLVERS {
        let case = Case::new(crate::BLOCK);
        let out = case.run(solver, &["time.duration=1"]);
        assert_near(out.force("block", "floor").y, crate::G, 0.005, "the weight");
        let out = case.run(solver, &["plane=[]", "body.block.material.air_drag=0"]);
        assert_near(
            -mean(&out.displacements("block")).y,
            crate::G * 0.02,
            0.005,
            "the fall",
        );
    }
}

#[test]
fn too_few_substeps_are_raised_and_far_too_many_refused() {
    let case = Case::new(crate::BLOCK);
    let out = case.run("xpbd", &["solver.xpbd.substeps=1", "time.duration=1"]);
    assert_mentions(&out.warnings(), &["takes them", "`order`"]);
    assert_near(out.force("block", "floor").y, crate::G, 0.005, "the weight");
    let failure = case.run_into(
        &Output::default(),
        tangency::Existing::Refuse,
        "xpbd",
        &["body.block.material.young=1e20", "solver.xpbd.iterations=1"],
    );
    assert_mentions(
        &failure.unwrap_err().to_string(),
        &["\"block\"", "a million", "implicit"],
    );
}

/// A thin fin on a thick block gets small elements, and the block does not.
#[test]
fn a_fill_follows_the_local_thickness() {
    let outline = [
        [0.0, 0.0],
        [40.0, 0.0],
        [40.0, 19.75],
        [70.0, 19.75],
        [70.0, 20.25],
        [40.0, 20.25],
        [40.0, 40.0],
        [0.0, 40.0],
    ];
    let mut obj = String::new();
    for z in [0, 10] {
        obj.extend(outline.map(|[x, y]| format!("v {x} {y} {z}\n")));
    }
    obj += "f 8 7 6 5 4 3 2 1\nf 9 10 11 12 13 14 15 16\n";
    obj.extend((1..=8).map(|k| format!("f {k} {} {} {}\n", k % 8 + 1, k % 8 + 9, k + 8)));
    let out = Case::new(&format!(
        "{STATIC}\n[[body]]\nname = 'bar'\nkind = 'solid'\nmesh = 'fin.obj'\nunit = 'mm'\nmaterial = {{ density = 1000, young = 1e9, poisson = 0 }}\n\
         pin = [{{ name = 'wall', region = {} }}]\nload = [{{ name = 'tip', region = {}, force = [0, -0.002, 0] }}]",
        side(0, 0.0),
        side(0, 0.07)
    ))
    .with("fin.obj", obj)
    .run("implicit", &[]);
    assert_near(
        sag(&out),
        4.0 * 0.002 * 0.03f64.powi(3) / (1e9 * 0.01 * 0.0005f64.powi(3)),
        0.05,
        "the deflection",
    );
    let points = out.positions(&out.frame(0), "bar");
    assert!(points.iter().filter(|point| point.x < 0.03).count() < points.len() / 3);
}

#[test]
fn a_generated_solid_has_its_nodes_on_the_true_surface() {
    for (shape, volume) in [
        ("sphere = { radius = 0.1 }", 4.0 / 3.0),
        ("cylinder = { radius = 0.1, length = 0.2 }", 2.0),
    ] {
        let text = format!(
            "[time]\nduration = 1\n[[body]]\nname = 'it'\nkind = 'solid'\nscale = [1, -2, 1]\nshape = {{ {shape} }}\nmaterial = {{ density = 1000, young = 1e5 }}"
        );
        let mass = Case::new(&text).load(&[]).unwrap().model().bodies()[0].mass;
        assert_near(mass, 2.0 * volume * std::f64::consts::PI, 3e-4, shape);
    }
}

/// One second-order cell whose edge from (1, 0, 0) to (0, 1, 0) bows out by `bow` along x and y.
#[test]
fn a_second_order_cell_keeps_its_curved_edge_and_its_nodes() {
    let case = |bow: f64, corners: &str| {
        let points = format!(
            "0 0 0\n1 0 0\n0 1 0\n0 0 1\n0.5 0 0\n{0} {0} 0\n0 0.5 0\n0 0 0.5\n0.5 0 0.5\n0 0.5 0.5",
            0.5 + bow
        );
        let vtk = format!(
            "# vtk DataFile Version 3.0\ncell\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS 10 double\n{points}\nCELLS 1 11\n10 {corners}\nCELL_TYPES 1\n24\n"
        );
        let text = "[time]\nduration = 1\n[[body]]\nname = 'it'\nkind = 'solid'\nmesh = 'cell.vtk'\nmaterial = { density = 6, young = 1e5 }";
        Case::new(text).with("cell.vtk", vtk)
    };
    for corners in ["0 1 2 3 4 5 6 7 8 9", "0 2 1 3 6 5 4 7 9 8"] {
        for (levels, nodes) in [(0, 10), (1, 35)] {
            let scene = case(0.1, corners)
                .load(&[&format!("body.it.refine={levels}")])
                .unwrap();
            assert_eq!(scene.model().masses().len(), nodes);
            assert_near(scene.model().bodies()[0].mass, 1.2, 1e-12, "the mass");
            assert!(!scene.warnings().join("").contains("linear"));
        }
    }
    let folded = case(-0.45, "0 1 2 3 4 5 6 7 8 9").load(&[]).unwrap();
    assert_mentions(&folded.warnings().join("\n"), &["straight edge"]);
}

/// A spike that lands on its tip would fold there before any Gauss point felt it.
#[test]
fn a_crushed_corner_stays_upright() {
    let case = Case::new(
        "time = { duration = 1, fps = 1, step = 0.25 }\nsolver.implicit.integrator = 'static'\ngravity = [0, 0, 0]\nplane = [{ name = 'floor', normal = [0, 1, 0] }]\n\
         [[body]]\nname = 'spike'\nkind = 'solid'\nspacing = 1\nmaterial = { density = 1000, young = 1e5 }\n\
         shape = { hull = { points = [[0, 0, 0], [0.05, 0.1, 0], [-0.025, 0.1, 0.04], [-0.025, 0.1, -0.04]] } }\n\
         pin = [{ name = 'base', region = { box = { min = [-1, 0.1, -1], max = [1, 1, 1] } }, motion = [{ time = 1, translate = [0, -0.06, 0] }] }]",
    );
    let out = case.run("implicit", &[]);
    assert_eq!(out.summary()["retries"], 0);
    let frame = out.last_frame();
    for cell in &frame.tetrahedra {
        let [a, b, c, d] = cell.map(|vertex| glam::DVec3::from(frame.positions[vertex as usize]));
        assert!((b - a).cross(c - a).dot(d - a) > 0.0);
    }
}

const CUBE: &str = "gravity = [0, 0, 0]\ntime.duration = 0.04\n[[body]]\nname = 'cube'\nkind = 'solid'\n\
    shape.box.size = [0.1, 0.1, 0.1]\nmaterial = { density = 1000, young = 1e6 }";

#[test]
fn a_pressure_acts_on_the_part_of_a_face_that_its_region_holds() {
    let half = "body.cube.load=[{ name = 'press', pressure = 10, region.box = { min = [-1e-9, 0.049, -1], max = [1, 1, 1] } }]";
    for solver in ["implicit", "xpbd"] {
        let out = Case::new(CUBE).run(solver, &[half]);
        assert_near(out.force("cube", "press").y, -0.05, 1e-3, solver);
    }
}

#[test]
fn a_solid_starts_from_a_frame_of_its_own_run() {
    let first = Case::new(CUBE).run("implicit", &["body.cube.spin=[0, 5, 0]"]);
    let start = format!(
        "body.cube.start='{}'",
        first.path().join("frame_00001.vtu").display()
    );
    let second = Case::new(CUBE).run("implicit", &[&start, "time.duration=0"]);
    assert_eq!(second.last_frame().positions, first.last_frame().positions);
}

#[test]
fn elements_too_flat_to_bend_get_a_warning() {
    let warnings = |size: &str| {
        let shape = format!("body.cube.shape.box={{ size = {size}, cells = [2, 1, 2] }}");
        Case::new(CUBE)
            .run("implicit", &[&shape, "time.duration=0"])
            .warnings()
    };
    assert_mentions(
        &warnings("[0.1, 0.001, 0.1]"),
        &["times as wide as thick", "shell"],
    );
    assert_eq!(warnings("[0.1, 0.01, 0.1]"), "");
}
