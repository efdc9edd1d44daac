use convex_support::*;
use fastrand::Rng;
use glam::DVec3;

use crate::common::*;

/// The signed distance is the largest `p·n − H(n)` over unit vectors, and the normal attains it.
#[track_caller]
fn check(rng: &mut Rng, placed: Placed<'_>, point: DVec3, tolerance: f64) {
    let found = placed.point_distance(point);
    let height = |normal: DVec3| normal.dot(point) - placed.reach(normal);
    let normal = DVec3::from(found.normal);
    assert_near(normal.length(), 1.0, 1e-12);
    assert!(
        height(normal) >= found.distance - tolerance,
        "{found:?} at {point} for {placed:?}: {}",
        height(normal)
    );
    assert!(
        search_maximum(rng, normal, height) <= found.distance + tolerance,
        "{found:?} at {point} for {placed:?}"
    );
}

#[test]
fn matches_the_support_oracle_at_every_scale() {
    let rng = &mut Rng::with_seed(1);
    for scale in [1e-6, 1.0, 1e3] {
        for _ in 0..600 {
            let (shape, pose) = (shape(rng, scale), pose(rng, 0.3 * scale));
            let point = in_cube(rng) * scale * rng.f64();
            check(rng, Placed::new(&*shape, &pose), point, 1e-8 * scale);
        }
    }
}

#[test]
fn holds_on_axes_at_the_centre_and_on_the_surface() {
    let rng = &mut Rng::with_seed(2);
    for kind in (0..6 * KINDS).map(|i| i % KINDS) {
        let shape = built_in(rng, kind, 1.0);
        let on_surface = |direction: DVec3| {
            shape
                .support_point(direction.into(), Sweep::Rounded, &mut Hint::default())
                .into()
        };
        let mut points = vec![
            DVec3::ZERO,
            DVec3::new(0.02, 0.03, 0.0),
            DVec3::new(0.02, 1e-200, 0.01),
            on_surface(direction(rng)),
        ];
        points.extend(
            DVec3::AXES
                .iter()
                .flat_map(|&axis| [axis * 0.05, axis * -2.0, axis * 2.0, on_surface(axis)]),
        );
        for point in points {
            check(rng, Placed::new(&*shape, &Pose::IDENTITY), point, 1e-8);
        }
    }
}

#[test]
fn collapsed_shapes_are_their_disc_segment_or_point() {
    let rng = &mut Rng::with_seed(3);
    let shapes: [Shape; 8] = [
        Box::new(Cone::new(0.0, 1.0).unwrap()),
        Box::new(Cone::new(1.0, 0.0).unwrap()),
        Box::new(Cylinder::new(0.0, 1.0).unwrap()),
        Box::new(Cylinder::new(1.0, 0.0).unwrap()),
        Box::new(Ellipsoid::new([1.0, 0.0, 0.5]).unwrap()),
        Box::new(Ellipsoid::new([0.0; 3]).unwrap()),
        Box::new(Cuboid::new([1.0, 0.0, 0.0]).unwrap()),
        Box::new(Triangle::new([0.0; 3], [1.0; 3], [0.5; 3]).unwrap()),
    ];
    for shape in &shapes {
        for point in [
            DVec3::ZERO,
            DVec3::Z * 0.5,
            in_cube(rng),
            in_cube(rng) * 3.0,
        ] {
            check(rng, Placed::new(&**shape, &Pose::IDENTITY), point, 1e-8);
        }
    }
}

#[test]
fn a_plane_has_two_sides_and_a_half_space_one() {
    let plane = Plane::new([0.0, 0.0, 2.0], 2.0)
        .unwrap()
        .with_rounding(0.25)
        .unwrap();
    let half_space = HalfSpace::new([0.0, 0.0, 2.0], 2.0).unwrap();
    assert_eq!(
        Placed::plane(&plane, &Pose::IDENTITY).point_distance([5.0, 0.0, -1.0]),
        PointDistance::new(1.75, [0.0, 0.0, -1.0])
    );
    let placed = Placed::half_space(&half_space, &Pose::IDENTITY);
    assert_eq!(
        placed.point_distance([5.0, 0.0, -1.0]),
        PointDistance::new(-2.0, [0.0, 0.0, 1.0])
    );
    assert_eq!(
        placed.bounds(),
        Aabb {
            min: [f64::NEG_INFINITY; 3],
            max: [f64::INFINITY, f64::INFINITY, 1.0]
        }
    );
}

#[test]
fn bounds_are_tight_at_a_pose() {
    let capsule = Capsule::new(0.5, 2.0).unwrap();
    let pose = Pose::from_z_axis([3.0, 4.0, 0.0], [10.0, 0.0, 0.0]).unwrap();
    let bounds = Placed::new(&capsule, &pose).bounds();
    assert!(DVec3::from(bounds.min).abs_diff_eq([8.3, -2.1, -0.5].into(), 1e-14));
    assert!(DVec3::from(bounds.max).abs_diff_eq([11.7, 2.1, 0.5].into(), 1e-14));
}
