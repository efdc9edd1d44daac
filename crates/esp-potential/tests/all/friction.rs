//! Friction agrees with the normal force, and only ever takes energy away.

use esp_potential::{
    BodyForces, Coefficient, Coefficients, CollisionMesh, ContactModel, Friction, NormalLoads,
    Parameters,
};
use glam::{DQuat, DVec3};

use crate::scenes::{Scene, assert_close, updated, within};

const RANGE: f64 = 0.1;
const MU: f64 = 0.4;

/// Lagged friction, and the normal force on the last body.
fn lagged(mesh: &CollisionMesh, parameters: &Parameters) -> (Friction, DVec3) {
    let (mut model, _) = updated(mesh, mesh.rest_positions(), parameters);
    let (mut loads, mut forces, mut friction) = (
        NormalLoads::default(),
        BodyForces::default(),
        Friction::new(1e-4).unwrap(),
    );
    model.add_normal_loads(mesh, 3.0, &mut loads).unwrap();
    model.add_body_forces(mesh, 3.0, &mut forces).unwrap();
    friction
        .lag(
            mesh,
            &loads,
            Coefficients::Uniform(Coefficient::new(MU).unwrap()),
            None,
        )
        .unwrap();
    (
        friction,
        forces
            .iter()
            .last()
            .map_or(DVec3::ZERO, |row| row.force.into()),
    )
}

fn assert_coulomb(
    scene_at: impl Fn(f64) -> Scene,
    near_factors: &[f64],
    half_thickness: f64,
    tolerance: f64,
) {
    for &near_factor in near_factors {
        for share in [0.01, 0.02, 0.05, 0.1, 0.15, 0.19, 0.3, 0.5]
            .into_iter()
            .filter(|&share| share < near_factor || near_factors[0] == 0.0)
        {
            for near_far in [true, false] {
                let mesh =
                    scene_at(share * RANGE + 2.0 * half_thickness).thick_mesh(half_thickness);
                let (friction, normal) =
                    lagged(&mesh, &within(RANGE, near_factor).with_near_far(near_far));
                let slip = DVec3::new(0.6, 0.8, 0.0);
                let velocities: Vec<_> = mesh
                    .bodies()
                    .iter()
                    .map(|&body| (slip * f64::from(body)).to_array())
                    .collect();
                let mut drag = vec![[0.0; 3]; velocities.len()];
                friction.add_gradient(&velocities, &mut drag).unwrap();
                let total: f64 = drag
                    .iter()
                    .zip(&velocities)
                    .map(|(&drag, &velocity)| DVec3::from(drag).dot(velocity.into()))
                    .sum();
                assert!(normal.z.abs() > 0.0, "no contact at {share} of the range");
                assert_close(total, MU * normal.z.abs(), tolerance);
            }
        }
    }
}

#[test]
fn crossed_rods_slide_with_mu_times_the_normal_force() {
    assert_coulomb(Scene::crossed_rods, &[0.2, 1.0], 0.0, 1e-3);
    assert_coulomb(Scene::crossed_rods, &[0.2, 1.0], 0.05, 1e-3);
}

#[test]
fn crossed_tetrahedra_do() {
    assert_coulomb(
        |gap| Scene::crossed_tetrahedra(0.25, gap),
        &[0.2, 1.0],
        0.0,
        1e-3,
    );
}

#[test]
fn flat_sheets_do() {
    for tilt in [0.0, 0.05] {
        let upper = |gap: f64| {
            Scene::sheet(4).moved(|p| DVec3::new(1.0 - p.x, p.y, gap * (1.0 + tilt * p.x * p.y)))
        };
        assert_coulomb(
            |gap| Scene::sheet(7).and(upper(gap)),
            &[0.0, 0.2, 1.0],
            0.0,
            1e-3,
        );
    }
}

/// Contacts just beside a rim are oblique, so they rub more than their share of the weight. Here the range is
/// a sixth of the upper sheet's width, which makes the most of that.
#[test]
fn a_small_sheet_on_a_large_one_nearly_does() {
    let centred = Scene::sheet(4)
        .moved(|p| DQuat::from_rotation_z(0.4) * (p - DVec3::new(0.5, 0.5, 0.0)) * 0.6);
    let scene = |gap| Scene::sheet(5).and(centred.clone().moved(|p| p + DVec3::new(0.5, 0.5, gap)));
    assert_coulomb(scene, &[0.0, 0.2, 1.0], 0.0, 0.031);
}

#[test]
fn a_particle_on_a_sheet_does() {
    assert_coulomb(
        |gap| Scene::sheet(1).and(Scene::particle([0.3, 0.3, gap])),
        &[0.0, 0.2],
        0.0,
        1e-3,
    );
}

#[test]
fn friction_never_adds_energy() {
    let mut random = fastrand::Rng::with_seed(5);
    for seed in 0..30 {
        let scene = Scene::random(seed);
        let (friction, _) = lagged(&scene.mesh(), &within(0.3, 1.0));
        // One vertex at a time, so that no other contact can hide a negative one.
        for vertex in 0..scene.points.len() {
            let (mut velocities, mut drag) = (
                vec![[0.0; 3]; scene.points.len()],
                vec![[0.0; 3]; scene.points.len()],
            );
            velocities[vertex] = [(); 3].map(|()| random.f64() - 0.5);
            friction.add_gradient(&velocities, &mut drag).unwrap();
            assert!(DVec3::from(drag[vertex]).dot(velocities[vertex].into()) >= 0.0);
        }
        assert!(friction.len() > 10);
    }
}
