//! The coefficient of Coulomb friction between two surfaces.

/// One surface's coefficient.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SurfaceFriction {
    coefficient: f64,
    is_own: bool,
}

impl SurfaceFriction {
    /// The surface's `own` coefficient, or else the default that all surfaces share.
    pub fn new(own: Option<f64>, default: f64) -> Self {
        Self {
            coefficient: own.unwrap_or(default),
            is_own: own.is_some(),
        }
    }

    /// That of the surface against itself.
    pub fn coefficient(self) -> f64 {
        self.coefficient
    }

    /// That of the pair: an own coefficient wins over the default, and two give their mean.
    #[inline]
    pub fn against(self, other: Self) -> f64 {
        match (self.is_own, other.is_own) {
            (true, false) => self.coefficient,
            (false, true) => other.coefficient,
            _ => self.coefficient.midpoint(other.coefficient),
        }
    }
}
