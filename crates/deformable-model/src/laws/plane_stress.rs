//! A law in a thin sheet, whose thickness takes the stretch at which the normal stress vanishes.

use super::{Dilation, ElasticModel, Jet, Ordered, shear_moduli};

/// Newton's method ends at a relative step below this. That last step is applied to first order, so
/// what is left is its square.
const SETTLED: f64 = 1e-7;

/// The energy per rest volume of a sheet, and its derivatives by the two principal stretches.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PlaneStress<R> {
    /// `ψ`.
    pub energy: R,
    /// `∂ψ/∂λᵢ`.
    pub stresses: [R; 2],
    /// `∂²ψ/∂λᵢ²`.
    pub diagonal: [R; 2],
    /// `∂²ψ/∂λ₁∂λ₂`.
    pub mixed: R,
    /// The stretch of the thickness.
    pub thickness: R,
}

impl<R: Ordered> PlaneStress<R> {
    /// At the strains `λ − 1`: the moduli of the symmetric and the skew shear in the plane.
    #[cfg_attr(optimized, inline(always))]
    pub fn shear_moduli(&self, strains: [R; 2]) -> [R; 2] {
        shear_moduli(
            strains,
            self.stresses,
            (self.diagonal[0] + self.diagonal[1]) * 0.5 - self.mixed,
        )
    }

    /// Static condensation of the thickness, whose stiffness is `1/compliance`.
    #[cfg_attr(optimized, inline(always))]
    fn condensed(solid: &Jet<R>, thickness: R, compliance: R) -> Self {
        let (normal, [second, first, mixed]) = (solid.gradient[2], solid.mixed);
        let step = normal * compliance;
        Self {
            energy: solid.value - normal * step * 0.5,
            stresses: [
                solid.gradient[0] - first * step,
                solid.gradient[1] - second * step,
            ],
            diagonal: [
                solid.diagonal[0] - first * first * compliance,
                solid.diagonal[1] - second * second * compliance,
            ],
            mixed: mixed - first * second * compliance,
            thickness: thickness - step,
        }
    }
}

impl ElasticModel {
    /// The sheet at the strains `λ − 1`, for the Lamé constants `[μ, λ]` of the solid.
    #[cfg_attr(optimized, inline(always))]
    pub fn plane_stress<R: Ordered>(
        &self,
        lame @ [mu, lambda]: [R; 2],
        [a, b]: [R; 2],
    ) -> PlaneStress<R> {
        let (zero, is_quadratic) = (a.constant(0.0), self.dilation() == Dilation::Trace);
        // At small strains J = Aᵏ for the area ratio A, with k = 2μ/(λ + 2μ). This is its Padé form.
        let growth = a + b + a * b;
        let over_k = (lambda.at_least(zero) * (mu * 2.0).inverse()) + 1.0;
        let half = growth * ((growth + 2.0) * over_k).inverse();
        let mut strain =
            (half * 2.0 * (half * -1.0 + 1.0).inverse() - growth) * (growth + 1.0).inverse();
        let mut iterations = 0;
        loop {
            let [solid, _] = self.energy(lame, [a, b, strain]);
            // Where the law has lost its stability there is no such stretch, and the thickness stays.
            let (stiffness, least) = (solid.diagonal[2], mu * 1e-3);
            let compliance = stiffness.if_below(least, zero, stiffness.at_least(least).inverse());
            let (step, thickness) = (solid.gradient[2] * compliance, strain + 1.0);
            iterations += 1;
            let is_settled = (step.magnitude() * thickness.inverse()).all_below(SETTLED);
            if is_quadratic || is_settled || iterations == R::MOST_ITERATIONS {
                return PlaneStress::condensed(&solid, thickness, compliance);
            }
            // The thickness at most halves or doubles.
            strain = strain + (step.at_least(thickness * -1.0) * -1.0).at_least(thickness * -0.5);
        }
    }
}
