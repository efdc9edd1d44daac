//! Fabric: threads that stretch along the warp and the weft, shear against each other, and lock.

use std::f64::consts::PI;

use super::{Ordered, Real};

/// The threads begin to lock at this share of the limit,
const ONSET: f64 = 0.5;
/// and reach it under this many times the stress that the stiffer thread alone would need.
const FIRMNESS: f64 = 500.0;

/// A buckled cell's load doubles as it shortens by this share,
const DOUBLING: f64 = 0.02;
/// and it keeps at least this share of its stiffness.
const LEAST_KEPT: f64 = 0.01;

/// An orthotropic sheet in plane stress. Its strains are the stretches of the warp and the weft less one, and the
/// cosine between the two, so that a trellis shears without stretching.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weave {
    /// Young's moduli of the warp and the weft, and the shear modulus, in Pa.
    moduli: [f64; 3],
    /// How far the weft contracts as the warp stretches.
    poisson: f64,
    limit: Option<f64>,
    /// `D` of the warp and the weft, if cells buckle.
    bending: Option<[f64; 2]>,
}

/// What the strain limit adds along one principal direction, per rest volume.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Locking<R> {
    /// `ψ`.
    pub energy: R,
    /// `∂ψ/∂λ`.
    pub stress: R,
    /// `∂²ψ/∂λ²`.
    pub tangent: R,
}

impl Weave {
    pub(crate) fn new(
        moduli: [f64; 3],
        poisson: f64,
        limit: Option<f64>,
        bending: Option<[f64; 2]>,
    ) -> Self {
        Self {
            moduli,
            poisson,
            limit,
            bending,
        }
    }

    /// In Pa.
    #[cfg_attr(optimized, inline(always))]
    pub fn largest_modulus(&self) -> f64 {
        self.moduli[0].max(self.moduli[1]).max(2.0 * self.moduli[2])
    }

    /// In Pa.
    #[cfg_attr(optimized, inline(always))]
    pub fn shear_modulus(&self) -> f64 {
        self.moduli[2]
    }

    /// The strain up to which [`Self::locking`] gives nothing.
    #[cfg_attr(optimized, inline(always))]
    pub fn onset(&self) -> f64 {
        self.limit.map_or(f64::INFINITY, |limit| ONSET * limit)
    }

    /// Hooke's law.
    #[cfg_attr(optimized, inline(always))]
    pub fn stresses<R: Real>(&self, [warp, weft, shear]: [R; 3]) -> [R; 3] {
        let ([first, second, third], poisson) = (self.moduli, self.poisson);
        let scale = (1.0 - poisson * poisson * second / first).recip();
        let coupling = scale * poisson * second;
        [
            warp * (scale * first) + weft * coupling,
            weft * (scale * second) + warp * coupling,
            shear * third,
        ]
    }

    /// Its inverse.
    #[cfg_attr(optimized, inline(always))]
    pub fn strains<R: Real>(&self, [warp, weft, shear]: [R; 3]) -> [R; 3] {
        let [first, second, third] = self.moduli;
        let coupling = self.poisson / first;
        [
            warp * first.recip() - weft * coupling,
            weft * second.recip() - warp * coupling,
            shear * third.recip(),
        ]
    }

    /// The stresses at which a cell buckles, times its volume.
    #[cfg_attr(optimized, inline(always))]
    pub fn buckling_loads(&self) -> Option<[f64; 2]> {
        self.bending
            .map(|[warp, weft]| [warp * PI * PI / 2.0, weft * PI * PI / 2.0])
    }

    /// The share of its stiffness that a buckled cell keeps. On a fine mesh that is all.
    #[cfg_attr(optimized, inline(always))]
    fn kept<R: Ordered>(&self, over_volume: R) -> R {
        let share = over_volume
            * (self.buckling_loads().unwrap_or_default()[0] / (DOUBLING * self.moduli[0]));
        share.at_least(share.constant(LEAST_KEPT)) - (share + -1.0).at_least(share.constant(0.0))
    }

    /// The strains that Hooke's law sees in a triangle of this `volume`, and the energy per volume beyond its own.
    ///
    /// A cell buckles at Euler's load `π² D / h²`, for `h²` of twice the area, in waves too short for the mesh. Flat triangles
    /// that carried more would lock into arches that no cloth can hold.
    #[cfg_attr(optimized, inline(always))]
    pub fn buckled<R: Ordered>(&self, strains: [R; 3], over_volume: R) -> ([R; 3], R) {
        let zero = over_volume.constant(0.0);
        let Some([warp, weft]) = self.buckling_loads() else {
            return (strains, zero);
        };
        let loads = [over_volume * warp, over_volume * weft];
        let stresses = self.stresses(strains);
        let excess = [
            zero - loads[0] - stresses[0],
            zero - loads[1] - stresses[1],
            zero,
        ];
        // The slack `w ≥ 0` that leaves no excess. Each thread takes up what the other leaves.
        let ([first, coupling, _], [_, second, _]) = (
            self.stresses([1.0, 0.0, 0.0]),
            self.stresses([0.0, 1.0, 0.0]),
        );
        let both = self.strains(excess);
        let slack = [
            ((excess[0] - both[1].at_least(zero) * coupling) * first.recip()).at_least(zero),
            ((excess[1] - both[0].at_least(zero) * coupling) * second.recip()).at_least(zero),
        ];
        let kept = self.kept(over_volume);
        let lost = zero + 1.0 - kept;
        let energy = (slack[0] * (loads[0] + excess[0] * kept * 0.5)
            + slack[1] * (loads[1] + excess[1] * kept * 0.5))
            * lost;
        (
            [
                strains[0] + slack[0] * lost,
                strains[1] + slack[1] * lost,
                strains[2],
            ],
            energy,
        )
    }

    /// The change of stress for a `change` of strain, while these threads are [`buckled`](Self::buckled).
    pub fn tangent(&self, change: [f64; 3], is_buckled: [bool; 2], over_volume: f64) -> [f64; 3] {
        let (mut relieved, kept) = (change, self.kept(over_volume));
        match is_buckled {
            [true, true] => relieved = [kept * change[0], kept * change[1], change[2]],
            [false, false] => {}
            [_, is_weft] => {
                let (thread, mut unit) = (usize::from(is_weft), [0.0; 3]);
                unit[thread] = 1.0;
                relieved[thread] -=
                    (1.0 - kept) * self.stresses(change)[thread] / self.stresses(unit)[thread];
            }
        }
        self.stresses(relieved)
    }

    /// At the principal strain `λ − 1`. The stress grows with the eighth power of the way from the onset to the
    /// limit, and goes on straight from there. So it is only about as stiff as its load needs.
    #[cfg_attr(optimized, inline(always))]
    pub fn locking<R: Ordered>(&self, strain: R) -> Locking<R> {
        let zero = strain.constant(0.0);
        let Some(limit) = self.limit else {
            return Locking {
                energy: zero,
                stress: zero,
                tangent: zero,
            };
        };
        let (width, full) = (
            (1.0 - ONSET) * limit,
            FIRMNESS * self.largest_modulus() * limit,
        );
        let way = ((strain + -self.onset()) * width.recip()).at_least(zero);
        let beyond = (way + -1.0).at_least(zero);
        let x = way - beyond;
        let cube = x * x * x;
        let seventh = cube * cube * x;
        Locking {
            energy: (seventh * x * x * (1.0 / 9.0) + beyond + beyond * beyond * 4.0)
                * (full * width),
            stress: (seventh * x + beyond * 8.0) * full,
            tangent: seventh * (8.0 * full / width),
        }
    }
}
