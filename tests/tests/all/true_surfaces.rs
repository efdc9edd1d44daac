//! The implicit solver's contact, on default settings.

use std::fmt::Write;

use glam::DVec3;
use tangency_tests::{Case, assert_near, longest, mean, vector};

use crate::G;

const FLOOR: &str = "plane = [{ name = 'floor', normal = [0, 1, 0] }]";
const MODELS: [&str; 3] = [
    "contact.model=multipliers",
    "contact.model=esp",
    "contact.model=ipc",
];

fn rigid(name: &str, shape: &str, place: [f64; 3], more: &str) -> String {
    format!(
        "[[body]]\nname = '{name}'\nkind = 'rigid'\nshape = {shape}\ntranslate = {place:?}\nmaterial = {{ density = 1000 }}\n{more}\n"
    )
}

#[test]
fn a_platen_that_starts_flush_gives_the_force_of_its_travel() {
    let case = Case::new(&format!(
        r#"
        gravity = [0, 0, 0]
        time = {{ duration = 1, fps = 4, step = 0.25 }}
        solver.implicit.integrator = "static"
        {FLOOR}
        [[body]]
        name = "sample"
        kind = "solid"
        shape = {{ box = {{ size = [0.1, 0.1, 0.1], cells = [2, 2, 2] }} }}
        translate = [0, 0.05, 0]
        material = {{ density = 1000, young = 1e6, poisson = 0 }}
        [[body]]
        name = "platen"
        kind = "obstacle"
        shape = {{ box = {{ size = [0.2, 0.02, 0.2] }} }}
        translate = [0, 0.11, 0]
        motion = [{{ time = 1, translate = [0, -4e-4, 0] }}]
        "#
    ));
    for model in MODELS {
        let out = case.run("implicit", &[model]);
        assert_near(out.force("sample", "platen").y, -40.0, 0.01, model);
        let top = out
            .positions(&out.frame(0), "platen")
            .iter()
            .fold(0.0, |top, x| x.y.max(top));
        assert!((top - 0.12).abs() < 1e-5 * 0.3, "{model}: {top}");
    }
}

#[test]
fn a_far_grain_changes_nothing() {
    let block = rigid(
        "block",
        "{ box = { size = [0.2, 0.2, 0.2] } }",
        [0.0, 0.11, 0.0],
        "",
    );
    let grain = rigid(
        "grain",
        "{ box = { size = [2e-3, 2e-3, 2e-3] } }",
        [5.0, 2e-3, 0.0],
        "",
    );
    for model in MODELS {
        let [alone, beside] = ["", &grain].map(|other| {
            let case = Case::new(&format!("time.duration = 0.4\n{FLOOR}\n{block}{other}"));
            mean(
                &case
                    .run("implicit", &[model, "solver.implicit.integrator=euler"])
                    .displacements("block"),
            )
            .y
        });
        assert_near(beside, alone, 1e-3, model);
    }
}

#[test]
fn dice_thrown_at_each_other_collide() {
    let die = |name, side: f64| {
        rigid(
            name,
            "{ box = { size = [0.01, 0.01, 0.01] } }",
            [0.02 * side, 1e-4 * side, 0.0],
            &format!("velocity = [{}, 0, 0]", -3.0 * side),
        )
    };
    let case = Case::new(&format!(
        "gravity = [0, 0, 0]\ntime.duration = 0.04\n{}{}",
        die("left", -1.0),
        die("right", 1.0)
    ));
    for model in MODELS {
        let out = case.run("implicit", &[model]);
        let travel = mean(&out.displacements("left")).x;
        assert!(travel < 0.02, "{model}: {travel}");
    }
}

#[test]
fn a_barrier_stiffens_under_a_blow_far_beyond_the_weight() {
    let chip = rigid(
        "chip",
        "{ box = { size = [4e-3, 4e-3, 4e-3] } }",
        [0.0, 5e-4, 0.0],
        "rotate = { axis = [1, 2, 3], degrees = 40 }",
    );
    let hammer = rigid(
        "hammer",
        "{ box = { size = [0.1, 0.1, 0.1] } }",
        [-0.06, 0.0, 0.0],
        "velocity = [30, 0, 0]",
    );
    let case = Case::new(&format!(
        "gravity = [0, 0, 0]\ntime = {{ duration = 1e-3, fps = 1000 }}\n{chip}{hammer}"
    ));
    let out = case.run("implicit", &["contact.model=esp"]);
    assert!(mean(&out.displacements("chip")).x > 0.02);
}

