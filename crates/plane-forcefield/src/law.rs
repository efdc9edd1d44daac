//! The force on one point. Every `if` only chooses between numbers, so loops over these vectorise.

use std::array::from_fn;
use std::hint::select_unpredictable;

/// How damping acts on the free side of a bilateral plane. Behind the plane the two are equal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DampingLaw {
    /// `c s v`, as in SOFA. On the free side it pushes along the velocity and **adds energy**.
    #[default]
    Signed,
    /// `−c |s| v`, which always removes energy.
    Dissipative,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Law<const D: usize> {
    pub(crate) normal: [f64; D],
    pub(crate) d: f64,
    pub(crate) stiffness: f64,
    pub(crate) damping: f64,
    /// Infinite if the force has no limit.
    pub(crate) limit: f64,
    pub(crate) bilateral: bool,
    pub(crate) damping_law: DampingLaw,
}

/// The product of `a` with the first `D` entries of `b`.
#[inline(always)]
pub(crate) fn dot<const D: usize, const N: usize>(a: &[f64; D], b: &[f64; N]) -> f64 {
    const {
        assert!(
            0 < D && D <= N,
            "a row needs at least as many entries as the plane's normal"
        )
    };
    (1..D).fold(a[0] * b[0], |sum, k| sum + a[k] * b[k])
}

/// Adds `term` to the first `D` entries of `row`, if `active`.
#[inline(always)]
pub(crate) fn add_if<const D: usize, const N: usize>(
    active: bool,
    row: &mut [f64; N],
    term: [f64; D],
) {
    const {
        assert!(
            D <= N,
            "a row needs at least as many entries as the plane's normal"
        )
    };
    for k in 0..D {
        // An `if` would make the loads behind `term` conditional, and turn them into slow gathers.
        row[k] += select_unpredictable(active, term[k], 0.0);
    }
}

#[inline(always)]
pub(crate) fn scaled<const D: usize>(factor: f64, vector: &[f64; D]) -> [f64; D] {
    from_fn(|k| factor * vector[k])
}

/// `a bᵀ`, by rows.
#[inline(always)]
pub(crate) fn outer<const D: usize>(a: &[f64; D], b: &[f64; D]) -> [[f64; D]; D] {
    from_fn(|row| scaled(a[row], b))
}

impl<const D: usize> Law<D> {
    /// `s = x·n − d`, negative behind the plane.
    #[inline(always)]
    pub(crate) fn height<const P: usize>(&self, position: &[f64; P]) -> f64 {
        dot(&self.normal, position) - self.d
    }

    /// NaN counts as active, so that it shows in the result.
    #[inline(always)]
    pub(crate) fn is_active(&self, height: f64) -> bool {
        self.bilateral | (height < 0.0) | height.is_nan()
    }

    /// `c`, with the sign that the damping law gives it at this height.
    #[inline(always)]
    pub(crate) fn signed_damping(&self, height: f64) -> f64 {
        let flipped = (self.damping_law == DampingLaw::Dissipative) & (height > 0.0);
        if flipped { -self.damping } else { self.damping }
    }

    /// `c v − k n`. Times the height, it is the force before the limit.
    #[inline(always)]
    pub(crate) fn force_per_height<const V: usize>(
        &self,
        height: f64,
        velocity: &[f64; V],
    ) -> [f64; D] {
        let damping = self.signed_damping(height);
        from_fn(|k| damping * velocity[k] - self.stiffness * self.normal[k])
    }

    #[inline(always)]
    pub(crate) fn unlimited_force<const V: usize>(
        &self,
        height: f64,
        velocity: &[f64; V],
    ) -> [f64; D] {
        scaled(height, &self.force_per_height(height, velocity))
    }

    /// The force on an active point.
    #[inline(always)]
    pub(crate) fn force<const V: usize>(&self, height: f64, velocity: &[f64; V]) -> [f64; D] {
        let force = self.unlimited_force(height, velocity);
        let size = dot(&force, &force).sqrt();
        scaled(
            if size > self.limit {
                self.limit / size
            } else {
                1.0
            },
            &force,
        )
    }

    /// `s₀ = M / (k |n|)`: the size of the height at which the spring alone reaches the limit.
    pub(crate) fn yield_depth(&self) -> f64 {
        self.limit / (self.stiffness * dot(&self.normal, &self.normal).sqrt()).abs()
    }

    /// `k s² / 2`, continued in a straight line past `yield_depth`; zero for an inactive point.
    #[inline(always)]
    pub(crate) fn energy(&self, height: f64, yield_depth: f64) -> f64 {
        let depth = if self.is_active(height) {
            height.abs()
        } else {
            0.0
        };
        let elastic = if depth > yield_depth {
            yield_depth
        } else {
            depth
        };
        self.stiffness * elastic * (depth - 0.5 * elastic)
    }

    /// `k n nᵀ`, symmetric to the last bit.
    pub(crate) fn spring_hessian(&self) -> [[f64; D]; D] {
        outer(&self.normal, &self.normal).map(|row| scaled(self.stiffness, &row))
    }
}
