//! Limits: the ends of edges, the edge of the range, contact, and parallel edges.

use std::sync::Arc;

use esp_potential::barrier::InversePower;
use esp_potential::{ContactError, Fade, Potential, Projection};
use glam::DVec3;

use crate::scenes::{Scene, assert_close, built, energy, gradient, is_semi_definite, within};

#[test]
fn a_crossing_leaves_the_end_of_an_edge_smoothly() {
    for (power, first, largest_change) in [
        (None, [0.115846577818, 9.31482326195], [2.376e-5, 1.642]),
        (
            Some(1.0),
            [7.8345196545, 1062.98748197],
            [1.843e-5, 0.04351],
        ),
        (Some(2.0), [783.45196545, 202251.625864], [1.386e-3, 1.553]),
    ] {
        let barrier = power.map(|power| Arc::new(InversePower::new(power).unwrap()));
        let parameters = barrier
            .into_iter()
            .fold(within(0.1, 1.0), |parameters, barrier| {
                parameters.with_barrier(barrier)
            });
        let at = |step: i32| {
            let mesh =
                Scene::crossed_tetrahedra(10f64.powf(-16.0 + 11.0 * f64::from(step) / 24.0), 0.01)
                    .mesh();
            [
                energy(&mesh, &parameters),
                gradient(&mesh, &parameters)
                    .as_flattened()
                    .iter()
                    .map(|g| g * g)
                    .sum::<f64>()
                    .sqrt(),
            ]
        };
        for which in 0..2 {
            assert_close(at(0)[which], first[which], 1e-10);
            assert_close(
                (0..25)
                    .map(|step| (at(step)[which] - at(0)[which]).abs())
                    .fold(0.0, f64::max),
                largest_change[which],
                1e-3,
            );
        }
    }
    let (mesh, parameters) = (
        Scene::crossed_tetrahedra(0.25, 0.01).mesh(),
        within(0.1, 1.0),
    );
    assert_close(energy(&mesh, &parameters), 0.11109058552038, 1e-12);
    assert_close(
        built(&mesh, &parameters)
            .minimum_distance_squared(&mesh, mesh.rest_positions())
            .unwrap(),
        1e-4,
        1e-12,
    );
}

fn rod_over_joint(x: f64) -> Scene {
    Scene::polyline(&[[x, -1.0, 0.01], [x, 1.0, 0.01]]).and(Scene::polyline(&[
        [-1.0, 0.0, 0.0],
        [0.0; 3],
        [1.0, 0.0, 0.0],
    ]))
}

#[test]
fn the_wide_fade_softens_the_bump_at_a_joint() {
    let parameters = within(0.1, 0.2);
    for (x, expected) in [(0.0, 0.466), (0.001, 0.594), (0.1, 0.155)] {
        assert_close(
            energy(&rod_over_joint(x).mesh(), &parameters),
            expected,
            3e-3,
        );
    }
    let steepest = |fade| {
        let push = |step| {
            gradient(
                &rod_over_joint(1e-4 * f64::from(step)).mesh(),
                &parameters.clone().with_fade(fade),
            )
        };
        (1..200)
            .map(push)
            .map(|gradient| (gradient[0][0] + gradient[1][0]).abs())
            .fold(0.0, f64::max)
    };
    assert!(steepest(Fade::Wide) < steepest(Fade::Narrow) / 4.0);
}

#[test]
fn nothing_jumps_as_a_vertex_comes_into_range_or_the_near_factor_changes() {
    let with_particle = |gap: f64| {
        Scene::crossed_rods(0.01)
            .and(Scene::particle([0.0, 0.0, -gap]))
            .mesh()
    };
    for near_factor in [0.2, 1.0, 2.0] {
        let [inside, outside] = [0.1 - 1e-9, 0.1 + 1e-9]
            .map(|gap| energy(&with_particle(gap), &within(0.1, near_factor)));
        assert_close(inside, outside, 1e-12);
    }
    for (below, above) in [(1.0 - 1e-9, 1.0 + 1e-9), (2.0 - 1e-9, 2.0)] {
        let [below, above] =
            [below, above].map(|factor| energy(&with_particle(0.07), &within(0.1, factor)));
        assert_close(below, above, 1e-8);
    }
}

