//! Every law, as recorded into the shaders, against its closed form and the CPU.

use deformable_model::{
    Body, BodyKind, ElasticModel, Material, Mesh, MooneyRivlin, Motion, MotionKey, Ogden, Scene,
    Solver, Source, Yeoh,
};

use crate::common::*;

/// Each with its nominal stress at twice the length, where `Ī₁ − 3 = 2` and `2 (λ − λ⁻²) = 3.5`.
pub(crate) fn rubbers() -> [(Material, f64); 6] {
    let of_young = |model, poisson| {
        let mut material = Material::new(1000.0, 1e5, poisson);
        material.model = model;
        material
    };
    let rubber = |model| Material::hyperelastic(1000.0, model, 0.499);
    let (mu, alpha) = ([4e4, 2e3, 1e3], [1.3, 5.0, -2.0]);
    let ogden = |k: usize| {
        2.0 * mu[k] / alpha[k] * (2_f64.powf(alpha[k] - 1.0) - 2_f64.powf(-alpha[k] / 2.0 - 1.0))
    };
    [
        (of_young(ElasticModel::Corotated, 0.3), 1e5),
        (of_young(ElasticModel::NeoHookean, 0.0), 1.5 * 5e4),
        (of_young(ElasticModel::NeoHookean, 0.499), 3.5 * 1e5 / 6.0),
        (
            rubber(ElasticModel::Yeoh(Yeoh::new(2e4, 2e3, 100.0).unwrap())),
            3.5 * (2e4 + 4.0 * 2e3 + 12.0 * 100.0),
        ),
        (
            rubber(ElasticModel::MooneyRivlin(
                MooneyRivlin::new(2e4, 1e4).unwrap(),
            )),
            3.5 * (2e4 + 1e4 / 2.0),
        ),
        (
            rubber(ElasticModel::Ogden(Ogden::new(&mu, &alpha).unwrap())),
            (0..3).map(ogden).sum(),
        ),
    ]
}

/// A block or a sheet with sides of 0.1 m, free to thin, that pin 0 pulls by `strain` in 0.1 s.
fn pulled(kind: BodyKind, mut material: Material, strain: f64) -> Scene {
    let mesh = match kind {
        BodyKind::Solid => Mesh::cuboid([0.1; 3], [2, 1, 1]),
        _ => Mesh::sheet([0.1; 2], [2; 2]),
    };
    (material.air_drag, material.thickness) = (100.0, Some(1e-3));
    let mut body = Body::new("it", kind, mesh.unwrap(), material);
    body.self_contact = false;
    let grip = pin(&mut body, |point| point.x > 0.049);
    let key = MotionKey::at(0.1).translated([0.1 * strain, 0.0, 0.0]);
    (grip.axes, grip.motion) = ([true, false, false], Motion::new(&[key]).unwrap());
    for axis in 0..3 {
        let is_flat = kind == BodyKind::Shell && axis == 1;
        pin(&mut body, |point| is_flat || point[axis] < -0.049).axes = [0, 1, 2].map(|k| k == axis);
    }
    scene(vec![body], 0.0)
}

fn pull(solver: &mut dyn Solver) -> f64 {
    run(solver, 0.01, 0.25).forces.force(0, Source::Pin(0))[0]
}

fn assert_doubles(kind: BodyKind, area: f64) {
    for (material, stress) in rubbers() {
        let scene = pulled(kind, material, 1.0);
        let [found, on_cpu] = [pull(&mut gpu(&scene)), pull(&mut cpu(&scene))];
        // Automatic substeps leave Hooke's law 3% soft, on the CPU too.
        let is_hooke = material.model == ElasticModel::Corotated;
        assert_near(found, stress * area, if is_hooke { 0.04 } else { 0.03 });
        assert_near(found, on_cpu, 1e-3);
    }
}

#[test]
fn solids_at_twice_their_length_pull_as_their_law_says() {
    assert_doubles(BodyKind::Solid, 0.01);
}

#[test]
fn shells_at_twice_their_length_pull_as_their_law_says() {
    assert_doubles(BodyKind::Shell, 1e-4);
}

#[test]
fn a_small_strain_keeps_its_digits() {
    let (material, _) = rubbers()[5];
    let found = pull(&mut gpu(&pulled(BodyKind::Shell, material, 1e-4)));
    assert_near(found, material.young * 1e-4 * 1e-4, 0.03);
}

#[test]
fn substeps_follow_the_strain_whoever_looks_and_after_a_resume() {
    let mut light = rubbers()[3].0;
    light.density = 30.0;
    let scene = pulled(BodyKind::Shell, light, 1.0);
    let [mut unseen, mut watched, mut resumed] = [(); 3].map(|()| gpu(&scene));
    let mut counts = vec![0];
    for step in 1..=12 {
        let time = f64::from(step) * 0.01;
        unseen.step_to(time).unwrap();
        resumed.restore(&watched.checkpoint()).unwrap();
        resumed.step_to(time).unwrap();
        counts.push(run(&mut watched, 0.01, time).counters.iterations);
        assert_eq!(resumed.state(), watched.state());
    }
    assert_eq!(unseen.state(), watched.state());
    assert!(counts[12] - counts[11] > counts[1], "{counts:?}");
}

fn quadratic(mut scene: Scene) -> Scene {
    scene.bodies[0].make_quadratic().unwrap();
    scene
}

#[test]
fn quadratic_solids_at_twice_their_length_pull_as_their_law_says() {
    for (material, stress) in rubbers() {
        let scene = quadratic(pulled(BodyKind::Solid, material, 1.0));
        let [found, on_cpu] = [pull(&mut gpu(&scene)), pull(&mut cpu(&scene))];
        assert_near(found, stress * 0.01, 0.01);
        assert_near(found, on_cpu, 2e-3);
    }
}

#[test]
fn a_damped_quadratic_solid_resumes_to_the_bit() {
    let mut material = rubbers()[0].0;
    material.damping = 1e-3;
    let scene = quadratic(pulled(BodyKind::Solid, material, 0.3));
    let [mut whole, mut resumed] = [(); 2].map(|()| gpu(&scene));
    run(&mut whole, 0.01, 0.03);
    resumed.restore(&whole.checkpoint()).unwrap();
    for solver in [&mut whole, &mut resumed] {
        run(solver, 0.01, 0.05);
    }
    assert_eq!(resumed.state(), whole.state());
}
