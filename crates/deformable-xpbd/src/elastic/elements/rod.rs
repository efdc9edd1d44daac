//! The bending of a rod at a vertex: see [`deformable_model::RodJoint`].

use glam::DVec3;

use crate::elastic::Kind;
use crate::elastic::element::{Block, Element, Factors};
use crate::lanes::*;

/// The three rows `(θ − θ₀) · binormal`. The coefficients are `θ₀` and the compliance `l / EI`.
#[derive(Clone, Debug)]
pub(crate) struct RodBending;

pub(crate) struct Turn<S: Simd> {
    binormal: V<S>,
    /// Each segment over its squared length.
    levers: [V<S>; 2],
}

/// Along no axis or diagonal, so that it lends a binormal to any rod that is exactly straight.
const ASKEW: DVec3 = DVec3::new(0.347, 0.577, 0.752);

impl Element<3, 3, 2> for RodBending {
    type Jacobian<S: Simd> = Turn<S>;

    fn kind(&self) -> Option<Kind> {
        Some(Kind::Rod)
    }

    #[cfg_attr(optimized, inline(always))]
    fn linearize<S: Simd>(&self, block: &Block<'_, S, 3, 2>) -> ([F<S>; 3], Turn<S>) {
        let (first, second) = (block.x[1] - block.x[0], block.x[2] - block.x[1]);
        let normal = cross(first, second);
        let (sine, cosine) = (dot(normal, normal).sqrt(), dot(first, second));
        let fallback = cross(first, V::splat(block.simd, ASKEW));
        let axis = choose(sine.simd_gt(cosine.abs() * 1e-14), normal, fallback);
        let [over_axis, over_first, over_second] = reciprocals([
            dot(axis, axis).sqrt(),
            dot(first, first),
            dot(second, second),
        ]);
        let turn = Turn {
            binormal: axis * over_axis,
            levers: [first * over_first, second * over_second],
        };
        (
            components(turn.binormal * (atan2(sine, cosine) - block.coefficient(0))),
            turn,
        )
    }

    #[cfg_attr(optimized, inline(always))]
    fn leverage<S: Simd>(&self, _: &Block<'_, S, 3, 2>, turn: &Turn<S>) -> F<S> {
        dot(turn.levers[0], turn.levers[0]) + dot(turn.levers[1], turn.levers[1])
    }

    #[cfg_attr(optimized, inline(always))]
    fn comply<S: Simd>(&self, block: &Block<'_, S, 3, 2>, lambda: [F<S>; 3]) -> [F<S>; 3] {
        components(vector(lambda) * block.coefficient(1))
    }

    #[cfg_attr(optimized, inline(always))]
    fn solve<S: Simd>(
        &self,
        block: &Block<'_, S, 3, 2>,
        turn: &Turn<S>,
        factors: Factors,
        b: [F<S>; 3],
    ) -> [F<S>; 3] {
        let [first, second] = turn.levers;
        let squares = vector([
            dot(first, first),
            dot(first + second, first + second),
            dot(second, second),
        ]);
        let slack = block.coefficient(1) * factors.compliant;
        let inverse = dot(squares, vector(block.w))
            .mul_add(factors.inertial, slack)
            .recip();
        // A curved joint turns freely about its chord.
        let in_plane = turn.binormal * dot(turn.binormal, vector(b));
        components(choose(block.coefficient(0).simd_eq(0.0), vector(b), in_plane) * inverse)
    }

    #[cfg_attr(optimized, inline(always))]
    fn impulses<S: Simd>(
        &self,
        _: &Block<'_, S, 3, 2>,
        turn: &Turn<S>,
        lambda: [F<S>; 3],
    ) -> [V<S>; 3] {
        let (first, last) = (
            cross(vector(lambda), turn.levers[0]),
            cross(vector(lambda), turn.levers[1]),
        );
        [first, -(first + last), last]
    }
}