#[test]
fn touching_is_infinite_and_has_no_derivatives() {
    let parameters = within(0.1, 0.2);
    for scene in [
        Scene::sheet(1).and(Scene::particle([0.25, 0.25, 0.0])),
        Scene::crossed_rods(0.0),
    ] {
        let mesh = scene.mesh();
        assert_eq!(energy(&mesh, &parameters), f64::INFINITY);
        let refused = Potential::new(parameters.clone()).gradient(
            &built(&mesh, &parameters),
            &mesh,
            &scene.points,
        );
        assert!(matches!(refused, Err(ContactError::Touching { .. })));
    }
}

#[test]
fn the_rim_of_a_sheet_repels_within_its_plane() {
    let mesh = Scene::sheet(1)
        .and(Scene::particle([1.02, 0.4, 0.0]))
        .mesh();
    let force = -DVec3::from(gradient(&mesh, &within(0.1, 0.2))[4]);
    assert!(force.normalize().abs_diff_eq(DVec3::X, 1e-12));
}

#[test]
fn nearly_parallel_edges_cross_at_the_right_place() {
    let a = [
        [
            -0.2270162012615336,
            -0.03709753869617392,
            0.2489799983808509,
        ],
        [-0.954358625664089, -0.5457171028036278, 1.0400682050760843],
    ];
    let b = [
        [
            -0.3555862578986184,
            -0.12718485650007386,
            0.3889251878646057,
        ],
        [-0.9485966394721941, -0.5418680548438224, 1.033908195533616],
    ];
    let (mesh, parameters) = (
        Scene::polyline(&a).and(Scene::polyline(&b)).mesh(),
        within(0.01, 0.2),
    );
    let value = energy(&mesh, &parameters);
    assert!(value > 0.0 && value.is_finite());
    let points = built(&mesh, &parameters)
        .sample_points(&mesh, mesh.rest_positions())
        .unwrap();
    for ((point, [start, end]), along) in points[points.len() - 2..]
        .iter()
        .zip([a, b])
        .zip([0.42851486912107406, 0.3086223761078891])
    {
        assert!(((point[0] - start[0]) / (end[0] - start[0]) - along).abs() < 1e-3);
    }
}

#[test]
fn parallel_and_aligned_cells_have_finite_derivatives() {
    let parameters = within(0.1, 1.0);
    for tilt in [0.0, 1e-16, 1e-12, 1e-8, 2e-8, 1e-6, 1e-3] {
        let rods = Scene::polyline(&[[0.0; 3], [1.0, 0.0, 0.0]])
            .and(Scene::polyline(&[[0.1, -tilt, 0.01], [0.9, tilt, 0.01]]));
        let sheets = Scene::sheet(2).and(
            Scene::sheet(2)
                .moved(|p| DVec3::new(p.x + tilt * (p.y - 0.3), p.y - tilt * (p.x - 0.2), 0.01)),
        );
        for mesh in [rods.mesh(), sheets.mesh()] {
            assert!(energy(&mesh, &parameters) > 0.0);
            assert!(
                gradient(&mesh, &parameters)
                    .as_flattened()
                    .iter()
                    .all(|part| part.is_finite())
            );
            let hessian = Potential::new(parameters.clone()).hessian(
                &built(&mesh, &parameters),
                &mesh,
                mesh.rest_positions(),
                Projection::Clamp,
            );
            assert!(is_semi_definite(&hessian.unwrap()), "at a tilt of {tilt}");
        }
    }
}

#[test]
fn collapsed_cells_act_as_what_is_left() {
    let parameters = within(0.1, 1.0);
    let over = |below: Scene| {
        energy(
            &below.and(Scene::particle([0.5, 0.03, 0.04])).mesh(),
            &parameters,
        )
    };
    let line = [[0.0; 3], [1.0, 0.0, 0.0], [0.25, 0.0, 0.0]];
    assert_close(
        over(Scene::polyline(&line[..2])),
        crate::scenes::barrier(0.05, 0.1),
        1e-13,
    );
    let sliver = Scene::piece(&line, &[], &[[0, 1, 2]]).mesh();
    let field = esp_potential::PointField::new(sliver, parameters).unwrap();
    assert_close(
        field.value([0.5, 0.03, 0.04]).unwrap(),
        crate::scenes::barrier(0.05, 0.1),
        1e-13,
    );
}
