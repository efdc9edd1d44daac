//! How an edge-edge sample slides along its edge as the two edges move.
//!
//! The closest points have parameters `(s, t)`, and `r = Σ cᵢ xᵢ` between them is normal to
//! `e₁ = ∂r/∂s` and `e₂ = ∂r/∂t`. Differentiating those two conditions gives `∇s = −(cᵢ e₁* + c̃ᵢ r)`, where
//! `e₁*` is dual to `e₁` and `c̃ᵢ = −τᵢ · e₁*`; likewise `∇t`. Differentiating again gives
//!
//! `−∇²s = (c c̃ᵀ + c̃ cᵀ) ⊗ I + Σₐ (∇βₐ Wₐᵀ + Wₐ ∇βₐᵀ)`, with `β = (s, t)` and `Wₐᵢ = c̃ᵢ eₐ + (∂cᵢ/∂βₐ) e₁*`.

use contact_math::lanes::Points;
use fearless_simd::prelude::*;
use glam::DVec3;

use super::distance::Distance;
use super::products::Products;

pub(super) struct Slide<S: Simd> {
    /// `e₁` and `e₂`.
    pub(super) edges: [Points<S>; 2],
    /// `∇s` and `∇t`.
    pub(super) gradients: [[Points<S>; 4]; 2],
}

impl<S: Simd> Slide<S> {
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn new(lines: &Distance<S>, [a0, a1, b0, b1]: [Points<S>; 4]) -> Self {
        let between = lines.normal * lines.length;
        let mut gradients = [[between; 4]; 2];
        for (gradient, dual) in gradients
            .iter_mut()
            .zip([lines.directions[0], -lines.directions[1]])
        {
            for (part, share) in gradient.iter_mut().zip(&lines.shares) {
                *part = between * lines.slide(share).dot(dual) - dual * share.weight;
            }
        }
        Self {
            edges: [a1 - a0, b0 - b1],
            gradients,
        }
    }

    /// Adds the Hessian of `force · q` for the point `q = x₀ + s (x₁ − x₀)`, which is
    /// `(force · e₁) ∇²s`, and the product of `∇s` with the gradient of `force · (x₁ − x₀)`.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn add_hessian(
        &self,
        lines: &Distance<S>,
        force: Points<S>,
        products: &mut Products,
    ) {
        let dual = lines.directions[0] * -force.dot(self.edges[0]);
        for (slot, share) in lines.shares.iter().enumerate() {
            let tilde = -lines.slide(share).dot(dual);
            for axis in DVec3::AXES {
                let axis = Points::splat(tilde.token(), axis);
                products.push(slot, [axis * share.weight, axis * tilde]);
            }
            // `∂c/∂s` and `∂c/∂t` are the share's slides, the first with the other sign.
            let rates = [(dual + force) * -share.slides[0], dual * share.slides[1]];
            for (k, rate) in rates.into_iter().enumerate() {
                products.push(
                    slot,
                    [self.gradients[k][slot], self.edges[k].mul_add(tilde, rate)],
                );
            }
        }
    }
}
