//! Energy, forces and stiffness of eight quadrature points of one law, in the frames of `F = U diag(σ) Vᵀ`.

use contact_math::lanes::{LANES, Packed, Vector};
use contact_math::three;
use deformable_model::ElasticModel;
use deformable_model::laws::{Dilation, Jet, Strain};
use fearless_simd::{f64x8, prelude::*};

use glam::{DMat3, DVec3};

use crate::eigen::{Columns, apply, project, recomposed, singular_values, symmetric_eigen};
use crate::elasticity::elements::along_axes;

/// `ln J₀`. A law that lets elements invert gets the barrier `μ ln³(J₀/J)` below this, a fifth of the
/// rest volume, where no such law describes a material any more.
const INVERSION_BARRIER: f64 = -1.6;
/// The two axes other than each axis.
const OTHERS: [[usize; 2]; 3] = [[1, 2], [2, 0], [0, 1]];

type Square<S> = [[f64x8<S>; 3]; 3];
pub(super) type PackedVector = [Packed; 3];

/// The nodes of a [`Batch`]'s points.
#[derive(Clone)]
pub(super) struct Nodes<const N: usize> {
    /// By node and lane, rising with the node.
    pub(super) vertices: [[u32; LANES]; N],
    /// Of the shape functions.
    pub(super) gradients: [PackedVector; N],
}

/// Spare lanes repeat a point, with no volume.
#[derive(Clone, Default)]
pub(super) struct Batch {
    pub(super) volume: Packed,
    pub(super) mu: Packed,
    /// The part of `λ` that is not averaged.
    pub(super) lambda: Packed,
    pub(super) damping: Packed,
    u: [PackedVector; 3],
    v: [PackedVector; 3],
    stretch: PackedVector,
    /// `θ`, if it is averaged.
    pub(super) dilation: Packed,
    /// The mean of `∂ψ/∂θ` over the averaged rows at the corners.
    pub(super) averaged_pressure: Packed,
    /// `∂ψ/∂σ`, and the diagonal and the rest of `∂²ψ/∂σ²`, that pressure included.
    derivatives: [PackedVector; 3],
    /// `∂θ/∂σ`.
    dilation_gradient: PackedVector,
}

pub(super) fn lane_of(packed: &PackedVector, lane: usize) -> DVec3 {
    DVec3::new(packed[0].0[lane], packed[1].0[lane], packed[2].0[lane])
}

/// The columns of `Ŝ − I`, where `F = R S`.
pub(super) type Anchor = [PackedVector; 3];

#[cfg_attr(optimized, inline(always))]
fn load<S: Simd>(simd: S, packed: &PackedVector) -> Vector<f64x8<S>> {
    Vector {
        x: packed[0].load(simd),
        y: packed[1].load(simd),
        z: packed[2].load(simd),
    }
}

#[cfg_attr(optimized, inline(always))]
fn load_columns<S: Simd>(simd: S, packed: &[PackedVector; 3]) -> Columns<S> {
    [
        load(simd, &packed[0]),
        load(simd, &packed[1]),
        load(simd, &packed[2]),
    ]
}

#[cfg_attr(optimized, inline(always))]
fn store<S: Simd>(packed: &mut PackedVector, vector: Vector<f64x8<S>>) {
    packed[0].store(vector.x);
    packed[1].store(vector.y);
    packed[2].store(vector.z);
}

#[cfg_attr(optimized, inline(always))]
fn vector<S: Simd>([x, y, z]: [f64x8<S>; 3]) -> Vector<f64x8<S>> {
    Vector { x, y, z }
}

#[cfg_attr(optimized, inline(always))]
fn parts<S: Simd>(vector: Vector<f64x8<S>>) -> [f64x8<S>; 3] {
    [vector.x, vector.y, vector.z]
}

/// The decomposition and the material, in registers.
struct Loaded<S: Simd> {
    u: Columns<S>,
    v: Columns<S>,
    stretch: [f64x8<S>; 3],
    mu: f64x8<S>,
    lambda: f64x8<S>,
    zero: f64x8<S>,
}

