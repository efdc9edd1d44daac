//! Gradients and Hessians against central differences across rebuilt sets, and their projections.

use std::sync::Arc;

use esp_potential::barrier::InversePower;
use esp_potential::{
    BlockMatrix, Blocks, ContactModel, Esp, Fade, Parameters, Projection, TriangleRule, Weighting,
    check_contact_model,
};
use glam::DVec3;

use crate::scenes::{Scene, is_semi_definite, updated, within};

fn variants() -> Vec<Parameters> {
    let base = within(0.2, 1.0);
    // The last point is off its face's plane, so its energy changes under translation.
    let rule = TriangleRule::new(
        [[1.0, 0.0, 0.0], [0.0, 0.5, 0.5], [0.2, 0.3, 0.51]],
        [1.0, 2.0, 0.5],
    )
    .unwrap();
    vec![
        within(0.2, 0.0),
        within(0.2, 0.4),
        base.clone().with_near_far(false),
        base.clone().with_face_rule(rule),
        base.clone()
            .with_fade(Fade::Wide)
            .with_weighting(Weighting::Area),
        base.clone().with_blocks(Blocks::Samples),
        base.with_barrier(Arc::new(InversePower::new(1.5).unwrap())),
    ]
}

fn hessian(scene: &Scene, parameters: &Parameters, projection: Projection) -> BlockMatrix {
    let (mesh, mut hessian) = (scene.mesh(), BlockMatrix::default());
    updated(&mesh, &scene.points, parameters)
        .0
        .hessian(&mesh, 1.0, projection, &mut hessian)
        .unwrap();
    hessian
}

#[test]
fn derivatives_match_differences() {
    for (seed, parameters) in (0..).zip(variants().iter().cycle().take(28)) {
        let scene = Scene::random(seed);
        let mesh = scene.thick_mesh(if seed % 2 == 0 { 0.0 } else { 0.002 });
        check_contact_model(
            &mut Esp::new(parameters.clone()),
            &mesh,
            &scene.points,
            1e-5,
        )
        .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}

#[test]
fn derivatives_match_differences_while_two_ends_fade() {
    let scene = Scene::polyline(&[[-0.002, 0.0, 0.0], [1.0, 0.1, 0.0]])
        .and(Scene::polyline(&[[0.0, -0.003, 0.05], [0.1, 1.0, 0.05]]));
    for parameters in variants() {
        check_contact_model(
            &mut Esp::new(parameters),
            &scene.mesh(),
            &scene.points,
            1e-5,
        )
        .unwrap();
    }
}

#[test]
fn projected_hessians_are_semi_definite() {
    for (seed, parameters) in (0..).zip(variants()) {
        let scene = Scene::random(seed);
        assert!(!is_semi_definite(&hessian(
            &scene,
            &parameters,
            Projection::None
        )));
        for projection in [Projection::Clamp, Projection::Abs] {
            assert!(
                is_semi_definite(&hessian(&scene, &parameters, projection)),
                "variant {seed}"
            );
        }
    }
}

#[test]
fn blocks_by_sample_keep_the_stiffness_of_a_lone_crossing() {
    let scene = Scene::crossed_rods(0.03).moved(|p| p + DVec3::Z * 0.1 * p.x);
    let [by_element, by_sample] = [Blocks::Elements, Blocks::Samples].map(|blocks| {
        hessian(
            &scene,
            &within(0.1, 1.0).with_blocks(blocks),
            Projection::Clamp,
        )
    });
    assert_eq!(by_element.block_count(), 16);
    for (expected, got) in by_element.triplets().zip(by_sample.triplets()) {
        assert!((expected.2 - got.2).abs() < 1e-10);
    }
}

#[test]
fn results_have_the_same_bits_on_any_number_of_threads() {
    let wavy = |p: DVec3| p + DVec3::Z * 0.002 * (30.0 * p.x).sin() * (20.0 * p.y).cos();
    let scene = Scene::sheet(30)
        .moved(wavy)
        .and(Scene::sheet(27).moved(|p| wavy(p) * 0.97 + 0.004));
    let (mesh, parameters) = (scene.mesh(), within(0.01, 1.0).with_blocks(Blocks::Samples));
    let run = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| {
                let ((mut model, value), mut gradient) = (
                    updated(&mesh, &scene.points, &parameters),
                    vec![[0.0; 3]; scene.points.len()],
                );
                model.add_gradient(&mesh, 1.0, &mut gradient).unwrap();
                (
                    value,
                    gradient,
                    hessian(&scene, &parameters, Projection::Clamp),
                )
            })
    };
    let single = run(1);
    assert!(single.0 > 0.0 && single == run(2) && single == run(5));
}
