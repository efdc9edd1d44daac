//! What distance queries return.

use glam::DVec3;

use crate::{Error, Pose, error};

/// How a distance query ended. The bounds in [`Contact`] hold in every case but the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The bounds are within the tolerance of each other.
    Converged,
    /// GJK or EPA used up its iterations first.
    IterationLimit,
    /// Rounding error stopped all progress first.
    PrecisionLimit,
    /// A shape or a query point gave an infinite or NaN coordinate, so there is no answer.
    NotFinite,
}

/// The signed distance between two shapes A and B, in world coordinates.
///
/// `point_b − point_a = distance · normal`, and moving B by `−distance · normal` makes them touch.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contact {
    /// The gap, or minus the penetration depth. Two half-spaces or planes that cross give −∞, with
    /// both points on their common line.
    pub distance: f64,
    /// A unit vector from A towards B.
    pub normal: [f64; 3],
    /// The witness point on A.
    pub point_a: [f64; 3],
    /// The witness point on B.
    pub point_b: [f64; 3],
    /// The true distance is at least this, up to rounding: it is the separation along `normal`.
    pub lower_bound: f64,
    /// The true distance is at most this, up to rounding.
    pub upper_bound: f64,
    /// Whether the bounds met the tolerance.
    pub status: Status,
    /// Steps of GJK and EPA together; 0 for a closed form.
    pub iterations: u32,
}

impl Contact {
    /// Stands for no contact inside the solver, where an `Option` would cost every query a copy.
    pub(super) const BEYOND: Self = Self {
        distance: f64::INFINITY,
        normal: [0.0; 3],
        point_a: [0.0; 3],
        point_b: [0.0; 3],
        lower_bound: f64::INFINITY,
        upper_bound: f64::INFINITY,
        status: Status::Converged,
        iterations: 0,
    };

    /// A contact found elsewhere, to build a patch on. `position` is midway between the surfaces.
    ///
    /// # Errors
    /// Fails if `normal` is zero or a number is not finite.
    pub fn new(
        position: impl Into<[f64; 3]>,
        normal: impl Into<[f64; 3]>,
        distance: f64,
    ) -> Result<Self, Error> {
        let position = error::finite_vector("contact position", position.into())?;
        let normal = error::direction("contact normal", normal.into())?;
        let distance = error::finite("contact distance", distance)?;
        Ok(Self::exact(
            position - normal * (distance / 2.0),
            normal,
            distance,
        ))
    }

    /// The point midway between the witness points.
    #[inline]
    pub fn position(&self) -> [f64; 3] {
        DVec3::from(self.point_a)
            .midpoint(self.point_b.into())
            .into()
    }

    #[inline]
    pub(super) fn exact(point_a: DVec3, normal: DVec3, distance: f64) -> Self {
        Self {
            distance,
            normal: normal.into(),
            point_a: point_a.into(),
            point_b: (point_a + normal * distance).into(),
            lower_bound: distance,
            upper_bound: distance,
            status: if distance.is_finite() {
                Status::Converged
            } else {
                Status::NotFinite
            },
            iterations: 0,
        }
    }

    pub(super) fn not_finite() -> Self {
        Self::exact(DVec3::NAN, DVec3::NAN, f64::NAN)
    }

    #[inline]
    pub(super) fn within(self, margin: f64) -> Self {
        if self.lower_bound > margin {
            Self::BEYOND
        } else {
            self
        }
    }

    #[inline]
    pub(super) fn unless_beyond(self) -> Option<Self> {
        (self.lower_bound != f64::INFINITY || self.status == Status::NotFinite).then_some(self)
    }

    /// With the roles of A and B exchanged.
    pub(super) fn swapped(self) -> Self {
        Self {
            normal: (-DVec3::from(self.normal)).into(),
            point_a: self.point_b,
            point_b: self.point_a,
            ..self
        }
    }

    /// From a contact of two cores in the frame `pose` to that of the rounded shapes in the world.
    #[inline(always)]
    pub(super) fn placed(self, pose: &Pose, [rounding_a, rounding_b]: [f64; 2]) -> Self {
        let rounding = rounding_a + rounding_b;
        let normal = pose.rotation * DVec3::from(self.normal);
        let point_a = pose.apply(self.point_a.into()) + normal * rounding_a;
        let distance = self.distance - rounding;
        Self {
            distance,
            normal: normal.into(),
            point_a: point_a.into(),
            point_b: (point_a + normal * distance).into(),
            lower_bound: self.lower_bound - rounding,
            upper_bound: self.upper_bound - rounding,
            status: if distance.is_finite() {
                self.status
            } else {
                Status::NotFinite
            },
            iterations: self.iterations,
        }
    }
}