#[test]
fn friction_holds_without_creep() {
    let block = rigid(
        "block",
        "{ box = { size = [0.1, 0.02, 0.1] } }",
        [0.0, 0.01, 0.0],
        "",
    );
    let case = Case::new(&format!(
        "gravity = [4.9, -10, 0]\ntime = {{ duration = 5, fps = 1, step = 0.05 }}\ncontact.friction = 0.5\n{FLOOR}\n{block}"
    ));
    assert!(longest(&case.run("implicit", &[]).displacements("block")) < 1e-6);
}

#[test]
fn a_ball_and_a_capsule_roll_without_loss() {
    for shape in [
        "{ sphere = { radius = 0.01 } }",
        "{ capsule = { radius = 0.01, length = 0.06 } }",
    ] {
        let roller = rigid(
            "roller",
            shape,
            [0.0, 0.01, 0.0],
            "velocity = [0.5, 0, 0]\nspin = [0, 0, -50]",
        );
        let out = Case::new(&format!(
            "time.duration = 1\ncontact.friction = 0.5\n{FLOOR}\n{roller}"
        ))
        .run("implicit", &[]);
        let moved = vector(out.table("motion.csv").last().unwrap(), ["dx", "dy", "dz"]);
        assert!(moved.distance(DVec3::X * 0.5) < 1e-4, "{shape}: {moved}");
    }
}

#[test]
fn a_capsule_rests_along_two_others() {
    let (log, height) = (
        "{ capsule = { radius = 0.01, length = 0.1 } }",
        0.01 * (1.0 + 3_f64.sqrt()),
    );
    let logs = [
        ("left", [-0.01, 0.01, 0.0]),
        ("right", [0.01, 0.01, 0.0]),
        ("top", [0.0, height, 0.01]),
    ]
    .map(|(name, place)| rigid(name, log, place, ""));
    let out = Case::new(&format!(
        "time.duration = 0.4\ncontact.friction = 0.8\n{FLOOR}\n{}",
        logs.concat()
    ))
    .run("implicit", &[]);
    assert!(longest(&out.displacements("top")) < 1e-5);
    let weight = out.summary()["bodies"][2]["mass"].as_f64().unwrap() * G;
    assert_near(
        out.force("top", "left").y,
        weight / 2.0,
        0.01,
        "one log's share",
    );
}

#[test]
fn a_rope_crosses_itself_at_its_full_thickness() {
    // Three quarters of a turn, and back over the start, in segments as short as the radius.
    let (mut file, count) = (String::new(), 70);
    for k in 0..=count {
        let t = 5.6 * (f64::from(k) / f64::from(count) - 0.5);
        writeln!(
            file,
            "v {} {} {}",
            0.02 * (t - 2.4 * t.sin()),
            0.018 + 0.004 * t,
            0.045 * t.cos()
        )
        .unwrap();
    }
    (1..=count).for_each(|k| writeln!(file, "l {k} {}", k + 1).unwrap());
    let scene = format!(
        "time.duration = 0.32\ncontact.friction = 0.6\n{FLOOR}\n[[body]]\nname = 'rope'\nkind = 'rod'\nmesh = 'rope.obj'\n\
         material = {{ density = 1000, young = 1e6, radius = 0.004, bending = 1e-7, air_drag = 10 }}"
    );
    let out = Case::new(&scene)
        .with("rope.obj", file)
        .run("implicit", &[]);
    let points = out.positions(&out.last_frame(), "rope");
    let gaps = points[..25]
        .iter()
        .flat_map(|a| points[45..].iter().map(|b| a.distance(*b)));
    let least = gaps.fold(f64::INFINITY, f64::min) / 0.008;
    assert!((0.97..1.15).contains(&least), "{least}");
}

