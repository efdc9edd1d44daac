//! Friction for every barrier, with normal forces from an earlier iterate.

use contact_model::{BodyForces, Friction, NormalLoads};
use deformable_model::{ForceTable, Model};
use glam::DVec3;

use super::{Contacts, add_blocks, add_body_rows, source_of};
use deformable_system::Failure;
use deformable_system::Hessian;
use deformable_system::Instant;

#[derive(Clone)]
pub(crate) struct Frictions {
    /// One for each barrier; none in a frictionless scene.
    lagged: Vec<Friction>,
    /// The nodes when friction was lagged. They give the arms of forces on rigid bodies, whose
    /// vertices slip at `v + ω × arm`.
    pub(crate) at: Vec<DVec3>,
    /// These two are over the collision mesh.
    velocities: Vec<[f64; 3]>,
    pub(crate) gradient: Vec<[f64; 3]>,
}

impl Frictions {
    pub(crate) fn new(
        model: &Model,
        contacts: &Contacts,
        sticking_speed: f64,
    ) -> Result<Self, Failure> {
        let barriers = if model.has_friction() {
            contacts.barriers.len()
        } else {
            0
        };
        Ok(Self {
            lagged: vec![Friction::new(sticking_speed)?; barriers],
            at: Vec::new(),
            velocities: Vec::new(),
            gradient: Vec::new(),
        })
    }

    pub(crate) fn is_off(&self) -> bool {
        self.lagged.is_empty()
    }

    /// Takes the normal forces of `contacts`, which were updated at `at`.
    pub(crate) fn lag(
        &mut self,
        model: &Model,
        contacts: &mut Contacts,
        at: &[DVec3],
    ) -> Result<(), Failure> {
        let mut loads = NormalLoads::default();
        for (friction, barrier) in self.lagged.iter_mut().zip(&mut contacts.barriers) {
            loads.clear();
            barrier
                .model
                .add_normal_loads(&contacts.mesh, barrier.stiffness, &mut loads)?;
            friction.lag_by_pair(&contacts.mesh, &loads, |body, other| {
                model.friction(body as usize, source_of(body, other, barrier.plane))
            })?;
        }
        at.clone_into(&mut self.at);
        Ok(())
    }

    /// Returns the energy `τ D(v)` and fills `gradient`.
    pub(crate) fn evaluate(&mut self, contacts: &Contacts, at: &Instant) -> Result<f64, Failure> {
        if self.is_off() {
            return Ok(0.0);
        }
        let moves = at.positions.iter().zip(at.origin);
        let mut velocities: Vec<_> = moves
            .map(|(x, origin)| (x - origin) / at.effective_step)
            .collect();
        at.dofs.spread(&self.at, &mut velocities);
        self.velocities = contacts.gather(&velocities);
        self.gradient.clear();
        self.gradient.resize(self.velocities.len(), [0.0; 3]);
        let mut dissipation = 0.0;
        for friction in &self.lagged {
            dissipation += friction.dissipation(&self.velocities)?;
            friction.add_gradient(&self.velocities, &mut self.gradient)?;
        }
        Ok(at.effective_step * dissipation)
    }

    pub(crate) fn add_hessian(
        &mut self,
        contacts: &mut Contacts,
        at: &Instant,
        hessian: &mut Hessian,
    ) -> Result<(), Failure> {
        for friction in self
            .lagged
            .iter_mut()
            .filter(|friction| !friction.is_empty())
        {
            friction.newton_matrix(
                &self.velocities,
                at.effective_step.recip(),
                &mut contacts.hessian,
            )?;
            add_blocks(
                &contacts.hessian,
                &contacts.vertices,
                at.dofs,
                &self.at,
                hessian,
            );
        }
        Ok(())
    }

    pub(crate) fn rows(&self, contacts: &Contacts) -> Result<ForceTable, Failure> {
        let mut table = ForceTable::default();
        for (friction, barrier) in self.lagged.iter().zip(&contacts.barriers) {
            let mut forces = BodyForces::default();
            friction.add_body_forces(
                &contacts.mesh,
                &contacts.points,
                &self.velocities,
                &mut forces,
            )?;
            add_body_rows(&forces, barrier.plane, &mut table);
        }
        Ok(table)
    }
}
