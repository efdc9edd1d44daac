//! What the shared system gives every solver.

use std::sync::Arc;

use contact_math::{FieldError, FieldPoints};
use deformable_implicit::ImplicitSolver;
use deformable_model::{Controls, Solver, Source};
use deformable_system::constraints::{Block, ConstraintSet, Row, Rows};
use deformable_system::loads::{Applied, Response};
use deformable_system::{Constraint, Load, System};
use deformable_xpbd::XpbdSolver;
use glam::DVec3;
use tangency_tests::{Case, SOLVERS, assert_mentions, assert_near, longest};

use crate::G;

/// A steel weight of 7.8 kg hangs from the end of a rubber bar, which hangs from a hook.
const HANGING: &str = r#"
time = { duration = 0.3, fps = 10 }

[[body]]
name = "bar"
kind = "solid"
shape = { box = { size = [0.05, 0.1, 0.05], cells = [1, 2, 1] } }
material = { density = 1000, young = 2e5, air_drag = 30 }
pin = [
    { name = "top", to = "hook", region = { box = { min = [-1, 0.049, -1], max = [1, 1, 1] } } },
    { name = "bottom", to = "weight", region = { box = { min = [-1, -1, -1], max = [1, -0.049, 1] } } },
]

[[body]]
name = "hook"
kind = "obstacle"
shape = { box = { size = [0.1, 0.1, 0.1] } }
translate = [0, 0.101, 0]

[[body]]
name = "weight"
kind = "rigid"
shape = { box = { size = [0.1, 0.1, 0.1] } }
translate = [0, -0.101, 0]
material = { density = 7800, air_drag = 30 }
"#;

#[test]
fn attachments_hold_exactly_under_load() {
    for solver in SOLVERS {
        let out = Case::new(HANGING).run(solver, &[]);
        let [first, last] = [out.frame(0), out.last_frame()];
        let distances = |frame, level: f64, other| {
            let bound = out
                .positions(&first, "bar")
                .into_iter()
                .zip(out.positions(frame, "bar"));
            let corners = out.positions(frame, other);
            let bound = bound
                .filter(|(start, _)| start.y == level)
                .map(|(_, now)| now);
            Vec::from_iter(
                bound.flat_map(|point| corners.iter().map(move |corner| corner.distance(point))),
            )
        };
        for (level, other) in [(0.05, "hook"), (-0.05, "weight")] {
            let pairs = distances(&first, level, other)
                .into_iter()
                .zip(distances(&last, level, other));
            let error = pairs
                .map(|(before, after)| (after - before).abs())
                .reduce(f64::max)
                .unwrap();
            assert!(error < 1e-8, "{solver}, {other}: {error}");
        }
        assert_near(out.force("weight", "bottom").y, 7.8 * G, 0.03, solver);
    }
}

#[test]
fn pins_that_tear_a_rigid_body_are_reported() {
    let pins = "body.weight.pin=[{ name = 'left', region = { vertices = [0] } }, \
        { name = 'right', region = { vertices = [7] }, motion = [{ time = 1, translate = [0.01, 0.01, 0.01] }] }]";
    for solver in SOLVERS {
        let out = Case::new(HANGING).run(solver, &[pins, "body.bar.pin=[]", "gravity=[0, 0, 0]"]);
        assert_mentions(&out.warnings(), &["cannot be met"]);
    }
}

#[test]
fn contact_leaves_a_rigid_body_that_is_attached_flush_to_its_pin() {
    let settings = [
        "body.bar.kind=rigid",
        "body.bar.material={ density = 1000, air_drag = 30 }",
        "body.bar.pin=[{ name = 'top', to = 'hook', region = { box = { min = [-1, 0.049, -1], max = [1, 1, 1] } } }]",
        "body.weight.translate=[0, -5, 0]",
    ];
    let held =
        "translate = [0, 0.1, 0], shape = { box = { size = [0.1, 0.1, 0.1], cells = [2, 2, 2] } }";
    let pin =
        "pin = [{ name = 'held', region = { box = { min = [-1, 0.149, -1], max = [1, 1, 1] } } }]";
    for hook in [
        "kind = 'obstacle'".into(),
        format!("kind = 'rigid', material = {{ density = 1000 }}, {pin}"),
        format!(
            "kind = 'solid', material = {{ density = 1000, young = 1e5, air_drag = 60 }}, {pin}"
        ),
    ] {
        let hook = format!("body.hook={{ name = 'hook', {held}, {hook} }}");
        let out = Case::new(HANGING).run("xpbd", &[&settings[..], &[&hook]].concat());
        assert_near(out.force("bar", "top").y, 0.25 * G, 0.02, &hook);
        assert_eq!(out.force("bar", "hook"), DVec3::ZERO, "{hook}");
    }
}

