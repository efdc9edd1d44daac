//! Quadratic tetrahedra, and pressure, on the implicit solver.

use tangency_tests::{Case, assert_mentions, assert_near, longest, mean, vector};

const STATIC: &str = "gravity = [0, 0, 0]\ntime = { duration = 1, fps = 1, step = 1 }\nsolver.implicit.integrator = 'static'";

fn bar(poisson: f64, cells: [u32; 3], more: &str) -> Case {
    Case::new(&format!(
        "{STATIC}\n[[body]]\nname = 'bar'\nkind = 'solid'\norder = 2\ntranslate = [0.1, 0.005, 0.005]\n\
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

#[test]
fn a_quadratic_block_weighs_on_the_floor_and_falls_as_any_other() {
    let case = Case::new(&crate::BLOCK.replace("kind = \"solid\"", "kind = \"solid\"\norder = 2"));
    let out = case.run("implicit", &["time.duration=1"]);
    assert_near(out.force("block", "floor").y, crate::G, 0.005, "the weight");
    assert_eq!(out.positions(&out.frame(0), "block").len(), 125);
    let out = case.run("implicit", &["plane=[]", "body.block.material.air_drag=0"]);
    assert_near(
        -mean(&out.displacements("block")).y,
        crate::G * 0.02,
        0.002,
        "the fall",
    );
    assert_mentions(&case.refusal(&["body.block.order=3"]), &["1 or 2"]);
    assert_mentions(
        &case.run("xpbd", &["time.duration=0.04"]).warnings(),
        &["order", "linear"],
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
