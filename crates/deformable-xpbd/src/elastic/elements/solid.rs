//! The linear tetrahedron, of any law.

use deformable_model::ElasticModel;
use deformable_system::eigen;
use glam::{DMat3, DVec3};

use super::{Hooke, mobilities};
use crate::elastic::Kind;
use crate::elastic::element::{Block, Element, Factors};
use crate::elastic::hyperelastic::{Equivalent, Hyperelastic, LEAST_STRETCH, hardening};
use crate::elastic::rotation::{rotation, symmetric_eigen};
use crate::lanes::*;

/// Three normal and three shear strains of `S`, where `F = R S`. Shear row `k` is the one across
/// the two axes other than `k`.
///
/// The rest frame is turned so that `B = Σ wᵢ bᵢ bᵢᵀ` is diagonal, which makes `J W Jᵀ` constant and
/// diagonal too. The coefficients are `b₁`, `b₂`, `b₃`, the diagonal of `B`, and `1/V`.
#[derive(Clone, Debug)]
pub(crate) struct Solid {
    hooke: Hooke,
    pub(in crate::elastic) mu: f64,
    pub(in crate::elastic) lambda: f64,
    pub(in crate::elastic) law: Option<Hyperelastic>,
}

pub(crate) struct Frame<S: Simd> {
    rotation: [V<S>; 3],
    /// See [`Equivalent::excess`].
    excess: F<S>,
}

impl Solid {
    pub(crate) fn new(model: ElasticModel, mu: f64, lambda: f64) -> Self {
        let poisson = lambda / (2.0 * (lambda + mu));
        let hooke = Hooke::new(2.0 * mu * (1.0 + poisson), poisson);
        Self {
            hooke,
            mu,
            lambda,
            law: Hyperelastic::new(model, mu, lambda),
        }
    }

    pub(crate) fn coefficients(
        gradients: DMat3,
        volume: f64,
        inverse_masses: [f64; 4],
        rigid: bool,
    ) -> [f64; 13] {
        let [b1, b2, b3] = three!(|k| gradients.col(k));
        let outer = |(b, w): (DVec3, f64)| DMat3::from_cols(b * b.x, b * b.y, b * b.z) * w;
        let mobility = [-(b1 + b2 + b3), b1, b2, b3]
            .into_iter()
            .zip(inverse_masses)
            .map(outer)
            .sum();
        let (eigenvalues, axes) = symmetric_eigen(mobility);
        let mut coefficients = [volume.recip(); 13];
        coefficients[..9].copy_from_slice(&(axes.transpose() * gradients).to_cols_array());
        coefficients[9..12].copy_from_slice(&mobilities(eigenvalues.to_array(), rigid));
        coefficients
    }

    /// Replaces the strains by their equivalents under the law, and returns its excess.
    #[cfg_attr(optimized, inline(always))]
    pub(in crate::elastic) fn make_equivalent<S: Simd>(&self, strains: &mut [F<S>; 6]) -> F<S> {
        let Some(law) = &self.law else {
            return F::splat(strains[0].token(), 0.0);
        };
        let tuned = match law.model() {
            ElasticModel::NeoHookean => self.apply_neo_hooke(strains),
            _ => None,
        };
        match tuned {
            Some(excess) => excess,
            None => apply_law(law, strains).excess,
        }
    }

    /// Per rest volume.
    pub(in crate::elastic) fn energy_density<S: Simd>(&self, mut strains: [F<S>; 6]) -> F<S> {
        if let Some(law) = &self.law {
            return apply_law(law, &mut strains).energy * self.mu;
        }
        let [normal, shear] = [0, 3].map(|first| vector(three!(|k| strains[first + k])));
        let trace = normal.x + normal.y + normal.z;
        (dot(normal, normal) + dot(shear, shear) * 0.5) * self.mu
            + trace * trace * (self.lambda / 2.0)
    }

