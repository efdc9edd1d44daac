//! Friction for every barrier, with normal forces from an earlier iterate.

use contact_model::{BodyForces, Coefficient, Coefficients, Friction, NormalLoads};
use deformable_model::internal::Details;
use deformable_model::{ForceTable, Model};
use glam::DVec3;

use super::{Contacts, add_blocks, add_body_rows};
use crate::failure::Failure;
use crate::integrator::Step;
use crate::linear::Matrix;
use crate::nodes::Nodes;

#[derive(Clone)]
pub(crate) struct Frictions {
    /// One for each barrier, with a plane's own coefficient; none in a frictionless scene.
    lagged: Vec<(Friction, Option<Coefficient>)>,
    coefficients: Vec<Coefficient>,
    /// The nodes when friction was lagged. They give the arms of forces on rigid bodies, whose
    /// vertices slip at `v + ω × arm`.
    pub(crate) at: Vec<DVec3>,
    /// These two are over the collision mesh.
    velocities: Vec<[f64; 3]>,
    pub(crate) gradient: Vec<[f64; 3]>,
}

impl Frictions {
    pub(crate) fn new(model: &Model, sticking_speed: f64) -> Result<Self, Failure> {
        let bodies = model.bodies().iter().map(|body| body.friction);
        let planes = (0..model.planes().len()).map(|plane| model.plane_friction(plane));
        let mut lagged = Vec::new();
        if bodies
            .clone()
            .chain(planes.clone())
            .any(|coefficient| coefficient > 0.0)
        {
            for outside in std::iter::once(None).chain(planes.map(Some)) {
                lagged.push((
                    Friction::new(sticking_speed)?,
                    outside.map(Coefficient::new).transpose()?,
                ));
            }
        }
        let coefficients = bodies.map(Coefficient::new).collect::<Result<_, _>>()?;
        Ok(Self {
            lagged,
            coefficients,
            at: Vec::new(),
            velocities: Vec::new(),
            gradient: Vec::new(),
        })
    }

    pub(crate) fn is_off(&self) -> bool {
        self.lagged.is_empty()
    }

    /// Takes the normal forces of `contacts`, which were updated at `at`.
    pub(crate) fn lag(&mut self, contacts: &mut Contacts, at: &[DVec3]) -> Result<(), Failure> {
        let mut loads = NormalLoads::default();
        for ((friction, outside), barrier) in self.lagged.iter_mut().zip(&mut contacts.barriers) {
            loads.clear();
            barrier
                .model
                .add_normal_loads(&contacts.mesh, barrier.stiffness, &mut loads)?;
            friction.lag(
                &contacts.mesh,
                &loads,
                Coefficients::PerBody(&self.coefficients),
                *outside,
            )?;
        }
        at.clone_into(&mut self.at);
        Ok(())
    }

    /// Returns the energy `τ D(v)` and fills `gradient`.
    pub(crate) fn evaluate(
        &mut self,
        contacts: &Contacts,
        nodes: &Nodes,
        step: &Step,
        at: &[DVec3],
    ) -> Result<f64, Failure> {
        if self.is_off() {
            return Ok(0.0);
        }
        let mut velocities = step.velocities(at);
        nodes.spread(&self.at, &mut velocities);
        self.velocities = contacts.gather(&velocities);
        self.gradient.clear();
        self.gradient.resize(self.velocities.len(), [0.0; 3]);
        let mut dissipation = 0.0;
        for (friction, _) in &self.lagged {
            dissipation += friction.dissipation(&self.velocities)?;
            friction.add_gradient(&self.velocities, &mut self.gradient)?;
        }
        Ok(step.lag * dissipation)
    }

    pub(crate) fn add_hessian(
        &mut self,
        contacts: &mut Contacts,
        nodes: &Nodes,
        step: &Step,
        matrix: &mut Matrix,
    ) -> Result<(), Failure> {
        for (friction, _) in self.lagged.iter_mut().filter(|entry| !entry.0.is_empty()) {
            friction.newton_matrix(&self.velocities, step.lag.recip(), &mut contacts.hessian)?;
            add_blocks(
                &contacts.hessian,
                &contacts.vertices,
                nodes,
                &self.at,
                matrix,
            );
        }
        Ok(())
    }

    pub(crate) fn rows(&self, contacts: &Contacts) -> Result<ForceTable, Failure> {
        let mut table = ForceTable::default();
        for ((friction, _), barrier) in self.lagged.iter().zip(&contacts.barriers) {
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
