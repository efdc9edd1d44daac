//! Rays and moving shapes, beside closed forms.

use convex_support::{Cuboid, DistanceSolver, Ellipsoid, HalfSpace, Placed, Pose, Sphere};
use glam::DVec3;

#[test]
fn a_ray_meets_a_sphere_and_an_ellipsoid_where_their_equations_say() {
    let (sphere, egg) = (
        Sphere::new(1.0).unwrap(),
        Ellipsoid::new([1.0, 2.0, 1.0]).unwrap(),
    );
    let pose = Pose::from_translation([3.0, 0.0, 0.0]).unwrap();
    for aside in [0.0_f64, 0.6, 0.999] {
        let (depth, way) = ((1.0 - aside * aside).sqrt(), [0.0, -10.0, 0.0]);
        let origin = [3.0 + aside, 5.0, 0.0];
        let hit = Placed::new(&sphere, &pose).cast_ray(origin, way).unwrap();
        assert!((hit.fraction - (5.0 - depth) / 10.0).abs() < 1e-8);
        assert!(DVec3::from(hit.normal).distance(DVec3::new(aside, depth, 0.0)) < 1e-6);
        let hit = Placed::new(&egg, &pose).cast_ray(origin, way).unwrap();
        assert!((hit.point[1] - 2.0 * depth).abs() < 1e-5, "{hit:?}");
    }
    let sphere = Placed::new(&sphere, &pose);
    assert_eq!(
        sphere.cast_ray([3.5, 0.0, 0.0], [1.0; 3]).unwrap().fraction,
        0.0
    );
    for (origin, way) in [
        ([4.001, 5.0, 0.0], -10.0),
        ([3.0, 5.0, 0.0], -3.9),
        ([3.0, 5.0, 0.0], 1.0),
        ([f64::NAN; 3], 1.0),
    ] {
        assert_eq!(sphere.cast_ray(origin, [0.0, way, 0.0]), None);
    }
}

#[test]
fn a_tilted_cube_lands_on_its_edge() {
    let (cube, floor) = (
        Cuboid::new([0.5; 3]).unwrap(),
        HalfSpace::new([0.0, 1.0, 0.0], 0.5).unwrap(),
    );
    let pose = Pose::from_axis_angle(
        [0.0, 0.0, 1.0],
        std::f64::consts::FRAC_PI_4,
        [-0.9, 3.0, 0.1],
    )
    .unwrap();
    let below: [Placed<'_>; 2] = [
        Placed::new(&cube, &Pose::IDENTITY),
        Placed::half_space(&floor, &Pose::IDENTITY),
    ];
    for below in below {
        let hit = DistanceSolver::default()
            .cast(Placed::new(&cube, &pose), [2.0, -4.0, 0.0], below)
            .unwrap();
        assert!(
            (hit.fraction - (2.5 - 0.5_f64.sqrt()) / 4.0).abs() < 1e-8,
            "{hit:?}"
        );
        assert!(
            hit.normal[1] > 1.0 - 1e-9 && (hit.point[1] - 0.5).abs() < 1e-8,
            "{hit:?}"
        );
    }
}