#[test]
fn a_chain_stays_closed_under_a_thousand_times_the_mass_of_a_link() {
    let link = |k: u32| {
        let (top, density) = (-0.102 * f64::from(k), if k < 7 { 1e3 } else { 1e6 });
        let to = k
            .checked_sub(1)
            .map(|above| format!("to = 'link {above}', "));
        format!(
            "[[body]]\nname = 'link {k}'\nkind = 'rigid'\nmaterial = {{ density = {density} }}\n\
            shape = {{ box = {{ size = [0.02, 0.1, 0.02], cells = [2, 1, 2] }} }}\ntranslate = [0, {}, 0]\n\
            pin = [{{ name = 'joint', {}region = {{ sphere = {{ center = [0, {top}, 0], radius = 1e-3 }} }} }}]\n",
            top - 0.05,
            to.unwrap_or_default()
        )
    };
    let links: String = (0..8).map(link).collect();
    let out = Case::new(&format!("time = {{ duration = 0.2 }}\n{links}")).run("xpbd", &[]);
    let sag = longest(&out.displacements("link 7"));
    assert!(sag < 1e-7, "{sag}");
    assert_eq!(out.warnings(), "");
}

#[test]
fn a_pin_on_a_rigid_body_keeps_only_the_vertices_that_span_it() {
    let line = "{ box = { min = [-1, -0.052, 0.049], max = [1, 1, 1] } }";
    let face = "{ box = { min = [-1, -0.052, -1], max = [1, 1, 1] } }";
    for (region, axes, count) in [
        ("'all'", "xyz", 3),
        ("'all'", "y", 4),
        (face, "y", 3),
        (line, "xyz", 2),
    ] {
        let pin =
            format!("body.weight.pin=[{{ name = 'pin', axes = '{axes}', region = {region} }}]");
        let settings = [
            &pin,
            "body.weight.shape.box.cells=[4, 4, 4]",
            "body.bar.pin=[]",
        ];
        let scene = Case::new(HANGING).load(&settings).unwrap();
        let system = System::from(Arc::clone(scene.model()));
        assert_eq!(system.constraints[0].blocks.len(), count, "{pin}");
    }
}

#[test]
fn an_impact_that_stiffens_a_law_gets_its_substeps_in_the_same_step() {
    let settings = [
        "time={ duration = 0.05 }",
        "body.block.order=1",
        "body.block.material={ density = 1000, model = 'ogden', mu = [1.5e3], alpha = [-20] }",
        "body.block.translate=[0, 0.06, 0]",
        "body.block.velocity=[0, -3, 0]",
    ];
    let case = Case::new(crate::BLOCK);
    let warnings = case.run("xpbd", &settings).warnings();
    assert!(
        warnings
            .lines()
            .all(|line| line.contains("mesh is too coarse")),
        "{warnings}"
    );
    let fixed = case.run(
        "xpbd",
        &[&settings[..], &["solver.xpbd.substeps=40"]].concat(),
    );
    assert_mentions(&fixed.warnings(), &["softer than stated"]);
}

/// `|x − hook| ≤ length`.
#[derive(Debug)]
struct Tether(DVec3, f64);

impl Constraint for Tether {
    fn rows(&self, points: &[DVec3], _: &Controls, _: f64, rows: &mut Rows) {
        let (direction, length) = (points[0] - self.0).normalize_and_length();
        let mut row = Row::exact(self.1 - length);
        row.bounds[0] = 0.0;
        rows.push(row)[0] = -direction;
    }
}

/// Three quarters of the weight, along x.
#[derive(Debug)]
struct Breeze;

impl Load for Breeze {
    fn respond(
        &self,
        points: &FieldPoints,
        _: &Controls,
        response: &mut Response,
    ) -> Result<(), FieldError> {
        let forces = response.lagged.iter_mut().zip(points.masses());
        forces.for_each(|(force, mass)| force.x = 0.75 * mass * G);
        Ok(())
    }
}

