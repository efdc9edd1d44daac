//! The plane-stress triangle, of any law.

use deformable_model::Material;
use deformable_model::laws::Weave;
use deformable_model::rest::MembraneTriangle;
use glam::{DVec2, DVec3};

use super::{Hooke, mobilities};
use crate::elastic::Kind;
use crate::elastic::element::{Block, Element, Factors, quadratic_energy};
use crate::elastic::hyperelastic::{Equivalent, Hyperelastic, hardening};
use crate::lanes::*;

/// The rows `S₀₀ − 1`, `S₁₁ − 1` and `2 S₀₁` of `F = R S`.
///
/// The rest frame is turned so that `B = Σ wᵢ bᵢ bᵢᵀ` is diagonal, which makes `J W Jᵀ` the constant
/// `diag(B₀, B₁, B₀ + B₁)`. The coefficients are `b₁`, `b₂`, `B₀`, `B₁` and `1/V`.
#[derive(Clone, Debug)]
pub(crate) struct Membrane {
    hooke: Hooke,
    law: Option<Hyperelastic>,
    buckling: Option<Weave>,
}

pub(crate) struct Frame<S: Simd> {
    rotation: [V<S>; 2],
    /// See [`Equivalent::excess`].
    excess: F<S>,
}

/// Below this `det(FᵀF) / (1 + tr²(FᵀF))`, rounding swamps the triangle's normal.
const COLLAPSED: f64 = 1e-13;

impl Membrane {
    pub(crate) fn new(material: &Material) -> Self {
        let (mu, lambda) = material.lame();
        Self {
            hooke: Hooke::new(material.young, material.poisson),
            law: Hyperelastic::new(material.model, mu, lambda),
            buckling: material.buckling_sheet(),
        }
    }

    pub(crate) fn coefficients(
        triangle: MembraneTriangle,
        thickness: f64,
        inverse_masses: [f64; 3],
        rigid: bool,
    ) -> [f64; 7] {
        let gradients = triangle.gradients.map(DVec2::from);
        let weighted = |term: &dyn Fn(DVec2) -> f64| -> f64 {
            gradients
                .into_iter()
                .zip(inverse_masses)
                .map(|(b, w)| w * term(b))
                .sum()
        };
        let angle =
            weighted(&|b| 2.0 * b.x * b.y).atan2(weighted(&|b| b.x * b.x - b.y * b.y)) / 2.0;
        let turn = DVec2::from_angle(-angle);
        let diagonal = [0, 1].map(|axis| weighted(&|b| turn.rotate(b)[axis].powi(2)));
        let [first, second] = mobilities(diagonal, rigid);
        let [_, b1, b2] = gradients.map(|b| turn.rotate(b));
        [
            b1.x,
            b1.y,
            b2.x,
            b2.y,
            first,
            second,
            (triangle.area * thickness).recip(),
        ]
    }
}

/// The rows of a block, and the columns of `R`.
#[cfg_attr(optimized, inline(always))]
fn strains<S: Simd>(block: &Block<'_, S, 3, 7>) -> ([F<S>; 3], [V<S>; 2]) {
    let (first, second) = (block.x[1] - block.x[0], block.x[2] - block.x[0]);
    let mut u = scale_add(first, block.coefficient(0), second * block.coefficient(2));
    let mut v = scale_add(first, block.coefficient(1), second * block.coefficient(3));
    let (mut uu, mut vv, mut uv) = (dot(u, u), dot(v, v), dot(u, v));
    let trace = uu + vv;
    let collapsed = uu
        .mul_sub(vv, uv * uv)
        .simd_lt(trace.mul_add(trace, 1.0) * COLLAPSED);
    if collapsed.any_true() {
        let [open_u, open_v] = opened(unpack(u), unpack(v));
        u = choose(collapsed, pack(block.simd, open_u), u);
        v = choose(collapsed, pack(block.simd, open_v), v);
        (uu, vv, uv) = (dot(u, u), dot(v, v), dot(u, v));
    }
    // S = (FᵀF + det S · I) / tr S, and R = F adj(S) / det S.
    let area = uu.mul_sub(vv, uv * uv).sqrt();
    let inverse = (area * area.mul_add(2.0, uu + vv).sqrt()).recip();
    let over_trace = inverse * area;
    let (s00, s11) = (uu + area, vv + area);
    let values = [
        s00.mul_sub(over_trace, 1.0),
        s11.mul_sub(over_trace, 1.0),
        (uv + uv) * over_trace,
    ];
    let off = -uv * inverse;
    (
        values,
        [
            scale_add(u, s11 * inverse, v * off),
            scale_add(v, s00 * inverse, u * off),
        ],
    )
}

