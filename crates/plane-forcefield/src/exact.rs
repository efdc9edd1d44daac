//! The true derivatives of the force.

use std::array::from_fn;

use crate::contacts::block_triplets;
use crate::error::check_lengths;
use crate::law::{Law, add_if, dot, outer, scaled};
use crate::{PlaneError, PlaneForceField, batch};

/// The derivatives of the force on one point, by rows.
///
/// With `g` the force before the limit `M`, and `ĝ` its direction:
///
/// | | `∂f/∂x` | `∂f/∂v` |
/// |---|---|---|
/// | within the limit | `(c v − k n) nᵀ` | `c s I` |
/// | limited | 0 | `c s (M / ‖g‖) (I − ĝ ĝᵀ)` |
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ExactJacobian<const D: usize = 3> {
    /// `∂f/∂x`, in N/m. **Not symmetric** when a damped point slides.
    pub by_position: [[f64; D]; D],
    /// `∂f/∂v`, in N·s/m. Symmetric.
    pub by_velocity: [[f64; D]; D],
    /// Whether the force was shortened to the limit.
    pub limited: bool,
}

impl<const D: usize> Law<D> {
    /// The derivatives for an active point.
    #[inline(always)]
    pub(crate) fn jacobian<const V: usize>(
        &self,
        height: f64,
        velocity: &[f64; V],
    ) -> ExactJacobian<D> {
        let per_height = self.force_per_height(height, velocity);
        let force = scaled(height, &per_height);
        let size = dot(&force, &force).sqrt();
        let limited = size > self.limit;
        let inverse = if limited { 1.0 / size } else { 0.0 };
        let shortening = if limited { self.limit * inverse } else { 1.0 };
        let direction = scaled(inverse, &force);
        let by_position = outer(&scaled(f64::from(!limited), &per_height), &self.normal);
        let drag = shortening * self.signed_damping(height) * height;
        let by_velocity =
            from_fn(|i| from_fn(|j| drag * (f64::from(i == j) - direction[i] * direction[j])));
        ExactJacobian {
            by_position,
            by_velocity,
            limited,
        }
    }
}

/// # The exact Jacobian
/// On the plane, and exactly at the limit, these differentiate the branch that the force takes.
impl<const D: usize> PlaneForceField<D> {
    /// The derivatives of the force on one point, or `None` if it is clear of the plane. The local
    /// range plays no part.
    pub fn exact_jacobian<const P: usize, const V: usize>(
        &self,
        position: &[f64; P],
        velocity: &[f64; V],
    ) -> Option<ExactJacobian<D>> {
        const {
            assert!(
                D <= V,
                "a row needs at least as many entries as the plane's normal"
            )
        };
        let height = self.law.height(position);
        self.law
            .is_active(height)
            .then(|| self.law.jacobian(height, velocity))
    }

    /// Adds `(∂f/∂x) dx + (∂f/∂v) dv` to `df` for each point.
    ///
    /// # Errors
    /// Fails, adding nothing, unless the slices have the same length.
    pub fn add_exact_dforce<const P: usize, const V: usize>(
        &self,
        positions: &[[f64; P]],
        velocities: &[[f64; V]],
        dx: &[[f64; V]],
        dv: &[[f64; V]],
        df: &mut [[f64; V]],
    ) -> Result<(), PlaneError> {
        let lengths = [
            ("velocities", velocities.len()),
            ("dx", dx.len()),
            ("dv", dv.len()),
            ("df", df.len()),
        ];
        check_lengths(positions.len(), &lengths)?;
        let (law, states, changes) = (
            self.law,
            batch::pairs(positions, velocities),
            batch::pairs(dx, dv),
        );
        batch::update(
            self.local_range(positions.len()),
            df,
            |run| states(run.clone()).zip(changes(run)),
            #[inline(always)]
            move |((position, velocity), (dx, dv)), df| {
                let height = law.height(position);
                let ExactJacobian {
                    by_position,
                    by_velocity,
                    ..
                } = law.jacobian(height, velocity);
                let change: [f64; D] =
                    from_fn(|k| dot(&by_position[k], dx) + dot(&by_velocity[k], dv));
                add_if(law.is_active(height), df, change);
            },
        );
        Ok(())
    }

    /// The entries `(row, column, value)` of `k_factor · ∂f/∂x + b_factor · ∂f/∂v`, laid out as by
    /// [`stiffness_triplets`](Self::stiffness_triplets). The matrix is **not symmetric**.
    ///
    /// # Errors
    /// Fails unless the slices have the same length.
    pub fn exact_triplets<const P: usize, const V: usize>(
        &self,
        positions: &[[f64; P]],
        velocities: &[[f64; V]],
        k_factor: f64,
        b_factor: f64,
        offset: usize,
    ) -> Result<impl Iterator<Item = (usize, usize, f64)>, PlaneError> {
        check_lengths(positions.len(), &[("velocities", velocities.len())])?;
        let triplets = move |index: usize| {
            let ExactJacobian {
                by_position,
                by_velocity,
                ..
            } = self.exact_jacobian(&positions[index], &velocities[index])?;
            let block = from_fn(|i| {
                from_fn(|j| k_factor * by_position[i][j] + b_factor * by_velocity[i][j])
            });
            Some(block_triplets::<D, V>(block, index, offset))
        };
        Ok(self
            .local_range(positions.len())
            .filter_map(triplets)
            .flatten())
    }
}
