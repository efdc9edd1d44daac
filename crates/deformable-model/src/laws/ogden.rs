//! `ψ = Σ 2μ/α² (λ̄₁^α + λ̄₂^α + λ̄₃^α − 3) + K/2 (J − 1)²` (Ogden 1972). As in Abaqus and CalculiX,
//! `μ` is half of Ogden's `μ α`.

use contact_math::three;

use super::{Law, Real, Strain};
use crate::error::{Problem, positive, require};

const MOST_TERMS: usize = 6;

/// Ogden's law, which with three terms fits rubber up to seven times its length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ogden {
    /// `[μ, α]`.
    terms: [[f64; 2]; MOST_TERMS],
    count: usize,
}

impl Ogden {
    /// From each term's modulus in Pa and its exponent.
    ///
    /// # Errors
    /// Fails unless there are one to six terms, the moduli have a positive sum and each exponent
    /// is from 0.001 to 100 in magnitude.
    pub fn new(mu: &[f64], alpha: &[f64]) -> Result<Self, Problem> {
        let (mut terms, count) = ([[0.0; 2]; MOST_TERMS], mu.len());
        if count != alpha.len() || !(1..=MOST_TERMS).contains(&count) {
            return Err(Problem::Invalid(format!(
                "the lists mu and alpha need the same length, from 1 to {MOST_TERMS}, but have {count} and {}",
                alpha.len()
            )));
        }
        positive("the sum of mu", mu.iter().sum())?;
        for (term, (&mu, &alpha)) in terms.iter_mut().zip(mu.iter().zip(alpha)) {
            *term = [
                mu,
                require(
                    "alpha",
                    alpha,
                    (1e-3..=100.0).contains(&alpha.abs()),
                    "from 0.001 to 100 in magnitude",
                )?,
            ];
        }
        Ok(Self { terms, count })
    }
}

impl Law for Ogden {
    fn shear_modulus(&self) -> Option<f64> {
        Some(self.terms.iter().map(|[mu, _]| mu).sum())
    }

    #[cfg_attr(optimized, inline(always))]
    fn distortion<R: Real>(&self, strain: &Strain<R>) -> R {
        let logs = strain.isochoric_log_stretches();
        let mut energy = logs[0].constant(0.0);
        for &[mu, alpha] in &self.terms[..self.count] {
            let [a, b, c] = three!(|k| (logs[k] * alpha).exp_m1());
            energy = energy + (a + b + c) * (2.0 * mu / (alpha * alpha));
        }
        energy
    }
}
