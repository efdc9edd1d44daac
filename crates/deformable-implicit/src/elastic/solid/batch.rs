//! Energy, forces and stiffness of eight tetrahedra, in the frames of `F = U diag(σ) Vᵀ`.
//!
//! With `θ` the volume change, both materials are `μ × distortion + λ θ²/2`:
//!
//! | material | distortion | `θ` |
//! |---|---|---|
//! | corotated | `Σ (σ − 1)² + max(ln(J₀/J), 0)³` | `Σ (σ − 1)` |
//! | neo-Hookean | `Σ (σ² − 1)/2 − ln J` | `ln J` |
//!
//! The cubic term only keeps a corotated element from inverting.

use contact_math::internal::lanes::{LANES, Packed, Vector};
use fearless_simd::{f64x8, prelude::*};

use glam::{DMat3, DVec3};

use super::patch::lane_of;
use super::svd::{Columns, apply, decompose, project};
use crate::elastic::along_axes;

/// `ln J₀`: the guard against inversion acts below a fifth of the rest volume.
const GUARD: f64 = -1.6;
/// The two axes other than each axis.
const OTHERS: [[usize; 2]; 3] = [[1, 2], [2, 0], [0, 1]];

type Square<S> = [[f64x8<S>; 3]; 3];
pub(super) type PackedVector = [Packed; 3];

/// Spare lanes repeat a tetrahedron, with no volume.
#[derive(Clone, Default)]
pub(super) struct Batch {
    /// By corner and lane, rising with the corner.
    pub(super) vertices: [[u32; LANES]; 4],
    /// Of the shape functions of corners 1 to 3.
    pub(super) gradients: [PackedVector; 3],
    pub(super) volume: Packed,
    pub(super) mu: Packed,
    /// The part of `λ` that is not averaged.
    pub(super) lambda: Packed,
    /// 1 for neo-Hookean and 0 for corotated.
    pub(super) neo_hookean: Packed,
    pub(super) damping: Packed,
    u: [PackedVector; 3],
    v: [PackedVector; 3],
    stretch: PackedVector,
    log_volume: Packed,
    pub(super) volume_change: Packed,
    /// The mean of `∂ψ/∂θ` over the averaged rows at the corners.
    pub(super) averaged_pressure: Packed,
}

/// The columns of `Ŝ − I`, where `F = R S`.
pub(super) type Anchor = [PackedVector; 3];

#[inline(always)]
fn load<S: Simd>(simd: S, packed: &PackedVector) -> Vector<f64x8<S>> {
    Vector {
        x: packed[0].load(simd),
        y: packed[1].load(simd),
        z: packed[2].load(simd),
    }
}

#[inline(always)]
fn load_columns<S: Simd>(simd: S, packed: &[PackedVector; 3]) -> Columns<S> {
    [
        load(simd, &packed[0]),
        load(simd, &packed[1]),
        load(simd, &packed[2]),
    ]
}

#[inline(always)]
fn store<S: Simd>(packed: &mut PackedVector, vector: Vector<f64x8<S>>) {
    packed[0].store(vector.x);
    packed[1].store(vector.y);
    packed[2].store(vector.z);
}

#[inline(always)]
fn vector<S: Simd>([x, y, z]: [f64x8<S>; 3]) -> Vector<f64x8<S>> {
    Vector { x, y, z }
}

#[inline(always)]
fn parts<S: Simd>(vector: Vector<f64x8<S>>) -> [f64x8<S>; 3] {
    [vector.x, vector.y, vector.z]
}

/// The decomposition and the material, in registers.
struct Loaded<S: Simd> {
    u: Columns<S>,
    v: Columns<S>,
    stretch: [f64x8<S>; 3],
    inverse: [f64x8<S>; 3],
    /// `∂θ/∂σ`.
    swelling: [f64x8<S>; 3],
    /// `Vᵀ b` for each corner.
    corners: [[f64x8<S>; 3]; 4],
    mu: f64x8<S>,
    lambda: f64x8<S>,
    neo_hookean: <f64x8<S> as SimdBase<S>>::Mask,
    /// `∂ψ/∂θ` of the terms in `θ`.
    pressure: f64x8<S>,
    /// `max(ln(J₀/J), 0)` in corotated lanes.
    crush: f64x8<S>,
    zero: f64x8<S>,
}

