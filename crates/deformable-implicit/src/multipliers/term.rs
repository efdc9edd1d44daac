//! The springs as a term of the objective.

use contact_math::Projection;
use deformable_model::{ForceTable, Source};
use deformable_system::{Energy, Failure, Gradient, Hessian, Instant, Term};
use glam::{DMat3, DVec3};

use super::spring::Spring;
use super::{Multipliers, UNMET};

impl Term for Multipliers {
    fn energy(&mut self, at: &Instant) -> Result<Energy, Failure> {
        let work = |spring: &Spring| {
            let moved = spring
                .jacobian
                .apply(|node| at.positions[node] - self.reference[node]);
            spring.law.energy(DVec3::ZERO) - spring.law.energy(moved)
        };
        Ok(Energy {
            work: self.springs.iter().map(work).sum(),
            ..Energy::default()
        })
    }

    fn add_gradient(&mut self, at: &Instant, gradient: &mut Gradient) -> Result<(), Failure> {
        self.springs.clear();
        self.contrast = 0.0;
        for index in 0..self.rows.len() {
            if let Some(spring) = self.linearize(index, at) {
                self.springs.push(spring);
            } else if self.rows[index].distance
                < self.rows[index].clearance.hit_band(f64::INFINITY)[0]
            {
                return Err(Failure::Stalled(UNMET.into()));
            }
        }
        at.positions.clone_into(&mut self.reference);
        for spring in &self.springs {
            let force = spring.carried.into_iter().sum();
            spring.jacobian.add_force(force, gradient);
            gradient.gross_forces[spring.body] += force.length();
            if let Source::Body(other) = spring.other {
                gradient.gross_forces[other] += force.length();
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
        for spring in self
            .springs
            .iter()
            .filter(|spring| spring.tangent.stiffness != DMat3::ZERO)
        {
            spring
                .jacobian
                .add_stiffness(spring.tangent.stiffness, at.dofs, hessian);
        }
        // A normal that turns under its load is worth a stiffness of about `λ / edge`, of either sign.
        // Left out, it can keep a crushed body's iterates swinging, so it is phased in as a damper.
        let damping = self.progress.damping;
        for spring in self.springs.iter().filter(|_| damping > 0.0) {
            let (row, load) = (&self.rows[spring.row], damping * spring.carried[0].length());
            let corners = row.stencil.gather(&self.safe);
            let edge = corners[0].distance(corners[1]).max(row.clearance.contact());
            for node in spring
                .jacobian
                .nodes()
                .filter(|_| row.stencil.plane.is_none())
            {
                hessian.add_to_slot(
                    node as u32,
                    &(DMat3::IDENTITY * (load / edge * at.dofs.lever(node).powi(2))),
                );
            }
        }

        Ok(())
    }

    /// Those of the normal forces. Friction has a [table of its own](Self::forces).
    fn add_rows(&mut self, _: &Instant, ledger: &mut ForceTable) -> Result<(), Failure> {
        self.springs
            .iter()
            .for_each(|spring| spring.add_rows(spring.carried[0], ledger));
        Ok(())
    }
}
