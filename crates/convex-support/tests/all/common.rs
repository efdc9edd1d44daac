//! Random shapes and poses, and oracles that use nothing but support points.

use convex_support::*;
use fastrand::Rng;
use glam::DVec3;

pub(crate) type Shape = Box<dyn Support>;

/// A user's shape: it offers its support function and rounding, and no closed form.
pub(crate) struct Custom<S>(pub(crate) S);

impl<S: Support> Support for Custom<S> {
    fn support(&self, direction: [f64; 3]) -> [f64; 3] {
        self.0.support(direction)
    }

    fn rounding(&self) -> f64 {
        self.0.rounding()
    }
}

#[track_caller]
pub(crate) fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "found {found:e}, expected {expected:e} within {tolerance:e}"
    );
}

pub(crate) fn in_cube(rng: &mut Rng) -> DVec3 {
    DVec3::new(rng.f64(), rng.f64(), rng.f64()) * 2.0 - 1.0
}

pub(crate) fn direction(rng: &mut Rng) -> DVec3 {
    in_cube(rng).normalize()
}

pub(crate) fn pose(rng: &mut Rng, reach: f64) -> Pose {
    Pose::from_axis_angle(direction(rng), 7.0 * rng.f64(), in_cube(rng) * reach).unwrap()
}

pub(crate) fn ball_points(rng: &mut Rng, count: usize, radius: f64) -> Vec<[f64; 3]> {
    (0..count)
        .map(|_| (direction(rng) * radius).into())
        .collect()
}

/// The surface points of a grid of `cells`³ over a cube.
pub(crate) fn gridded_cube(cells: i32, half_side: f64) -> Vec<[f64; 3]> {
    let grid = (0..=cells)
        .flat_map(|i| (0..=cells).flat_map(move |j| (0..=cells).map(move |k| [i, j, k])));
    let surface = grid.filter(|index| index.iter().any(|i| i % cells == 0));
    surface
        .map(|index| index.map(|i| half_side * f64::from(2 * i - cells) / f64::from(cells)))
        .collect()
}

pub(crate) fn ring(sides: usize, radius: f64, z: f64) -> Vec<[f64; 3]> {
    let angles = (0..sides).map(|i| std::f64::consts::TAU * i as f64 / sides as f64);
    angles
        .map(|angle| [radius * angle.cos(), radius * angle.sin(), z])
        .collect()
}

pub(crate) const KINDS: usize = 10;

/// A built-in shape about `scale` across.
pub(crate) fn built_in(rng: &mut Rng, kind: usize, scale: f64) -> Shape {
    let [a, b, c] = [(); 3].map(|()| scale * (0.1 + 0.7 * rng.f64()));
    match kind {
        0 => Box::new(Cuboid::new([a, b, c]).unwrap()),
        1 => Box::new(Sphere::new(a).unwrap()),
        2 => Box::new(Ellipsoid::new([a, b, c]).unwrap()),
        3 => Box::new(Capsule::new(a, b).unwrap()),
        4 => Box::new(Cylinder::new(a, b).unwrap()),
        5 => Box::new(Cone::new(a, b).unwrap()),
        6 => Box::new(
            Triangle::new(
                in_cube(rng) * scale,
                in_cube(rng) * scale,
                in_cube(rng) * scale,
            )
            .unwrap(),
        ),
        7 => Box::new(ConvexHull::new(&ball_points(rng, 12, a)).unwrap()),
        8 => Box::new(ConvexHull::new(&[ring(7, a, -b), ring(7, a, b)].concat()).unwrap()),
        _ => Box::new(ConvexHull::new(&ball_points(rng, 80, a)).unwrap()),
    }
}

/// Any shape, sometimes rounded and sometimes a user's own.
pub(crate) fn shape(rng: &mut Rng, scale: f64) -> Shape {
    let kind = rng.usize(..KINDS);
    let mut shape = built_in(rng, kind, scale);
    if rng.u8(..4) == 0 {
        shape = Box::new(Rounded::new(shape, 0.2 * scale * rng.f64()).unwrap());
    }
    if rng.u8(..4) == 0 {
        Box::new(Custom(shape))
    } else {
        shape
    }
}

/// The largest value of `measure` over unit vectors that a search from `start` and from random
/// directions finds. It is never above the true maximum.
pub(crate) fn search_maximum(rng: &mut Rng, start: DVec3, measure: impl Fn(DVec3) -> f64) -> f64 {
    let scored = |direction: DVec3| (measure(direction), direction);
    let better = |a: (f64, DVec3), b: (f64, DVec3)| if b.0 > a.0 { b } else { a };
    let elsewhere = (0..150)
        .map(|_| scored(direction(rng)))
        .reduce(better)
        .unwrap();
    let climb = |from| {
        (0..150).fold(from, |best: (f64, DVec3), step| {
            better(
                best,
                scored((best.1 + direction(rng) * 0.9_f64.powi(step)).normalize()),
            )
        })
    };
    [scored(start), elsewhere]
        .map(climb)
        .into_iter()
        .reduce(better)
        .unwrap()
        .0
}

pub(crate) fn at(translation: impl Into<[f64; 3]>) -> Pose {
    Pose::from_translation(translation).unwrap()
}

/// The same `count` cases on every run, unless `PROPTEST_CASES` asks for another number.
pub(crate) fn cases(count: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases: count,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    }
}
