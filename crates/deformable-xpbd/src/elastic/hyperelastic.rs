//! Any law in the kernels that are written for Hooke's.
//!
//! A block reports the strain at which Hooke's law would give its own stress. A converged solve then
//! applies exactly the law's force, and only the speed of convergence depends on the moduli at rest.

use deformable_model::ElasticModel;
use deformable_model::laws::Ordered;

use crate::lanes::three;

/// Below this stretch, and when inverted, a law goes on as Hooke's does.
pub(super) const LEAST_STRETCH: f64 = 0.05;

/// A law with a shear modulus of one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hyperelastic {
    model: ElasticModel,
    /// Lamé's `λ/μ`.
    lambda: f64,
}

/// What a law does at some principal strains.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Equivalent<R, const D: usize> {
    /// The principal strains at which Hooke's law has its stress.
    pub strains: [R; D],
    /// A bound on how far its tangent moduli are from Hooke's, over `2μ`.
    pub excess: R,
    /// Per rest volume, over `μ`.
    pub energy: R,
}

impl Hyperelastic {
    /// From the Lamé constants at rest; `None` for Hooke's law itself.
    pub fn new(model: ElasticModel, mu: f64, lambda: f64) -> Option<Self> {
        (model != ElasticModel::Corotated).then_some(Self {
            model,
            lambda: lambda / mu,
        })
    }

    pub(super) fn model(&self) -> &ElasticModel {
        &self.model
    }

    /// `λ/μ` in plane stress.
    fn plane_lambda(&self) -> f64 {
        2.0 * self.lambda / (self.lambda + 2.0)
    }

    /// Hooke's largest modulus in `D` dimensions, over `2μ`.
    pub(super) fn largest_modulus<const D: usize>(&self) -> f64 {
        let lambda = if D == 2 {
            self.plane_lambda()
        } else {
            self.lambda
        };
        1.0 + D as f64 * lambda.max(0.0) / 2.0
    }

    /// In a solid.
    #[cfg_attr(optimized, inline(always))]
    pub fn solid<R: Ordered>(&self, strains: [R; 3]) -> Equivalent<R, 3> {
        let (one, lambda) = (strains[0].constant(1.0), self.lambda);
        let intact = three!(|k| strains[k].at_least(one * (LEAST_STRETCH - 1.0)));
        let [energy, _] = self.model.energy([one, one * lambda], intact);
        let (stress, shears) = (energy.gradient, energy.shear_moduli(intact));
        let lateral = (stress[0] + stress[1] + stress[2]) * (lambda / (3.0 * lambda + 2.0));
        let mixed = three!(|k| (energy.mixed[k] + -lambda).magnitude());
        // Gershgorin's bound.
        let [a, b, c] = three!(|k| {
            let normal = (energy.diagonal[k] + -(lambda + 2.0)).magnitude()
                + mixed[(k + 1) % 3]
                + mixed[(k + 2) % 3];
            normal.at_least((shears[k][0] + -2.0).magnitude())
        });
        Equivalent {
            strains: three!(|k| (stress[k] - lateral) * 0.5 + (strains[k] - intact[k])),
            excess: a.at_least(b).at_least(c) * 0.5,
            energy: energy.value,
        }
    }

    /// In a membrane.
    #[cfg_attr(optimized, inline(always))]
    pub fn membrane<R: Ordered>(&self, [a, b]: [R; 2]) -> Equivalent<R, 2> {
        let (one, lambda) = (a.constant(1.0), self.plane_lambda());
        let intact = [
            a.at_least(one * (LEAST_STRETCH - 1.0)),
            b.at_least(one * (LEAST_STRETCH - 1.0)),
        ];
        let sheet = self.model.plane_stress([one, one * self.lambda], intact);
        let ([first, second], [along, across]) = (sheet.stresses, sheet.diagonal);
        let lateral = (first + second) * (lambda / (2.0 * lambda + 2.0));
        let normal = (along + -(lambda + 2.0))
            .magnitude()
            .at_least((across + -(lambda + 2.0)).magnitude());
        let shear = (sheet.shear_moduli(intact)[0] + -2.0).magnitude();
        Equivalent {
            strains: [
                (first - lateral) * 0.5 + (a - intact[0]),
                (second - lateral) * 0.5 + (b - intact[1]),
            ],
            excess: (normal + (sheet.mixed + -lambda).magnitude()).at_least(shear) * 0.5,
            energy: sheet.energy,
        }
    }
}

/// The factor on `J W Jᵀ` that keeps a projection from overshooting, where a block is `1 + excess`
/// times as stiff as at rest. It needs none while its `compliance` outweighs its `mobility` by as much.
/// The quarter allows for the volumetric mode, which is up to 3.25 times as stiff as shear.
#[cfg_attr(optimized, inline(always))]
pub fn hardening<R: Ordered>(excess: R, compliance: R, mobility: R) -> R {
    (excess - compliance * (mobility * 4.0).inverse()).at_least(excess.constant(0.0)) + 1.0
}
