//! How an edge-edge sample slides along its edge as the two edges move.
//!
//! The closest points have parameters `(s, t)`, and `r = Σ cᵢ xᵢ` between them is normal to
//! `e₁ = ∂r/∂s` and `e₂ = ∂r/∂t`. Differentiating those two conditions gives `∇s = −(cᵢ e₁* + c̃ᵢ r)`, where
//! `e₁*` is dual to `e₁` and `c̃ᵢ = −τᵢ · e₁*`; likewise `∇t`. Differentiating again gives
//!
//! `−∇²s = (c c̃ᵀ + c̃ cᵀ) ⊗ I + Σₐ (∇βₐ Wₐᵀ + Wₐ ∇βₐᵀ)`, with `β = (s, t)` and `Wₐᵢ = c̃ᵢ eₐ + (∂cᵢ/∂βₐ) e₁*`.

use contact_math::local_hessian::LocalHessian;
use contact_math::separation::Separation;
use glam::{DMat3, DVec3};

use super::ends_of;

/// `∂c/∂s` and `∂c/∂t`.
const RATES: [[f64; 4]; 2] = [[-1.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, -1.0]];

/// The gradient of `s` (0) or of `t` (1).
#[inline]
pub(super) fn gradient(lines: &Separation, parameter: usize) -> [(u32, DVec3); 4] {
    let dual = [lines.shares[0].slide, lines.shares[3].slide][parameter];
    let between = lines.normal * lines.distance;
    ends_of(lines).map(|end| {
        (
            end.vertex,
            between * end.slide.dot(dual) - dual * end.weight,
        )
    })
}

/// Adds `scale × ∇²s`.
pub(super) fn add_hessian(
    lines: &Separation,
    positions: &[DVec3],
    scale: f64,
    local: &mut LocalHessian<'_>,
) {
    let ends = ends_of(lines);
    let dual = ends[0].slide * -scale;
    let tilde = ends.map(|end| -end.slide.dot(dual));
    let places = ends.map(|end| local.place(end.vertex));
    for i in 0..4 {
        local.add_mirrored(
            places[i],
            places[i],
            DMat3::IDENTITY * (ends[i].weight * tilde[i]),
        );
        for j in 0..i {
            local.add_mirrored(
                places[i],
                places[j],
                DMat3::IDENTITY * (ends[i].weight * tilde[j] + tilde[i] * ends[j].weight),
            );
        }
    }
    let [a0, a1, b0, b1] = ends.map(|end| positions[end.vertex as usize]);
    for (parameter, edge) in [a1 - a0, b0 - b1].into_iter().enumerate() {
        let w: [_; 4] =
            std::array::from_fn(|i| (places[i], edge * tilde[i] + dual * RATES[parameter][i]));
        local.add_product(&local.placed(gradient(lines, parameter)), &w);
    }
}
