//! The cases that coal 3.0.3 gets wrong, numbered as in the API map.

use std::f64::consts::{FRAC_PI_2, PI};

use convex_support::*;
use fastrand::Rng;
use glam::{DVec3, dvec3};

use crate::common::*;
use crate::distance::check;
use crate::patch::{assert_same_points, on_floor, patch_of, positions};
use crate::support_set::{assert_ordered, set_along};

const HERE: &Pose = &Pose::IDENTITY;

fn turned(axis: DVec3, angle: f64, translation: [f64; 3]) -> Pose {
    Pose::from_axis_angle(axis, angle, translation).unwrap()
}

#[track_caller]
fn checked_distance(a: &dyn Support, b: &dyn Support, pose_b: &Pose) -> Contact {
    let (a, b) = (Placed::new(a, HERE), Placed::new(b, pose_b));
    let found = DistanceSolver::default().distance(a, b);
    check(&mut Rng::with_seed(1), a, b, &found, 1.0);
    found
}

#[test]
fn c1_a_triangle_uses_the_given_frame() {
    let triangle = Triangle::new([1.0, 1.0, 0.0], [3.0, 1.0, 0.0], [1.0, 2.0, 0.0]).unwrap();
    assert_same_points(
        &set_along(&triangle, DVec3::X, 1e-3),
        &[dvec3(3.0, 1.0, 0.0)],
        1e-14,
    );
    let pose = turned(DVec3::Z, 1.0, [5.0, 0.0, 0.0]);
    let corners = triangle
        .vertices()
        .map(|corner| pose.transform_point(corner).into());
    assert_same_points(
        &positions(&on_floor(&triangle, &pose, SetOptions::default())),
        &corners,
        1e-14,
    );
}

#[test]
fn c2_rim_points_are_on_the_rim() {
    let cylinder = Cylinder::new(1.0, 1.0).unwrap();
    assert_same_points(
        &set_along(&cylinder, dvec3(0.6, 0.0, 0.8), 1e-3),
        &[dvec3(1.0, 0.0, 1.0)],
        1e-14,
    );
    let side = set_along(&Cone::new(1.0, 1.0).unwrap(), dvec3(2.0, 0.0, 1.0), 1e-3);
    assert_same_points(&side, &[DVec3::Z, dvec3(1.0, 0.0, -1.0)], 1e-14);
}

#[test]
fn c3_a_cap_counts_only_if_all_of_it_is_within_the_tolerance() {
    let cylinder = Cylinder::new(1.0, 1.0).unwrap();
    for (sine, points) in [(4.99e-4, 6), (5.01e-4, 1), (9e-4, 1)] {
        assert_eq!(
            set_along(&cylinder, dvec3(sine, 0.0, 1.0), 1e-3).len(),
            points
        );
    }
}

#[test]
fn c4_a_standing_cylinder_has_twelve_points_in_either_order() {
    let (table, cylinder) = (
        Cuboid::new([5.0, 5.0, 1.0]).unwrap(),
        Cylinder::new(0.5, 1.0).unwrap(),
    );
    for angle in [0.0, PI] {
        let pose = turned(DVec3::X, angle, [0.3, 0.0, 1.99]);
        let (a, b): (Placed<'_>, Placed<'_>) =
            (Placed::new(&table, HERE), Placed::new(&cylinder, &pose));
        let options = SetOptions::new(12, 1e-3).unwrap();
        let expected: Vec<_> = ring(12, 0.5, 0.995)
            .iter()
            .map(|&point| DVec3::from(point) + 0.3 * DVec3::X)
            .collect();
        for patch in [patch_of(a, b, options), patch_of(b, a, options)] {
            assert_same_points(&positions(&patch), &expected, 1e-12);
            assert_near(patch.area(), 0.75, 1e-12);
        }
    }
}

#[test]
fn c5_a_tilted_capsule_gives_the_ends_of_its_segment() {
    let capsule = Capsule::new(100.0, 1.0).unwrap();
    assert_same_points(
        &set_along(&capsule, dvec3(1.0, 0.0, 4.99e-4), 1e-3),
        &[DVec3::Z, -DVec3::Z],
        1e-14,
    );
    assert_same_points(
        &set_along(&capsule, dvec3(1.0, 0.0, 5.01e-4), 1e-3),
        &[DVec3::Z],
        1e-14,
    );
}

