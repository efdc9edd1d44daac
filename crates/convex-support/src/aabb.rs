//! Axis-aligned bounding boxes.

use glam::DVec3;

use crate::vector::larger;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    /// The lowest corner.
    pub min: [f64; 3],
    /// The highest corner.
    pub max: [f64; 3],
}

impl Aabb {
    #[inline]
    pub(crate) fn centred(half_extents: DVec3) -> Self {
        Self {
            min: (-half_extents).into(),
            max: half_extents.into(),
        }
    }

    pub(crate) fn of_points(points: &[DVec3]) -> Self {
        Self {
            min: points
                .iter()
                .fold(DVec3::INFINITY, |min, &p| min.min(p))
                .into(),
            max: points
                .iter()
                .fold(DVec3::NEG_INFINITY, |max, &p| max.max(p))
                .into(),
        }
    }

    /// From `reach(n)`, the largest `p·n` over a shape.
    pub(crate) fn of_reach(reach: impl Fn(DVec3) -> f64) -> Self {
        Self {
            min: DVec3::AXES.map(|axis| -reach(-axis)),
            max: DVec3::AXES.map(reach),
        }
    }

    #[inline]
    pub(crate) fn centre(&self) -> DVec3 {
        (DVec3::from(self.min) + DVec3::from(self.max)) * 0.5
    }

    /// The longest side.
    #[inline]
    pub(crate) fn size(&self) -> f64 {
        let sides = DVec3::from(self.max) - DVec3::from(self.min);
        larger(larger(sides.x, sides.y), sides.z)
    }

    /// A bound on every coordinate and side, which rounding errors are proportional to.
    #[inline]
    pub(crate) fn magnitude(&self) -> f64 {
        let reach = |axis: usize| larger(-self.min[axis], self.max[axis]);
        2.0 * larger(larger(reach(0), reach(1)), reach(2))
    }
}
