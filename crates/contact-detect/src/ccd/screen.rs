//! The first jumps of the advancement for eight pairs at once. It clears nearly all candidates.

use contact_math::lanes::{self, LANES};
use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::{Corners, KEPT_GAP, ROUNDING};
use crate::path::{Path, Paths};

pub(super) type Vector<S> = lanes::Vector<f64x8<S>>;

/// Pairs that need more are left to the full advancement.
const JUMPS: usize = 3;

/// A time up to which each pair is safe, between 0 (nothing is known) and 1.
///
/// `vertices[lane]` holds the vertices of a pair. A time of at most `wanted` depends on that pair alone.
#[inline(always)]
pub(super) fn safe_times<S: Simd, const N: usize, const K: usize>(
    simd: S,
    paths: &[Path],
    vertices: &[[u32; N]; LANES],
    corners: Corners<K>,
    separations: [f64; LANES],
    wanted: f64,
) -> f64x8<S> {
    let (start, end, contact) = polygons(simd, paths, vertices, corners, separations);
    let (zero, mut polygon) = (f64x8::splat(simd, 0.0), start);
    let (mut time, mut floor, mut has_gap) = (zero, zero, mask64x8::splat(simd, false));
    for jump in 0..JUMPS {
        let direction = towards(&polygon);
        let length_squared = direction.dot(direction);
        let inverse_length = f64x8::splat(simd, 1.0) / length_squared.sqrt();
        // Outside these lengths the products above may have lost digits or overflowed.
        let is_sound = length_squared.simd_gt(1e-200) & length_squared.simd_lt(1e200);
        let (mut first, mut last) = ([zero; K], [zero; K]);
        for k in 0..K {
            first[k] = direction.dot(start[k]) * inverse_length;
            last[k] = direction.dot(end[k]) * inverse_length;
        }
        if jump == 0 {
            let gap = least(first) - contact;
            (floor, has_gap) = (contact + gap * KEPT_GAP, is_sound & gap.simd_gt(0.0));
            if (has_gap & least(last).simd_ge(floor)).all_true() {
                return f64x8::splat(simd, 1.0);
            }
        }
        let (mut next, mut separates) = (f64x8::splat(simd, 1.0), has_gap & is_sound);
        for k in 0..K {
            let fall = first[k] - last[k];
            next = last[k]
                .simd_lt(floor)
                .select(next.min((first[k] - floor) / fall), next);
            separates &= (first[k] - fall * time).simd_ge(floor);
        }
        time = (separates & next.simd_gt(time)).select(next, time);
        if (time.simd_gt(wanted) | time.simd_ge(1.0)).all_true() {
            break;
        }
        for k in 0..K {
            polygon[k] = start[k] + (end[k] - start[k]) * time;
        }
    }
    time
}

/// The set of vectors between each pair's cells at the start and at the end, and the distance at which they touch, rounding included.
#[inline(always)]
pub(super) fn polygons<S: Simd, const N: usize, const K: usize>(
    simd: S,
    paths: &[Path],
    vertices: &[[u32; N]; LANES],
    corners: Corners<K>,
    separations: [f64; LANES],
) -> ([Vector<S>; K], [Vector<S>; K], f64x8<S>) {
    let mut gathered = [Paths::gather(simd, paths, vertices, 0); N];
    let mut magnitude = gathered[0].magnitude;
    for (v, lanes) in gathered.iter_mut().enumerate().skip(1) {
        *lanes = Paths::gather(simd, paths, vertices, v);
        magnitude = magnitude.max(lanes.magnitude);
    }
    let (mut start, mut end) = ([gathered[0].start; K], [gathered[0].end; K]);
    for (k, [a, b]) in corners.into_iter().enumerate() {
        (start[k], end[k]) = (
            gathered[a].start - gathered[b].start,
            gathered[a].end - gathered[b].end,
        );
    }
    let separation = f64x8::simd_from(simd, separations);
    (start, end, separation + (magnitude + separation) * ROUNDING)
}

/// Roughly the direction of the point of a convex polygon that is nearest the origin.
#[inline(always)]
pub(super) fn towards<S: Simd, const K: usize>(polygon: &[Vector<S>; K]) -> Vector<S> {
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
pub(super) fn least<S: Simd, const K: usize>(values: [f64x8<S>; K]) -> f64x8<S> {
    let mut least = values[0];
    for &value in &values[1..] {
        least = least.min(value);
    }
    least
}

#[inline(always)]
fn select<S: Simd>(mask: mask64x8<S>, a: Vector<S>, b: Vector<S>) -> Vector<S> {
    Vector {
        x: mask.select(a.x, b.x),
        y: mask.select(a.y, b.y),
        z: mask.select(a.z, b.z),
    }
}
