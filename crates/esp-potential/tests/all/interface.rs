//! Parameters, sets, listings and errors.

use std::sync::Arc;

use esp_potential::barrier::{Barrier, Derivatives};
use esp_potential::{
    BlockMatrix, Candidates, Collisions, ContactError, ContactModel, Detector, Integration,
    Parameters, Potential, Projection, Search, TriangleRule, Weighting,
};
use glam::DVec3;

use crate::scenes::{
    Scene, assert_close, built, energy, gradient, is_semi_definite, updated, within,
};

#[test]
fn bad_parameters_are_named() {
    let base = || Parameters::new(0.1).unwrap();
    let flat = Scene::crossed_rods(0.0).flat_mesh();
    let errors = [
        Parameters::new(0.0).unwrap_err(),
        Parameters::new(f64::INFINITY).unwrap_err(),
        base().with_near_factor(2.5).unwrap_err(),
        base().with_near_factor(f64::NAN).unwrap_err(),
        base().with_edge_order(usize::MAX).unwrap_err(),
        Collisions::new()
            .build(
                &flat,
                flat.rest_positions(),
                &base().with_edge_order(0).unwrap(),
            )
            .unwrap_err(),
    ];
    insta::assert_snapshot!(errors.map(|error| error.to_string()).join("\n"));
    assert!(
        energy(
            &Scene::crossed_rods(0.01).mesh(),
            &base().with_edge_order(0).unwrap()
        ) > 0.0
    );
}

#[test]
fn bad_arrays_and_foreign_sets_are_refused() {
    let (mesh, parameters) = (
        Scene::crossed_tetrahedra(0.25, 0.01).mesh(),
        within(0.1, 1.0),
    );
    let (mut collisions, potential, x) = (
        built(&mesh, &parameters),
        Potential::new(parameters.clone()),
        mesh.rest_positions(),
    );
    let mut broken = x.to_vec();
    broken[5][1] = f64::NAN;
    let other_rule = Potential::new(
        parameters
            .clone()
            .with_face_rule(TriangleRule::new([[1.0, 0.0, 0.0]], [1.0]).unwrap()),
    );
    let errors = [
        potential.value(&collisions, &mesh, &x[..7]).unwrap_err(),
        potential.gradient(&collisions, &mesh, &broken).unwrap_err(),
        potential
            .value(&collisions, &Scene::crossed_tetrahedra(0.5, 0.01).mesh(), x)
            .unwrap_err(),
        other_rule.value(&collisions, &mesh, x).unwrap_err(),
        updated(&mesh, x, &parameters)
            .0
            .add_gradient(&mesh, 1.0, &mut [[0.0; 3]; 2])
            .unwrap_err(),
        collisions.build(&mesh, &broken, &parameters).unwrap_err(),
    ];
    insta::assert_snapshot!(errors.map(|error| error.to_string()).join("\n"));
    assert!(collisions.is_empty() && collisions.candidate_count() == 0);
    assert_eq!(other_rule.value(&collisions, &mesh, x), Ok(0.0));
}

#[test]
fn candidates_may_be_swept_or_wider_but_not_incomplete() {
    let (scene, parameters) = (Scene::random(4), within(0.2, 1.0));
    let (mesh, end) = (scene.mesh(), scene.clone().moved(|p| p * 1.3 + p.x).points);
    let (mut detector, mut candidates, mut collisions) = (
        Detector::default(),
        Candidates::default(),
        Collisions::new(),
    );
    detector
        .find_swept(
            &mesh,
            &scene.points,
            &end,
            Search::new(0.5),
            &mut candidates,
        )
        .unwrap();
    collisions
        .build_from_candidates(&candidates, &mesh, &scene.points, &parameters)
        .unwrap();
    assert!(collisions.samples().eq(built(&mesh, &parameters).samples()));
    assert_eq!(collisions.candidate_count(), candidates.len());
    assert!(collisions.examined_count() >= collisions.samples().len());
    for needier in [
        within(0.6, 1.0),
        parameters.with_integration(Integration::BruteForce),
    ] {
        let outcome = collisions.build_from_candidates(&candidates, &mesh, &scene.points, &needier);
        assert!(matches!(
            outcome,
            Err(ContactError::IncompleteCandidates { .. })
        ));
    }
}

