//! A contact's friction force as an unknown of its own, in the primal-dual Newton method.
//!
//! The force `k u` at the slip `u` has the derivative `k (I − θ w ûᵀ)`, where `w = û` and
//! `θ = 1 − slope / k`. Here `w` is instead the force that the last derivative predicted, over `k |u|`.

use contact_math::separation::outer;
use glam::{DMat3, DVec3};

use super::law::Response;

#[derive(Clone, Copy, Debug)]
pub(super) struct Dual {
    slip: DVec3,
    /// `k`.
    force_per_speed: f64,
    /// `θ w`, no longer than 1.
    relief: DVec3,
}

impl Dual {
    /// At `slip`. With nothing before it `w` is zero, which never overshoots.
    pub(super) fn after(before: Option<&Self>, slip: DVec3, response: &Response) -> Self {
        let k = response.force_per_speed;
        let predicted = before.map_or(DVec3::ZERO, |before| before.force_at(slip));
        let w = predicted / predicted.length().max(k * slip.length());
        let relief = w * (1.0 - response.slope / k).clamp(0.0, 1.0);
        Self {
            slip,
            force_per_speed: k,
            relief: if relief.is_finite() {
                relief
            } else {
                DVec3::ZERO
            },
        }
    }

    fn force_at(&self, slip: DVec3) -> DVec3 {
        let gain = self.slip.normalize_or_zero().dot(slip - self.slip);
        (slip - self.relief * gain) * self.force_per_speed
    }

    /// The symmetric part of the derivative, given the projection onto the tangent plane.
    pub(super) fn stiffness(&self, tangent_plane: DMat3) -> DMat3 {
        let half = outer(self.relief / 2.0, self.slip.normalize_or_zero());
        (tangent_plane - half - half.transpose()) * self.force_per_speed
    }
}