#[test]
fn a_lid_that_is_hinged_to_a_box_comes_to_rest_on_it() {
    let hinge = "pin = [{ name = 'hinge', to = 'box', region = { box = { min = [-1e-6, 0.09, -1], max = [1e-6, 0.1001, 1] } } }]";
    // Its lower left edge lies on the box, and it leans at 45°.
    let half = 0.5_f64.sqrt();
    let place = [(0.04 - 0.005) * half, 0.1 + (0.04 + 0.005) * half, 0.0];
    let lid = rigid(
        "lid",
        "{ box = { size = [0.08, 0.01, 0.08] } }",
        place,
        &format!("rotate = {{ axis = [0, 0, 1], degrees = 45 }}\n{hinge}"),
    );
    let base = rigid(
        "box",
        "{ box = { size = [0.1, 0.1, 0.1] } }",
        [0.05, 0.05, 0.0],
        "",
    );
    let out = Case::new(&format!(
        "time.duration = 0.6\ncontact.friction = 0.5\n{FLOOR}\n{base}{lid}"
    ))
    .run("implicit", &[]);
    let centre = mean(&out.positions(&out.last_frame(), "lid"));
    assert!((centre.y - 0.105).abs() < 1e-4, "{centre}");
}

#[test]
fn a_glancing_ball_drives_another_along_the_line_of_their_centres() {
    let ball = "{ sphere = { radius = 0.03 } }";
    for distance in [0.2, 0.213] {
        let balls = [
            rigid("cue", ball, [-distance, 0.0, 0.0], "velocity = [4, 0, 0]"),
            rigid("struck", ball, [0.0, 0.0, 0.03], ""),
        ];
        let out = Case::new(&format!(
            "gravity = [0, 0, 0]\ntime.duration = 0.2\n{}",
            balls.concat()
        ))
        .run("implicit", &[]);
        let way = mean(&out.displacements("struck"));
        assert_near(way.z.atan2(way.x).to_degrees(), 30.0, 0.05, "the angle");
    }
}

#[test]
fn a_rolling_cylinder_keeps_its_energy() {
    let wheel = rigid(
        "wheel",
        "{ cylinder = { radius = 0.03, length = 0.05 } }",
        [0.0, 0.03, 0.0],
        "velocity = [3, 0, 0]\nspin = [0, 0, -100]",
    );
    let rows = Case::new(&format!(
        "time.duration = 0.8\ncontact.friction = 0.5\n{FLOOR}\n{wheel}"
    ))
    .run("implicit", &[])
    .table("energy.csv");
    let total = |row: usize| rows[row]["total"].parse::<f64>().unwrap();
    for row in 1..rows.len() {
        assert!(
            (0.999..1.001).contains(&(total(row) / total(0))),
            "{}",
            total(row) / total(0)
        );
    }
}

#[test]
fn a_cylinder_rolls_down_a_slope_on_which_its_facets_would_rest() {
    let wheel = rigid("wheel", PIPE, [0.0, 0.05, 0.0], "");
    let slab = |width: f64| {
        format!(
            "[[body]]\nname = 'slab'\nkind = 'obstacle'\nshape.box.size = [1, 0.1, {width}]\ntranslate = [0, -0.05, 0]"
        )
    };
    // On its rims, and on its side across a rail.
    for ground in [FLOOR.to_owned(), slab(0.5), slab(0.03)] {
        for pull in [0.02, 0.3] {
            let out = Case::new(&format!("gravity = [{pull}, -9.8, 0]\ntime.duration = 1\ncontact.friction = 0.5\n{ground}\n{wheel}")).run("implicit", &[]);
            assert_near(
                mean(&out.displacements("wheel")).x,
                pull / 3.0,
                0.003,
                &ground,
            );
        }
    }
}

const PIPE: &str = "{ cylinder = { radius = 0.05, length = 0.1 } }";

