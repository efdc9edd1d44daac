//! What shapes of revolution about z share.

use glam::{DVec2, DVec3};

use crate::vector::{self, SAFE_SQUARES};
use crate::{Candidates, PointDistance};

/// The point at `radius` from the axis along the x and y of `direction`, and the length of those.
/// Along the axis itself every point of the circle ties, and the one on +x is taken.
#[inline(always)]
pub(super) fn rim(direction: DVec3, radius: f64) -> (DVec2, f64) {
    let across = direction.truncate();
    let length_squared = across.length_squared();
    if SAFE_SQUARES.contains(&length_squared) {
        // The root and the quotient do not wait for each other.
        let length = length_squared.sqrt();
        return (across * (radius / length_squared) * length, length);
    }
    if across == DVec2::ZERO {
        return (DVec2::new(radius, 0.0), 0.0);
    }
    std::hint::cold_path();
    let outward = vector::unit(across.extend(0.0)).truncate();
    (outward * radius, outward.dot(across))
}

/// A circle about the axis, as seen along a support set's direction.
pub(super) struct Circle {
    radius: f64,
    z: f64,
    rim: DVec2,
    /// The largest and smallest `p·direction` on the circle.
    pub(super) highest: f64,
    lowest: f64,
}

impl Circle {
    #[inline]
    pub(super) fn new(direction: DVec3, radius: f64, z: f64) -> Self {
        let (rim, across) = rim(direction, radius);
        let (centre, tilt) = (z * direction.z, radius * across);
        Self {
            radius,
            z,
            rim,
            highest: centre + tilt,
            lowest: centre - tilt,
        }
    }

    /// The same circle at `−z`.
    #[inline]
    pub(super) fn mirrored(&self, direction: DVec3) -> Self {
        let drop = 2.0 * self.z * direction.z;
        Self {
            z: -self.z,
            highest: self.highest - drop,
            lowest: self.lowest - drop,
            ..*self
        }
    }

    /// Pushes samples if the whole circle is at or above `floor`, or else its top point if that is.
    #[inline(always)]
    pub(super) fn push_above(&self, floor: f64, candidates: &mut Candidates) {
        if self.lowest >= floor {
            candidates.push_circle(
                [0.0, 0.0, self.z],
                [self.radius, 0.0, 0.0],
                [0.0, self.radius, 0.0],
            );
        } else if self.highest >= floor {
            candidates.push(self.rim.extend(self.z));
        }
    }
}

/// Solves a point query in the half-plane through the axis and the point. `profile` maps
/// (distance from the axis, z) to the signed distance and the normal in that half-plane.
#[inline]
pub(super) fn revolved_distance(
    point: [f64; 3],
    profile: impl Fn(DVec2) -> (f64, DVec2),
) -> PointDistance {
    let (outward, from_axis) = rim(point.into(), 1.0);
    let (distance, normal) = profile(DVec2::new(from_axis, point[2]));
    PointDistance::new(distance, (outward * normal.x).extend(normal.y))
}
