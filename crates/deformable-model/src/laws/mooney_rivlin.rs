//! `ψ = c₁₀ (Ī₁ − 3) + c₀₁ (Ī₂ − 3) + K/2 (J − 1)²` (Mooney 1940; Rivlin 1948).

use super::{Law, Real, Strain};
use crate::error::{Problem, finite, positive};

/// The Mooney-Rivlin law, which suits rubber up to about twice its length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MooneyRivlin {
    c10: f64,
    c01: f64,
}

impl MooneyRivlin {
    /// From its constants in Pa.
    ///
    /// # Errors
    /// Fails unless both are finite and their sum is positive.
    pub fn new(c10: f64, c01: f64) -> Result<Self, Problem> {
        finite("c01", &[c01])?;
        positive("the sum of c10 and c01", c10 + c01)?;
        Ok(Self { c10, c01 })
    }
}

impl Law for MooneyRivlin {
    fn shear_modulus(&self) -> Option<f64> {
        Some(2.0 * (self.c10 + self.c01))
    }

    #[cfg_attr(optimized, inline(always))]
    fn distortion<R: Real>(&self, strain: &Strain<R>) -> R {
        strain.isochoric_first_invariant() * self.c10
            + strain.isochoric_second_invariant() * self.c01
    }
}
