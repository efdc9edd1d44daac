//! Barriers and friction as one term.

use contact_math::Projection;
use deformable_model::ForceTable;
use deformable_system::{Energy, Failure, Gradient, Hessian, Instant, Term};
use glam::DVec3;

use super::{Contacts, Frictions};

pub(crate) struct Contact<'a>(pub(crate) &'a mut Contacts, pub(crate) &'a mut Frictions);

impl Term for Contact<'_> {
    fn energy(&mut self, at: &Instant) -> Result<Energy, Failure> {
        let Self(contacts, friction) = self;
        contacts.update(at.positions)?;
        Ok(Energy {
            contact: contacts.energy(),
            incremental: friction.evaluate(contacts, at)?,
            ..Energy::default()
        })
    }

    fn add_gradient(&mut self, at: &Instant, gradient: &mut Gradient) -> Result<(), Failure> {
        let Self(contacts, friction) = self;
        contacts.differentiate()?;
        for (positions, parts) in [
            (at.positions, &contacts.gradient),
            (&friction.at, &friction.gradient),
        ] {
            for (&vertex, &part) in contacts.vertices.iter().zip(parts) {
                gradient.add_force(at.dofs, positions, vertex as usize, -DVec3::from(part));
            }
        }
        Ok(())
    }

    fn add_hessian(
        &mut self,
        at: &Instant,
        _: Projection,
        hessian: &mut Hessian,
    ) -> Result<(), Failure> {
        self.0.add_hessian(at.dofs, at.positions, hessian)?;
        self.1.add_hessian(self.0, at, hessian)
    }

    /// Those of the normal forces. Friction has a [table of its own](Frictions::rows).
    fn add_rows(&mut self, at: &Instant, ledger: &mut ForceTable) -> Result<(), Failure> {
        self.0.add_rows(at.model, ledger)
    }
}
