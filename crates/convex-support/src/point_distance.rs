//! The distance from a shape to a point.

use glam::DVec3;

use crate::vector;

/// The signed distance from a shape to a point. The nearest surface point is
/// `point − distance · normal`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PointDistance {
    /// Negative inside the shape.
    pub distance: f64,
    /// The outward unit normal at the nearest surface point: the gradient of the distance.
    pub normal: [f64; 3],
    /// How far `distance` may be from the truth, rounding aside; 0 for a closed form.
    pub error_bound: f64,
}

impl PointDistance {
    /// An exact result; `normal` must have unit length.
    #[inline]
    pub fn new(distance: f64, normal: impl Into<[f64; 3]>) -> Self {
        Self {
            distance,
            normal: normal.into(),
            error_bound: 0.0,
        }
    }

    /// For a point at `offset` from its nearest surface point.
    #[inline]
    pub(crate) fn along(offset: DVec3) -> Self {
        let normal = vector::unit(offset);
        Self::new(normal.dot(offset), normal)
    }

    /// The same for the shape grown by `radius`.
    #[inline]
    pub(crate) fn grown(self, radius: f64) -> Self {
        Self {
            distance: self.distance - radius,
            ..self
        }
    }
}
