//! Beams, integrators and damping.

use std::f64::consts::{PI, TAU};

use deformable_implicit::Integrator;
use deformable_model::{Body, BodyKind, ElasticModel, Load, LoadKind, Material, Mesh, Source};

use crate::common::*;

/// The deflection of the end at x = 0.5 under `force`, with all up to `root` clamped.
fn tip_deflection(body: Body, root: f64, force: f64) -> f64 {
    let mut body = pinned(body, 0, -0.5, root);
    let tip = slab(&body, 0, 0.5, 0.5);
    body.loads.push(Load::new(
        "tip",
        tip.clone(),
        LoadKind::Force([0.0, -force, 0.0]),
    ));
    let frame = run(
        &mut try_solver(weightless(scene([body])), Integrator::Static).unwrap(),
        1.0,
        1,
    );
    assert_near(frame.forces.force(0, Source::Pin(0))[1], force, 2e-3);
    -tip.iter()
        .map(|&vertex| frame.positions[vertex as usize][1])
        .sum::<f64>()
        / tip.len() as f64
}

#[test]
fn strips_and_rods_bend_as_beams() {
    let mut material = Material::new(1000.0, 1e9, 0.0);
    (material.radius, material.thickness) = (Some(0.005), Some(0.005));
    let strip = Body::new(
        "strip",
        BodyKind::Shell,
        Mesh::sheet([1.0, 0.1], [20, 2]).unwrap(),
        material,
    );
    let rod = Body::new("rod", BodyKind::Rod, Mesh::line(1.0, 20).unwrap(), material);
    for (body, second_moment) in [
        (strip, 0.1 * 0.005f64.powi(3) / 12.0),
        (rod, PI * 0.005f64.powi(4) / 4.0),
    ] {
        let expected = 0.02 * 0.95f64.powi(3) / (3.0 * 1e9 * second_moment);
        assert_near(tip_deflection(body, -0.45, 0.02), expected, 0.01);
    }
}

#[test]
fn nearly_incompressible_solids_do_not_lock() {
    for model in [ElasticModel::Corotated, ElasticModel::NeoHookean] {
        let deflection = |poisson: f64, average_volume: bool| {
            let mut material = Material::new(1000.0, 1e7, poisson);
            (material.model, material.average_volume) = (model, average_volume);
            // The symmetry of a regular box would hide the locking.
            let mut mesh = Mesh::cuboid([1.0, 0.1, 0.1], [20, 3, 3]).unwrap();
            for (index, point) in mesh
                .positions
                .iter_mut()
                .enumerate()
                .filter(|entry| entry.1[0].abs() < 0.49)
            {
                let shake = |k: usize| 0.004 * ((3 * index + k) as f64).powi(2).sin();
                *point = [0, 1, 2].map(|k| point[k] + shake(k));
            }
            tip_deflection(
                Body::new("beam", BodyKind::Solid, mesh, material),
                -0.5,
                1.0,
            )
        };
        assert_near(deflection(0.499, true), deflection(0.3, true), 0.15);
        let [locked, free] = [false, true].map(|averaged| deflection(0.499, averaged));
        assert!(locked < 0.9 * free, "{locked} {free}");
    }
}

/// A mass of `ρ A L / 2` on a rod of stiffness `E A / L`, set moving: `ω = 2π`.
fn oscillator(integrator: Integrator, damping: f64, steps: u32) -> (f64, f64) {
    let mut material = Material::new(1000.0, 500.0 * TAU * TAU, 0.3);
    (material.radius, material.damping) = (Some(0.01), damping);
    let mut rod = pinned(
        Body::new("rod", BodyKind::Rod, Mesh::line(1.0, 1).unwrap(), material),
        0,
        -0.5,
        -0.5,
    );
    rod.velocity = [0.1, 0.0, 0.0];
    let frame = run(
        &mut try_solver(weightless(scene([rod])), integrator).unwrap(),
        1.0 / f64::from(steps),
        steps,
    );
    (
        (frame.positions[1][0] - 0.5) * TAU / 0.1,
        frame.velocities[1][0] / 0.1,
    )
}

#[test]
fn euler_is_of_first_order_and_bdf2_of_second() {
    for (integrator, ratio) in [(Integrator::Euler, 2.0), (Integrator::Bdf2, 4.0)] {
        let [coarse, fine] = [200, 400]
            .map(|steps| oscillator(integrator, 0.0, steps))
            .map(|(x, v)| x.hypot(v - 1.0));
        assert_near(coarse / fine, ratio, 0.05);
    }
}

#[test]
fn damping_gives_the_ratio_of_half_its_time_by_the_frequency() {
    let ratio = 0.01 * TAU / 2.0;
    assert_near(
        oscillator(Integrator::Bdf2, 0.01, 400).1,
        (-ratio * TAU).exp(),
        5e-3,
    );
}