impl Batch {
    /// Decomposes `F`. An inverted element gets a stretch that is not a number.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn deform<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        nodes: &Nodes<N>,
        positions: &[DVec3],
    ) {
        let origin = Vector::gather(simd, positions, nodes.vertices[0]);
        let mut f = [Vector::splat(simd, DVec3::ZERO); 3];
        for node in 1..N {
            let edge = Vector::gather(simd, positions, nodes.vertices[node]) - origin;
            for (column, gradient) in f.iter_mut().zip(&nodes.gradients[node]) {
                *column = *column + edge * gradient.load(simd);
            }
        }
        let (u, mut stretch, v) = singular_values(&f);
        let is_upright = f[0].dot(f[1].cross(f[2])).simd_gt(0.0);
        stretch[0] = is_upright.select(stretch[0], f64x8::splat(simd, f64::NAN));
        for k in 0..3 {
            store(&mut self.u[k], u[k]);
            store(&mut self.v[k], v[k]);
        }
        store(&mut self.stretch, vector(stretch));
    }

    #[cfg_attr(optimized, inline(always))]
    fn strains<S: Simd>(&self, simd: S) -> [f64x8<S>; 3] {
        three!(|k| self.stretch[k].load(simd) - 1.0)
    }

    /// Fills `dilation`.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn dilate<S: Simd>(&mut self, simd: S, measure: Dilation) {
        self.dilation
            .store(Strain::new(self.strains(simd)).dilation(measure));
    }

    /// Fills the derivatives, and returns the energy per rest volume without that of the averaged rows.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn respond<S: Simd>(&mut self, simd: S, law: &ElasticModel) -> f64x8<S> {
        let (strains, mu) = (self.strains(simd), self.mu.load(simd));
        let [mut energy, dilation] = law.energy([mu, self.lambda.load(simd)], strains);
        let is_crushed = Strain::new(strains)
            .volume_change()
            .simd_lt(INVERSION_BARRIER.exp_m1());
        if law.dilation() == Dilation::Trace && is_crushed.any_true() {
            let depth =
                Strain::new(Jet::variables(strains)).log_volume() * -1.0 + INVERSION_BARRIER;
            energy = energy + (depth * depth * depth).scaled(is_crushed.select(mu, mu * 0.0));
        }
        let total = energy + dilation.scaled(self.averaged_pressure.load(simd));
        store(&mut self.derivatives[0], vector(total.gradient));
        store(&mut self.derivatives[1], vector(total.diagonal));
        store(&mut self.derivatives[2], vector(total.mixed));
        store(&mut self.dilation_gradient, vector(dilation.gradient));
        energy.value
    }

    #[cfg_attr(optimized, inline(always))]
    fn load<S: Simd>(&self, simd: S) -> Loaded<S> {
        let (zero, v) = (f64x8::splat(simd, 0.0), load_columns(simd, &self.v));
        Loaded {
            u: load_columns(simd, &self.u),
            stretch: parts(load(simd, &self.stretch)),
            mu: self.mu.load(simd),
            lambda: self.lambda.load(simd),
            v,
            zero,
        }
    }

    /// Writes the gradient at each corner, and returns the viscous energy per rest volume.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn gradient<S: Simd, const N: usize>(
        &self,
        simd: S,
        nodes: &Nodes<N>,
        anchor: Option<(&Anchor, f64)>,
        gradient: &mut [PackedVector; N],
    ) -> f64x8<S> {
        let (at, volume) = (self.load(simd), self.volume.load(simd));
        let mut stress = [[at.zero; 3]; 3];
        for (k, row) in stress.iter_mut().enumerate() {
            row[k] = self.derivatives[0][k].load(simd);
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
        for (packed, corner) in gradient.iter_mut().zip(at.turned(simd, nodes)) {
            store(
                packed,
                apply(&at.u, vector(project(&stress, vector(corner)))) * volume,
            );
        }
        viscous
    }

    /// Writes `V/4 × ∂θ/∂x` for each corner.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn dilation_gradient<S: Simd, const N: usize>(
        &self,
        simd: S,
        nodes: &Nodes<N>,
        gradient: &mut [PackedVector; N],
    ) {
        let at = self.load(simd);
        for (packed, corner) in gradient.iter_mut().zip(at.turned(simd, nodes)) {
            let scaled = vector(three!(|k| corner[k] * self.dilation_gradient[k].load(simd)));
            store(
                packed,
                apply(&at.u, scaled) * (self.volume.load(simd) * 0.25),
            );
        }
    }

    /// Writes the columns of the blocks on and above the diagonal, row by row.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn hessian<S: Simd, const N: usize>(
        &self,
        simd: S,
        nodes: &Nodes<N>,
        rate: f64,
        projected: bool,
        blocks: &mut [[PackedVector; 3]],
    ) {
        let at = self.load(simd);
        let [gradient, diagonal, mixed] = three!(|k| parts(load(simd, &self.derivatives[k])));
        let energy = Jet {
            value: at.zero,
            gradient,
            diagonal,
            mixed,
        };
        let [normal, same, crossed] = at.moduli(&energy, self.damping.load(simd) * rate, projected);
        let rows = [
            vector([at.u[0].x, at.u[1].x, at.u[2].x]),
            vector([at.u[0].y, at.u[1].y, at.u[2].y]),
            vector([at.u[0].z, at.u[1].z, at.u[2].z]),
        ];
        let (mut next, corners) = (0, at.turned(simd, nodes));
        for first in 0..N {
            let a = parts(vector(corners[first]) * self.volume.load(simd));
            for b in &corners[first..] {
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
        let stretch = lane_of(&self.stretch, lane);
        let kirchhoff = stretch * lane_of(&self.derivatives[0], lane);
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
    /// `Vᵀ b` for each node.
    #[cfg_attr(optimized, inline(always))]
    fn turned<const N: usize>(&self, simd: S, nodes: &Nodes<N>) -> [[f64x8<S>; 3]; N] {
        let mut turned = [[self.zero; 3]; N];
        for (turned, gradient) in turned.iter_mut().zip(&nodes.gradients) {
            *turned = project(&self.v, load(simd, gradient));
        }
        turned
    }

    /// Adds the rows of `∂/∂F` of `γ (μ |ΔS|² + λ/2 tr² ΔS)` and returns that energy. In these
    /// frames `δSᵢⱼ = (σᵢ δFᵢⱼ + σⱼ δFⱼᵢ) / (σᵢ + σⱼ)`.
    #[cfg_attr(optimized, inline(always))]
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
                let weight = self.stretch[i] / (self.stretch[i] + self.stretch[j]);
                stress[i][j] += gamma * self.mu * change[i][j] * weight * 4.0;
            }
            square += vector(change[i]).length_squared();
        }
        gamma * (self.mu * square + self.lambda * trace * trace * 0.5)
    }

    /// The second derivatives in `F`: by `(Fᵢᵢ, Fⱼⱼ)`, by `Fᵢⱼ` twice, and by `(Fᵢⱼ, Fⱼᵢ)`. The first
    /// are those in the stretches, and each pair of axes has a symmetric and a skew mode (Smith, de
    /// Goes and Kim 2019). If `projected`, no eigenvalue is negative.
    #[cfg_attr(optimized, inline(always))]
    fn moduli(&self, energy: &Jet<f64x8<S>>, gamma: f64x8<S>, projected: bool) -> [Square<S>; 3] {
        let (mut diagonal, mut mixed) = (energy.diagonal, energy.mixed);
        let floor = self.zero + if projected { 0.0 } else { f64::NEG_INFINITY };
        // Sylvester's criterion.
        let columns = [
            [diagonal[0], mixed[2], mixed[1]],
            [mixed[2], diagonal[1], mixed[0]],
            [mixed[1], mixed[0], diagonal[2]],
        ];
        let minors = vector(columns[0]).cross(vector(columns[1]));
        let is_definite = diagonal[0].simd_gt(0.0)
            & minors.z.simd_gt(0.0)
            & minors.dot(vector(columns[2])).simd_gt(0.0);
        if projected && !is_definite.all_true() {
            let (values, axes) = symmetric_eigen(diagonal, mixed, 1e-12);
            [diagonal, mixed] = recomposed(three!(|k| values[k].max(floor)), &axes);
        }
        let shears = energy.shear_moduli(three!(|k| self.stretch[k] - 1.0));
        let [mut normal, mut same, mut crossed] = [[[self.zero; 3]; 3]; 3];
        for (k, [i, j]) in OTHERS.into_iter().enumerate() {
            normal[k][k] = diagonal[k] + gamma * (self.mu * 2.0 + self.lambda);
            normal[i][j] = mixed[k] + gamma * self.lambda;
            let (symmetric, skew) = (shears[k][0].max(floor), shears[k][1].max(floor));
            let mean = (self.stretch[i] + self.stretch[j]).recip() * 2.0;
            let viscous = gamma * self.mu * mean * mean;
            same[i][j] = (symmetric + skew) * 0.5 + viscous * self.stretch[i] * self.stretch[i];
            same[j][i] = (symmetric + skew) * 0.5 + viscous * self.stretch[j] * self.stretch[j];
            crossed[i][j] = (symmetric - skew) * 0.5 + viscous * self.stretch[i] * self.stretch[j];
            (normal[j][i], crossed[j][i]) = (normal[i][j], crossed[i][j]);
        }
        [normal, same, crossed]
    }
}
