use deformable_model::{
    Body, BodyKind, ElasticModel, Material, Mesh, Model, MooneyRivlin, Ogden, Part, Scene, Yeoh,
};
use glam::{DMat3, DVec3};

use super::Elasticity;
use super::elements::Elements;
use crate::hessian::{Hessian, dot};

const RATE: f64 = 50.0;

fn model(kind: BodyKind, law: ElasticModel, poisson: f64, damping: f64) -> Model {
    let mesh = match kind {
        BodyKind::Solid => Mesh::cuboid([3.0, 2.0, 1.0], [3, 2, 1]),
        BodyKind::Shell => Mesh::sheet([3.0, 3.0], [3, 3]),
        _ => Mesh::line(5.0, 5),
    };
    let mut material = match law.shear_modulus() {
        Some(_) => Material::hyperelastic(1.0, law, poisson),
        None => Material::new(1.0, 10.0, poisson),
    };
    (material.model, material.damping) = (law, damping);
    (material.thickness, material.radius) = (Some(0.5), Some(0.5));
    let mut body = Body::new("body", kind, mesh.unwrap(), material);
    (material.model, material.young) = (ElasticModel::Corotated, 30.0);
    body.parts.push(Part::new(vec![0, 1, 2], material));
    let mut scene = Scene::default();
    scene.bodies.push(body);
    Model::new(scene).unwrap()
}

fn elements_of(model: &Model) -> Vec<Box<dyn Elements>> {
    Elasticity::new(model).kinds
}

fn noise(count: usize, size: f64, seed: u64) -> Vec<DVec3> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count)
        .map(|_| DVec3::from([(); 3].map(|()| size * (random.f64() - 0.5))))
        .collect()
}

/// The rest shape mapped by `map`, turned, and shaken by `size`.
fn deformed(model: &Model, map: DVec3, size: f64) -> Vec<DVec3> {
    let (rest, turn) = (
        model.rest_positions(),
        DMat3::from_axis_angle(DVec3::ONE.normalize(), 2.0),
    );
    rest.iter()
        .zip(noise(rest.len(), size, 1))
        .map(|(&x, shake)| turn * (map * (DVec3::from(x) + shake)))
        .collect()
}

fn evaluate(elements: &mut dyn Elements, positions: &[DVec3]) -> (f64, Vec<DVec3>) {
    let mut gradient = vec![DVec3::ZERO; positions.len()];
    let energy = elements.evaluate(positions, RATE, &mut gradient);
    (energy.stored + energy.viscous, gradient)
}

fn hessian_times(
    elements: &mut dyn Elements,
    inertia: f64,
    projected: bool,
    vector: &[DVec3],
) -> Vec<DVec3> {
    let mut pairs = Vec::new();
    elements.pairs(inertia, &mut pairs);
    let mut hessian = Hessian::new(vector.len(), pairs.into_iter());
    elements.bind(&hessian);
    elements.add_hessian(RATE, projected, &mut hessian);
    hessian.finish();
    let mut product = vector.to_vec();
    hessian.multiply(vector, &mut product);
    elements.add_remainder(vector, &mut product);
    product
}

/// Central differences of the energy and the gradient along `direction`.
fn differences(
    elements: &mut dyn Elements,
    at: &[DVec3],
    direction: &[DVec3],
) -> (f64, Vec<DVec3>) {
    let [ahead, behind] = [1e-6, -1e-6].map(|step| {
        evaluate(
            elements,
            &at.iter()
                .zip(direction)
                .map(|(x, d)| x + d * step)
                .collect::<Vec<_>>(),
        )
    });
    (
        (ahead.0 - behind.0) / 2e-6,
        ahead
            .1
            .iter()
            .zip(behind.1)
            .map(|(a, b)| (a - b) / 2e-6)
            .collect(),
    )
}

fn assert_close(found: &[DVec3], expected: &[DVec3], case: &str) {
    let error: Vec<_> = found.iter().zip(expected).map(|(a, b)| a - b).collect();
    assert!(
        dot(&error, &error) < 1e-10 * dot(expected, expected),
        "{case}: {found:?} {expected:?}"
    );
}

