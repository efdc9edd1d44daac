//! Cavities under a pressure, filled with liquid, and sealed with gas.

use std::f64::consts::PI;

use tangency::Existing;
use tangency_tests::{Case, Output, SOLVERS, assert_mentions, assert_near, mean};

const STATIC: &str = "gravity = [0, 0, 0]\ntime = { duration = 1, fps = 1, step = 1 }\nsolver.implicit.integrator = 'static'";

fn balloon(load: &str) -> Case {
    Case::new(&format!(
        "gravity = [0, 0, 0]\ntime = {{ duration = 1, fps = 10 }}\n[[body]]\nname = 'it'\nkind = 'shell'\nself_contact = false\n\
         shape = {{ sphere = {{ radius = 0.1, max_error = 1e-3 }} }}\n\
         material = {{ model = 'neo-hookean', density = 1000, young = 2.998e5, poisson = 0.499, thickness = 1e-3, air_drag = 50 }}\n\
         load = [{{ name = 'fluid', region = 'all', ramp = [[0, 0], [0.6, 1]], {load} }}]"
    ))
}

/// The pressure and the volume in each row of the table.
fn rows(out: &Output) -> Vec<[f64; 2]> {
    let table = out.table("cavities.csv");
    table
        .iter()
        .map(|row| ["pressure", "volume"].map(|column| row[column].parse().unwrap()))
        .collect()
}

/// That of a thin neo-Hookean sphere which has grown by this factor in volume.
fn balloon_pressure(growth: f64) -> f64 {
    2.0 * 1e5 * 1e-3 * (growth.cbrt().recip() - growth.cbrt().powi(-7)) / 0.1
}

#[test]
fn a_liquid_takes_a_balloon_past_its_peak() {
    for solver in SOLVERS {
        let rows = rows(&balloon("volume = 0.02").run(solver, &[]));
        let ([_, start], [pressure, volume]) = (rows[0], rows[10]);
        assert_near(volume - start, 0.02, 2e-3, solver);
        assert_near(pressure, balloon_pressure(volume / start), 0.03, solver);
        assert!(rows[3][0] > 1.1 * pressure, "{solver}: {rows:?}");
    }
}

#[test]
fn a_gas_follows_its_law_and_balances_the_wall() {
    for (solver, exponent, contact) in [
        ("implicit", 1.0, "multipliers"),
        ("implicit", 1.4, "ipc"),
        ("xpbd", 1.4, "multipliers"),
    ] {
        let case = balloon(&format!(
            "gas = {{ pressure = 5e4, exponent = {exponent} }}"
        ));
        let rows = rows(&case.run(solver, &[&format!("contact.model={contact}")]));
        let ([first, start], [pressure, volume]) = (rows[0], rows[10]);
        assert_eq!(first, 0.0);
        assert_near(
            volume / start,
            (151_325.0 / (101_325.0 + pressure)).powf(1.0 / exponent),
            if solver == "xpbd" { 1e-3 } else { 1e-9 },
            solver,
        );
        assert_near(pressure, balloon_pressure(volume / start), 0.05, solver);
    }
}

#[test]
fn a_run_with_a_liquid_resumes_bit_for_bit() {
    for solver in SOLVERS {
        let (case, out) = (balloon("volume = 0.004"), Output::default());
        for duration in ["time.duration=0.1", "time.duration=0.2"] {
            case.run_into(&out, Existing::Resume, solver, &[duration])
                .unwrap();
        }
        assert!(
            out.results() == case.run(solver, &["time.duration=0.2"]).results(),
            "{solver}"
        );
    }
}

/// An eighth of Lamé's sphere swells by 40 µm under 1 kPa.
#[test]
fn rollers_close_a_cavity_on_planes_of_symmetry() {
    let scenes =
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/tangency-cli/scenes");
    let read = |name: &str| std::fs::read_to_string(scenes.join(name)).unwrap();
    let text = read("lame.toml").replace(
        "pressure = 1e3",
        &format!("volume = {}", PI / 2.0 * 0.05 * 0.05 * 4e-5),
    );
    let case =
        Case::of_file(text).with("meshes/sphere-octant.msh", read("meshes/sphere-octant.msh"));
    let rows = rows(&case.run(
        "implicit",
        &[
            "time={ duration = 1, fps = 1, step = 1 }",
            "solver.implicit.integrator=static",
        ],
    ));
    assert_near(rows[0][1], PI / 6.0 * 0.05f64.powi(3), 0.02, "the volume");
    assert_near(rows[1][0], 1e3, 0.03, "the pressure");
    assert_mentions(
        &case.refusal(&["body.wall.pin=[]"]),
        &["load.gas", "open near", "leak"],
    );
}