impl Batch {
    /// Decomposes `F`. An inverted element gets a volume change that is not a number.
    #[inline(always)]
    pub(super) fn deform<S: Simd>(&mut self, simd: S, positions: &[DVec3]) {
        let origin = Vector::gather(simd, positions, self.vertices[0]);
        let mut f = [Vector::splat(simd, DVec3::ZERO); 3];
        for corner in 0..3 {
            let edge = Vector::gather(simd, positions, self.vertices[corner + 1]) - origin;
            for (column, gradient) in f.iter_mut().zip(&self.gradients[corner]) {
                *column = *column + edge * gradient.load(simd);
            }
        }
        let (u, stretch, v) = decompose(simd, &f);
        for k in 0..3 {
            store(&mut self.u[k], u[k]);
            store(&mut self.v[k], v[k]);
        }
        store(&mut self.stretch, vector(stretch));
        // J − 1 from the same σ − 1 as the distortion, so that small strains keep their digits.
        let (a, b, c) = (stretch[0] - 1.0, stretch[1] - 1.0, stretch[2] - 1.0);
        let growth = a + b + c + (a * b + b * c + c * a) + a * b * c;
        let determinant = f[0].dot(f[1].cross(f[2]));
        for lane in 0..LANES {
            let small = determinant[lane] < 0.5;
            self.log_volume.0[lane] = if small {
                determinant[lane].ln()
            } else {
                growth[lane].ln_1p()
            };
        }
        let log_volume = self.log_volume.load(simd);
        let neo_hookean = self.neo_hookean.load(simd).simd_gt(0.0);
        self.volume_change
            .store(neo_hookean.select(log_volume, a + b + c + log_volume * 0.0));
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> Loaded<S> {
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let (v, stretch) = (
            load_columns(simd, &self.v),
            parts(load(simd, &self.stretch)),
        );
        let (neo_hookean, lambda) = (
            self.neo_hookean.load(simd).simd_gt(0.0),
            self.lambda.load(simd),
        );
        let (mut inverse, mut swelling, mut corners) = ([one; 3], [one; 3], [[zero; 3]; 4]);
        for k in 0..3 {
            inverse[k] = one / stretch[k];
            swelling[k] = neo_hookean.select(inverse[k], one);
            corners[k + 1] = project(&v, load(simd, &self.gradients[k]));
            corners[0] = parts(vector(corners[0]) - vector(corners[k + 1]));
        }
        Loaded {
            u: load_columns(simd, &self.u),
            mu: self.mu.load(simd),
            pressure: lambda * self.volume_change.load(simd) + self.averaged_pressure.load(simd),
            crush: neo_hookean.select(zero, (-self.log_volume.load(simd) + GUARD).max(zero)),
            v,
            stretch,
            inverse,
            swelling,
            corners,
            lambda,
            neo_hookean,
            zero,
        }
    }

    /// Writes the gradient at each corner, and returns the stored and the viscous energy.
    #[inline(always)]
    pub(super) fn gradient<S: Simd>(
        &self,
        simd: S,
        anchor: Option<(&Anchor, f64)>,
        gradient: &mut [PackedVector; 4],
    ) -> [f64x8<S>; 2] {
        let at = self.load(simd);
        let (volume, change) = (self.volume.load(simd), self.volume_change.load(simd));
        let mut stress = [[at.zero; 3]; 3];
        let mut distortion = at
            .neo_hookean
            .select(-change, at.crush * at.crush * at.crush);
        for (k, row) in stress.iter_mut().enumerate() {
            let strain = at.stretch[k] - 1.0;
            distortion += strain * at.neo_hookean.select(strain * 0.5 + 1.0, strain);
            let corotated = strain * 2.0 - at.crush * at.crush * at.inverse[k] * 3.0;
            let slope = at
                .neo_hookean
                .select(strain * (at.inverse[k] + 1.0), corotated);
            row[k] = at.mu * slope + at.pressure * at.swelling[k];
        }
        let mut viscous = at.zero;
        if let Some((anchor, rate)) = anchor {
            viscous = at.add_viscous_stress(
                &load_columns(simd, anchor),
                self.damping.load(simd) * rate,
                &mut stress,
            );
        }
        let stress = [vector(stress[0]), vector(stress[1]), vector(stress[2])];
        for (packed, corner) in gradient.iter_mut().zip(at.corners) {
            store(
                packed,
                apply(&at.u, vector(project(&stress, vector(corner)))) * volume,
            );
        }
        [
            (at.mu * distortion + at.lambda * change * change * 0.5) * volume,
            viscous * volume,
        ]
    }

    /// Writes `V/4 × ∂θ/∂x` for each corner.
    #[inline(always)]
    pub(super) fn swelling<S: Simd>(&self, simd: S, gradient: &mut [PackedVector; 4]) {
        let at = self.load(simd);
        for (packed, [x, y, z]) in gradient.iter_mut().zip(at.corners) {
            let scaled = vector([x * at.swelling[0], y * at.swelling[1], z * at.swelling[2]]);
            store(
                packed,
                apply(&at.u, scaled) * (self.volume.load(simd) * 0.25),
            );
        }
    }

    /// Writes the columns of the ten blocks on and above the diagonal, row by row.
    #[inline(always)]
    pub(super) fn hessian<S: Simd>(
        &self,
        simd: S,
        rate: f64,
        projected: bool,
        blocks: &mut [[PackedVector; 3]; 10],
    ) {
        let at = self.load(simd);
        let floor = f64x8::splat(simd, if projected { 0.0 } else { f64::NEG_INFINITY });
        let [normal, same, crossed] = at.moduli(self.damping.load(simd) * rate, floor);
        let rows = [
            vector([at.u[0].x, at.u[1].x, at.u[2].x]),
            vector([at.u[0].y, at.u[1].y, at.u[2].y]),
            vector([at.u[0].z, at.u[1].z, at.u[2].z]),
        ];
        let mut next = 0;
        for first in 0..4 {
            let a = parts(vector(at.corners[first]) * self.volume.load(simd));
            for b in &at.corners[first..] {
                let mut turned = at.u;
                for j in 0..3 {
                    let mut column = [at.zero; 3];
                    for i in OTHERS[j] {
                        column[i] = normal[i][j] * a[i] * b[j] + crossed[i][j] * a[j] * b[i];
                        column[j] += same[j][i] * a[i] * b[i];
                    }
                    column[j] += normal[j][j] * a[j] * b[j];
                    turned[j] = apply(&at.u, vector(column));
                }
                for (packed, row) in blocks[next].iter_mut().zip(rows) {
                    store(packed, apply(&turned, row));
                }
                next += 1;
            }
        }
    }

    /// The principal Cauchy stresses are `σ ∂ψ/∂σ / J`.
    pub(super) fn stress_and_strain(&self, lane: usize) -> [DMat3; 2] {
        let (stretch, mu) = (lane_of(&self.stretch, lane), self.mu.0[lane]);
        let pressure =
            self.lambda.0[lane] * self.volume_change.0[lane] + self.averaged_pressure.0[lane];
        let kirchhoff = if self.neo_hookean.0[lane] > 0.0 {
            mu * (stretch * stretch - 1.0) + pressure
        } else {
            let crush = (GUARD - self.log_volume.0[lane]).max(0.0);
            stretch * (2.0 * mu * (stretch - 1.0) + pressure) - 3.0 * mu * crush * crush
        };
        let [x, y, z] = self.u.each_ref().map(|column| lane_of(column, lane));
        [kirchhoff / stretch.element_product(), stretch - 1.0]
            .map(|values| along_axes(DMat3::from_cols(x, y, z), values))
    }

    /// `Ŝ − I ← keep (Ŝ − I) + weight (S − I)`.
    pub(super) fn anchor(&self, anchor: &mut Anchor, keep: f64, weight: f64) {
        for (entry, packed) in anchor.as_flattened_mut().iter_mut().enumerate() {
            for (lane, value) in packed.0.iter_mut().enumerate() {
                let term = |k: usize| {
                    (self.stretch[k].0[lane] - 1.0)
                        * self.v[k][entry / 3].0[lane]
                        * self.v[k][entry % 3].0[lane]
                };
                *value = keep * *value + weight * (term(0) + term(1) + term(2));
            }
        }
    }
}

impl<S: Simd> Loaded<S> {
    /// Adds the rows of `∂/∂F` of `γ (μ |ΔS|² + λ/2 tr² ΔS)` and returns that energy. In these
    /// frames `δSᵢⱼ = (σᵢ δFᵢⱼ + σⱼ δFⱼᵢ) / (σᵢ + σⱼ)`.
    #[inline(always)]
    fn add_viscous_stress(
        &self,
        anchor: &Columns<S>,
        gamma: f64x8<S>,
        stress: &mut Square<S>,
    ) -> f64x8<S> {
        let mut change = [[self.zero; 3]; 3];
        for (k, row) in change.iter_mut().enumerate() {
            *row = project(&self.v, -apply(anchor, self.v[k]));
            row[k] += self.stretch[k] - 1.0;
        }
        let (trace, mut square) = (change[0][0] + change[1][1] + change[2][2], self.zero);
        for i in 0..3 {
            stress[i][i] += gamma * (self.mu * change[i][i] * 2.0 + self.lambda * trace);
            for j in OTHERS[i] {
                let share = self.stretch[i] / (self.stretch[i] + self.stretch[j]);
                stress[i][j] += gamma * self.mu * change[i][j] * share * 4.0;
            }
            square += vector(change[i]).length_squared();
        }
        gamma * (self.mu * square + self.lambda * trace * trace * 0.5)
    }

