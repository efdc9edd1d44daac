//! What the Gauss-Seidel iteration needs to know about a kind of constraint.

use super::Kind;
use crate::lanes::*;

/// An element that is stiffer than this many times its stiffness at rest is crushed, and asks for no shorter substeps.
pub(super) const MOST_STIFFENING: f64 = 100.0;

/// Eight blocks of one kind, at their present positions.
pub(super) struct Block<'a, S: Simd, const N: usize, const C: usize> {
    pub(super) simd: S,
    pub(super) indices: &'a [Indices; N],
    pub(super) coefficients: &'a [Packed; C],
    /// The object's nodes at rest.
    pub(super) rest: &'a [Node],
    pub(super) x: [V<S>; N],
    pub(super) w: [F<S>; N],
}

impl<S: Simd, const N: usize, const C: usize> Block<'_, S, N, C> {
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn coefficient(&self, index: usize) -> F<S> {
        self.coefficients[index].load(self.simd)
    }

    #[cfg_attr(optimized, inline(always))]
    pub(super) fn splat(&self, value: f64) -> F<S> {
        F::splat(self.simd, value)
    }
}

/// The factors of the system `[inertial · J W Jᵀ + compliant · A] y = b`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Factors {
    /// `1 + γ`, where 1 is the number of substeps that the projection stands for.
    pub(super) inertial: f64,
    /// `1/h²`, or zero in PBD mode.
    pub(super) compliant: f64,
    /// `φ`, which the nodes' weights include and precomputed masses do not.
    pub(super) drag: f64,
}

impl Factors {
    /// Solving with these multiplies by the stiffness `A⁻¹`.
    pub(super) const STIFFNESS: Self = Self {
        inertial: 0.0,
        compliant: 1.0,
        drag: 1.0,
    };
}

/// A block of `R` rows `C(x)` on `N` nodes, with Jacobian `J`, compliance `A` and `C` coefficients.
///
/// A node may appear twice if its later place gets no impulse. Blocks that come out non-finite
/// are skipped, so collapsed geometry needs no care unless it has to recover.
pub(super) trait Element<const N: usize, const R: usize, const C: usize>:
    Clone + Send + Sync + std::fmt::Debug + 'static
{
    /// Whatever the other methods need of `J`.
    type Jacobian<S: Simd>;

    /// The largest [`leverage`](Self::leverage) that asks for shorter substeps.
    const MOST_STIFFENING: f64 = MOST_STIFFENING;

    /// Whether it can be an explicit force.
    fn can_exert(&self) -> bool {
        match self.kind() {
            Some(Kind::Spring { per_length, .. }) => per_length > 0.0,
            kind => matches!(kind, Some(Kind::Plate | Kind::Rod | Kind::Membrane { .. })),
        }
    }

    /// `C` and `J`.
    fn linearize<S: Simd>(&self, block: &Block<'_, S, N, C>) -> ([F<S>; R], Self::Jacobian<S>);

    /// Whether these values of a one-sided row leave nothing to do.
    #[cfg_attr(optimized, inline(always))]
    fn is_slack<S: Simd>(&self, _: [F<S>; R]) -> bool {
        false
    }

    /// `A λ`.
    fn comply<S: Simd>(&self, block: &Block<'_, S, N, C>, lambda: [F<S>; R]) -> [F<S>; R];

    /// `y` for the right side `b`: see [`Factors`].
    fn solve<S: Simd>(
        &self,
        block: &Block<'_, S, N, C>,
        jacobian: &Self::Jacobian<S>,
        factors: Factors,
        b: [F<S>; R],
    ) -> [F<S>; R];

    /// `Jᵀ λ`.
    fn impulses<S: Simd>(
        &self,
        block: &Block<'_, S, N, C>,
        jacobian: &Self::Jacobian<S>,
        lambda: [F<S>; R],
    ) -> [V<S>; N];

    /// In joules; not finite for a rigid block.
    fn energy<S: Simd>(&self, block: &Block<'_, S, N, C>) -> F<S> {
        quadratic_energy(self, block)
    }

    /// Whether its law is another than Hooke's.
    fn is_nonlinear(&self) -> bool {
        false
    }

    /// If so: how far its tangent moduli are from Hooke's, over the largest of those.
    fn nonlinearity<S: Simd>(&self, block: &Block<'_, S, N, C>) -> F<S> {
        block.splat(0.0)
    }

    /// A number that its stiffness is proportional to, as it deforms.
    #[cfg_attr(optimized, inline(always))]
    fn leverage<S: Simd>(&self, block: &Block<'_, S, N, C>, _: &Self::Jacobian<S>) -> F<S> {
        block.splat(1.0)
    }

    /// What other back ends know it as, if scenes have it.
    fn kind(&self) -> Option<Kind> {
        None
    }

    /// Whether it is costly, and usually so soft that it can skip substeps.
    fn may_skip(&self) -> bool {
        false
    }

    /// Whether the first two nodes are joined by a spring, whose tension can be read.
    fn has_spring(&self) -> bool {
        false
    }

    /// That spring's tension times `h²`.
    fn tension(&self, lambda: [f64; R]) -> f64 {
        -lambda[0]
    }
}

/// `Cᵀ A⁻¹ C / 2`.
pub(super) fn quadratic_energy<S: Simd, const N: usize, const R: usize, const C: usize>(
    element: &impl Element<N, R, C>,
    block: &Block<'_, S, N, C>,
) -> F<S> {
    let (values, jacobian) = element.linearize(block);
    let forces = element.solve(block, &jacobian, Factors::STIFFNESS, values);
    (0..R).fold(block.splat(0.0), |sum, row| {
        sum + values[row] * forces[row] * 0.5
    })
}