    /// Replaces the strains by those of the Biot stress `μ (S − S⁻¹) + λ ln J · S⁻¹`, and returns the
    /// excess, unless an element is crushed. It is [`apply_law`] without its eigenvectors, which
    /// would double the cost of the most common law.
    #[cfg_attr(optimized, inline(always))]
    fn apply_neo_hooke<S: Simd>(&self, strains: &mut [F<S>; 6]) -> Option<F<S>> {
        let diagonal = three!(|k| strains[k] + 1.0);
        let off = three!(|k| strains[3 + k] * 0.5);
        let minors =
            three!(|k| diagonal[(k + 1) % 3].mul_sub(diagonal[(k + 2) % 3], off[k] * off[k]));
        let cofactors =
            three!(|k| off[(k + 1) % 3].mul_sub(off[(k + 2) % 3], off[k] * diagonal[k]));
        let volume = dot(
            vector([diagonal[0], off[2], off[1]]),
            vector([minors[0], cofactors[2], cofactors[1]]),
        );
        let (simd, over_volume) = (volume.token(), volume.recip());
        let (inverse, inverse_off) = (
            vector(minors) * over_volume,
            vector(cofactors) * over_volume,
        );
        let log = F::load_array(simd, volume.to_array().map(f64::ln));

        let excess = inverse - V::splat(simd, DVec3::ONE);
        let squeeze = dot(inverse_off, inverse_off)
            .mul_add(2.0, dot(excess, excess))
            .sqrt()
            + 1.0;
        if !(volume.simd_gt(0.0) & squeeze.simd_lt(LEAST_STRETCH.recip())).all_true() {
            return None;
        }
        let (one, factor) = (F::splat(simd, 1.0), log.mul_sub(self.lambda, self.mu));
        let stress = three!(|k| components(inverse)[k].mul_add(factor, diagonal[k] * self.mu));
        let normal = self.hooke.normal_strains(stress, one);
        unrolled!(3, |k| {
            let shear = components(inverse_off)[k].mul_add(factor * self.mu.recip(), off[k]);
            strains[k] = normal[k];
            strains[3 + k] = shear;
        });
        Some(squeeze * squeeze * (one - log).max(one) - 1.0)
    }
}

/// The rows for the columns `f` of `F`, and the columns of `R`.
#[cfg_attr(optimized, inline(always))]
pub(in crate::elastic) fn strains<S: Simd>(simd: S, f: [V<S>; 3]) -> ([F<S>; 6], [V<S>; 3]) {
    let r = rotation(simd, f);
    let [xx, yy, zz] = three!(|k| dot(r[k], f[k]) - 1.0);
    let [yz, zx, xy] = three!(|k| dot(r[(k + 1) % 3], f[(k + 2) % 3]) * 2.0);
    ([xx, yy, zz, yz, zx, xy], r)
}

/// Replaces the rows by their equivalents under `law`.
#[inline(never)]
fn apply_law<S: Simd>(law: &Hyperelastic, strains: &mut [F<S>; 6]) -> Equivalent<F<S>, 3> {
    strains[0].token().vectorize(
        #[cfg_attr(optimized, inline(always))]
        || {
            let (values, axes) = eigen::symmetric_eigen(
                three!(|k| strains[k]),
                three!(|k| strains[3 + k] * 0.5),
                1e-9,
            );
            let equivalent = law.solid(values);
            let [normal, off] = eigen::recomposed(equivalent.strains, &axes);
            unrolled!(3, |k| (strains[k], strains[3 + k]) =
                (normal[k], off[k] * 2.0));
            equivalent
        },
    )
}

/// The columns of `F`, for a block whose first nine coefficients are `b₁`, `b₂` and `b₃`.
#[cfg_attr(optimized, inline(always))]
pub(in crate::elastic) fn deformation_gradient<S: Simd, const C: usize>(
    block: &Block<'_, S, 4, C>,
) -> [V<S>; 3] {
    let edges = three!(|k| block.x[k + 1] - block.x[0]);
    three!(|axis| combine(edges, three!(|k| block.coefficient(3 * k + axis))))
}

/// `P bᵢ` at each corner of such a block, given the columns of `P`.
#[cfg_attr(optimized, inline(always))]
pub(in crate::elastic) fn nodal_forces<S: Simd, const C: usize>(
    block: &Block<'_, S, 4, C>,
    stress: [V<S>; 3],
) -> [V<S>; 4] {
    let [a, b, c] = three!(|k| combine(stress, three!(|axis| block.coefficient(3 * k + axis))));
    [-(a + b + c), a, b, c]
}

