use convex_support::*;
use fastrand::Rng;
use glam::DVec3;
use proptest::prelude::*;

use crate::common::*;

/// The signed distance is the largest `sep(n)` over unit vectors, and the normal attains it.
#[track_caller]
pub(crate) fn check(rng: &mut Rng, a: Placed<'_>, b: Placed<'_>, found: &Contact, scale: f64) {
    let separation = |normal: DVec3| -a.reach(normal) - b.reach(-normal);
    let normal = DVec3::from(found.normal);
    let tolerance = 3e-6 * (scale + found.distance.abs());
    let rounding = 1e-12 * (scale + DVec3::from(found.point_a).length());
    let most = search_maximum(rng, normal, separation);
    let carried = DVec3::from(found.point_a) + normal * found.distance;
    let off_surface = [(a, found.point_a), (b, found.point_b)]
        .map(|(shape, point)| shape.point_distance(point).distance.abs());
    let rules = [
        ("unit normal", (normal.length() - 1.0).abs() <= 1e-12),
        (
            "witness pair",
            carried.distance(found.point_b.into()) <= rounding,
        ),
        (
            "lower bound",
            found.lower_bound <= separation(normal) + rounding,
        ),
        ("upper bound", most <= found.upper_bound + rounding),
        (
            "order",
            found.lower_bound <= found.distance && found.distance <= found.upper_bound,
        ),
        (
            "normal attains it",
            separation(normal) >= found.distance - tolerance,
        ),
        ("maximum", most <= found.distance + tolerance),
        (
            "witnesses",
            off_surface.iter().all(|&off| off <= 3.0 * tolerance),
        ),
        (
            "status",
            found.status != Status::Converged
                || found.upper_bound - found.lower_bound <= tolerance + rounding,
        ),
    ];
    for (rule, holds) in rules {
        assert!(
            holds,
            "{rule}: {found:?}, oracle {most:e}, {off_surface:?}\n{a:?}\n{b:?}"
        );
    }
}

/// One of the 24 turns of a cube, with a translation on a grid: faces, edges and axes line up.
fn aligned_pose(rng: &mut Rng, step: f64) -> Pose {
    let first = rng.usize(..3);
    let mut signed = |axis: usize| DVec3::AXES[axis % 3] * [1.0, -1.0][rng.usize(..2)];
    let (x, y) = (signed(first), signed(first + 1));
    let translation = [(); 3].map(|()| step * f64::from(rng.i32(-2..=2) * rng.i32(0..=1)));
    Pose::new([x, y, x.cross(y)].map(Into::into), translation).unwrap()
}

fn shifted(pose: Pose, by: DVec3) -> Pose {
    Pose::from_translation(by).unwrap() * pose
}

