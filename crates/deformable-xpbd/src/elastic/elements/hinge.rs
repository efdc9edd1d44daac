//! One angular spring per edge: cheap bending for fabric.

use crate::elastic::element::{Block, Element, Factors};
use crate::lanes::*;

/// The nodes `a b c d` of a hinge, with the rows `|b − a| − L` and `θ − θ₀`.
///
/// Sliding `a` and `b` along their edge leaves `θ` alone, so the rows are orthogonal and the edge's
/// spring comes almost free. The coefficients are `L`, `θ₀` and the hinge's compliance.
#[derive(Clone, Debug)]
pub(crate) struct HingeSpring {
    /// The compliance of the edge's spring, if it has one.
    pub(crate) spring: Option<f64>,
}

pub(crate) struct Fold<S: Simd> {
    edge: V<S>,
    inverse_length: F<S>,
    /// `∂θ/∂c` and `∂θ/∂d`.
    wings: [V<S>; 2],
    /// How far along the edge `c` and `d` lie.
    feet: [F<S>; 2],
    /// `∇θ · W ∇θ`.
    mobility: F<S>,
}

/// Keeps a collapsed face from disabling the edge's spring. It is relative to `|e|⁴`.
const COLLAPSED: f64 = 1e-24;

impl Element<4, 2, 3> for HingeSpring {
    type Jacobian<S: Simd> = Fold<S>;

    #[cfg_attr(optimized, inline(always))]
    fn linearize<S: Simd>(&self, block: &Block<'_, S, 4, 3>) -> ([F<S>; 2], Fold<S>) {
        let ([a, b, c, d], w) = (block.x, block.w);
        let (edge, to_c, to_d) = (b - a, c - a, d - a);
        let length_squared = dot(edge, edge);
        let length = length_squared.sqrt();
        let (n, m) = (cross(edge, to_c), cross(to_d, edge));
        let cosine = dot(n, m);
        let floor = length_squared * length_squared * COLLAPSED;
        let [over_edge, over_n, over_m] =
            reciprocals([length_squared, dot(n, n) + floor, dot(m, m) + floor]);
        let (p, q) = (dot(to_c, edge) * over_edge, dot(to_d, edge) * over_edge);

        // ∂θ/∂a = −(1 − p) ∂θ/∂c − (1 − q) ∂θ/∂d, and ∂θ/∂b = −p ∂θ/∂c − q ∂θ/∂d.
        let (r, s) = (p - 1.0, q - 1.0);
        let (ar, bp) = (w[0] * r, w[1] * p);
        let at_c = ar.mul_add(r, bp.mul_add(p, w[2]));
        let at_d = (w[0] * s).mul_add(s, (w[1] * q).mul_add(q, w[3]));
        let mixed = ar.mul_add(s, bp * q) * (cosine + cosine);
        let mobility = mixed.mul_add(over_m, at_c).mul_add(over_n, at_d * over_m) * length_squared;

        let down = -length;
        let bend = wrap(atan2(dot(n, to_d) * down, cosine) - block.coefficient(1));
        let wings = [n * (over_n * down), m * (over_m * down)];
        let fold = Fold {
            edge,
            inverse_length: length * over_edge,
            wings,
            feet: [p, q],
            mobility,
        };
        ([length - block.coefficient(0), bend], fold)
    }

    #[cfg_attr(optimized, inline(always))]
    fn comply<S: Simd>(&self, block: &Block<'_, S, 4, 3>, lambda: [F<S>; 2]) -> [F<S>; 2] {
        [
            lambda[0] * self.spring.unwrap_or(0.0),
            lambda[1] * block.coefficient(2),
        ]
    }

    #[cfg_attr(optimized, inline(always))]
    fn solve<S: Simd>(
        &self,
        block: &Block<'_, S, 4, 3>,
        fold: &Fold<S>,
        factors: Factors,
        b: [F<S>; 2],
    ) -> [F<S>; 2] {
        let turning = fold
            .mobility
            .mul_add(factors.inertial, block.coefficient(2) * factors.compliant);
        let Some(compliance) = self.spring else {
            return [block.splat(0.0), b[1] / turning];
        };
        let stretching =
            (block.w[0] + block.w[1]).mul_add(factors.inertial, compliance * factors.compliant);
        let over_both = (stretching * turning).recip();
        [b[0] * turning * over_both, b[1] * stretching * over_both]
    }

    #[cfg_attr(optimized, inline(always))]
    fn impulses<S: Simd>(
        &self,
        _: &Block<'_, S, 4, 3>,
        fold: &Fold<S>,
        lambda: [F<S>; 2],
    ) -> [V<S>; 4] {
        let (c, d) = (fold.wings[0] * lambda[1], fold.wings[1] * lambda[1]);
        let stretch = fold.edge * (fold.inverse_length * lambda[0]);
        let b = scale_add(d, -fold.feet[1], scale_add(c, -fold.feet[0], stretch));
        [-(b + (c + d)), b, c, d]
    }

    fn has_spring(&self) -> bool {
        self.spring.is_some()
    }
}