#[test]
fn three_pipes_stand_only_with_enough_friction() {
    // It takes 2 − √3.
    let fall = 0.05 * 3_f64.sqrt();
    let pipes = [
        ("left", -0.05, 0.0),
        ("right", 0.05, 0.0),
        ("top", 0.0, fall),
    ]
    .map(|(name, x, y)| rigid(name, PIPE, [x, 0.05 + y, 0.0], ""));
    let case = Case::new(&format!("time.duration = 1\n{FLOOR}\n{}", pipes.concat()));
    for (friction, expected) in [(0.15, fall), (0.25, fall), (0.29, 0.0)] {
        let out = case.run("implicit", &[&format!("contact.friction={friction}")]);
        let found = -mean(&out.displacements("top")).y;
        assert!((found - expected).abs() < 2e-5, "{friction}: {found}");
    }
}

#[test]
fn a_can_stands_on_another_that_it_overhangs() {
    for offset in [5e-5, 1e-3, 0.02] {
        let cans = [("lower", 0.0, 0.05), ("upper", offset, 0.15)].map(|(name, x, y)| {
            rigid(
                name,
                PIPE,
                [x, y, 0.0],
                "rotate = { axis = [1, 0, 0], degrees = 90 }",
            )
        });
        let out = Case::new(&format!(
            "time.duration = 0.04\ncontact.friction = 0.5\n{FLOOR}\n{}",
            cans.concat()
        ))
        .run("implicit", &[]);
        assert!(longest(&out.displacements("upper")) < 1e-6, "{offset}");
    }
}

#[test]
fn a_cylinder_placed_on_a_facet_is_not_launched() {
    let wheel = rigid(
        "wheel",
        PIPE,
        [0.0, 0.049_91, 0.0],
        "rotate = { axis = [0, 0, 1], degrees = 3.46154 }",
    );
    let out = Case::new(&format!("time.duration = 0.1\n{FLOOR}\n{wheel}")).run("implicit", &[]);
    assert!(longest(&out.displacements("wheel")) < 2e-5);
}

#[test]
fn what_turns_meets_what_lies_on_its_arc() {
    let cube = |kind: &str| {
        format!(
            "[[body]]\nname = 'cube'\nkind = '{kind}'\nshape = {{ box = {{ size = [0.02, 0.02, 0.02] }} }}\n"
        )
    };
    let (bar, head) = (
        "{ box = { size = [0.4, 0.01, 0.01] } }",
        "gravity = [0, 0, 0]\ntime.duration = 0.08\n",
    );
    // The bar's tip reaches a millimetre into the post.
    let post = format!("{}translate = [0, 0, -0.209]\n", cube("obstacle"));
    for (spin, integrator) in [(24, "adaptive"), (150, "euler")] {
        let case = Case::new(&format!(
            "{head}{}{post}",
            rigid("bar", bar, [0.0; 3], &format!("spin = [0, {spin}, 0]"))
        ));
        let rows = case
            .run(
                "implicit",
                &[&format!("solver.implicit.integrator={integrator}")],
            )
            .table("energy.csv");
        let kinetic = |row: usize| rows[row]["kinetic"].parse::<f64>().unwrap();
        assert!(kinetic(2) < 0.9 * kinetic(0), "{integrator}");
    }
    let fan = format!(
        "[[body]]\nname = 'fan'\nkind = 'obstacle'\nshape = {bar}\nmotion = [{{ time = 0.08, rotate = {{ axis = [0, 1, 0], degrees = 720 }} }}]\n"
    );
    let loose = format!(
        "{}translate = [0.13, 0, -0.13]\nmaterial = {{ density = 1000 }}\n",
        cube("rigid")
    );
    let out = Case::new(&format!("{head}{fan}{loose}")).run("implicit", &[]);
    assert!(longest(&out.displacements("cube")) > 0.5);
}

#[test]
fn an_exact_fit_between_planes_asks_for_play() {
    let walls = "plane = [{ name = 'left', normal = [1, 0, 0], d = -0.02 }, { name = 'right', normal = [-1, 0, 0], d = -0.02 }]";
    let scene = Case::new(&format!(
        "time.duration = 0.04\n{walls}\n{}",
        rigid("ball", "{ sphere = { radius = 0.02 } }", [0.0; 3], "")
    ));
    let refusal = scene
        .load(&[])
        .and_then(|scene| scene.solver().map(drop))
        .unwrap_err()
        .to_string();
    assert!(refusal.contains("m of play"), "{refusal}");
}
