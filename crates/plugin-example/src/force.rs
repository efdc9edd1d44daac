use serde::{Deserialize, Serialize};
use tangency::plugin::{FieldError, FieldPoints, ForceField, PluginError};

/// An updraught that fades with the height `y`: `E = m a L exp(−y / L)`.
#[derive(Debug, Deserialize, Serialize)]
pub struct Fan {
    /// `a`, the acceleration at height 0, in m/s².
    pub lift: f64,
    /// `L`, in metres.
    pub reach: f64,
}

impl Fan {
    pub(crate) fn checked(self) -> Result<Self, PluginError> {
        crate::positive("lift", self.lift)?;
        crate::positive("reach", self.reach).map(|()| self)
    }

    /// The upward force on each point.
    fn forces(&self, points: &FieldPoints) -> impl Iterator<Item = f64> {
        let points = points.positions().iter().zip(points.masses());
        points.map(|(position, mass)| mass * self.lift * (-position[1] / self.reach).exp())
    }
}

impl ForceField for Fan {
    fn energy(&self, points: &FieldPoints) -> Result<f64, FieldError> {
        Ok(self.forces(points).sum::<f64>() * self.reach)
    }

    fn add_gradient(
        &self,
        points: &FieldPoints,
        gradient: &mut [[f64; 3]],
    ) -> Result<(), FieldError> {
        points.check_length("gradient", gradient.len())?;
        for (slope, force) in gradient.iter_mut().zip(self.forces(points)) {
            slope[1] -= force;
        }
        Ok(())
    }

    fn add_hessian(
        &self,
        points: &FieldPoints,
        hessian: &mut [[[f64; 3]; 3]],
    ) -> Result<(), FieldError> {
        points.check_length("hessian", hessian.len())?;
        for (block, force) in hessian.iter_mut().zip(self.forces(points)) {
            block[1][1] += force / self.reach;
        }
        Ok(())
    }
}
