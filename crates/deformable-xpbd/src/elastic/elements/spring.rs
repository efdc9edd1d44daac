//! Springs and welds.

use glam::DVec3;

use crate::elastic::Kind;
use crate::elastic::element::{Block, Element, Factors};
use crate::lanes::*;
use crate::structure::Compliance;

impl Compliance {
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn at<S: Simd>(self, rest_length: F<S>) -> F<S> {
        rest_length.mul_add(self.per_length, self.fixed)
    }
}

/// `C = |x₁ − x₀| − L`. The coefficient is `L`.
#[derive(Clone, Debug)]
pub(crate) struct Spring(pub(crate) Compliance);

impl Element<2, 1, 1> for Spring {
    /// The unit direction.
    type Jacobian<S: Simd> = V<S>;

    fn kind(&self) -> Option<Kind> {
        let Compliance { fixed, per_length } = self.0;
        Some(Kind::Spring { fixed, per_length })
    }

    #[cfg_attr(optimized, inline(always))]
    fn linearize<S: Simd>(&self, block: &Block<'_, S, 2, 1>) -> ([F<S>; 1], V<S>) {
        let edge = block.x[1] - block.x[0];
        let length = dot(edge, edge).sqrt();
        let mut direction = edge * length.recip();
        let coincident = length.simd_eq(0.0);
        if coincident.any_true() {
            let at_rest = pack(block.simd, rest_directions(block.indices, block.rest));
            direction = choose(coincident, at_rest, direction);
        }
        ([length - block.coefficient(0)], direction)
    }

    #[cfg_attr(optimized, inline(always))]
    fn comply<S: Simd>(&self, block: &Block<'_, S, 2, 1>, lambda: [F<S>; 1]) -> [F<S>; 1] {
        [self.0.at(block.coefficient(0)) * lambda[0]]
    }

    #[cfg_attr(optimized, inline(always))]
    fn solve<S: Simd>(
        &self,
        block: &Block<'_, S, 2, 1>,
        _: &V<S>,
        factors: Factors,
        b: [F<S>; 1],
    ) -> [F<S>; 1] {
        let slack = self.0.at(block.coefficient(0)) * factors.compliant;
        [b[0] / (block.w[0] + block.w[1]).mul_add(factors.inertial, slack)]
    }

    #[cfg_attr(optimized, inline(always))]
    fn impulses<S: Simd>(
        &self,
        _: &Block<'_, S, 2, 1>,
        direction: &V<S>,
        lambda: [F<S>; 1],
    ) -> [V<S>; 2] {
        let impulse = *direction * lambda[0];
        [-impulse, impulse]
    }

    fn has_spring(&self) -> bool {
        true
    }
}

#[cold]
fn rest_directions([first, second]: &[Indices; 2], rest: &[Node]) -> [DVec3; LANES] {
    std::array::from_fn(|lane| {
        (rest[second[lane] as usize].position - rest[first[lane] as usize].position)
            .normalize_or(DVec3::X)
    })
}

/// `C = x₁ − x₀`: a spring of no length, which then needs no direction.
#[derive(Clone, Debug)]
pub(crate) struct Weld {
    pub(crate) compliance: f64,
}

impl Element<2, 3, 0> for Weld {
    type Jacobian<S: Simd> = ();

    #[cfg_attr(optimized, inline(always))]
    fn linearize<S: Simd>(&self, block: &Block<'_, S, 2, 0>) -> ([F<S>; 3], ()) {
        (components(block.x[1] - block.x[0]), ())
    }

    #[cfg_attr(optimized, inline(always))]
    fn comply<S: Simd>(&self, _: &Block<'_, S, 2, 0>, lambda: [F<S>; 3]) -> [F<S>; 3] {
        three!(|k| lambda[k] * self.compliance)
    }

    #[cfg_attr(optimized, inline(always))]
    fn solve<S: Simd>(
        &self,
        block: &Block<'_, S, 2, 0>,
        (): &(),
        factors: Factors,
        b: [F<S>; 3],
    ) -> [F<S>; 3] {
        let slack = self.compliance * factors.compliant;
        components(
            vector(b)
                * (block.w[0] + block.w[1])
                    .mul_add(factors.inertial, slack)
                    .recip(),
        )
    }

    #[cfg_attr(optimized, inline(always))]
    fn impulses<S: Simd>(&self, _: &Block<'_, S, 2, 0>, (): &(), lambda: [F<S>; 3]) -> [V<S>; 2] {
        [-vector(lambda), vector(lambda)]
    }

    fn has_spring(&self) -> bool {
        true
    }

    fn tension(&self, lambda: [f64; 3]) -> f64 {
        DVec3::from(lambda).length()
    }
}
