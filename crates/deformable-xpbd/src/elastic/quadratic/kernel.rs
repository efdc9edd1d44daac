//! The forces of eight quadratic tetrahedra.
//!
//! At a Gauss point, the derivatives of the position by the four barycentric coordinates are the
//! corners of a linear tetrahedron with the same `F`. The coefficients of each point are its `b₁`,
//! `b₂`, `b₃` and volume, and the last is the element's `ω²`.

use deformable_model::Material;
use deformable_model::laws::Dilation;
use deformable_model::quadratic::{EDGES, GAUSS_SHARES};

use crate::elastic::analysis::{Lag, STABLE_RATIO};
use crate::elastic::averaging::dilation;
use crate::elastic::element::MOST_STIFFENING;
use crate::elastic::elements::{Solid, strains};
use crate::lanes::*;

pub(super) const COEFFICIENTS: usize = 41;
/// An element's lagged strains: six at each point, and then its mean `θ`.
pub const LAGGED: usize = 25;
/// The node between two corners.
const BETWEEN: [[usize; 4]; 4] = [[0, 4, 6, 7], [4, 1, 5, 8], [6, 5, 2, 9], [7, 8, 9, 3]];
const FAR: f64 = GAUSS_SHARES[1];
const LEAN: f64 = 4.0 * (GAUSS_SHARES[0] - FAR);

#[derive(Debug)]
pub(super) struct Law {
    pub(super) solid: Solid,
    /// The part of `λ` that acts on an element's mean `θ`.
    pub(super) averaged: f64,
    pub(super) dilation: Dilation,
}

pub(super) struct Deformed<S: Simd> {
    /// Laid out like the lagged strains.
    pub(super) strains: [F<S>; LAGGED],
    equivalents: [[F<S>; 6]; 4],
    rotations: [[V<S>; 3]; 4],
    /// `∂θ/∂F`.
    swellings: [[V<S>; 3]; 4],
    /// A bound on the stiffness, over that at rest.
    pub(super) stiffening: F<S>,
}

/// A bound on the largest eigenvalue of `GᵀG`, which is exact if the other two are equal.
#[cfg_attr(optimized, inline(always))]
fn largest_square<S: Simd>(g: [V<S>; 3]) -> F<S> {
    let squares = three!(|k| dot(g[k], g[k]));
    let mean = (squares[0] + squares[1] + squares[2]) * (1.0 / 3.0);
    let (normal, shear) = (
        vector(three!(|k| squares[k] - mean)),
        vector(three!(|k| dot(g[k], g[(k + 1) % 3]))),
    );
    mean + (dot(shear, shear).mul_add(2.0, dot(normal, normal)) * (2.0 / 3.0)).sqrt()
}

impl Law {
    pub(super) fn new(material: &Material) -> Self {
        let (kept, averaged) = material.split_quadratic_lambda();
        Self {
            solid: Solid::new(material.model, material.lame().0, kept),
            averaged,
            dilation: material.model.dilation(),
        }
    }

    #[cfg_attr(optimized, inline(always))]
    pub(super) fn deform<S: Simd>(
        &self,
        simd: S,
        mut x: [V<S>; 10],
        c: &[Packed; COEFFICIENTS],
    ) -> Deformed<S> {
        let (zero, origin) = (F::splat(simd, 0.0), x[0]);
        unrolled!(10, |k| x[k] = x[k] - origin);
        let mut common = [origin; 4];
        unrolled!(4, |a| {
            let around = x[BETWEEN[a][0]] + x[BETWEEN[a][1]] + x[BETWEEN[a][2]] + x[BETWEEN[a][3]];
            common[a] = around * (zero + 4.0 * FAR) - x[a];
        });
        let blank = [[vector([zero; 3]); 3]; 4];
        let mut at = Deformed {
            strains: [zero; LAGGED],
            equivalents: [[zero; 6]; 4],
            rotations: blank,
            swellings: blank,
            stiffening: zero,
        };
        let (mut excess, mut swelling, mut change, mut volume) = (zero, zero + 1.0, zero, zero);
        for point in 0..4 {
            let (own, lean) = (&c[10 * point..10 * point + 10], zero + LEAN);
            let first = scale_add(x[BETWEEN[point][0]], lean, common[0]);
            let edges =
                three!(|k| scale_add(x[BETWEEN[point][k + 1]], lean, common[k + 1]) - first);
            let f = three!(|axis| combine(edges, three!(|k| own[3 * k + axis].load(simd))));
            let (mut rows, rotation) = strains(simd, f);
            at.strains[6 * point..6 * point + 6].copy_from_slice(&rows);
            if self.averaged > 0.0 {
                let (dilation, gradient) = match self.dilation {
                    Dilation::Trace => (rows[0] + rows[1] + rows[2], rotation),
                    measure => dilation(simd, measure, f),
                };
                if self.dilation != Dilation::Trace {
                    swelling = swelling.max(largest_square(gradient));
                }
                (change, volume) = (
                    dilation.mul_add(own[9].load(simd), change),
                    volume + own[9].load(simd),
                );
                at.swellings[point] = gradient;
            }
            excess = excess.max(self.solid.make_equivalent(&mut rows));
            (at.equivalents[point], at.rotations[point]) = (rows, rotation);
        }
        if self.averaged > 0.0 {
            at.strains[LAGGED - 1] = change / volume;
        }
        let shear = 2.0 * self.solid.mu;
        at.stiffening = (excess * shear + (swelling - 1.0) * self.averaged)
            * (shear + self.solid.lambda + self.averaged).recip()
            + 1.0;
        at
    }

