//! Hyperelastic laws. Each is written once, in any [`Real`], and differentiated by [`Jet`].
//!
//! The energy per rest volume is `μ × distortion + bulk × θ²/2`, for the shear modulus `μ` and a
//! [`Dilation`] `θ`. Only the second part is averaged against locking.

mod corotated;
mod jet;
mod mooney_rivlin;
mod neo_hookean;
mod ogden;
mod plane_stress;
mod real;
mod strain;
mod weave;
mod yeoh;

use contact_math::three;

use crate::error::{Problem, require};
use corotated::Corotated;
pub use jet::Jet;
pub use mooney_rivlin::MooneyRivlin;
use neo_hookean::NeoHookean;
pub use ogden::Ogden;
pub use plane_stress::PlaneStress;
pub use real::{Ordered, Real};
pub use strain::{Dilation, Strain};
pub use weave::{Locking, Weave};
pub use yeoh::Yeoh;

trait Law {
    const DILATION: Dilation = Dilation::Volume;
    /// Whether `distortion` ignores changes of volume. `bulk` is then `K`, and otherwise Lamé's `λ`.
    const IS_ISOCHORIC: bool = true;

    /// At rest, in Pa, if the law's own constants fix it.
    fn shear_modulus(&self) -> Option<f64> {
        None
    }

    /// In Pa, or else per unit of shear modulus.
    fn distortion<R: Real>(&self, strain: &Strain<R>) -> R;

    fn dilation(&self) -> Dilation {
        Self::DILATION
    }

    fn is_isochoric(&self) -> bool {
        Self::IS_ISOCHORIC
    }
}

/// The elastic law of a solid or a shell. `μ` and `λ` are Lamé's constants, and `F = R S`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum ElasticModel {
    /// `μ |S − I|² + λ/2 tr²(S − I)`.
    #[default]
    Corotated,
    /// `μ/2 (|F|² − 3) − μ ln J + λ/2 ln² J`, where `J = det F`.
    NeoHookean,
    /// See [`Material::hyperelastic`](crate::Material::hyperelastic), as for the next two.
    Yeoh(Yeoh),
    #[expect(missing_docs)]
    MooneyRivlin(MooneyRivlin),
    #[expect(missing_docs)]
    Ogden(Ogden),
}

macro_rules! with_law {
    ($model:expr, |$law:ident| $body:expr) => {
        match $model {
            ElasticModel::Corotated => {
                let $law = &Corotated;
                $body
            }
            ElasticModel::NeoHookean => {
                let $law = &NeoHookean;
                $body
            }
            ElasticModel::Yeoh($law) => $body,
            ElasticModel::MooneyRivlin($law) => $body,
            ElasticModel::Ogden($law) => $body,
        }
    };
}

impl ElasticModel {
    /// At rest, in Pa, if the law's own constants fix it.
    pub fn shear_modulus(&self) -> Option<f64> {
        with_law!(self, |law| law.shear_modulus())
    }

    /// Fails if Young's modulus contradicts the law's own constants.
    pub(crate) fn check_modulus(
        &self,
        name: &'static str,
        young: f64,
        poisson: f64,
    ) -> Result<(), Problem> {
        let agrees = |shear: f64| (young / (2.0 * shear * (1.0 + poisson)) - 1.0).abs() < 1e-9;
        let rule = "2 G (1 + ν), for the shear modulus G that the law's constants give";
        require(name, young, self.shear_modulus().is_none_or(agrees), rule).map(drop)
    }

    /// How the law measures a change of volume.
    #[inline]
    pub fn dilation(&self) -> Dilation {
        with_law!(self, |law| law.dilation())
    }

    /// The energy per rest volume and `θ`, with their derivatives by the principal stretches, at the
    /// strains `λ − 1`. At rest the material has the Lamé constants `[μ, λ]`.
    #[cfg_attr(optimized, inline(always))]
    pub fn energy<R: Real>(&self, [mu, lambda]: [R; 2], strains: [R; 3]) -> [Jet<R>; 2] {
        let strain = Strain::new(Jet::variables(strains));
        let (distortion, is_isochoric) =
            with_law!(self, |law| (law.distortion(&strain), law.is_isochoric()));
        let bulk = if is_isochoric {
            lambda + mu * (2.0 / 3.0)
        } else {
            lambda
        };
        let dilation = strain.dilation(self.dilation());
        let scale = mu * self.shear_modulus().map_or(1.0, f64::recip);
        [
            distortion.scaled(scale) + (dilation * dilation).scaled(bulk * 0.5),
            dilation,
        ]
    }
}

/// Stretches closer than this are equal. The limit is then off by its square, and the quotient by
/// the rounding error over it, which balances in single precision.
const EQUAL_STRETCHES: f64 = 3e-3;

/// The eigenvalues of `∂²ψ/∂F²` for the symmetric and the skew mode between two principal axes:
/// `(ψᵢ ∓ ψⱼ) / (λᵢ ∓ λⱼ)` (Smith, de Goes and Kim 2019). Each list is for those two axes; `limit`
/// is `(ψᵢᵢ + ψⱼⱼ)/2 − ψᵢⱼ`.
#[cfg_attr(optimized, inline(always))]
fn shear_moduli<R: Ordered>(strains: [R; 2], stresses: [R; 2], limit: R) -> [R; 2] {
    let (gap, sum) = (strains[0] - strains[1], strains[0] + strains[1] + 2.0);
    let (apart, least) = (gap.magnitude(), sum * (EQUAL_STRETCHES / 2.0));
    let quotient = (stresses[0] - stresses[1]) * apart.if_below(least, sum, gap).inverse();
    [
        apart.if_below(least, limit, quotient),
        (stresses[0] + stresses[1]) * sum.inverse(),
    ]
}

impl<R: Ordered> Jet<R> {
    /// For an energy at these strains `λ − 1`: the moduli of the symmetric and the skew shear across
    /// each principal axis.
    #[cfg_attr(optimized, inline(always))]
    pub fn shear_moduli(&self, strains: [R; 3]) -> [[R; 2]; 3] {
        three!(|k| {
            let (i, j) = ((k + 1) % 3, (k + 2) % 3);
            let limit = (self.diagonal[i] + self.diagonal[j]) * 0.5 - self.mixed[k];
            shear_moduli(
                [strains[i], strains[j]],
                [self.gradient[i], self.gradient[j]],
                limit,
            )
        })
    }
}
