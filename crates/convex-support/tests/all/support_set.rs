use convex_support::*;
use fastrand::Rng;
use glam::{DVec2, DVec3};
use proptest::prelude::*;

use crate::common::*;
use crate::patch::assert_same_points;

fn lifted(set: &SupportSet, frame: &Pose) -> Vec<DVec3> {
    let corners = set.points().iter().zip(set.heights());
    corners
        .map(|(&[x, y], &z)| frame.transform_point([x, y, z]).into())
        .collect()
}

/// The corners of a support set, as points of the shape.
pub(crate) fn set_along(shape: &dyn Support, direction: DVec3, tolerance: f64) -> Vec<DVec3> {
    let frame = Pose::from_z_axis(direction, [0.3, -0.2, 0.1]).unwrap();
    let mut set = SupportSet::new(SetOptions::new(6, tolerance).unwrap());
    assert_ordered(set.compute(shape, &frame, SetDirection::Default, &mut Hint::default()));
    lifted(&set, &frame)
}

/// Counter-clockwise, strictly convex, and starting at the lowest y and then x.
#[track_caller]
pub(crate) fn assert_ordered(points: &[[f64; 2]]) {
    let [x, y] = points[0];
    assert!(
        points[1..]
            .iter()
            .all(|other| (y, x) < (other[1], other[0])),
        "{points:?}"
    );
    assert_convex(points);
}

#[track_caller]
pub(crate) fn assert_convex(points: &[[f64; 2]]) {
    for index in (0..points.len()).filter(|_| points.len() > 2) {
        let [p, q, r] = [0, 1, 2].map(|step| DVec2::from(points[(index + step) % points.len()]));
        assert!((q - p).perp_dot(r - q) > 0.0, "{points:?}");
    }
}

proptest! {
    #![proptest_config(cases(2000))]

    #[test]
    fn a_polytopes_set_spans_exactly_its_vertices_within_the_tolerance(
        seed: u64, power in -6..=3, inverted: bool, thickness in prop::sample::select(&[0.0, 1e-3, 0.1, 5.0][..])
    ) {
        let (rng, scale) = (&mut Rng::with_seed(seed), 10.0_f64.powi(power));
        let kind = [0, 6, 7, 8, 9][rng.usize(..5)];
        let shape = built_in(rng, kind, scale);
        let mesh = shape.mesh(scale)?;
        let [a, b, c] = mesh.triangles[rng.usize(..mesh.triangles.len())].map(|i| DVec3::from(mesh.positions[i as usize]));
        let up = ((b - a).cross(c - a).normalize() + direction(rng) * [0.0, 1e-3, 1.0][rng.usize(..3)]).normalize();
        let frame = Pose::from_z_axis(if inverted { -up } else { up }, in_cube(rng) * scale)?;
        let mut set = SupportSet::new(SetOptions::new(6, thickness * scale)?);
        let way = if inverted { SetDirection::Inverted } else { SetDirection::Default };
        assert_ordered(set.compute(&shape, &frame, way, &mut Hint::new(rng.u32(..))));

        let floor = up.dot(shape.support(up.into()).into()) - thickness * scale;
        let above = |floor: f64| mesh.positions.iter().map(|&p| DVec3::from(p)).filter(move |p| p.dot(up) >= floor);
        let (corners, noise) = (lifted(&set, &frame), 1e-12 * scale);
        prop_assert!(corners.iter().all(|corner| above(floor - noise).any(|p| p.distance(*corner) <= noise)));
        for _ in 0..20 {
            let across = direction(rng).cross(up);
            let reach = corners.iter().map(|corner| corner.dot(across)).fold(f64::MIN, f64::max);
            prop_assert!(above(floor + noise).all(|p| p.dot(across) <= reach + noise));
        }
    }
}

#[test]
fn circle_samples_start_on_the_shapes_x_axis_whatever_the_frame() {
    let cone = Cone::new(2.0, 1.0).unwrap();
    let frame = Pose::from_axis_angle(DVec3::Z, 0.4, [1.0, 2.0, 3.0]).unwrap();
    let mut set = SupportSet::new(SetOptions::new(5, 0.0).unwrap());
    assert_ordered(set.compute(&cone, &frame, SetDirection::Inverted, &mut Hint::default()));
    let expected: Vec<_> = ring(5, 2.0, -1.0).into_iter().map(DVec3::from).collect();
    assert_same_points(&lifted(&set, &frame), &expected, 1e-14);
}

#[test]
fn the_swept_sphere_changes_heights_and_not_points() {
    let shape = Rounded::new(Cuboid::new([1.0, 2.0, 3.0]).unwrap(), 0.5).unwrap();
    for (sweep, height) in [(Sweep::Core, -3.0), (Sweep::Rounded, -3.5)] {
        let mut set = SupportSet::new(SetOptions::default().with_sweep(sweep));
        let points = set.compute(
            &shape,
            &Pose::IDENTITY,
            SetDirection::Inverted,
            &mut Hint::default(),
        );
        assert_eq!(points, [[-1.0, -2.0], [1.0, -2.0], [1.0, 2.0], [-1.0, 2.0]]);
        assert_eq!(set.heights(), [height; 4]);
    }
}

#[test]
fn the_hint_ends_at_the_support_vertex() {
    let hull = ConvexHull::new(&ball_points(&mut Rng::with_seed(1), 200, 1.0)).unwrap();
    let mut hint = Hint::new(u32::MAX);
    SupportSet::default().compute(&hull, &Pose::IDENTITY, SetDirection::Default, &mut hint);
    assert!(
        hull.vertices()
            .iter()
            .all(|vertex| vertex[2] <= hull.vertices()[hint.vertex as usize][2])
    );
}

#[test]
fn collapsed_and_thin_shapes_give_a_segment_a_point_or_one_face() {
    let shapes: [(Shape, usize); 7] = [
        (Box::new(Cylinder::new(0.0, 1.0).unwrap()), 1),
        (Box::new(Cylinder::new(1.0, 1e-4).unwrap()), 6),
        (Box::new(Cone::new(1.0, 0.0).unwrap()), 6),
        (Box::new(Cuboid::new([1.0, 0.0, 1.0]).unwrap()), 2),
        (Box::new(Cuboid::new([1.0, 1.0, 1e-4]).unwrap()), 4),
        (Box::new(Capsule::new(1.0, 0.0).unwrap()), 1),
        (
            Box::new(Triangle::new([0.0; 3], [1.0, 1.0, 0.0], [0.3, 0.3, 0.0]).unwrap()),
            2,
        ),
    ];
    for (shape, count) in shapes {
        let (corners, top) = (
            set_along(&shape, DVec3::Z, 1e-3),
            shape.support([0.0, 0.0, 1.0])[2],
        );
        assert_eq!(corners.len(), count, "{shape:?}");
        corners
            .iter()
            .for_each(|corner| assert_near(corner.z, top, 1e-14));
    }
}
