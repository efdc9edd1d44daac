//! Exact signs of polynomials in the coordinates, barring underflow and overflow.
//!
//! Each is evaluated in floating point first, and exactly only if the result is within a bound on
//! its rounding error: a multiple of the same polynomial with every term made positive.

use fearless_simd::{f64x8, mask64x8, prelude::*};
use glam::DVec3;

use crate::expansion::Exact;
use crate::lanes::Points;

/// Covers the 5 roundings on the longest path of a dot product of differences.
const QUADRATIC_ERROR: f64 = 3.0 * f64::EPSILON;
/// Covers the 12 roundings in a dot product of cross products of differences.
const QUARTIC_ERROR: f64 = 8.0 * f64::EPSILON;

/// Whether `(point − from) · (to − from) > 0`: the point lies past `from` on the way to `to`.
#[inline]
pub fn toward(point: DVec3, from: DVec3, to: DVec3) -> bool {
    let products = (point - from) * (to - from);
    let (value, size) = (products.element_sum(), products.abs().element_sum());
    if value.abs() >= QUADRATIC_ERROR * size {
        return value > 0.0;
    }
    toward_exactly(point, from, to)
}

#[cold]
fn toward_exactly(point: DVec3, from: DVec3, to: DVec3) -> bool {
    Exact::offset(from, point)
        .dot(Exact::offset(from, to))
        .is_positive()
}

/// Whether, in the plane of the triangle `abc`, the point is strictly on `c`'s side of `ab`.
#[inline]
pub fn inward(point: DVec3, [a, b, c]: [DVec3; 3]) -> bool {
    crosses_agree([[a, b], [a, c]], [[a, b], [a, point]])
}

/// Whether the closest points of the lines through two segments lie strictly inside both segments.
#[inline]
pub fn cross_inside(first: [DVec3; 2], second: [DVec3; 2]) -> bool {
    // With n = u × v, the parameter on the first line is n · ((b₀ − a₀) × v) / |n|², and
    // one minus it is n · ((a₁ − b₀) × v) / |n|².
    let inside = |[a0, a1]: [DVec3; 2], other: [DVec3; 2]| {
        let normal = [[a0, a1], other];
        crosses_agree(normal, [[a0, other[0]], other])
            && crosses_agree(normal, [[other[0], a1], other])
    };
    inside(first, second) && inside(second, first)
}

/// Whether `(p × q) · (r × s) > 0`, each vector given by its start and end.
#[inline(always)]
fn crosses_agree(left: [[DVec3; 2]; 2], right: [[DVec3; 2]; 2]) -> bool {
    let cross = |[[p0, p1], [q0, q1]]: [[DVec3; 2]; 2]| {
        let (p, q) = (p1 - p0, q1 - q0);
        let rising = DVec3::new(p.y * q.z, p.z * q.x, p.x * q.y);
        let falling = DVec3::new(p.z * q.y, p.x * q.z, p.y * q.x);
        (rising - falling, rising.abs() + falling.abs())
    };
    let ((first, first_size), (second, second_size)) = (cross(left), cross(right));
    let value = first.dot(second);
    if value.abs() >= QUARTIC_ERROR * first_size.dot(second_size) {
        return value > 0.0;
    }
    crosses_agree_exactly(left, right)
}

#[cold]
fn crosses_agree_exactly(left: [[DVec3; 2]; 2], right: [[DVec3; 2]; 2]) -> bool {
    let cross =
        |[[p0, p1], [q0, q1]]: [[DVec3; 2]; 2]| Exact::offset(p0, p1).cross(Exact::offset(q0, q1));
    cross(left).dot(cross(right)).is_positive()
}

/// A predicate in each lane, as floating point sees it.
#[derive(Clone, Copy)]
pub struct Estimate<S: Simd> {
    /// Where it seems to hold.
    pub holds: mask64x8<S>,
    /// Where the exact predicate must decide.
    pub in_doubt: mask64x8<S>,
}

impl<S: Simd> Estimate<S> {
    /// [`toward`], from `point − from` and `to − from`.
    #[inline(always)]
    pub fn toward(offset: Points<S>, edge: Points<S>) -> Self {
        Self::is_positive(
            offset.dot(edge),
            offset.abs().dot(edge.abs()) * QUADRATIC_ERROR,
        )
    }

    /// Whether `(p × q) · (r × s) > 0`, for differences of points. [`inward`] and [`cross_inside`] are made of this.
    #[inline(always)]
    pub fn crosses_agree([p, q]: [Points<S>; 2], [r, s]: [Points<S>; 2]) -> Self {
        Self::is_positive(
            p.cross(q).dot(r.cross(s)),
            cross_size(p, q).dot(cross_size(r, s)) * QUARTIC_ERROR,
        )
    }

    #[inline(always)]
    fn is_positive(value: f64x8<S>, error: f64x8<S>) -> Self {
        Self {
            holds: value.simd_gt(0.0),
            in_doubt: !value.abs().simd_ge(error),
        }
    }
}

/// `p × q` with every term made positive.
#[inline(always)]
fn cross_size<S: Simd>(p: Points<S>, q: Points<S>) -> Points<S> {
    let (p, q) = (p.abs(), q.abs());
    Points {
        x: p.y.mul_add(q.z, p.z * q.y),
        y: p.z.mul_add(q.x, p.x * q.z),
        z: p.x.mul_add(q.y, p.y * q.x),
    }
}

/// `((b − a) × (c − a)) · (d − a)`, with its exact sign: positive when `d` is above the
/// counter-clockwise triangle `abc`.
#[inline]
pub fn orient_3d(a: DVec3, b: DVec3, c: DVec3, d: DVec3) -> f64 {
    let coord = |p: DVec3| robust::Coord3D {
        x: p.x,
        y: p.y,
        z: p.z,
    };
    -robust::orient3d(coord(a), coord(b), coord(c), coord(d))
}

/// `(b − a) × (c − a)`, with its exact sign: positive when `abc` is counter-clockwise.
#[inline]
pub fn orient_2d(a: [f64; 2], b: [f64; 2], c: [f64; 2]) -> f64 {
    let coord = |[x, y]: [f64; 2]| robust::Coord { x, y };
    robust::orient2d(coord(a), coord(b), coord(c))
}
