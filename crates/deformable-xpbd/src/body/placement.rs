//! A rigid pose that can be interpolated.

use convex_support::Pose;
use glam::{DMat3, DQuat, DVec3};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Placement {
    pub(crate) rotation: DQuat,
    pub(crate) translation: DVec3,
}

/// A small rigid motion about some centre.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Twist {
    pub(crate) linear: DVec3,
    pub(crate) angular: DVec3,
}

impl std::ops::AddAssign for Twist {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        (self.linear, self.angular) = (self.linear + other.linear, self.angular + other.angular);
    }
}

impl Twist {
    #[inline]
    pub(crate) fn at(self, arm: DVec3) -> DVec3 {
        self.linear + self.angular.cross(arm)
    }
}

impl Placement {
    pub(crate) fn of(pose: &Pose) -> Self {
        let rotation = DQuat::from_mat3(&DMat3::from_cols_array_2d(&pose.rotation()).transpose());
        Self {
            rotation: rotation.normalize(),
            translation: pose.translation().into(),
        }
    }

    /// `None` unless it is finite.
    pub(crate) fn pose(self) -> Option<Pose> {
        Pose::new(
            self.matrix().transpose().to_cols_array_2d(),
            self.translation,
        )
        .ok()
    }

    pub(crate) fn matrix(self) -> DMat3 {
        DMat3::from_quat(self.rotation)
    }

    pub(crate) fn apply(self, point: DVec3) -> DVec3 {
        self.rotation * point + self.translation
    }

    pub(crate) fn unapply(self, point: DVec3) -> DVec3 {
        self.rotation.inverse() * (point - self.translation)
    }

    pub(crate) fn shifted(self, offset: DVec3) -> Self {
        Self {
            translation: self.translation + offset,
            ..self
        }
    }

    /// After `twist` about the local point `centre`.
    pub(crate) fn moved(self, twist: Twist, centre: DVec3) -> Self {
        if twist.angular == DVec3::ZERO {
            return self.shifted(twist.linear);
        }
        let rotation = (DQuat::from_scaled_axis(twist.angular) * self.rotation).normalize();
        Self {
            rotation,
            translation: self.translation
                + (twist.linear + (self.rotation * centre - rotation * centre)),
        }
    }

    /// The twist about the local point `centre` that leads to `other` by the shorter way.
    pub(crate) fn twist_to(self, other: Self, centre: DVec3) -> Twist {
        let turn = other.rotation * self.rotation.inverse();
        let (axis, sine) = (turn.xyz() * turn.w.signum()).normalize_and_length();
        let angular = if self.rotation == other.rotation {
            DVec3::ZERO
        } else {
            axis * (2.0 * sine.atan2(turn.w.abs()))
        };
        Twist {
            linear: other.apply(centre) - self.apply(centre),
            angular,
        }
    }

    /// After `pose`, which a motion measures from this placement.
    pub(crate) fn carried(self, pose: &deformable_model::Movement) -> Self {
        Self {
            rotation: DQuat::from_scaled_axis(pose.rotation_vector().into()) * self.rotation,
            translation: pose.apply(self.translation.into()).into(),
        }
    }
}
