//! Predicates against integer arithmetic, on and next to their ties, where floating point fails.

use contact_math::predicates::{cross_inside, inward, toward};
use glam::DVec3;

type Point = [i128; 3];

fn combine(a: Point, factor: i128, b: Point) -> Point {
    [0, 1, 2].map(|axis| a[axis] + factor * b[axis])
}

fn dot(a: Point, b: Point) -> i128 {
    (0..3).map(|axis| a[axis] * b[axis]).sum()
}

fn cross(a: Point, b: Point) -> Point {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}

fn float(point: Point) -> DVec3 {
    point.map(|coordinate| coordinate as f64).into()
}

fn point(random: &mut fastrand::Rng, bits: u32) -> Point {
    [(); 3].map(|()| random.i128(-(1 << bits)..=1 << bits))
}

#[test]
fn toward_is_exact() {
    let (mut random, mut fooled) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..5000 {
        let (from, edge) = (point(&mut random, 40), point(&mut random, 25));
        let offset = cross(edge, point(&mut random, 25));
        let edge = combine(edge, 1 << 25, edge);
        let offset = combine(offset, random.i128(0..2), point(&mut random, 0));
        let expected = dot(offset, edge) > 0;
        assert_eq!(
            toward(
                float(combine(from, 1, offset)),
                float(from),
                float(combine(from, 1, edge))
            ),
            expected
        );
        fooled += usize::from((float(offset).dot(float(edge)) > 0.0) != expected);
    }
    assert!(fooled > 100);
}

#[test]
fn inward_and_crossing_are_exact() {
    let (mut random, mut outcomes) = (fastrand::Rng::with_seed(2), [[0; 2]; 2]);
    for _ in 0..5000 {
        let (a, u, v) = (
            point(&mut random, 27),
            point(&mut random, 12),
            point(&mut random, 12),
        );
        // Over the line through `a` along `u`, or one unit beside it.
        let offset = combine(
            combine(cross(u, v), random.i128(0..3) * 4000, u),
            random.i128(0..2),
            point(&mut random, 0),
        );
        let [u, v] = [u, v].map(|side| combine(side, 7999, side));
        let (normal, at) = (cross(u, v), |offset| float(combine(a, 1, offset)));

        let expected = dot(normal, cross(u, offset)) > 0;
        assert_eq!(inward(at(offset), [float(a), at(u), at(v)]), expected);
        outcomes[0][usize::from(expected)] += 1;

        let inside = |numerator| 0 < numerator && numerator < dot(normal, normal);
        let expected =
            inside(dot(normal, cross(offset, v))) && inside(dot(normal, cross(offset, u)));
        assert_eq!(
            cross_inside([float(a), at(u)], [at(offset), at(combine(offset, 1, v))]),
            expected
        );
        outcomes[1][usize::from(expected)] += 1;
    }
    assert!(
        outcomes.as_flattened().iter().all(|&count| count > 100),
        "{outcomes:?}"
    );
}