impl Element<4, 6, 13> for Solid {
    type Jacobian<S: Simd> = Frame<S>;

    fn kind(&self) -> Option<Kind> {
        let (Hooke { direct, lateral }, law) = (self.hooke, self.law);
        Some(Kind::Solid {
            direct,
            lateral,
            law,
        })
    }

    #[cfg_attr(optimized, inline(always))]
    fn linearize<S: Simd>(&self, block: &Block<'_, S, 4, 13>) -> ([F<S>; 6], Frame<S>) {
        let (mut strains, rotation) = strains(block.simd, deformation_gradient(block));
        let excess = self.make_equivalent(&mut strains);
        (strains, Frame { rotation, excess })
    }

    #[cfg_attr(optimized, inline(always))]
    fn comply<S: Simd>(&self, block: &Block<'_, S, 4, 13>, lambda: [F<S>; 6]) -> [F<S>; 6] {
        let scale = block.coefficient(12);
        let [a, b, c] = self.hooke.normal_strains(three!(|k| lambda[k]), scale);
        let shear = scale * (2.0 * self.hooke.direct);
        [
            a,
            b,
            c,
            lambda[3] * shear,
            lambda[4] * shear,
            lambda[5] * shear,
        ]
    }

    #[cfg_attr(optimized, inline(always))]
    fn solve<S: Simd>(
        &self,
        block: &Block<'_, S, 4, 13>,
        frame: &Frame<S>,
        factors: Factors,
        b: [F<S>; 6],
    ) -> [F<S>; 6] {
        let (scale, mut inertial) = (
            block.coefficient(12),
            block.splat(factors.inertial * factors.drag),
        );
        let direct = scale * (self.hooke.direct * factors.compliant);
        if self.law.is_some() {
            // The eigenvalues of B fall.
            inertial *= hardening(frame.excess, direct, block.coefficient(9) * inertial);
        }
        let lateral = scale * (self.hooke.lateral * factors.compliant);
        let diagonal = three!(|k| block.coefficient(9 + k).mul_add(inertial, direct));
        let over_normal = vector(reciprocals(diagonal));
        let over_shear = reciprocals(three!(|k| diagonal[(k + 1) % 3] + diagonal[(k + 2) % 3]));
        // The normal rows are diagonal less `lateral · 1 1ᵀ` (Sherman and Morrison 1950).
        let coupling = (over_normal.x + over_normal.y + over_normal.z).mul_add(-lateral, 1.0);
        let shift = dot(over_normal, vector(three!(|k| b[k]))) * (lateral / coupling);
        let [x, y, z] = three!(|k| (b[k] + shift) * components(over_normal)[k]);
        [
            x,
            y,
            z,
            b[3] * over_shear[0],
            b[4] * over_shear[1],
            b[5] * over_shear[2],
        ]
    }

    #[cfg_attr(optimized, inline(always))]
    fn impulses<S: Simd>(
        &self,
        block: &Block<'_, S, 4, 13>,
        frame: &Frame<S>,
        lambda: [F<S>; 6],
    ) -> [V<S>; 4] {
        let [xx, yy, zz, yz, zx, xy] = lambda;
        let columns = [[xx, xy, zx], [xy, yy, yz], [zx, yz, zz]];
        nodal_forces(block, three!(|k| combine(frame.rotation, columns[k])))
    }

    fn energy<S: Simd>(&self, block: &Block<'_, S, 4, 13>) -> F<S> {
        self.energy_density(strains(block.simd, deformation_gradient(block)).0)
            / block.coefficient(12)
    }

    fn is_nonlinear(&self) -> bool {
        self.law.is_some()
    }

    fn nonlinearity<S: Simd>(&self, block: &Block<'_, S, 4, 13>) -> F<S> {
        let measure = |law| {
            apply_law(law, &mut strains(block.simd, deformation_gradient(block)).0).excess
                / law.largest_modulus::<3>()
        };
        self.law.as_ref().map_or(block.splat(0.0), measure)
    }
}
