//! The first jump of the advancement for eight pairs at once. It clears nearly all candidates.

use contact_math::internal::lanes::{self, LANES};
use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::{Corners, KEPT_GAP, ROUNDING};
use crate::path::Path;

type Vector<S> = lanes::Vector<f64x8<S>>;

/// A time up to which each pair is safe, between 0 (nothing is known) and 1.
///
/// `vertices[lane]` holds the vertices of a pair. Each lane's result depends on it alone.
#[inline(always)]
pub(super) fn first_jump<S: Simd, const N: usize, const K: usize>(
    simd: S,
    paths: &[Path],
    vertices: &[[u32; N]; LANES],
    corners: Corners<K>,
    separations: [f64; LANES],
) -> f64x8<S> {
    let zero = f64x8::splat(simd, 0.0);
    let nothing = Vector {
        x: zero,
        y: zero,
        z: zero,
    };
    let (mut starts, mut ends, mut magnitude) = ([nothing; N], [nothing; N], zero);
    for v in 0..N {
        let mut rows = [zero; LANES];
        for lane in 0..LANES {
            rows[lane] = paths[vertices[lane][v] as usize].load(simd);
        }
        let [x, y, z, end_x, end_y, end_z, largest, _] = interleave(interleave(interleave(rows)));
        starts[v] = Vector { x, y, z };
        ends[v] = Vector {
            x: end_x,
            y: end_y,
            z: end_z,
        };
        magnitude = magnitude.max(largest);
    }
    let mut polygon = [nothing; K];
    for k in 0..K {
        polygon[k] = starts[corners[k][0]] - starts[corners[k][1]];
    }

    let direction = towards(&polygon);
    let length_squared = direction.dot(direction);
    let inverse_length = f64x8::splat(simd, 1.0) / length_squared.sqrt();
    let (mut first, mut last) = ([zero; K], [zero; K]);
    for k in 0..K {
        first[k] = direction.dot(polygon[k]) * inverse_length;
        last[k] = direction.dot(ends[corners[k][0]] - ends[corners[k][1]]) * inverse_length;
    }

    let separation = f64x8::simd_from(simd, separations);
    let contact = separation + (magnitude + separation) * ROUNDING;
    let gap = least(first) - contact;
    let floor = contact + gap * KEPT_GAP;
    let mut time = f64x8::splat(simd, 1.0);
    if least(last).simd_lt(floor).any_true() {
        for k in 0..K {
            let crossing = (first[k] - floor) / (first[k] - last[k]);
            time = last[k].simd_lt(floor).select(time.min(crossing), time);
        }
    }
    // Outside these lengths the products above may have lost digits or overflowed.
    let is_sound = length_squared.simd_gt(1e-200) & length_squared.simd_lt(1e200);
    (is_sound & gap.simd_gt(0.0)).select(time, zero)
}

/// Roughly the direction of the point of a convex polygon that is nearest the origin.
#[inline(always)]
fn towards<S: Simd, const K: usize>(polygon: &[Vector<S>; K]) -> Vector<S> {
    let mut nearest = polygon[0];
    let mut nearest_squared = nearest.dot(nearest);
    for k in 0..if K > 2 { K } else { K - 1 } {
        let side = polygon[k] - polygon[(k + 1) % K];
        let along = side.dot(polygon[k]) / (side.dot(side) + f64::MIN_POSITIVE);
        let point = polygon[k] - side * along.max(0.0).min(1.0);
        let squared = point.dot(point);
        nearest = select(squared.simd_lt(nearest_squared), point, nearest);
        nearest_squared = nearest_squared.min(squared);
    }
    if K <= 2 {
        return nearest;
    }
    // A point of the outline is the nearest of all unless some corner lies behind it.
    let mut heights = [nearest_squared; K];
    for k in 0..K {
        heights[k] = nearest.dot(polygon[k]);
    }
    let normal = (polygon[1] - polygon[0]).cross(polygon[K - 1] - polygon[0]);
    let sign = f64x8::splat(nearest_squared.token(), 1.0).copysign(normal.dot(polygon[0]));
    let on_outline = least(heights).simd_ge(nearest_squared * 0.9999);
    select(on_outline, nearest, normal * sign)
}

#[inline(always)]
fn least<S: Simd, const K: usize>(values: [f64x8<S>; K]) -> f64x8<S> {
    let mut least = values[0];
    for &value in &values[1..] {
        least = least.min(value);
    }
    least
}

/// A perfect shuffle of 64 numbers. Three of them transpose the matrix.
#[inline(always)]
fn interleave<S: Simd>(rows: [f64x8<S>; LANES]) -> [f64x8<S>; LANES] {
    let mut out = rows;
    for i in 0..LANES / 2 {
        (out[2 * i], out[2 * i + 1]) = rows[i].interleave(rows[i + LANES / 2]);
    }
    out
}

#[inline(always)]
fn select<S: Simd>(mask: mask64x8<S>, a: Vector<S>, b: Vector<S>) -> Vector<S> {
    Vector {
        x: mask.select(a.x, b.x),
        y: mask.select(a.y, b.y),
        z: mask.select(a.z, b.z),
    }
}