fn cases(damping: f64) -> impl Iterator<Item = (String, Model)> {
    let laws = [
        ElasticModel::Corotated,
        ElasticModel::NeoHookean,
        ElasticModel::Yeoh(Yeoh::new(2.0, -0.1, 0.05).unwrap()),
        ElasticModel::MooneyRivlin(MooneyRivlin::new(1.5, 0.5).unwrap()),
        ElasticModel::Ogden(Ogden::new(&[4.0, 0.1, 0.2], &[1.3, 5.0, -2.0]).unwrap()),
    ];
    let materials = laws
        .into_iter()
        .flat_map(|law| [-0.4, 0.3, 0.47].map(|poisson| (law, poisson)));
    materials.flat_map(move |(law, poisson)| {
        let kinds = [BodyKind::Solid, BodyKind::Shell, BodyKind::Rod];
        let takes_law = move |&kind: &BodyKind| match kind {
            BodyKind::Rod => law == ElasticModel::Corotated,
            // With a negative λ, this law has no state of plane stress once a sheet is crushed.
            BodyKind::Shell => law != ElasticModel::NeoHookean || poisson > 0.0,
            _ => true,
        };
        kinds.into_iter().filter(takes_law).map(move |kind| {
            (
                format!("{kind:?} {law:?} {poisson}"),
                model(kind, law, poisson, damping),
            )
        })
    })
}

#[test]
fn gradients_match_differences_of_the_energy() {
    for (case, model) in cases(0.03) {
        for mut elements in elements_of(&model) {
            evaluate(
                &mut *elements,
                &deformed(&model, DVec3::new(1.1, 1.0, 0.9), 0.1),
            );
            elements.anchor(0.0, 1.0);
            for map in [DVec3::new(1.4, 0.8, 1.1), DVec3::splat(0.4)] {
                let at = deformed(&model, map, 0.3);
                let direction = noise(at.len(), 1.0, 2);
                let (expected, _) = differences(&mut *elements, &at, &direction);
                let slope = dot(&evaluate(&mut *elements, &at).1, &direction);
                assert!(
                    (slope / expected - 1.0).abs() < 1e-6,
                    "{case}: {slope} {expected}"
                );
            }
        }
    }
}

#[test]
fn stretching_hessians_are_exact_until_projected() {
    for (case, model) in cases(0.0).filter(|(case, _)| !case.starts_with("Rod")) {
        let stretching = &mut *elements_of(&model).remove(0);
        for map in [DVec3::new(1.4, 0.8, 1.1), DVec3::splat(0.4)] {
            let at = deformed(&model, map, 0.3);
            let direction = noise(at.len(), 1.0, 3);
            let (_, expected) = differences(stretching, &at, &direction);
            evaluate(stretching, &at);
            assert_close(
                &hessian_times(stretching, 0.0, false, &direction),
                &expected,
                &case,
            );
            let projected = dot(
                &hessian_times(stretching, 0.0, true, &direction),
                &direction,
            );
            assert!(
                projected >= dot(&expected, &direction).max(0.0) * (1.0 - 1e-6),
                "{case}"
            );
        }
    }
}

#[test]
fn a_turned_rest_shape_has_no_energy_and_an_exact_damped_hessian() {
    for (case, model) in cases(0.03) {
        for (mut elements, inertia) in [0.0, 1e9].into_iter().flat_map(|inertia| {
            elements_of(&model)
                .into_iter()
                .map(move |elements| (elements, inertia))
        }) {
            let at = deformed(&model, DVec3::ONE, 0.0);
            let direction = noise(at.len(), 1.0, 4);
            let (_, expected) = differences(&mut *elements, &at, &direction);
            assert!(evaluate(&mut *elements, &at).0.abs() < 1e-24, "{case}");
            assert_close(
                &hessian_times(&mut *elements, inertia, true, &direction),
                &expected,
                &case,
            );
        }
    }
}

#[test]
fn an_inverted_solid_has_no_finite_energy() {
    for (case, model) in cases(0.0).filter(|(case, _)| case.starts_with("Solid")) {
        let mirrored = deformed(&model, DVec3::new(1.0, -1.0, 1.0), 0.0);
        assert!(
            !evaluate(&mut *elements_of(&model).remove(0), &mirrored)
                .0
                .is_finite(),
            "{case}"
        );
    }
}
