//! The woven triangle.

use deformable_model::laws::Weave;
use deformable_model::rest::MembraneTriangle;

use crate::elastic::element::{Block, Element, Factors};
use crate::lanes::*;

/// The rows are the strains of a [`Weave`], plus those at which its threads would have the stress of locking.
/// The coefficients are `b₁` and `b₂` along the grain, and the volume.
#[derive(Clone, Debug)]
pub(crate) struct Fabric(pub(crate) Weave);

pub(crate) struct Threads<S: Simd> {
    /// Of the warp and the weft.
    directions: [V<S>; 2],
    over_lengths: [F<S>; 2],
    /// Without locking.
    strains: [F<S>; 3],
    /// The energy per volume of buckling and locking, and the largest tangent modulus of the latter.
    locked: [F<S>; 2],
}

impl Fabric {
    pub(crate) fn coefficients(triangle: MembraneTriangle, thickness: f64) -> [f64; 5] {
        let [_, [a, b], [c, d]] = triangle.gradients;
        [a, b, c, d, triangle.area * thickness]
    }
}

impl Element<3, 3, 5> for Fabric {
    type Jacobian<S: Simd> = Threads<S>;

    const MOST_STIFFENING: f64 = 2e4;

    fn can_exert(&self) -> bool {
        true
    }

    #[cfg_attr(optimized, inline(always))]
    fn linearize<S: Simd>(&self, block: &Block<'_, S, 3, 5>) -> ([F<S>; 3], Threads<S>) {
        let (first, second) = (block.x[1] - block.x[0], block.x[2] - block.x[0]);
        let u = scale_add(first, block.coefficient(0), second * block.coefficient(2));
        let v = scale_add(first, block.coefficient(1), second * block.coefficient(3));
        let (uu, vv, uv) = (dot(u, u), dot(v, v), dot(u, v));
        let (a, b) = (uu.sqrt(), vv.sqrt());
        let inverse = (a * b).recip();
        let (over_lengths, cosine) = ([inverse * b, inverse * a], uv * inverse);
        let mut threads = Threads {
            directions: [u * over_lengths[0], v * over_lengths[1]],
            over_lengths,
            strains: [a - 1.0, b - 1.0, cosine],
            locked: [block.splat(0.0); 2],
        };
        let (mut rows, buckling) = self
            .0
            .buckled(threads.strains, block.coefficient(4).recip());
        (threads.strains, threads.locked[0]) = (rows, buckling);
        if (uu.max(vv) + uv.abs())
            .simd_gt((1.0 + self.0.onset()).powi(2))
            .any_true()
        {
            // Mohr's circle of FᵀF gives the second Piola-Kirchhoff stress of locking.
            let (mean, half) = ((uu + vv) * 0.5, (uu - vv) * 0.5);
            let radius = half.mul_add(half, uv * uv).sqrt();
            let (long, short) = ((mean + radius).sqrt(), (mean - radius).max(1e-12).sqrt());
            let (major, minor) = (self.0.locking(long - 1.0), self.0.locking(short - 1.0));
            let (high, low) = (major.stress / long, minor.stress / short);
            let (centre, scale) = (
                (high + low) * 0.5,
                (high - low) / (radius * 2.0 + f64::MIN_POSITIVE),
            );
            let (warp, weft, shear) = (centre + half * scale, centre - half * scale, uv * scale);
            let more = self.0.strains([
                warp * a + shear * b * cosine,
                weft * b + shear * a * cosine,
                shear * a * b,
            ]);
            rows = three!(|k| rows[k] + more[k]);
            threads.locked = [buckling + major.energy + minor.energy, major.tangent];
        }
        (rows, threads)
    }

    #[cfg_attr(optimized, inline(always))]
    fn comply<S: Simd>(&self, block: &Block<'_, S, 3, 5>, lambda: [F<S>; 3]) -> [F<S>; 3] {
        components(vector(self.0.strains(lambda)) * block.coefficient(4).recip())
    }

    /// A projection takes a multiple of the compliance for `J W Jᵀ`, which bounds that from above.
    #[cfg_attr(optimized, inline(always))]
    fn solve<S: Simd>(
        &self,
        block: &Block<'_, S, 3, 5>,
        threads: &Threads<S>,
        factors: Factors,
        b: [F<S>; 3],
    ) -> [F<S>; 3] {
        let volume = block.coefficient(4);
        if factors.inertial == 0.0 {
            return components(vector(self.0.stresses(b)) * (volume * factors.compliant.recip()));
        }
        let c = [
            block.coefficient(0),
            block.coefficient(1),
            block.coefficient(2),
            block.coefficient(3),
        ];
        let squares = vector([
            (c[0] + c[2]) * (c[0] + c[2]) + (c[1] + c[3]) * (c[1] + c[3]),
            c[0] * c[0] + c[1] * c[1],
            c[2] * c[2] + c[3] * c[3],
        ]);
        let mobility = dot(squares, vector(block.w))
            * self.leverage(block, threads)
            * (self.0.largest_modulus() * factors.inertial);
        components(
            vector(self.0.stresses(b)) * (volume / mobility.mul_add(volume, factors.compliant)),
        )
    }

    #[cfg_attr(optimized, inline(always))]
    fn impulses<S: Simd>(
        &self,
        block: &Block<'_, S, 3, 5>,
        threads: &Threads<S>,
        lambda: [F<S>; 3],
    ) -> [V<S>; 3] {
        let ([warp, weft], cosine) = (threads.directions, threads.strains[2]);
        let (on_warp, on_weft) = (
            lambda[2] * threads.over_lengths[0],
            lambda[2] * threads.over_lengths[1],
        );
        let u = scale_add(warp, lambda[0] - on_warp * cosine, weft * on_warp);
        let v = scale_add(weft, lambda[1] - on_weft * cosine, warp * on_weft);
        let first = scale_add(u, block.coefficient(0), v * block.coefficient(1));
        let second = scale_add(u, block.coefficient(2), v * block.coefficient(3));
        [-(first + second), first, second]
    }

    fn energy<S: Simd>(&self, block: &Block<'_, S, 3, 5>) -> F<S> {
        let (
            _,
            Threads {
                strains, locked, ..
            },
        ) = self.linearize(block);
        (dot(vector(strains), vector(self.0.stresses(strains))) * 0.5 + locked[0])
            * block.coefficient(4)
    }

    /// Locking may act along a sliver's height where the stiffer thread does not, and short threads shear quickly.
    #[cfg_attr(optimized, inline(always))]
    fn leverage<S: Simd>(&self, _: &Block<'_, S, 3, 5>, threads: &Threads<S>) -> F<S> {
        let (shortness, over_modulus) = (
            threads.over_lengths[0].max(threads.over_lengths[1]),
            self.0.largest_modulus().recip(),
        );
        (shortness * shortness * (2.0 * self.0.shear_modulus() * over_modulus)).max(1.0)
            + threads.locked[1] * (2.0 * over_modulus)
    }

    #[cfg_attr(optimized, inline(always))]
    fn is_nonlinear(&self) -> bool {
        true
    }

    fn nonlinearity<S: Simd>(&self, block: &Block<'_, S, 3, 5>) -> F<S> {
        self.leverage(block, &self.linearize(block).1) - 1.0
    }
}