#[test]
fn c6_parallel_capsules_share_a_segment_and_crossing_ones_a_point() {
    let capsule = Capsule::new(0.5, 1.0).unwrap();
    let patch = |angle| {
        let pose = turned(DVec3::X, angle, [0.98, 0.0, 0.5]);
        positions(&patch_of(
            Placed::new(&capsule, HERE),
            Placed::new(&capsule, &pose),
            SetOptions::default(),
        ))
    };
    for angle in [0.0, PI] {
        assert_same_points(
            &patch(angle),
            &[dvec3(0.49, 0.0, -0.5), dvec3(0.49, 0.0, 1.0)],
            1e-12,
        );
    }
    for angle in [0.3, -0.3, 0.01, -0.01] {
        assert_same_points(&patch(angle), &[dvec3(0.49, 0.0, 0.5)], 1e-9);
    }
}

#[test]
fn c7_a_gridded_face_gives_its_four_corners_at_any_scale() {
    /// Keeps the points inside faces and edges, which a hull would drop.
    struct Cloud(Vec<[f64; 3]>, ConvexHull);
    impl Support for Cloud {
        fn support(&self, direction: [f64; 3]) -> [f64; 3] {
            self.1.support(direction)
        }
        fn support_candidates(&self, candidates: &mut Candidates, _: &mut Hint) {
            candidates.push_vertices(&self.0);
        }
    }
    for half_side in [1e-7, 1.0, 1e3] {
        let points = gridded_cube(5, half_side);
        let cloud = Cloud(points.clone(), ConvexHull::new(&points).unwrap());
        for angle in [0.0, 0.3, FRAC_PI_2, PI / 4.0] {
            for shape in [
                &cloud as &dyn Support,
                &cloud.1,
                &Cuboid::new([half_side; 3]).unwrap(),
            ] {
                let mut set = SupportSet::new(SetOptions::new(6, 1e-3 * half_side).unwrap());
                let frame = turned(DVec3::Z, angle, [0.0; 3]);
                let corners =
                    set.compute(shape, &frame, SetDirection::Default, &mut Hint::default());
                assert_eq!(corners.len(), 4);
                assert_ordered(corners);
                corners
                    .iter()
                    .for_each(|[x, y]| assert_near(x.hypot(*y) / half_side, 2.0_f64.sqrt(), 1e-14));
            }
        }
    }
}

#[test]
fn c8_gjk_out_of_iterations_says_so_and_brackets_the_distance() {
    let (egg, pose) = (
        Ellipsoid::new([0.4, 2.0, 0.9]).unwrap(),
        turned(DVec3::ONE, 1.0, [6.0, 4.0, 3.0]),
    );
    let truth = checked_distance(&egg, &egg, &pose).distance;
    let mut solver =
        DistanceSolver::new(DistanceOptions::default().with_gjk_iterations(3).unwrap());
    let found = solver.distance(Placed::new(&egg, HERE), Placed::new(&egg, &pose));
    assert_eq!(
        (found.status, found.iterations),
        (Status::IterationLimit, 3)
    );
    assert!(found.lower_bound < truth && truth < found.upper_bound);
    assert_near(found.distance, truth, 0.05);
}

#[test]
fn c9_a_deep_overlap_of_balls_is_right_at_every_tolerance() {
    let ball = Ellipsoid::new([1.0; 3]).unwrap();
    let axis = dvec3(0.48, 0.6, 0.64);
    let pose = turned(DVec3::X, 0.4, (axis * 0.1).into());
    for (tolerance, limit) in [(1e-6, 64), (1e-6, 2048), (1e-10, 2048), (1e-300, 2048)] {
        let options = DistanceOptions::default()
            .with_tolerance(tolerance)
            .unwrap();
        let mut solver = DistanceSolver::new(options.with_epa_iterations(limit).unwrap());
        let found = solver.distance(Placed::new(&ball, HERE), Placed::new(&ball, &pose));
        assert_near(found.distance, -1.9, tolerance.max(1e-12) * 4.0);
        assert!(axis.distance(found.normal.into()) < 1e-2);
        assert!(found.lower_bound <= -1.9 + 1e-14 && -1.9 <= found.upper_bound + 1e-14);
        assert_eq!(
            found.status == Status::Converged,
            found.upper_bound - found.lower_bound <= 4.0 * tolerance + 1e-13
        );
    }
}

#[test]
fn c10_crossing_triangles_get_their_least_translation() {
    let flat = Triangle::new([-2.0, -2.0, 0.0], [2.0, -2.0, 0.0], [0.0, 2.0, 0.0]).unwrap();
    let spike = Triangle::new([0.0, 0.0, -0.034], [1.0, 0.0, 1.35], [-1.0, 0.0, 1.35]).unwrap();
    assert_near(
        checked_distance(&flat, &spike, HERE).distance,
        -0.034,
        1e-14,
    );
    assert_near(
        checked_distance(&flat, &spike, &at(DVec3::Z)).distance,
        0.966,
        1e-14,
    );
}

