//! Moving and turning the plane.

use glam::{DQuat, DVec2, DVec3};

use crate::drawing::to_3d;
use crate::error::{direction_length, finite};
use crate::{PlaneError, PlaneForceField};

impl<const D: usize> PlaneForceField<D> {
    /// Moves to the plane `x·normal = d`. Unlike [`new`](Self::new), this divides both by the
    /// length of the normal, so the stiffness is then in true N/m.
    ///
    /// # Errors
    /// Fails, changing nothing, if the normal is zero, or if it or `d` is not finite.
    pub fn set_plane(&mut self, normal: impl Into<[f64; D]>, d: f64) -> Result<(), PlaneError> {
        let normal = normal.into();
        let length = direction_length("normal", &normal)?;
        self.law.d = finite("d", d / length)?;
        self.law.normal = normal.map(|x| x / length);
        Ok(())
    }

    /// Reproduces SOFA's `rotate`, which is **not** a rotation about `axis`: the normal becomes
    /// `n cos(angle) + ŵ sin(angle)`, with `ŵ` the direction of `n × axis`.
    ///
    /// That turns against the right-hand rule, by the full angle however the axis leans, and changes
    /// the length of a normal that is not unit. Nothing happens if `|n × axis| < 10⁻⁵`. In other
    /// dimensions than 3, vectors are padded with zeros or cut.
    ///
    /// # Errors
    /// Fails, changing nothing, if an argument is not finite or the new normal is zero.
    pub fn rotate_like_sofa(
        &mut self,
        axis: impl Into<[f64; D]>,
        angle: f64,
    ) -> Result<(), PlaneError> {
        let (sin, cos) = finite("angle", angle)?.sin_cos();
        let axis = axis.into();
        for component in axis {
            finite("each component of axis", component)?;
        }
        let normal = to_3d(&self.normal());
        let sideways = normal.cross(to_3d(&axis));
        if sideways.length_squared() < 1e-10 {
            return Ok(());
        }
        let turned = (normal * cos + sideways.normalize() * sin).to_array();
        let turned = std::array::from_fn(|k| turned.get(k).copied().unwrap_or(0.0));
        direction_length("the rotated normal", &turned)?;
        self.law.normal = turned;
        Ok(())
    }
}

impl PlaneForceField<3> {
    /// Turns the plane by `angle` radians, right-handed, about `axis` through the origin.
    ///
    /// # Errors
    /// Fails, changing nothing, if the axis is zero, or if it or the angle is not finite.
    pub fn rotate(&mut self, axis: impl Into<[f64; 3]>, angle: f64) -> Result<(), PlaneError> {
        let axis = axis.into();
        let unit = DVec3::from(axis) / direction_length("axis", &axis)?;
        let rotation = DQuat::from_axis_angle(unit, finite("angle", angle)?);
        self.law.normal = (rotation * DVec3::from(self.normal())).into();
        Ok(())
    }
}

impl PlaneForceField<2> {
    /// Turns the line by `angle` radians, counter-clockwise about the origin.
    ///
    /// # Errors
    /// Fails, changing nothing, if the angle is not finite.
    pub fn rotate(&mut self, angle: f64) -> Result<(), PlaneError> {
        self.law.normal = DVec2::from_angle(finite("angle", angle)?)
            .rotate(self.normal().into())
            .into();
        Ok(())
    }
}