proptest! {
    #![proptest_config(cases(2000))]

    #[test]
    fn random_pairs_match_the_oracle_from_a_micrometre_to_a_kilometre(seed: u64, power in -6..=3) {
        let (rng, scale) = (&mut Rng::with_seed(seed), 10.0_f64.powi(power));
        let (shapes, reach) = ([(); 2].map(|()| shape(rng, scale)), scale * rng.f64());
        let poses = [(); 2].map(|()| pose(rng, reach));
        let [a, b] = [0, 1].map(|i| Placed::new(&*shapes[i], &poses[i]));
        let mut solver = DistanceSolver::default();
        let found = solver.distance(a, b);
        check(rng, a, b, &found, scale);
        prop_assert_eq!(solver.intersects(a, b), found.distance <= 0.0);
        assert_near(solver.distance(b, a).distance, found.distance, 1e-5 * scale);
    }

    #[test]
    fn aligned_pairs_match_the_oracle(seed: u64, power in -6..=3, turned: bool) {
        let (rng, scale) = (&mut Rng::with_seed(seed), 10.0_f64.powi(power));
        let shapes = [(); 2].map(|()| shape(rng, scale));
        let world = if turned { pose(rng, scale) } else { Pose::IDENTITY };
        let poses = [(); 2].map(|()| world * aligned_pose(rng, 0.3 * scale));
        let [a, b] = [0, rng.usize(..2)].map(|i| &*shapes[i]);
        let (a, b) = (Placed::new(a, &poses[0]), Placed::new(b, &poses[1]));
        check(rng, a, b, &DistanceSolver::default().distance(a, b), scale);
    }

    #[test]
    fn shapes_that_touch_exactly_have_a_contact_at_distance_zero(
        seed: u64, power in -6..=3, aligned: bool, gap in prop::sample::select(&[0.0, 0.0, 1e-8, 1e-4][..])
    ) {
        let (rng, scale) = (&mut Rng::with_seed(seed), 10.0_f64.powi(power));
        let shapes = [(); 2].map(|()| shape(rng, scale));
        let place = |rng: &mut Rng| if aligned { aligned_pose(rng, scale) } else { pose(rng, scale) };
        let (pose_a, pose_b) = (place(rng), place(rng));
        let normal = if aligned { DVec3::AXES[rng.usize(..3)] } else { direction(rng) };
        let tip = |shape: &Shape, pose: Pose, towards: DVec3| {
            let local = pose.inverse().transform_vector(towards);
            DVec3::from(pose.transform_point(shape.support_point(local, Sweep::Rounded, &mut Hint::default())))
        };
        let meeting = tip(&shapes[0], pose_a, normal) - tip(&shapes[1], pose_b, -normal);
        let pose_b = shifted(pose_b, meeting + normal * gap * scale);
        let (a, b) = (Placed::new(&*shapes[0], &pose_a), Placed::new(&*shapes[1], &pose_b));
        let mut solver = DistanceSolver::default();
        let found = solver.distance(a, b);
        check(rng, a, b, &found, scale);
        assert_near(found.distance, gap * scale, 3e-6 * scale);
        prop_assert_eq!(solver.intersects(a, b), gap == 0.0, "{:?}", found);
        prop_assert_eq!(solver.contact(a, b, 0.0).is_some(), gap == 0.0, "{:?}", found);
    }

    #[test]
    fn a_speck_beside_a_slab_keeps_its_own_accuracy(seed: u64, power in 2..=6) {
        let rng = &mut Rng::with_seed(seed);
        let (small, large) = (1e-3, 10.0_f64.powi(power - 3));
        let (speck, slab) = (shape(rng, small), Cuboid::new([large, large, 0.1 * large]).unwrap());
        let over_top = (in_cube(rng) * 0.9 * large).with_z(0.1 * large);
        let (world, local) = (pose(rng, large), shifted(pose(rng, small), over_top));
        let expected = -Placed::new(&*speck, &local).reach(-DVec3::Z) - 0.1 * large;
        let speck_pose = world * local;
        let (a, b) = (Placed::new(&slab, &world), Placed::new(&*speck, &speck_pose));
        let mut solver = DistanceSolver::default();
        for found in [solver.distance(a, b), solver.distance(b, a)] {
            assert_near(found.distance, expected, 5e-6 * small);
        }
    }
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn a_warm_start_changes_no_answer_even_when_stale(seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let (mut solver, mut warm) = (DistanceSolver::default(), WarmStart::default());
        for _ in 0..2 {
            let shapes = [(); 2].map(|()| shape(rng, 1.0));
            let (mut moving, step) = (pose(rng, 1.2), in_cube(rng) * 0.1);
            let step = Pose::from_axis_angle(direction(rng), 0.05, step).unwrap();
            for _ in 0..5 {
                moving = step * moving;
                let (a, b) = (Placed::new(&*shapes[0], &Pose::IDENTITY), Placed::new(&*shapes[1], &moving));
                let found = solver.distance_from(a, b, &mut warm);
                check(rng, a, b, &found, 1.0);
                let margin = found.distance + [-1e-4, 1e-4][rng.usize(..2)];
                let within = solver.contact_from(a, b, margin, &mut warm);
                prop_assert_eq!(within.is_some(), margin > found.distance);
            }
        }
    }

    #[test]
    fn bounds_hold_when_iterations_run_out(seed: u64, limit in 1..12_u32) {
        let rng = &mut Rng::with_seed(seed);
        let (shapes, pose) = ([(); 2].map(|()| shape(rng, 1.0)), pose(rng, 1.0));
        let (a, b) = (Placed::new(&*shapes[0], &Pose::IDENTITY), Placed::new(&*shapes[1], &pose));
        let options = DistanceOptions::default().with_gjk_iterations(limit)?.with_epa_iterations(limit)?;
        let rough = DistanceSolver::new(options).distance(a, b);
        let fine = DistanceSolver::default().distance(a, b);
        prop_assert!(rough.lower_bound <= fine.upper_bound + 1e-12 && fine.lower_bound <= rough.upper_bound + 1e-12);
        prop_assert_eq!(rough.status == Status::IterationLimit, rough.status != Status::Converged);
        prop_assert!(rough.status != Status::Converged || (rough.distance - fine.distance).abs() < 1e-5);
    }

    #[test]
    fn a_pair_ten_kilometres_away_gives_the_same_contact(seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let (shapes, poses) = ([(); 2].map(|()| shape(rng, 0.01)), [(); 2].map(|()| pose(rng, 0.006)));
        let [near, far] = [0.0, 1e4].map(|offset| {
            let poses = poses.map(|pose| shifted(pose, DVec3::splat(offset)));
            let [a, b] = [0, 1].map(|i| Placed::new(&*shapes[i], &poses[i]));
            DistanceSolver::default().distance(a, b).distance
        });
        assert_near(far, near, 5e-8);
    }
}

