//! What keeps a solid of springs from folding, since a mirrored cell has the same edge lengths.

use super::{deformation_gradient, nodal_forces};
use crate::elastic::Kind;
use crate::elastic::element::{Block, Element, Factors};
use crate::elastic::rotation::cofactors_of;
use crate::lanes::*;

/// The rigid, one-sided row `C = min(0, det F − J₀)`. The coefficients are `b₁`, `b₂` and `b₃`.
#[derive(Clone, Debug)]
pub(crate) struct Upright;

/// `J₀`. From there the springs open a cell the right way round.
const LEAST_VOLUME: f64 = 0.1;

impl Element<4, 1, 9> for Upright {
    type Jacobian<S: Simd> = [V<S>; 4];

    fn kind(&self) -> Option<Kind> {
        Some(Kind::Upright {
            least_volume: LEAST_VOLUME,
        })
    }

    #[cfg_attr(optimized, inline(always))]
    fn linearize<S: Simd>(&self, block: &Block<'_, S, 4, 9>) -> ([F<S>; 1], [V<S>; 4]) {
        let f = deformation_gradient(block);
        let cofactors = cofactors_of(f);
        let lack = (dot(f[0], cofactors[0]) - LEAST_VOLUME).min(0.0);
        ([lack], nodal_forces(block, cofactors))
    }

    #[cfg_attr(optimized, inline(always))]
    fn is_slack<S: Simd>(&self, [lack]: [F<S>; 1]) -> bool {
        lack.simd_eq(0.0).all_true()
    }

    #[cfg_attr(optimized, inline(always))]
    fn comply<S: Simd>(&self, block: &Block<'_, S, 4, 9>, _: [F<S>; 1]) -> [F<S>; 1] {
        [block.splat(0.0)]
    }

    #[cfg_attr(optimized, inline(always))]
    fn solve<S: Simd>(
        &self,
        block: &Block<'_, S, 4, 9>,
        gradients: &[V<S>; 4],
        factors: Factors,
        [b]: [F<S>; 1],
    ) -> [F<S>; 1] {
        let mut mobility = block.splat(0.0);
        unrolled!(4, |k| mobility +=
            dot(gradients[k], gradients[k]) * block.w[k]);
        [b / (mobility * factors.inertial)]
    }

    #[cfg_attr(optimized, inline(always))]
    fn impulses<S: Simd>(
        &self,
        _: &Block<'_, S, 4, 9>,
        &[a, b, c, d]: &[V<S>; 4],
        [lambda]: [F<S>; 1],
    ) -> [V<S>; 4] {
        [a * lambda, b * lambda, c * lambda, d * lambda]
    }
}
