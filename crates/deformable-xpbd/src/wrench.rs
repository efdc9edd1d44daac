//! Forces with their torques.

use std::ops::{AddAssign, Mul, Neg};

use glam::DVec3;

/// A force and its torque about some point, or the impulses of those.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Wrench {
    pub(crate) force: DVec3,
    pub(crate) torque: DVec3,
}

impl Wrench {
    pub(crate) fn at(point: DVec3, force: DVec3) -> Self {
        Self {
            force,
            torque: point.cross(force),
        }
    }

    /// With `offset` added to every point of action.
    pub(crate) fn shifted(self, offset: DVec3) -> Self {
        Self {
            torque: self.torque + offset.cross(self.force),
            ..self
        }
    }
}

impl AddAssign for Wrench {
    fn add_assign(&mut self, other: Self) {
        self.force += other.force;
        self.torque += other.torque;
    }
}

impl Mul<f64> for Wrench {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self {
            force: self.force * factor,
            torque: self.torque * factor,
        }
    }
}

impl Neg for Wrench {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1.0
    }
}