/// Replaces the rows by their equivalents under `law`, by way of Mohr's circle.
#[inline(never)]
fn apply_law<S: Simd>(law: &Hyperelastic, strains: &mut [F<S>; 3]) -> Equivalent<F<S>, 2> {
    strains[0].token().vectorize(
        #[cfg_attr(optimized, inline(always))]
        || {
            let [xx, yy, shear] = *strains;
            let (mean, half) = ((xx + yy) * 0.5, (xx - yy) * 0.5);
            let radius = half.mul_add(half, shear * shear * 0.25).sqrt();
            let equivalent = law.membrane([mean + radius, mean - radius]);
            let [major, minor] = equivalent.strains;
            let (mean, scale) = (
                (major + minor) * 0.5,
                (major - minor) / (radius * 2.0 + f64::MIN_POSITIVE),
            );
            *strains = [mean + half * scale, mean - half * scale, shear * scale];
            equivalent
        },
    )
}

/// Likewise for [`Weave::buckled`], whose energy it gives.
#[cfg_attr(optimized, inline(always))]
fn buckle<S: Simd>(sheet: &Weave, strains: &mut [F<S>; 3], over_volume: F<S>) -> F<S> {
    let [xx, yy, shear] = *strains;
    let (mean, half) = ((xx + yy) * 0.5, (xx - yy) * 0.5);
    let radius = half.mul_add(half, shear * shear * 0.25).sqrt();
    let ([major, minor, _], energy) =
        sheet.buckled([mean + radius, mean - radius, radius * 0.0], over_volume);
    let (mean, scale) = (
        (major + minor) * 0.5,
        (major - minor) / (radius * 2.0 + f64::MIN_POSITIVE),
    );
    *strains = [mean + half * scale, mean - half * scale, shear * scale];
    energy
}

impl Element<3, 3, 7> for Membrane {
    type Jacobian<S: Simd> = Frame<S>;

    fn kind(&self) -> Option<Kind> {
        let (Hooke { direct, lateral }, law) = (self.hooke, self.law);
        let buckling = self
            .buckling
            .and_then(|sheet| sheet.buckling_loads())
            .map(|loads| loads[0]);
        Some(Kind::Membrane {
            direct,
            lateral,
            law,
            buckling,
        })
    }

    #[cfg_attr(optimized, inline(always))]
    fn linearize<S: Simd>(&self, block: &Block<'_, S, 3, 7>) -> ([F<S>; 3], Frame<S>) {
        let (mut strains, rotation) = strains(block);
        if let Some(sheet) = &self.buckling {
            buckle(sheet, &mut strains, block.coefficient(6));
        }

        let excess = match &self.law {
            Some(law) => apply_law(law, &mut strains).excess,
            None => block.splat(0.0),
        };
        (strains, Frame { rotation, excess })
    }

    #[cfg_attr(optimized, inline(always))]
    fn comply<S: Simd>(&self, block: &Block<'_, S, 3, 7>, lambda: [F<S>; 3]) -> [F<S>; 3] {
        let scale = block.coefficient(6);
        let [first, second] = self.hooke.normal_strains([lambda[0], lambda[1]], scale);
        [first, second, lambda[2] * scale * (2.0 * self.hooke.direct)]
    }

