//! The contact list, and the symmetric Jacobian that is built on it.

use crate::error::check_lengths;
use crate::law::{add_if, dot, scaled};
use crate::{PlaneError, PlaneForceField, batch};

/// Which points the plane acted on at the last [`update_contacts`](PlaneForceField::update_contacts).
///
/// Start from `Contacts::default()` and keep it between steps to reuse its memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Contacts {
    active: Vec<bool>,
}

impl Contacts {
    /// The indices of the points in contact, in increasing order.
    pub fn indices(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.active.len()).filter(|&index| self.active[index])
    }
}

/// # The symmetric Jacobian
/// These methods use SOFA's approximation `K = −k n nᵀ` of `∂f/∂x`, the same for every contact.
/// It is negative semi-definite, as conjugate gradients need, and exact when there is no damping
/// and the limit is not reached. [`exact_jacobian`](Self::exact_jacobian) gives the true one.
impl<const D: usize> PlaneForceField<D> {
    /// Lists the points in the local range that are behind the plane, or all of them if it is
    /// bilateral. Call it again when they or the plane have moved.
    pub fn update_contacts<const P: usize>(&self, positions: &[[f64; P]], contacts: &mut Contacts) {
        contacts.active.clear();
        contacts.active.resize(positions.len(), false);
        let law = self.law;
        batch::update(
            self.local_range(positions.len()),
            &mut contacts.active,
            |run| positions[run].iter(),
            #[inline(always)]
            move |position, active| *active = law.is_active(law.height(position)),
        );
    }

    /// `K`, by rows, in N/m.
    pub fn stiffness_block(&self) -> [[f64; D]; D] {
        self.law.spring_hessian().map(|row| scaled(-1.0, &row))
    }

    /// The `factor` on `K` in a solver's matrix `k_factor · K + b_factor · B`, when the damping
    /// matrix is Rayleigh's `B = β K`.
    pub fn stiffness_factor(&self, k_factor: f64, b_factor: f64) -> f64 {
        k_factor + self.rayleigh_stiffness() * b_factor
    }

    /// Adds `factor · K dx` to `df` for each contact.
    ///
    /// # Errors
    /// Fails, adding nothing, unless both slices have one entry for each position that `contacts`
    /// was updated from.
    pub fn add_dforce<const V: usize>(
        &self,
        contacts: &Contacts,
        factor: f64,
        dx: &[[f64; V]],
        df: &mut [[f64; V]],
    ) -> Result<(), PlaneError> {
        check_lengths(contacts.active.len(), &[("dx", dx.len()), ("df", df.len())])?;
        let (normal, slope) = (self.normal(), -factor * self.stiffness());
        batch::update(
            0..dx.len(),
            df,
            batch::pairs(&contacts.active, dx),
            #[inline(always)]
            move |(&active, dx), df| add_if(active, df, scaled(slope * dot(&normal, dx), &normal)),
        );
        Ok(())
    }

    /// The entries `(row, column, value)` of `factor · K` for each contact, zeros included, in a
    /// matrix where point `i` has the `V` unknowns from `offset + i V` on.
    pub fn stiffness_triplets<'a, const V: usize>(
        &self,
        contacts: &'a Contacts,
        factor: f64,
        offset: usize,
    ) -> impl Iterator<Item = (usize, usize, f64)> + use<'a, D, V> {
        let block = self.stiffness_block().map(|row| scaled(factor, &row));
        contacts
            .indices()
            .flat_map(move |index| block_triplets::<D, V>(block, index, offset))
    }
}

/// Places `block` on the diagonal, at the first `D` of the `V` unknowns of point `index`.
pub(crate) fn block_triplets<const D: usize, const V: usize>(
    block: [[f64; D]; D],
    index: usize,
    offset: usize,
) -> impl Iterator<Item = (usize, usize, f64)> {
    const {
        assert!(
            D <= V,
            "a point needs at least as many unknowns as the plane's normal"
        )
    };
    let place = move |k: usize| offset.saturating_add(index * V + k);
    (0..D * D).map(move |k| (place(k / D), place(k % D), block[k / D][k % D]))
}
