use serde::{Deserialize, Serialize};
use tangency::plugin::{Barrier, Derivatives, PluginError};

/// `b = (1 − y)³ / yᵖ`, where `y` is the distance as a share of the range.
#[derive(Debug, Deserialize, Serialize)]
pub struct Steep {
    /// `p`.
    pub power: f64,
}

impl Steep {
    pub(crate) fn checked(self) -> Result<Self, PluginError> {
        crate::positive("power", self.power).map(|()| self)
    }
}

impl Barrier for Steep {
    fn evaluate(&self, distance: f64, range: f64) -> Derivatives {
        let (y, p) = (distance / range, self.power);
        if y >= 1.0 {
            return Derivatives::default();
        }
        if y <= 0.0 {
            return Derivatives::new(f64::INFINITY, 0.0, 0.0);
        }
        let value = (1.0 - y).powi(3) * y.powf(-p);
        // The derivatives of ln b.
        let (slope, bend) = (
            -3.0 / (1.0 - y) - p / y,
            -3.0 / (1.0 - y).powi(2) + p / (y * y),
        );
        Derivatives::new(
            value,
            value * slope / range,
            value * (slope * slope + bend) / (range * range),
        )
    }

    fn singularity_power(&self) -> Option<f64> {
        Some(self.power)
    }
}
