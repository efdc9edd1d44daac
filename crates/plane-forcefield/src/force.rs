//! Force and energy of many points.

use crate::error::check_lengths;
use crate::law::{Law, add_if};
use crate::{PlaneError, PlaneForceField, batch};

impl<const D: usize> PlaneForceField<D> {
    /// Adds the plane's force on each point to `forces`, in newtons. The limit applies to what is
    /// added, not to what was there.
    ///
    /// # Errors
    /// Fails, adding nothing, unless the slices have the same length.
    pub fn add_forces<const P: usize, const V: usize>(
        &self,
        positions: &[[f64; P]],
        velocities: &[[f64; V]],
        forces: &mut [[f64; V]],
    ) -> Result<(), PlaneError> {
        check_lengths(
            positions.len(),
            &[("velocities", velocities.len()), ("forces", forces.len())],
        )?;
        self.accumulate_forces(positions, velocities, forces);
        Ok(())
    }

    /// The energy in the springs, in joules: `k s² / 2` for each active point, growing only
    /// linearly where the force is limited. Minus its gradient is the force on points at rest.
    pub fn elastic_energy<const P: usize>(&self, positions: &[[f64; P]]) -> f64 {
        let (law, yield_depth) = (self.law, self.law.yield_depth());
        batch::sum(
            &positions[self.local_range(positions.len())],
            #[inline(always)]
            move |position| law.energy(law.height(position), yield_depth),
        )
    }

    /// The slices have the same length.
    pub(crate) fn accumulate_forces<const P: usize, const V: usize>(
        &self,
        positions: &[[f64; P]],
        velocities: &[[f64; V]],
        forces: &mut [[f64; V]],
    ) {
        // Without a limit the loop needs no square root or division.
        match self.max_force() {
            Some(_) => self.accumulate(
                positions,
                velocities,
                forces,
                #[inline(always)]
                |law, height, velocity| law.force(height, velocity),
            ),
            None => self.accumulate(
                positions,
                velocities,
                forces,
                #[inline(always)]
                |law, height, velocity| law.unlimited_force(height, velocity),
            ),
        }
    }

    /// Adds `term(law, height, velocity)` to the row of each active point.
    pub(crate) fn accumulate<const P: usize, const V: usize>(
        &self,
        positions: &[[f64; P]],
        velocities: &[[f64; V]],
        rows: &mut [[f64; V]],
        term: impl Fn(&Law<D>, f64, &[f64; V]) -> [f64; D] + Copy + Sync,
    ) {
        let law = self.law;
        batch::update(
            self.local_range(positions.len()),
            rows,
            batch::pairs(positions, velocities),
            #[inline(always)]
            move |(position, velocity), row| {
                let height = law.height(position);
                add_if(law.is_active(height), row, term(&law, height, velocity));
            },
        );
    }
}