#[test]
fn c11_a_sphere_inside_a_cylinder_leaves_by_the_nearer_way() {
    let (cylinder, sphere) = (Cylinder::new(1.0, 0.5).unwrap(), Sphere::new(0.3).unwrap());
    for (centre, distance, normal) in [
        ([0.1, 0.0, 0.4], -0.4, DVec3::Z),
        ([0.8, 0.0, 0.1], -0.5, DVec3::X),
    ] {
        let found = checked_distance(&cylinder, &sphere, &at(centre));
        assert_near(found.distance, distance, 1e-14);
        assert!(normal.abs_diff_eq(found.normal.into(), 1e-14));
    }
}

#[test]
fn c12_every_hint_reaches_the_maximum_on_a_gridded_cube() {
    let points = gridded_cube(16, 1.0);
    let cube = ConvexHull::new(&points).unwrap();
    for axis in DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        for vertex in 0..points.len() as u32 {
            assert_eq!(
                axis.dot(
                    cube.support_from(axis.into(), &mut Hint::new(vertex))
                        .into()
                ),
                1.0
            );
        }
    }
}

#[test]
fn c13_cores_that_meet_still_have_a_unit_normal() {
    let capsule = Capsule::new(0.25, 1.0).unwrap();
    for pose in [turned(DVec3::X, 1.0, [0.0; 3]), *HERE, at([0.0, 0.0, 2.0])] {
        assert_near(
            checked_distance(&capsule, &capsule, &pose).distance,
            -0.5,
            1e-14,
        );
    }
    let found = checked_distance(
        &Cylinder::new(0.5, 2.0).unwrap(),
        &Sphere::new(0.25).unwrap(),
        HERE,
    );
    assert_eq!((found.distance, found.normal[2]), (-0.75, 0.0));
}

#[test]
fn c14_ties_are_not_scaled_and_do_not_depend_on_earlier_queries() {
    let shapes: [Shape; 3] = [
        Box::new(Cuboid::new([0.5; 3]).unwrap()),
        Box::new(Cylinder::new(0.5, 0.5).unwrap()),
        Box::new(Cone::new(0.5, 0.5).unwrap()),
    ];
    for shape in &shapes {
        for axis in [DVec3::X, -DVec3::Y, DVec3::Z, -DVec3::Z, DVec3::X] {
            let point = DVec3::from(shape.support(axis.into()));
            assert_eq!((axis.dot(point), point.abs().max_element()), (0.5, 0.5));
        }
    }
}

#[test]
fn c15_the_length_of_the_direction_does_not_matter() {
    let rng = &mut Rng::with_seed(15);
    for kind in 0..KINDS {
        let (shape, direction) = (built_in(rng, kind, 1.0), direction(rng));
        let support = |length: f64| {
            DVec3::from(shape.support_point(
                (direction * length).into(),
                Sweep::Rounded,
                &mut Hint::default(),
            ))
        };
        for length in [1e-300, 1e-160, 1e-100, 1e-13, 1e13, 1e100, 1e160, f64::MAX] {
            assert!(
                support(length).abs_diff_eq(support(1.0), 1e-14),
                "{shape:?} at {length:e}"
            );
        }
        assert!(shape.point_distance(support(0.0).into()).distance < 1e-8);
    }
}

#[test]
fn c16_a_vertex_may_have_any_number_of_neighbours() {
    let rng = &mut Rng::with_seed(16);
    let points = [ring(300, 1.0, 0.0), vec![[0.0, 0.0, 1.0]]].concat();
    let pyramid = crate::hull::check(rng, &points);
    assert_eq!(pyramid.vertices().len(), 301);
    assert_eq!(set_along(&pyramid, -DVec3::Z, 1e-3).len(), 300);
}

#[test]
fn c17_the_stopping_test_scales_with_the_shapes() {
    let steps = |scale: f64| {
        let egg = Ellipsoid::new(dvec3(0.4, 2.0, 0.9) * scale).unwrap();
        let pose = turned(DVec3::ONE, 1.0, [2.0 * scale; 3]);
        let found =
            DistanceSolver::default().distance(Placed::new(&egg, HERE), Placed::new(&egg, &pose));
        (found.status, found.iterations, found.distance / scale)
    };
    assert_eq!(steps(1.0).0, Status::Converged);
    for scale in [2.0_f64.powi(-20), 1024.0] {
        assert_eq!(steps(scale), steps(1.0));
    }
}
