//! Energies that are known exactly, and the symmetries of the potential.

use std::f64::consts::{LN_2, TAU};
use std::sync::Arc;

use esp_potential::barrier::{Barrier, ClampedLog, Derivatives, InversePower};
use esp_potential::{
    Candidates, CollisionMesh, ContactModel, Detector, Ipc, IpcVariant, Parameters, TriangleRule,
    Weighting,
};
use glam::{DQuat, DVec3};

use crate::scenes::{Scene, assert_close, barrier, built, energy, gradient, within};

fn polygon(sides: u32, radius: f64) -> Scene {
    let angle = |corner| TAU * f64::from(corner) / f64::from(sides);
    let points: Vec<_> = (0..sides)
        .map(|corner| {
            [
                radius * angle(corner).cos(),
                radius * angle(corner).sin(),
                0.0,
            ]
        })
        .collect();
    let mut ring = Scene::polyline(&points);
    ring.edges.push([sides - 1, 0]);
    ring
}

fn of_order(range: f64, order: usize) -> Parameters {
    within(range, 0.2).with_edge_order(order).unwrap()
}

fn midpoints() -> TriangleRule {
    TriangleRule::new(
        [[0.5, 0.5, 0.0], [0.0, 0.5, 0.5], [0.5, 0.0, 0.5]],
        [1.0; 3],
    )
    .unwrap()
}

#[test]
fn a_particle_over_a_mesh_has_the_energy_of_its_distance() {
    let mesh = Scene::sheet(1)
        .and(Scene::particle([0.3, 0.3, 0.05]))
        .mesh();
    for (near_far, rule) in [
        (true, TriangleRule::default()),
        (false, TriangleRule::default()),
        (true, midpoints()),
        (false, midpoints()),
    ] {
        let parameters = within(0.1, 0.2)
            .with_weighting(Weighting::Unit)
            .with_near_far(near_far)
            .with_face_rule(rule);
        assert_close(energy(&mesh, &parameters), LN_2 / 4.0, 1e-14);
    }
}

#[test]
fn blunt_convex_shapes_do_not_repel_themselves() {
    let mut square = Scene::polyline(&[
        [-1.0, -1.0, 0.0],
        [1.0, -1.0, 0.0],
        [1.0, 1.0, 0.0],
        [-1.0, 1.0, 0.0],
    ]);
    square.edges.push([3, 0]);
    for curve in [
        square,
        polygon(5, 1.0),
        polygon(6, 1.0),
        polygon(50, 1.0),
        Scene::polyline(&[[0.0; 3], [0.3, 0.1, 0.0]]),
    ] {
        for order in [1, 14] {
            assert!(built(&curve.flat_mesh(), &of_order(1.0, order)).is_empty());
        }
    }
    for (subdivisions, range) in [(2, 0.2), (2, 0.6), (3, 1.2)] {
        assert_eq!(
            built(&Scene::ball(subdivisions).mesh(), &within(range, 0.2)).term_count(),
            0
        );
    }
}

#[test]
fn sharp_corners_repel_themselves_and_narrow_rings_attract() {
    assert_close(
        energy(&polygon(3, 1.0).flat_mesh(), &of_order(0.5, 4)),
        0.19750349133401,
        1e-12,
    );
    assert!(energy(&polygon(24, 0.1).flat_mesh(), &of_order(0.5, 1)) < 0.0);
}

#[test]
fn parallel_squares_have_one_energy_however_they_are_meshed_and_sampled() {
    let mesh = Scene::sheet(3)
        .and(Scene::sheet(5).moved(|p| DVec3::new(1.0 - p.x, p.y, 0.015)))
        .mesh();
    for near_factor in [0.0, 0.2, 0.31, 1.0, 2.0] {
        for rule in [TriangleRule::default(), midpoints()] {
            let value = energy(&mesh, &within(0.1, near_factor).with_face_rule(rule));
            assert_close(value, 2.0 / 9.0 * barrier(0.015, 0.1), 1e-12);
        }
    }
}

#[test]
fn crossed_rods() {
    let (mesh, parameters) = (Scene::crossed_rods(0.05).mesh(), within(0.1, 1.0));
    assert_close(energy(&mesh, &parameters), 0.0192540883488874, 1e-13);
    assert_close(
        energy(&mesh, &parameters.with_near_far(false)),
        barrier(0.05, 0.1) / 4.0,
        1e-13,
    );
}

#[test]
fn a_plane_particle_is_felt_only_at_quadrature_points() {
    let mesh = Scene::polyline(&[[0.0; 3], [1.0, 0.0, 0.0]])
        .and(Scene::particle([0.5, 0.1, 0.0]))
        .flat_mesh();
    assert_close(
        energy(&mesh, &of_order(0.5, 2)),
        2.0 / 3.0 * barrier(0.1, 0.5),
        1e-14,
    );
    assert_eq!(energy(&mesh, &of_order(0.5, 1)), 0.0);
}

fn two_balls() -> Scene {
    let turn = DQuat::from_scaled_axis(DVec3::new(0.3, 0.2, 0.5));
    Scene::ball(2).and(Scene::ball(2).moved(|p| turn * p + DVec3::new(2.01, 0.1, 0.05)))
}

