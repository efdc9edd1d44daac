//! How many substeps the stated stiffness needs.

use deformable_model::XpbdMaterial;

use super::Object;
use crate::elastic::Spectrum;
use crate::error::{Error, positive};

/// The shortfall that automatic substeps aim for.
const ALLOWED_SHORTFALL: f64 = 0.02;
/// A step that ends with more is redone if its substeps are automatic, and else worth a warning.
pub(crate) const NOTABLE_SHORTFALL: f64 = 0.05;
/// The most substeps that are chosen automatically.
const MOST_SUBSTEPS: f64 = 2000.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stepping {
    pub(crate) iterations: u32,
    pub(crate) substeps: u32,
    pub(crate) automatic: bool,
}

impl Stepping {
    pub(crate) fn of(material: &XpbdMaterial) -> Self {
        Self {
            iterations: material.iterations,
            substeps: material.substeps,
            automatic: material.auto_substeps,
        }
    }
}

/// How near an object comes to its stated stiffness. XPBD errs on the soft side until it has
/// converged. Rigid constraints have no stiffness to reach, and are left out.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stiffness {
    /// The substeps that the object takes when it touches no other.
    pub substeps: u32,
    /// The fewest for a shortfall of 2%, but no more than 2000.
    pub suggested_substeps: u32,
    /// An estimate of the fraction of the stiffness that is not reached, from 0 to 1.
    pub shortfall: f64,
    /// The largest `q = h (h + β) J W Jᵀ / A`. One iteration is enough while it is well below 1.
    pub largest_ratio: f64,
}

impl Object {
    /// What steps of `step` seconds make of the stated stiffness.
    ///
    /// # Errors
    /// Fails unless `step` is finite and positive.
    pub fn stiffness(&self, step: f64) -> Result<Stiffness, Error> {
        let substeps = self.substeps(positive("step", step)?);
        let (substep, spectra) = (
            step / f64::from(substeps),
            self.compiled().elastic.spectra(),
        );
        Ok(Stiffness {
            substeps,
            suggested_substeps: self.suggested_substeps(step),
            shortfall: self.shortfall(substep),
            largest_ratio: spectra
                .iter()
                .map(|s| s.largest_ratio(substep))
                .fold(0.0, f64::max),
        })
    }

    /// Notes how far the present strain has changed the stiffness.
    pub(crate) fn measure_stiffening(&mut self) {
        let mut factors = std::mem::take(&mut self.outcome.stiffening);
        let position = |particle: u32| self.positions[particle as usize].into();
        self.compiled()
            .elastic
            .measure_stiffening(&position, &mut factors);
        self.outcome.stiffening = factors;
    }

    /// The substeps for a step that has ended notably too soft, with this `stiffening`.
    pub(crate) fn substeps_to_redo(
        &self,
        stiffening: &[f64],
        step: f64,
        substep: f64,
    ) -> Option<u32> {
        (self.stepping.automatic && self.shortfall_with(stiffening, substep) > NOTABLE_SHORTFALL)
            .then(|| self.needed_with(stiffening, step).min(MOST_SUBSTEPS) as u32)
    }

    fn spectra(&self, stiffening: &[f64]) -> impl Iterator<Item = Spectrum> {
        let factors = stiffening.iter().chain(std::iter::repeat(&1.0));
        (self.compiled().elastic.spectra().iter().zip(factors))
            .map(|(spectrum, &factor)| spectrum.stiffened(factor))
    }

    pub(crate) fn substeps(&self, step: f64) -> u32 {
        let Stepping {
            substeps,
            automatic,
            ..
        } = self.stepping;
        if automatic {
            substeps.max(self.suggested_substeps(step))
        } else {
            substeps
        }
    }

    pub(crate) fn shortfall(&self, substep: f64) -> f64 {
        self.shortfall_with(&self.outcome.stiffening, substep)
    }

    fn shortfall_with(&self, stiffening: &[f64], substep: f64) -> f64 {
        self.spectra(stiffening)
            .map(|s| s.shortfall(substep, self.stepping.iterations))
            .fold(0.0, f64::max)
    }

    fn suggested_substeps(&self, step: f64) -> u32 {
        self.needed_substeps(step).min(MOST_SUBSTEPS) as u32
    }

    pub(crate) fn needed_substeps(&self, step: f64) -> f64 {
        self.needed_with(&self.outcome.stiffening, step)
    }

    fn needed_with(&self, stiffening: &[f64], step: f64) -> f64 {
        let iterations = self.stepping.iterations.max(1);
        let longest = self
            .spectra(stiffening)
            .map(|s| s.longest_substep(iterations, ALLOWED_SHORTFALL))
            .fold(step, f64::min);
        (step / longest).ceil()
    }
}
