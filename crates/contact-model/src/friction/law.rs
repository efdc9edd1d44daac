//! The friction force per unit of normal force, as a smooth function of the slip speed.

use crate::ContactError;
use crate::validation::not_negative;

/// A static and a kinetic coefficient of friction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Coefficient {
    pub(super) sticking: f64,
    pub(super) sliding: f64,
}

impl Coefficient {
    /// The same coefficient at rest and in motion.
    ///
    /// # Errors
    /// Fails unless it is finite and not negative.
    pub fn new(coefficient: f64) -> Result<Self, ContactError> {
        Self::static_and_kinetic(coefficient, coefficient)
    }

    /// One coefficient for breaking loose, and one for sliding on.
    ///
    /// # Errors
    /// Fails unless both are finite and not negative.
    pub fn static_and_kinetic(
        static_coefficient: f64,
        kinetic_coefficient: f64,
    ) -> Result<Self, ContactError> {
        Ok(Self {
            sticking: not_negative("the coefficient of friction", static_coefficient)?,
            sliding: not_negative("the kinetic coefficient of friction", kinetic_coefficient)?,
        })
    }

    pub(super) fn plus(self, other: Self, weight: f64) -> Self {
        Self {
            sticking: self.sticking + weight * other.sticking,
            sliding: self.sliding + weight * other.sliding,
        }
    }

    /// With `s = speed / sticking_speed`, the force is `μₛ s (2 − s)` up to `s = 1` (Li et al. 2020), and
    /// then moves to `μₖ` by a cubic step that ends at `s = 2`. Blending the two below `s = 1` instead
    /// would never let the force reach `μₛ`.
    pub(super) fn at(self, speed: f64, sticking_speed: f64) -> Response {
        let (s, fall) = (speed / sticking_speed, self.sliding - self.sticking);
        if s < 1.0 {
            let scale = self.sticking / sticking_speed;
            let dissipation =
                self.sticking * sticking_speed * (1.0 / 3.0 + s * s * (1.0 - s / 3.0));
            return Response {
                dissipation,
                force_per_speed: scale * (2.0 - s),
                slope: scale * (2.0 - 2.0 * s),
            };
        }
        let t = (s - 1.0).min(1.0);
        Response {
            dissipation: self.sticking * speed
                + fall * sticking_speed * (t.powi(3) * (1.0 - t / 2.0) + (s - 1.0 - t)),
            force_per_speed: (self.sticking + fall * t * t * (3.0 - 2.0 * t)) / speed,
            slope: fall * 6.0 * t * (1.0 - t) / sticking_speed,
        }
    }
}

pub(super) struct Response {
    /// The integral of the force over the speed.
    pub(super) dissipation: f64,
    pub(super) force_per_speed: f64,
    /// The derivative of the force in the speed.
    pub(super) slope: f64,
}