    #[cfg_attr(optimized, inline(always))]
    fn solve<S: Simd>(
        &self,
        block: &Block<'_, S, 3, 7>,
        frame: &Frame<S>,
        factors: Factors,
        b: [F<S>; 3],
    ) -> [F<S>; 3] {
        if factors.inertial == 0.0 {
            // `2μ` and the `λ` of plane stress.
            let Hooke { direct, lateral } = self.hooke;
            let shear = (block.coefficient(6) * (direct * factors.compliant)).recip();
            let trace = (b[0] + b[1]) * (lateral / (direct - 2.0 * lateral));
            return [
                (b[0] + trace) * shear,
                (b[1] + trace) * shear,
                b[2] * shear * 0.5,
            ];
        }
        let (scale, mut inertial) = (
            block.coefficient(6),
            block.splat(factors.inertial * factors.drag),
        );
        let direct = scale * (self.hooke.direct * factors.compliant);
        if self.law.is_some() {
            inertial *= hardening(
                frame.excess,
                direct,
                block.coefficient(4).max(block.coefficient(5)) * inertial,
            );
        }
        let lateral = scale * (self.hooke.lateral * factors.compliant);
        let first = block.coefficient(4).mul_add(inertial, direct);
        let second = block.coefficient(5).mul_add(inertial, direct);
        let shear = first + second;
        let (first, second) = (first - lateral, second - lateral);
        let determinant = first.mul_sub(second, lateral * lateral);
        let inverse = (determinant * shear).recip();
        let over_determinant = inverse * shear;
        [
            second.mul_add(b[0], lateral * b[1]) * over_determinant,
            first.mul_add(b[1], lateral * b[0]) * over_determinant,
            b[2] * (inverse * determinant),
        ]
    }

    #[cfg_attr(optimized, inline(always))]
    fn impulses<S: Simd>(
        &self,
        block: &Block<'_, S, 3, 7>,
        Frame { rotation: r, .. }: &Frame<S>,
        lambda: [F<S>; 3],
    ) -> [V<S>; 3] {
        let u = scale_add(r[0], lambda[0], r[1] * lambda[2]);
        let v = scale_add(r[1], lambda[1], r[0] * lambda[2]);
        let first = scale_add(u, block.coefficient(0), v * block.coefficient(1));
        let second = scale_add(u, block.coefficient(2), v * block.coefficient(3));
        [-(first + second), first, second]
    }

    fn energy<S: Simd>(&self, block: &Block<'_, S, 3, 7>) -> F<S> {
        match &self.law {
            // `direct` is 1/2μ.
            Some(law) => {
                apply_law(law, &mut strains(block).0).energy
                    / (block.coefficient(6) * (2.0 * self.hooke.direct))
            }
            None => {
                let more = self.buckling.map_or(block.splat(0.0), |sheet| {
                    buckle(&sheet, &mut strains(block).0, block.coefficient(6))
                });
                quadratic_energy(self, block) + more / block.coefficient(6)
            }
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn leverage<S: Simd>(&self, block: &Block<'_, S, 3, 7>, frame: &Frame<S>) -> F<S> {
        match &self.law {
            Some(law) => frame.excess * law.largest_modulus::<2>().recip() + 1.0,
            None => block.splat(1.0),
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn is_nonlinear(&self) -> bool {
        self.law.is_some()
    }

    fn nonlinearity<S: Simd>(&self, block: &Block<'_, S, 3, 7>) -> F<S> {
        let measure =
            |law| apply_law(law, &mut strains(block).0).excess / law.largest_modulus::<2>();
        self.law.as_ref().map_or(block.splat(0.0), measure)
    }
}

/// The columns of a collapsed `F`, opened slightly in some plane that holds them.
#[cold]
fn opened(u: [DVec3; LANES], v: [DVec3; LANES]) -> [[DVec3; LANES]; 2] {
    let mut columns = [u, v];
    for lane in 0..LANES {
        let (u, v) = (u[lane], v[lane]);
        let longer = if u.length_squared() > v.length_squared() {
            u
        } else {
            v
        };
        let normal = u
            .cross(v)
            .normalize_or(longer.normalize_or(DVec3::X).any_orthonormal_vector());
        let first = (u + v.cross(normal)).normalize_or(normal.any_orthonormal_vector());
        let nudge = 1e-4 * (1.0 + longer.length());
        (columns[0][lane], columns[1][lane]) = (u + first * nudge, v + normal.cross(first) * nudge);
    }
    columns
}