    /// The second derivatives in `F`: by `(Fᵢᵢ, Fⱼⱼ)`, by `Fᵢⱼ` twice, and by `(Fᵢⱼ, Fⱼᵢ)`. Each pair
    /// of axes has a symmetric and a skew mode, whose eigenvalues (Smith, de Goes and Kim 2019) are
    /// raised to `floor`.
    #[inline(always)]
    fn moduli(&self, gamma: f64x8<S>, floor: f64x8<S>) -> [Square<S>; 3] {
        let (mu, lambda, neo_hookean) = (self.mu, self.lambda, self.neo_hookean);
        // ψ as a function of |F|²/2, −ln J and tr S has these three slopes.
        let by_norm = neo_hookean.select(mu, mu * 2.0);
        let by_log = neo_hookean.select(mu - self.pressure, mu * self.crush * self.crush * 3.0);
        let by_trace = neo_hookean.select(self.zero, self.pressure - mu * 2.0);
        let [mut normal, mut same, mut crossed] = [[[self.zero; 3]; 3]; 3];
        for (i, row) in normal.iter_mut().enumerate() {
            for (j, entry) in row.iter_mut().enumerate() {
                let guard = mu * self.crush * self.inverse[i] * self.inverse[j] * 6.0;
                *entry = lambda * (self.swelling[i] * self.swelling[j] + gamma) + guard;
            }
            // Three times a negative λ on the diagonal outweighs its rank-one term.
            let least = floor - lambda.min(self.zero) * self.swelling[i] * self.swelling[i] * 3.0;
            row[i] += (by_norm + by_log * self.inverse[i] * self.inverse[i]).max(least)
                + gamma * mu * 2.0;
        }
        for [i, j] in OTHERS {
            let coupling = by_log * self.inverse[i] * self.inverse[j];
            let mean = (self.stretch[i] + self.stretch[j]).recip() * 2.0;
            let symmetric = (by_norm + coupling).max(floor);
            let skew = (by_norm - coupling + by_trace * mean).max(floor);
            let viscous = gamma * mu * mean * mean;
            same[i][j] = (symmetric + skew) * 0.5 + viscous * self.stretch[i] * self.stretch[i];
            same[j][i] = (symmetric + skew) * 0.5 + viscous * self.stretch[j] * self.stretch[j];
            crossed[i][j] = (symmetric - skew) * 0.5 + viscous * self.stretch[i] * self.stretch[j];
            crossed[j][i] = crossed[i][j];
        }
        [normal, same, crossed]
    }
}