#[test]
fn a_plane_pushes_to_its_nearer_side_and_a_half_space_outward() {
    let (cube, below) = (Cuboid::new([0.5; 3]).unwrap(), at([3.0, 0.0, -0.25]));
    let (plane, floor) = (
        Plane::new(DVec3::Z, 0.0).unwrap(),
        HalfSpace::new(DVec3::Z, 0.0).unwrap(),
    );
    let (cube, mut solver) = (Placed::new(&cube, &below), DistanceSolver::default());
    let found = solver.distance(Placed::plane(&plane, &Pose::IDENTITY), cube);
    assert_eq!((found.distance, found.normal), (-0.25, [0.0, 0.0, -1.0]));
    let found = solver.distance(cube, Placed::half_space(&floor, &Pose::IDENTITY));
    assert_eq!((found.distance, found.normal), (-0.75, [0.0, 0.0, -1.0]));
}

#[test]
fn unbounded_pairs_are_apart_only_if_they_face_each_other() {
    let floor = HalfSpace::new(DVec3::Z, 0.0).unwrap();
    let floor = Placed::half_space(&floor, &Pose::IDENTITY);
    let distance = |normal: DVec3| {
        let other = HalfSpace::new(normal, -2.0).unwrap();
        DistanceSolver::default().contact(floor, Placed::half_space(&other, &Pose::IDENTITY), 3.0)
    };
    assert_eq!(distance(-DVec3::Z).unwrap().distance, 2.0);
    for crossing in [DVec3::X, DVec3::Z] {
        assert_eq!(distance(crossing).unwrap().distance, f64::NEG_INFINITY);
    }
}

#[test]
fn a_support_function_that_returns_nan_is_reported() {
    struct Broken;
    impl Support for Broken {
        fn support(&self, direction: [f64; 3]) -> [f64; 3] {
            direction.map(|part| if part > 0.0 { f64::NAN } else { -1.0 })
        }
    }
    let (cube, pose) = (Cuboid::new([1.0; 3]).unwrap(), at([0.5; 3]));
    let (a, b) = (
        Placed::new(&Broken, &Pose::IDENTITY),
        Placed::new(&cube, &pose),
    );
    let found = DistanceSolver::default().distance(a, b);
    assert_eq!(found.status, Status::NotFinite);
    let mut patch = ContactPatch::default();
    patch.compute(a, b, &found);
    assert_eq!(patch.points().len(), 0);
}