#[test]
fn a_new_load_and_a_new_constraint_run_on_both_solvers_as_they_are() {
    let case = Case::new(
        "time = { duration = 0 }\n[[body]]\nname = 'bob'\nkind = 'particles'\nshape = { points = [[0, -0.02, 0]] }\n\
         material = { density = 1000, radius = 0.01, air_drag = 20 }",
    );
    let model = Arc::clone(case.load(&[]).unwrap().model());
    let (weight, mut system) = (model.masses()[0] * G, System::from(model));
    system.loads[0].push(Applied::new(Source::Load(0), [0], Breeze));
    let tether = Block::new(vec![0], Tether(DVec3::ZERO, 0.1));
    system
        .constraints
        .push(ConstraintSet::new(Some(Source::Pin(0)), vec![tether]));
    let solvers: [Box<dyn Solver>; 2] = [
        Box::new(
            ImplicitSolver::from_system(
                system.clone(),
                Default::default(),
                deformable_implicit::ContactMethod::Multipliers,
            )
            .unwrap(),
        ),
        Box::new(XpbdSolver::from_system(system, Default::default()).unwrap()),
    ];
    for (mut solver, name) in solvers.into_iter().zip(SOLVERS) {
        let tension = |solver: &mut dyn Solver| {
            DVec3::from(solver.forces().unwrap().all.force(0, Source::Pin(0)))
        };
        solver.step_to(0.01).unwrap();
        assert_eq!(tension(&mut *solver), DVec3::ZERO, "{name}");
        (2..=150).for_each(|step| solver.step_to(f64::from(step) / 100.0).unwrap());
        let place = DVec3::from(solver.state().positions[0]);
        assert!(
            (place.length() - 0.1).abs() < 1e-9
                && place.distance(DVec3::new(0.06, -0.08, 0.0)) < 1e-4,
            "{name}: {place}"
        );
        assert_near(tension(&mut *solver).length(), 1.25 * weight, 1e-3, name);
    }
}

#[test]
fn bdf2_is_of_second_order_on_uneven_steps() {
    // A particle on a spring to a plane swings as cos(10 t).
    let case = Case::new(
        r#"
        gravity = [0, 0, 0]
        time = { duration = 0 }
        solver.implicit = { integrator = "bdf2", tolerance = 1e-10 }
        force = [{ name = "spring", kind = "plane", normal = [0, 1, 0], bilateral = true, stiffness = 100, damping = 0 }]

        [[body]]
        name = "bob"
        kind = "particles"
        shape = { points = [[0, 1, 0]] }
        material = { total_mass = 1 }
        "#,
    );
    let error = |pairs: u32| {
        let mut solver = case.load(&[]).unwrap().solver().unwrap();
        for end in (0..pairs).flat_map(|pair| [0.3, 1.0].map(|part| f64::from(pair) + part)) {
            solver.step_to(0.5 * end / f64::from(pairs)).unwrap();
        }
        (solver.state().positions[0][1] - 5_f64.cos()).abs()
    };
    assert_near(
        error(50) / error(100),
        4.0,
        0.1,
        "the gain from half the steps",
    );
}

#[test]
fn a_law_is_refused_constants_that_are_not_its_own() {
    let case = Case::new(HANGING);
    for (material, words) in [
        (
            "model = 'yeoh', c10 = 1e5, young = 1e5",
            &["material.young", "takes `c10`, `c20`, `c30`"][..],
        ),
        ("young = 1e5, c01 = 1", &["material.c01", "takes `young`"]),
        ("model = 'mooney-rivlin', c01 = 1e5", &["`c10` is missing"]),
        ("model = 'yeoh', c10 = -1", &["material.c10", "positive"]),
        (
            "model = 'ogden', mu = [1e5, 1], alpha = [2]",
            &["the lists mu and alpha need the same length"],
        ),
        (
            "model = 'ogden', mu = [1e5], alpha = [0]",
            &["material.alpha", "from 0.001 to 100"],
        ),
        (
            "model = 'ogden', mu = [1e5], alpha = [1e-200]",
            &["material.alpha"],
        ),
        (
            "model = 'ogden', mu = [1e5], alpha = [-1e4]",
            &["material.alpha"],
        ),
        (
            "model = 'mooney-rivlin', c10 = 1, c01 = -2",
            &["the sum of c10 and c01 must"],
        ),
    ] {
        let setting = format!("body.bar.material={{ density = 1000, {material} }}");
        assert_mentions(&case.refusal(&[&setting]), words);
    }
}
