//! The implicit solver's choice of steps, on default settings.

use std::f64::consts::PI;

use tangency_tests::{Case, Output, assert_near, mean};

use crate::G;

fn column(out: &Output, name: &str) -> Vec<f64> {
    out.table("energy.csv")
        .iter()
        .map(|row| row[name].parse().unwrap())
        .collect()
}

fn block(more: &str) -> String {
    format!(
        "[[body]]\nname = 'block'\nkind = 'solid'\nshape = {{ box = {{ size = [0.1, 0.1, 0.1], cells = [2, 2, 2] }} }}\n{more}"
    )
}

#[test]
fn a_throw_follows_its_parabola() {
    let body = block("material = { density = 1000, young = 1e9 }\nvelocity = [1, 5, 0]");
    let out = Case::new(&format!("time.duration = 1\n{body}")).run("implicit", &[]);
    assert!((mean(&out.displacements("block")).y - (5.0 - G / 2.0)).abs() < 1e-3);
}

#[test]
fn a_spinning_solid_keeps_its_energy() {
    let body = block("material = { density = 1000, young = 1e8 }\nspin = [0, 40, 0]");
    let total = column(
        &Case::new(&format!("gravity = [0, 0, 0]\ntime.duration = 0.4\n{body}"))
            .run("implicit", &[]),
        "total",
    );
    assert_near(total[total.len() - 1], total[0], 0.01, "the energy");
}

#[test]
fn rubber_bounces_and_gains_no_energy() {
    let body =
        block("material = { density = 1000, young = 1e6, poisson = 0 }\ntranslate = [0, 0.25, 0]\norder = 1")
            .replace("[2, 2, 2]", "[1, 12, 1]");
    let out = Case::new(&format!(
        "time.duration = 0.48\nplane = [{{ name = 'floor', normal = [0, 1, 0] }}]\n{body}"
    ))
    .run("implicit", &[]);
    let (total, gravity) = (column(&out, "total"), column(&out, "gravity"));
    assert!(
        total.iter().all(|&energy| energy <= total[0] * 1.001),
        "{total:?}"
    );
    assert!(gravity[10] > 0.75 * gravity[0], "{gravity:?}");
}

#[test]
fn a_block_rebounds_from_a_low_drop_too() {
    let body = block("material = { density = 1000, young = 1e6 }\ntranslate = [0, 0.055, 0]");
    let out = Case::new(&format!("time = {{ duration = 0.1, fps = 100 }}\ncontact.friction = 0.5\nplane = [{{ name = 'floor', normal = [0, 1, 0] }}]\n{body}")).run("implicit", &[]);
    // XPBD, whose substeps resolve the impact, gives 54%.
    let highest = column(&out, "gravity")[5..]
        .iter()
        .fold(0.0, |most, energy| f64::max(most, energy / G - 0.05));
    assert_near(highest, 0.54 * 0.005, 0.15, "the rebound");
}

#[test]
fn a_stiff_body_at_rest_takes_whole_steps() {
    let body = block("material = { density = 7800, young = 2e11 }\ntranslate = [0, 0.05, 0]");
    let out = Case::new(&format!(
        "time.duration = 1\nplane = [{{ name = 'floor', normal = [0, 1, 0] }}]\n{body}"
    ))
    .run("implicit", &[]);
    assert!(out.summary()["steps"].as_u64().unwrap() < 115);
}

#[test]
fn a_blow_within_a_step_gives_its_impulse() {
    let blow = "load = [{ name = 'blow', region = 'all', force = [500, 0, 0], ramp = [[0.0132, 0], [0.0134, 1], [0.0136, 0]] }]";
    let body = block(&format!(
        "material = {{ density = 1000, young = 1e9 }}\n{blow}"
    ));
    let kinetic = column(
        &Case::new(&format!(
            "gravity = [0, 0, 0]\ntime.duration = 0.04\n{body}"
        ))
        .run("implicit", &[]),
        "kinetic",
    );
    assert_near((2.0 * kinetic[1]).sqrt(), 0.1, 0.02, "the speed");
}

#[test]
fn a_straight_strut_buckles() {
    let case = Case::new(
        r#"
        gravity = [0, 0, 0]
        time = { duration = 2, fps = 5 }
        [[body]]
        name = "strut"
        kind = "rod"
        shape = { line = { length = 1, cells = 24 } }
        material = { density = 1000, young = 1e9, radius = 0.005, air_drag = 50 }
        pin = [
          { name = "foot", region = { vertices = [0] } },
          { name = "head", region = { vertices = [24] }, motion = [{ time = 0.4, translate = [-0.01, 0, 0] }] },
        ]
        "#,
    );
    let euler = PI * PI * 1e9 * PI * 0.005_f64.powi(4) / 4.0;
    for model in ["contact.model=multipliers", "contact.model=esp"] {
        assert_near(
            case.run("implicit", &[model]).force("strut", "foot").x,
            euler,
            0.03,
            model,
        );
    }
}

#[test]
fn a_small_vibration_keeps_its_period_and_its_energy() {
    // A bar that is fixed at one end has the period `4 L / c`: here five steps.
    let case = Case::new(
        r#"
        gravity = [0, 0, 0]
        time = { duration = 0.4, fps = 100 }
        [[body]]
        name = "bar"
        kind = "solid"
        shape = { box = { size = [1, 0.2, 0.2], cells = [4, 1, 1] } }
        material = { density = 1000, young = 6.4e6, poisson = 0 }
        pin = [{ name = "wall", region = { box = { min = [-1, -1, -1], max = [-0.499, 1, 1] } } }]
        load = [{ name = "pull", region = "all", force = [100, 0, 0], ramp = [[0, 0], [0.0125, 1], [0.025, 0]] }]
        "#,
    );
    let out = case.run("implicit", &[]);
    let energy = |frame: usize| column(&out, "kinetic")[frame] + column(&out, "elastic")[frame];
    assert_near(
        energy(40),
        energy(5),
        0.15,
        "the energy after seven periods",
    );
    let end = |frame| mean(&out.positions(&out.frame(frame), "bar")).x;
    assert_near(
        end(38) - end(0),
        end(3) - end(0),
        0.3,
        "the swing after seven periods",
    );
}

#[test]
fn a_falling_bar_goes_on_ringing() {
    // A free bar has the period `2 L / c`: here five steps.
    let case = Case::new(
        r#"
        time = { duration = 0.4, fps = 100 }
        [[body]]
        name = "bar"
        kind = "solid"
        shape = { box = { size = [1, 0.2, 0.2], cells = [4, 1, 1] } }
        material = { density = 1000, young = 1.6e6, poisson = 0 }
        load = [
            { name = "left", region = { box = { min = [-1, -1, -1], max = [-0.2, 1, 1] } }, force = [-50, 0, 0], ramp = [[0, 0], [0.0125, 1], [0.025, 0]] },
            { name = "right", region = { box = { min = [0.2, -1, -1], max = [1, 1, 1] } }, force = [50, 0, 0], ramp = [[0, 0], [0.0125, 1], [0.025, 0]] },
        ]
        "#,
    );
    let elastic = column(&case.run("implicit", &[]), "elastic");
    let [early, late] = [5, 35].map(|first| elastic[first..first + 5].iter().sum::<f64>());
    assert_near(late, early, 0.2, "the elastic energy over a period");
}
