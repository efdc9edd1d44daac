//! `ψ = Σ cᵢ₀ (Ī₁ − 3)ⁱ + K/2 (J − 1)²`, for `i` from 1 to 3 (Yeoh 1993).

use super::{Law, Real, Strain};
use crate::error::{Problem, finite, positive};

/// Yeoh's law, which suits silicone and filled rubber up to large strains.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Yeoh([f64; 3]);

impl Yeoh {
    /// From its constants in Pa.
    ///
    /// # Errors
    /// Fails unless all are finite and `c10` is positive.
    pub fn new(c10: f64, c20: f64, c30: f64) -> Result<Self, Problem> {
        finite("c20", &[c20])?;
        finite("c30", &[c30])?;
        Ok(Self([positive("c10", c10)?, c20, c30]))
    }
}

impl Law for Yeoh {
    fn shear_modulus(&self) -> Option<f64> {
        Some(2.0 * self.0[0])
    }

    #[cfg_attr(optimized, inline(always))]
    fn distortion<R: Real>(&self, strain: &Strain<R>) -> R {
        let ([c10, c20, c30], first) = (self.0, strain.isochoric_first_invariant());
        first * (first * (first * c30 + c20) + c10)
    }
}
