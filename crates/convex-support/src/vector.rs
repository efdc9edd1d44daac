//! Vector arithmetic that survives extreme lengths and cancellation.

use std::hint::cold_path;

use glam::{DMat3, DVec3};

/// Squared lengths in this range can be multiplied by any sensible size without under- or overflow.
pub(crate) const SAFE_SQUARES: std::ops::Range<f64> = 1e-120..1e120;

/// The same direction at a length that is safe to square; +x if `direction` is zero or not finite.
#[inline(always)]
pub(crate) fn tame(direction: DVec3) -> DVec3 {
    if SAFE_SQUARES.contains(&direction.length_squared()) {
        return direction;
    }
    // Rare cases stay inline here and elsewhere: a call would make the common one pass its vectors
    // through memory, where a load that spans two stores stalls.
    cold_path();
    let scaled = direction / direction.abs().max_element();
    if scaled.is_finite() { scaled } else { DVec3::X }
}

/// The unit vector along `direction`; +x if there is none.
#[inline]
pub(crate) fn unit(direction: DVec3) -> DVec3 {
    let direction = tame(direction);
    direction / direction.length()
}

/// The larger number, in one instruction: `f64::max` spends three more on NaN.
#[inline]
pub(crate) fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The smaller number; see [`larger`].
#[inline]
pub(crate) fn smaller(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// Accurate near 0 and π, where an arc cosine is not.
pub(crate) fn angle_between(a: DVec3, b: DVec3) -> f64 {
    a.cross(b).length().atan2(a.dot(b))
}

/// `a bᵀ`.
pub(crate) fn outer(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(a * b.x, a * b.y, a * b.z)
}

/// `(b − a) × (c − a)`, with its direction good to about 1e-12 even for a needle.
#[inline(always)]
pub(crate) fn area_normal(a: DVec3, b: DVec3, c: DVec3) -> DVec3 {
    let (ab, ac) = (b - a, c - a);
    let normal = ab.cross(ac);
    if is_needle(ab, ac, normal) {
        cold_path();
        let [x, y, z] = compensated_normal([a.x, a.y, a.z, b.x, b.y, b.z, c.x, c.y, c.z]);
        return DVec3::new(x, y, z);
    }
    normal
}

/// Whether cancellation has spoilt `normal = u × v`.
#[inline(always)]
pub(crate) fn is_needle(u: DVec3, v: DVec3, normal: DVec3) -> bool {
    normal.length_squared() <= 1e-7 * u.length_squared() * v.length_squared()
}

/// The cross product in twice the working precision (Dekker 1971).
#[inline(never)]
fn compensated_normal(coordinates: [f64; 9]) -> [f64; 3] {
    let [a, b, c] = bytemuck::cast::<_, [DVec3; 3]>(coordinates);
    let difference = |p: DVec3| {
        let high = p - a;
        let part = high - p;
        (high, (p - (high - part)) - (a + part))
    };
    let ((u, u_low), (v, v_low)) = (difference(b), difference(c));
    let minor = |i: usize, j: usize| {
        let product = u[j] * v[i];
        u[i].mul_add(v[j], -product) - u[j].mul_add(v[i], -product)
    };
    (DVec3::new(minor(1, 2), minor(2, 0), minor(0, 1)) + (u.cross(v_low) + u_low.cross(v))).into()
}

/// Where the point nearest the origin lies on the segment from `a` (0) to `b` (1).
#[inline]
pub(crate) fn nearest_fraction(a: DVec3, b: DVec3) -> f64 {
    let edge = b - a;
    // `larger` turns the NaN of a collapsed segment into 0.
    smaller(larger(-a.dot(edge) / edge.length_squared(), 0.0), 1.0)
}

/// Barycentric weights of the origin's projection on a triangle's plane; NaN if it has no area.
#[inline]
pub(crate) fn plane_weights([a, b, c]: [DVec3; 3]) -> DVec3 {
    let (ab, ac) = (b - a, c - a);
    let normal = ab.cross(ac);
    let scale = normal.length_squared().recip();
    let (s, t) = (
        ac.cross(a).dot(normal) * scale,
        a.cross(ab).dot(normal) * scale,
    );
    DVec3::new(1.0 - s - t, s, t)
}

/// Barycentric weights of the triangle's point nearest the origin.
#[inline(always)]
pub(crate) fn nearest_weights(corners: [DVec3; 3]) -> DVec3 {
    let weights = plane_weights(corners);
    let inside = weights.cmpge(DVec3::ZERO).all();
    let [a, b, c] = corners;
    let needle = (b - a).cross(c - a).length_squared()
        <= 1e-10 * (b - a).length_squared() * (c - a).length_squared();
    if inside && !needle {
        return weights;
    }
    let [x, y, z] = weights_on_border(&[a, b, c], inside);
    DVec3::new(x, y, z)
}

#[inline(never)]
fn weights_on_border(&corners: &[DVec3; 3], inside: bool) -> [f64; 3] {
    // A needle's plane weights are noise, so they have to beat its edges.
    let distance_squared = |weights: DVec3| blend(corners, weights).length_squared();
    let mut best = if inside {
        plane_weights(corners)
    } else {
        DVec3::X
    };
    for (i, j) in [(0, 1), (1, 2), (2, 0)] {
        let fraction = nearest_fraction(corners[i], corners[j]);
        let on_edge = DVec3::AXES[i].lerp(DVec3::AXES[j], fraction);
        if distance_squared(on_edge) < distance_squared(best) {
            best = on_edge;
        }
    }
    best.into()
}

/// The point with barycentric `weights`.
#[inline]
pub(crate) fn blend([a, b, c]: [DVec3; 3], weights: DVec3) -> DVec3 {
    a + (b - a) * weights.y + (c - a) * weights.z
}
