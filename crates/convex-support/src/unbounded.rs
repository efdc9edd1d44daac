//! Half-spaces and planes. They have no support points, so they do not implement `Support`.

use glam::DVec3;

use crate::{Error, PointDistance, error};

/// Directions whose sine is below this count as parallel: what rotating a unit vector leaves of it.
const PARALLEL_SINE: f64 = 1e-14;

/// The points with `normal·x ≤ offset`, or `= offset` if two-sided, grown by `rounding`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Slab {
    pub(crate) normal: DVec3,
    pub(crate) offset: f64,
    pub(crate) rounding: f64,
    two_sided: bool,
}

impl Slab {
    fn new(normal: [f64; 3], offset: f64, two_sided: bool) -> Result<Self, Error> {
        let unit = error::direction("normal", normal)?;
        let offset = error::finite("offset", offset / unit.dot(normal.into()))?;
        Ok(Self {
            normal: unit,
            offset,
            rounding: 0.0,
            two_sided,
        })
    }

    fn with_rounding(self, radius: f64) -> Result<Self, Error> {
        Ok(Self {
            rounding: error::non_negative("swept-sphere radius", radius)?,
            ..self
        })
    }

    /// The outward normal and the offset of each boundary plane, rounding included.
    pub(crate) fn sides(&self) -> impl Iterator<Item = (DVec3, f64)> {
        let signs = [1.0, -1.0]
            .into_iter()
            .take(1 + usize::from(self.two_sided));
        signs.map(|sign| (self.normal * sign, self.offset * sign + self.rounding))
    }

    pub(crate) fn reach(&self, direction: DVec3) -> f64 {
        let side = self
            .sides()
            .find(|(normal, _)| normal.distance(direction) <= PARALLEL_SINE);
        side.map_or(f64::INFINITY, |(_, offset)| offset)
    }

    pub(crate) fn point_distance(&self, point: DVec3) -> PointDistance {
        let height = self.normal.dot(point) - self.offset;
        let sign = if self.two_sided { height.signum() } else { 1.0 };
        PointDistance::new(sign * height - self.rounding, sign * self.normal)
    }
}

/// The solid region `normal·x ≤ offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HalfSpace(pub(crate) Slab);

/// The surface `normal·x = offset`, which pushes to whichever side is nearer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane(pub(crate) Slab);

macro_rules! slab_methods {
    ($shape:ty, two_sided = $two_sided:expr) => {
        impl $shape {
            /// Both arguments are divided by the length of `normal`.
            ///
            /// # Errors
            /// Fails if `normal` is zero or a number is not finite.
            pub fn new(normal: impl Into<[f64; 3]>, offset: f64) -> Result<Self, Error> {
                Slab::new(normal.into(), offset, $two_sided).map(Self)
            }

            /// Sets the radius of a sphere swept over the shape.
            ///
            /// # Errors
            /// Fails if `radius` is negative or not finite.
            pub fn with_rounding(self, radius: f64) -> Result<Self, Error> {
                self.0.with_rounding(radius).map(Self)
            }

            /// The unit normal.
            pub fn normal(&self) -> [f64; 3] {
                self.0.normal.into()
            }

            /// The signed distance from the origin along the normal, without the rounding.
            pub fn offset(&self) -> f64 {
                self.0.offset
            }

            /// The swept-sphere radius.
            pub fn rounding(&self) -> f64 {
                self.0.rounding
            }
        }
    };
}

slab_methods!(HalfSpace, two_sided = false);
slab_methods!(Plane, two_sided = true);