    pub(super) fn energy<S: Simd>(
        &self,
        simd: S,
        at: &Deformed<S>,
        c: &[Packed; COEFFICIENTS],
    ) -> F<S> {
        let mean = at.strains[LAGGED - 1];
        (0..4).fold(F::splat(simd, 0.0), |sum, point| {
            let density = self
                .solid
                .energy_density(std::array::from_fn(|row| at.strains[6 * point + row]));
            sum + (density + mean * mean * (self.averaged / 2.0)) * c[10 * point + 9].load(simd)
        })
    }

    /// `h²` times the gradient of the energy, with damping. An element that has grown too stiff for
    /// the substep gives as much of it as is stable. Moves the `lagged` strains on.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn pulls<S: Simd>(
        &self,
        simd: S,
        at: &Deformed<S>,
        c: &[Packed; COEFFICIENTS],
        lag: Lag,
        lagged: &mut [Packed],
    ) -> [V<S>; 10] {
        let zero = F::splat(simd, 0.0);
        let load = (at.stiffening + lag.gain) * c[COEFFICIENTS - 1].load(simd);
        let scale = (load.recip() * STABLE_RATIO).min(zero + lag.substep * lag.substep);
        let mut viscous = [zero; LAGGED];
        for row in 0..LAGGED {
            let ahead = at.strains[row] - lagged[row].load(simd);
            lagged[row].store(ahead.mul_add(lag.catching_up, lagged[row].load(simd)));
            viscous[row] = ahead * lag.gamma;
        }
        let pressure = (at.strains[LAGGED - 1] + viscous[LAGGED - 1]) * self.averaged;
        let (mut pulls, mut sums) = ([vector([zero; 3]); 10], [vector([zero; 3]); 4]);
        for point in 0..4 {
            let own = &c[10 * point..10 * point + 10];
            let (mut rows, weight) = (at.equivalents[point], own[9].load(simd) * scale);
            unrolled!(6, |row| rows[row] =
                (rows[row] + viscous[6 * point + row]) * weight);
            let lateral = (rows[0] + rows[1] + rows[2]) * self.solid.lambda;
            let [xx, yy, zz] = three!(|k| rows[k].mul_add(2.0 * self.solid.mu, lateral));
            let [yz, zx, xy] = three!(|k| rows[3 + k] * self.solid.mu);
            let columns = [[xx, xy, zx], [xy, yy, yz], [zx, yz, zz]];
            let stress = three!(|k| scale_add(
                at.swellings[point][k],
                pressure * weight,
                combine(at.rotations[point], columns[k])
            ));
            let [b, c, d] =
                three!(|k| combine(stress, three!(|axis| own[3 * k + axis].load(simd))));
            let corners = [-(b + c + d), b, c, d];
            unrolled!(4, |a| {
                let node = BETWEEN[point][a];
                (pulls[node], sums[a]) = (
                    scale_add(corners[a], zero + LEAN, pulls[node]),
                    sums[a] + corners[a],
                );
            });
        }
        unrolled!(4, |a| pulls[a] =
            scale_add(sums[a], zero + (4.0 * FAR - 1.0), pulls[a]));
        unrolled!(6, |edge| pulls[4 + edge] = scale_add(
            sums[EDGES[edge][0]] + sums[EDGES[edge][1]],
            zero + 4.0 * FAR,
            pulls[4 + edge]
        ));
        pulls
    }
}

/// The `ω²` that elements which are deformed like this ask the substep to allow for.
#[cfg_attr(optimized, inline(always))]
pub(super) fn frequency_squared<S: Simd>(
    simd: S,
    at: &Deformed<S>,
    c: &[Packed; COEFFICIENTS],
) -> F<S> {
    let bounded = at
        .stiffening
        .is_finite()
        .select(at.stiffening, F::splat(simd, 1.0));
    bounded.min(F::splat(simd, MOST_STIFFENING)) * c[COEFFICIENTS - 1].load(simd)
}