#[test]
fn without_crossings_the_mean_is_a_third_of_the_sum() {
    let (mesh, parameters) = (two_balls().mesh(), within(0.3, 0.0));
    assert!(energy(&mesh, &parameters) > 1e-3);
    assert_close(
        3.0 * energy(&mesh, &parameters),
        energy(&mesh, &parameters.with_near_far(false)),
        1e-13,
    );
}

#[test]
fn rigid_motion_and_renumbering_change_nothing() {
    let (scene, parameters) = (Scene::random(3), within(0.2, 1.0));
    let last = scene.points.len() as u32 - 1;
    let turn = DQuat::from_scaled_axis(DVec3::new(1.0, -0.4, 2.0));
    let points: Vec<_> = scene.points.iter().rev().copied().collect();
    let edges: Vec<_> = scene
        .edges
        .iter()
        .map(|&[a, b]| [last - b, last - a])
        .collect();
    let faces: Vec<_> = scene
        .faces
        .iter()
        .rev()
        .map(|&[a, b, c]| [last - b, last - a, last - c])
        .collect();
    let other = Scene::piece(&points, &edges, &faces).moved(|p| turn * p + 3.0);
    assert_close(
        energy(&other.mesh(), &parameters),
        energy(&scene.mesh(), &parameters),
        1e-11,
    );

    let forces: Vec<_> = gradient(&scene.mesh(), &parameters)
        .into_iter()
        .map(DVec3::from)
        .collect();
    let size: f64 = forces.iter().map(|force| force.length()).sum();
    let torque: DVec3 = forces
        .iter()
        .zip(&scene.points)
        .map(|(force, &point)| force.cross(point.into()))
        .sum();
    assert!(size > 1.0 && forces.iter().sum::<DVec3>().length() + torque.length() < 1e-12 * size);
}

#[test]
fn the_energy_scales_from_nanometres_to_kilometres() {
    for power in [0.0, 2.0] {
        let at_scale = |scale: f64| {
            let mut parameters = within(0.1 * scale, 1.0).with_edge_order(3).unwrap();
            if power > 0.0 {
                parameters = parameters.with_barrier(Arc::new(InversePower::new(power).unwrap()));
            }
            let solid = energy(
                &Scene::crossed_tetrahedra(0.25, 0.01)
                    .moved(|p| p * scale)
                    .mesh(),
                &parameters,
            );
            let flat = energy(
                &arc_over_line(8).moved(|p| p * scale).flat_mesh(),
                &parameters,
            );
            [
                solid * scale.powf(power - 2.0),
                flat * scale.powf(power - 1.0),
            ]
        };
        for scale in [1e-9, 1e-6, 1e3] {
            at_scale(scale)
                .into_iter()
                .zip(at_scale(1.0))
                .for_each(|(got, expected)| assert_close(got, expected, 1e-11));
        }
    }
}

/// IPC's function of the squared distance, as a function of the distance.
#[derive(Debug)]
struct OfSquares;

impl Barrier for OfSquares {
    fn evaluate(&self, d: f64, range: f64) -> Derivatives {
        let b = ClampedLog.evaluate(d * d, range * range);
        Derivatives::new(
            b.value,
            2.0 * d * b.first,
            4.0 * d * d * b.second + 2.0 * b.first,
        )
    }
}

#[test]
fn on_closed_curves_with_edges_beyond_the_range_order_one_is_twice_convergent_ipc() {
    let mesh: CollisionMesh<2> = polygon(17, 1.0)
        .and(polygon(23, 1.0).moved(|p| p + DVec3::new(2.02, 0.1, 0.0)))
        .flat_mesh();
    let (range, mut candidates) = (0.25, Candidates::default());
    let mut ipc = Ipc::new(range, IpcVariant::Convergent).unwrap();
    Detector::default()
        .find(
            &mesh,
            mesh.rest_positions(),
            ipc.search(&mesh),
            &mut candidates,
        )
        .unwrap();
    // The convergent variant also makes its barrier physical, by the factor range / range⁴.
    let expected = 2.0
        * ipc
            .update(&mesh, mesh.rest_positions(), &candidates)
            .unwrap()
        * range.powi(3);
    assert!(expected > 0.0);
    assert_close(
        energy(&mesh, &of_order(range, 1).with_barrier(Arc::new(OfSquares))),
        expected,
        1e-12,
    );
}

fn arc_over_line(edges: u32) -> Scene {
    let curve = |point: fn(f64) -> [f64; 3]| {
        Scene::polyline(
            &(0..=edges)
                .map(|i| point(1.2 * f64::from(i) / f64::from(edges) - 0.6))
                .collect::<Vec<_>>(),
        )
    };
    curve(|t| [t.sin(), 1.02 - t.cos(), 0.0]).and(curve(|t| [t, 0.0, 0.0]))
}

#[test]
fn refinement_converges_at_second_order() {
    for (edges, error) in [(8, 0.102), (16, 0.0268), (32, 0.00676), (64, 0.00169)] {
        let value = energy(&arc_over_line(edges).flat_mesh(), &of_order(0.1, 3));
        assert_close((value / 0.676645 - 1.0).abs(), error, 0.01);
    }
}