/// Two sealed chambers share a wall, and one is pumped up.
#[test]
fn each_of_two_cavities_keeps_its_own_volume() {
    let cuboid = |[low, high]: [[i32; 3]; 2], first: i32| {
        let corner = |bits: usize| {
            [0, 1, 2]
                .map(|k| [low, high][bits >> (2 - k) & 1][k].to_string())
                .join(" ")
        };
        let faces = [
            [1, 2, 4, 3],
            [5, 7, 8, 6],
            [1, 5, 6, 2],
            [3, 4, 8, 7],
            [1, 3, 7, 5],
            [2, 6, 8, 4],
        ];
        let faces = faces.map(|face| {
            format!(
                "f {}\n",
                face.map(|corner| (first + corner).to_string()).join(" ")
            )
        });
        (0..8)
            .map(|bits| format!("v {}\n", corner(bits)))
            .chain(faces)
            .collect::<String>()
    };
    let obj = cuboid([[0, 0, 0], [32, 18, 18]], 0)
        + &cuboid([[5, 4, 4], [15, 14, 14]], 8)
        + &cuboid([[17, 4, 4], [27, 14, 14]], 16);
    let case = Case::new(&format!(
        "{STATIC}\n[[body]]\nname = 'it'\nkind = 'solid'\nmesh = 'two.obj'\nunit = 'mm'\nspacing = 0.012\nmaterial = {{ density = 1000, young = 1e5 }}\n\
         load = [{{ name = 'left', region.cavity = [0.009, 0.009, 0.009], volume = 2e-7 }}, {{ name = 'right', region.cavity = [0.023, 0.009, 0.009], volume = 0 }}]"
    ))
    .with("two.obj", obj);
    let out = case.run("implicit", &[]);
    let [_, _, [pumped, larger], [squeezed, same]] = rows(&out)[..] else {
        panic!("there are two rows for each frame")
    };
    assert_near(larger, 1.2e-6, 1e-4, "the pumped volume");
    assert_near(same, 1e-6, 1e-4, "the other");
    assert!(
        squeezed > 0.0 && pumped > 2.0 * squeezed,
        "{pumped} {squeezed}"
    );
    assert!(out.summary()["iterations"].as_u64().unwrap() <= 8);
    assert_mentions(
        &case.refusal(&["body.it.load.left.region=all"]),
        &["no hollow"],
    );
    assert_mentions(
        &case.refusal(&["body.it.load.left.pressure=1"]),
        &["give one of"],
    );
}

/// A thin neo-Hookean sphere holds `p = 2 G t (1/λ − 1/λ⁷) / r`.
#[test]
fn a_balloon_inflates_in_a_few_iterations_a_step() {
    let stretch = 1.2_f64;
    let pressure = 2.0 * 1e5 * 1e-3 * (stretch.recip() - stretch.powi(-7)) / 0.1;
    let out = Case::new(&format!(
        "{STATIC}\n[[body]]\nname = 'balloon'\nkind = 'shell'\nshape = {{ sphere = {{ radius = 0.1, max_error = 1e-3 }} }}\n\
         material = {{ model = 'neo-hookean', density = 1000, young = 2.998e5, poisson = 0.499, thickness = 1e-3 }}\n\
         load = [{{ name = 'air', region = 'all', pressure = {}, ramp = [[0, 0], [1, 1]] }}]", -pressure
    ))
    .run("implicit", &["time.step=0.2"]);
    let points = out.positions(&out.last_frame(), "balloon");
    let centre = mean(&points);
    let radius = points
        .iter()
        .map(|point| point.distance(centre))
        .sum::<f64>()
        / points.len() as f64;
    assert_near(radius, 0.1 * stretch, 0.01, "the radius");
    assert!(
        out.summary()["iterations"].as_u64().unwrap() <= 25,
        "{}",
        out.summary()["iterations"]
    );
}

#[test]
fn a_cavity_cannot_be_more_than_emptied() {
    assert_mentions(&balloon("volume = -1").refusal(&[]), &["draws off more"]);
    let doubled = ["body.it.load.fluid.ramp=[[0, 0], [1, 2]]"];
    assert_mentions(
        &balloon("gas.pressure = -6e4").refusal(&doubled),
        &["absolute pressure"],
    );
}
