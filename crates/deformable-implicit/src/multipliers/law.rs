//! Signorini's condition and Coulomb's law as an augmented Lagrangian (Alart and Curnier 1991).
//!
//! With the gap `c` and the slip `u`, the forces are `max(0, λ − k c)` and `t − k u`, the latter cut
//! to `μ` times a lagged load. Taking them as the next `λ` and `t` drives `c`, and a stuck `u`, to zero.

use contact_math::separation::outer;
use glam::{DMat3, DVec3};

/// What a contact hands on to the next iteration or step.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Multiplier {
    /// `λ`, in newtons.
    pub(super) normal: f64,
    /// The normal force that limits friction. It follows `λ`.
    pub(super) load: f64,
    /// `t`, on the first cell.
    pub(super) tangential: DVec3,
    pub(super) is_stuck: bool,
    /// How many steps have begun with it loaded, up to two.
    pub(super) age: u8,
    /// The penalty has been doubled so often, for a gap that would not close.
    pub(super) doublings: f64,
}

/// The force on the first cell as a function of how far it moves against the second.
#[derive(Clone, Copy, Debug)]
pub(super) struct Law {
    pub(super) normal: DVec3,
    pub(super) penalty: f64,
    /// `λ − k c` and `t − k u` before that move.
    pub(super) pressing: f64,
    pub(super) shearing: DVec3,
    /// The most friction.
    pub(super) limit: f64,
}

/// `force − stiffness × move`: what Newton's method takes for a [`Law`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Tangent {
    pub(super) force: DVec3,
    pub(super) stiffness: DMat3,
}

impl Law {
    /// The normal and tangential force before they are cut.
    pub(super) fn trial(&self, moved: DVec3) -> (f64, DVec3) {
        let along = self.normal.dot(moved);
        (
            self.pressing - self.penalty * along,
            self.shearing - (moved - self.normal * along) * self.penalty,
        )
    }

    pub(super) fn force(&self, moved: DVec3) -> DVec3 {
        let (pressing, shearing) = self.trial(moved);
        let friction = if self.limit > 0.0 {
            shearing.clamp_length_max(self.limit)
        } else {
            DVec3::ZERO
        };
        self.normal * pressing.max(0.0) + friction
    }

    /// The potential of [`Self::force`].
    pub(super) fn energy(&self, moved: DVec3) -> f64 {
        let (pressing, shearing) = self.trial(moved);
        let friction = shearing.length().min(self.limit);
        (pressing.max(0.0).powi(2) + friction * (2.0 * shearing.length() - friction))
            / (2.0 * self.penalty)
    }

    /// For a contact that presses or sticks, or is guessed to. `dual` is the friction that the last
    /// tangent led to: with it, a slip that turns round does not overshoot (Hintermüller and Stadler 2006).
    pub(super) fn tangent(&self, [presses, sticks]: [bool; 2], dual: DVec3) -> Tangent {
        let across = outer(self.normal, self.normal);
        let (mut tangent, along) = (
            Tangent {
                force: DVec3::ZERO,
                stiffness: DMat3::ZERO,
            },
            DMat3::IDENTITY - across,
        );
        if presses || self.pressing > 0.0 {
            tangent = Tangent {
                force: self.normal * self.pressing,
                stiffness: across * self.penalty,
            };
        }
        if self.limit == 0.0 {
            return tangent;
        }
        if sticks || self.shearing.length() <= self.limit {
            tangent.force += self.shearing;
            tangent.stiffness += along * self.penalty;
        } else {
            let ((direction, size), dual) = (
                self.shearing.normalize_and_length(),
                (along * dual).clamp_length_max(self.limit),
            );
            let turning = (outer(dual, direction) + outer(direction, dual)) * 0.5;
            tangent.force += direction * self.limit;
            tangent.stiffness += (along * self.limit - turning) * (self.penalty / size);
        }
        tangent
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn force_and_stiffness_are_the_derivatives_of_the_energy() {
        // Open, stuck and sliding.
        for (pressing, limit) in [(-2.0, 0.0), (2.0, 5.0), (2.0, 0.5)] {
            let law = Law {
                normal: DVec3::Y,
                penalty: 30.0,
                pressing,
                shearing: DVec3::new(1.0, 0.0, -2.0),
                limit,
            };
            let tangent = law.tangent([false; 2], law.force(DVec3::ZERO));
            for step in DVec3::AXES.map(|axis| axis * 1e-6) {
                assert!(
                    (law.energy(-step) - law.energy(step) - 2.0 * tangent.force.dot(step)).abs()
                        < 1e-12
                );
                assert!(
                    (law.force(-step) - law.force(step)).distance(tangent.stiffness * step * 2.0)
                        < 1e-11
                );
            }
        }
    }
}