#[test]
fn an_empty_mesh_has_no_energy() {
    let (mesh, parameters) = (Scene::default().mesh(), within(0.1, 0.2));
    assert_eq!(
        (energy(&mesh, &parameters), gradient(&mesh, &parameters)),
        (0.0, vec![])
    );
    assert_eq!(
        built(&mesh, &parameters).minimum_distance_squared(&mesh, &[]),
        Ok(f64::INFINITY)
    );
    let (apart, mut hessian) = (Scene::crossed_rods(1.0).mesh(), BlockMatrix::default());
    updated(&apart, apart.rest_positions(), &parameters)
        .0
        .hessian(&apart, 1.0, Projection::Clamp, &mut hessian)
        .unwrap();
    assert_eq!(hessian, BlockMatrix::zeros(4));
}

#[test]
fn the_minimum_distance_counts_neighbours_in_the_mesh() {
    let mesh = Scene::piece(
        &[[0.0; 3], [1.0, 0.0, 0.0], [0.5, 0.03, 0.0]],
        &[],
        &[[0, 1, 2]],
    )
    .mesh();
    assert_close(
        built(&mesh, &within(0.1, 0.2))
            .minimum_distance_squared(&mesh, mesh.rest_positions())
            .unwrap(),
        9e-4,
        1e-12,
    );
}

#[test]
fn the_listing_shows_samples_and_terms() {
    let (mesh, parameters) = (
        Scene::crossed_rods(0.05)
            .and(Scene::particle([0.5, 0.0, -0.025]))
            .mesh(),
        within(0.1, 1.0),
    );
    insta::assert_snapshot!(
        built(&mesh, &parameters)
            .listing(&mesh, mesh.rest_positions(), &parameters)
            .unwrap()
    );
}

#[test]
fn one_term_alone_gives_the_energy_of_a_particle() {
    let scene = Scene::sheet(1).and(Scene::particle([0.3, 0.2, 0.05]));
    let (mesh, parameters) = (
        scene.mesh(),
        within(0.1, 0.2).with_weighting(Weighting::Unit),
    );
    let (collisions, potential) = (
        built(&mesh, &parameters),
        Potential::new(parameters.clone()),
    );
    let (term, rows) = (collisions.samples().next().unwrap().terms[0], [4, 0, 1, 2]);
    let stencil = rows.map(|vertex| scene.points[vertex]);
    let alone = potential.term(&term, &stencil, Projection::None).unwrap();
    assert_close(alone.value, energy(&mesh, &parameters), 1e-14);
    for (&row, &part) in rows.iter().zip(&alone.gradient) {
        assert!(DVec3::from(part).abs_diff_eq(gradient(&mesh, &parameters)[row].into(), 1e-12));
    }
    let whole = potential
        .hessian(&collisions, &mesh, &scene.points, Projection::None)
        .unwrap();
    assert_close(
        alone.hessian.row(0).1[0][2][2],
        whole.row(4).1[3][2][2],
        1e-12,
    );
    assert!(
        !is_semi_definite(&alone.hessian)
            && is_semi_definite(
                &potential
                    .term(&term, &stencil, Projection::Clamp)
                    .unwrap()
                    .hessian
            )
    );
    assert!(
        potential
            .term(&term, &stencil[..3], Projection::None)
            .is_err()
    );
}

#[test]
fn the_suggested_stiffness_carries_the_pressure_at_half_the_range() {
    let mesh = Scene::sheet(3)
        .and(Scene::sheet(3).moved(|p| p + DVec3::Z * 0.05))
        .mesh();
    for near_far in [true, false] {
        let parameters = within(0.1, 0.2).with_near_far(near_far);
        let stiffness = updated(&mesh, mesh.rest_positions(), &parameters)
            .0
            .suggested_stiffness(&mesh, 700.0)
            .unwrap();
        let force: f64 = gradient(&mesh, &parameters)[..16]
            .iter()
            .map(|part| stiffness * part[2])
            .sum();
        assert_close(force, 700.0, 1e-12);
    }
}

#[derive(Debug)]
struct Broken;

impl Barrier for Broken {
    fn evaluate(&self, _: f64, _: f64) -> Derivatives {
        Derivatives::new(1.0, f64::NAN, 0.0)
    }
}

#[test]
fn a_barrier_that_gives_nan_is_named() {
    let (mesh, parameters) = (
        Scene::crossed_rods(0.01).mesh(),
        within(0.1, 1.0).with_barrier(Arc::new(Broken)),
    );
    let error = Potential::new(parameters.clone())
        .value(&built(&mesh, &parameters), &mesh, mesh.rest_positions())
        .unwrap_err();
    assert!(error.to_string().contains("Broken"), "{error}");
}
