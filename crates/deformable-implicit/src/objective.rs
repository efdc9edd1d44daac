//! The energy that a step minimises, with its gradient and Hessian over the nodes.

use std::sync::Arc;

use deformable_model::Model;
use deformable_model::internal::Details;
use glam::{DMat3, DVec3};

use crate::applied::{Applied, field_energy};
use crate::contact::{Contacts, Frictions};
use crate::elastic::{Elements, elements_of};
use crate::failure::Failure;
use crate::integrator::Step;
use crate::linear::{LinearSolver, Matrix, System};
use crate::nodes::Nodes;
use crate::ties::Ties;

/// The terms of the energy that depend on the positions alone, in joules.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Potentials {
    /// Elements and ties.
    pub(crate) elastic: f64,
    pub(crate) contact: f64,
    pub(crate) field: f64,
    /// Damping and friction.
    dissipated: f64,
}

impl Potentials {
    fn terms(&self) -> [f64; 4] {
        [self.elastic, self.contact, self.field, self.dissipated]
    }

    pub(crate) fn rise_from(&self, before: &Self) -> f64 {
        self.terms()
            .iter()
            .zip(before.terms())
            .map(|(now, before)| now - before)
            .sum()
    }

    pub(crate) fn size(&self) -> f64 {
        self.terms().iter().map(|term| term.abs()).sum()
    }
}

/// Apart from `evaluate`, methods refer to the positions last evaluated.
pub(crate) struct Objective {
    pub(crate) model: Arc<Model>,
    pub(crate) nodes: Nodes,
    pub(crate) elements: Vec<Box<dyn Elements>>,
    pub(crate) ties: Ties,
    pub(crate) contacts: Contacts,
    pub(crate) friction: Frictions,
    pub(crate) applied: Applied,
    pub(crate) step: Step,
    /// Where the held coordinates of vertices belong at the end of the step.
    pub(crate) targets: Vec<DVec3>,
    pub(crate) potentials: Potentials,
    /// At a held coordinate, this is the force of what holds it.
    pub(crate) gradient: Vec<DVec3>,
    /// For each body, the sum of the sizes of the forces on its nodes, elements and pins aside.
    pub(crate) gross_forces: Vec<f64>,
    pub(crate) resistance: Vec<DVec3>,
    elastic_gradient: Vec<DVec3>,
    pub(crate) matrix: Matrix,
}

impl Objective {
    pub(crate) fn new(model: Arc<Model>, contacts: Contacts, friction: Frictions) -> Self {
        let nodes = Nodes::new(&model);
        Self {
            elements: elements_of(&model),
            ties: Ties::new(&model, &nodes),
            nodes,
            model,
            contacts,
            friction,
            applied: Applied::default(),
            step: Step::default(),
            targets: Vec::new(),
            potentials: Potentials::default(),
            gradient: Vec::new(),
            gross_forces: Vec::new(),
            resistance: Vec::new(),
            elastic_gradient: Vec::new(),
            matrix: Matrix::default(),
        }
    }

    /// Makes the matrix, and a solver for it, unless those there suit the step.
    pub(crate) fn lay_out<'a>(
        &mut self,
        linear: &'a mut Option<LinearSolver>,
    ) -> &'a mut LinearSolver {
        let inertia = self.step.damping_rate().powi(2);
        if self
            .elements
            .iter()
            .any(|elements| elements.pattern_changes(inertia))
        {
            *linear = None;
        }
        linear.get_or_insert_with(|| {
            let mut pairs = Vec::new();
            self.elements
                .iter_mut()
                .for_each(|elements| elements.pairs(inertia, &mut pairs));
            self.matrix = Matrix::new(self.nodes.len(), pairs.into_iter());
            self.elements
                .iter_mut()
                .for_each(|elements| elements.bind(&self.matrix));
            let centres = self
                .model
                .rigid_bodies()
                .iter()
                .flat_map(|rigid| [rigid.centre; 2]);
            let rest = self.model.rest_positions().iter().copied().chain(centres);
            LinearSolver::new(
                &self.matrix,
                &self.nodes.free,
                &rest.map(DVec3::from).collect::<Vec<_>>(),
            )
        })
    }

    /// The elements' stored and viscous energy at `at`.
    pub(crate) fn deform(&mut self, at: &[DVec3]) -> (f64, f64) {
        self.elastic_gradient.clear();
        self.elastic_gradient.resize(at.len(), DVec3::ZERO);
        let rate = self.step.damping_rate();
        let energies = self
            .elements
            .iter_mut()
            .map(|elements| elements.evaluate(at, rate, &mut self.elastic_gradient));
        energies.fold((0.0, 0.0), |sum, energy| {
            (sum.0 + energy.stored, sum.1 + energy.viscous)
        })
    }

    /// Fills `potentials`, which may come out infinite or NaN.
    pub(crate) fn evaluate(&mut self, at: &[DVec3]) -> Result<(), Failure> {
        let (stored, viscous) = self.deform(at);
        self.contacts.update(at)?;
        self.potentials = Potentials {
            elastic: stored + self.ties.evaluate(at, &self.targets, |_, _, _| {}),
            contact: self.contacts.energy(),
            field: field_energy(&self.model, &self.nodes, &self.step, at)?,
            dissipated: viscous
                + self
                    .friction
                    .evaluate(&self.contacts, &self.nodes, &self.step, at)?,
        };
        Ok(())
    }

    /// Fills `gradient`, and takes pressures and the fields' dissipation afresh.
    pub(crate) fn differentiate(&mut self, at: &[DVec3]) -> Result<(), Failure> {
        let Self {
            nodes,
            gradient,
            gross_forces,
            ..
        } = self;
        self.applied.update(&self.model, nodes, &self.step, at)?;
        self.step.resistance(at, &mut self.resistance);
        self.contacts.differentiate()?;
        gradient.clone_from(&self.elastic_gradient);
        gross_forces.clear();
        gross_forces.resize(self.model.bodies().len(), 0.0);
        let spread = [
            (&self.applied.held_forces, -1.0),
            (&self.resistance, -1.0),
            (&self.applied.field_gradient, 1.0),
        ];
        for (list, sign) in spread {
            for (node, &part) in list.iter().enumerate() {
                gradient[node] += part * sign;
                gross_forces[nodes.bodies[node] as usize] += nodes.as_force(node, part);
            }
        }
        let mut add = |arms: &[DVec3], vertex: usize, part: DVec3| {
            if part != DVec3::ZERO {
                nodes.add_force(arms, vertex, part, gradient);
                gross_forces[nodes.bodies[vertex] as usize] += part.length();
            }
        };
        for (arms, list) in [
            (at, &self.contacts.gradient),
            (&self.friction.at, &self.friction.gradient),
        ] {
            let parts = self.contacts.vertices.iter().zip(list);
            parts.for_each(|(&vertex, &part)| add(arms, vertex as usize, part.into()));
        }
        self.ties
            .evaluate(at, &self.targets, |_, vertex, part| add(at, vertex, part));
        Ok(())
    }

    /// Fills `matrix`. Each body gets `slowing` more stiffness per unit of mass, and each diagonal
    /// entry grows by the share `shift`.
    pub(crate) fn assemble(
        &mut self,
        at: &[DVec3],
        slowing: &[f64],
        shift: f64,
    ) -> Result<(), Failure> {
        let Self {
            nodes,
            matrix,
            step,
            ..
        } = self;
        matrix.clear();
        for elements in &mut self.elements {
            elements.add_hessian(step.damping_rate(), true, matrix);
        }
        step.add_hessian(|node| slowing[nodes.bodies[node] as usize], matrix);
        (0..)
            .zip(self.applied.field_stiffness())
            .for_each(|(node, block)| matrix.add_to_slot(node, &block));
        self.contacts.add_hessian(nodes, at, matrix)?;
        self.friction
            .add_hessian(&mut self.contacts, nodes, step, matrix)?;
        self.ties.add_hessian(nodes, at, matrix);
        self.add_pendulum_stiffness(at);
        if shift > 0.0 {
            for node in 0..self.nodes.len() as u32 {
                let diagonal = self.matrix.diagonal(node).diagonal();
                self.matrix
                    .add_to_slot(node, &DMat3::from_diagonal(diagonal.abs() * shift));
            }
        }
        self.matrix.finish();
        Ok(())
    }

    /// Forces that pull outwards on a rigid body resist its turning by about `Σ force · arm`.
    fn add_pendulum_stiffness(&mut self, at: &[DVec3]) {
        let mut pulls = vec![0.0; self.model.bodies().len()];
        let mut add = |vertex: usize, force: DVec3| {
            if let Some(rigid) = self
                .nodes
                .rigid(&self.model, self.nodes.bodies[vertex] as usize)
            {
                pulls[rigid.body] += force.dot(at[vertex] - at[rigid.centre]);
            }
        };
        self.ties
            .evaluate(at, &self.targets, |_, vertex, gradient| {
                add(vertex, -gradient)
            });
        for load in self.model.loads() {
            load.for_each_force(self.step.time, bytemuck::cast_slice(at), |vertex, force| {
                add(vertex, force.into())
            });
        }
        for rigid in &self.nodes.rigids {
            self.matrix.add_to_slot(
                rigid.centre as u32 + 1,
                &(DMat3::IDENTITY * pulls[rigid.body].max(0.0)),
            );
        }
    }
}

impl System for Objective {
    fn matrix(&self) -> &Matrix {
        &self.matrix
    }

    fn is_assembled(&self) -> bool {
        self.elements.iter().all(|elements| elements.is_assembled())
    }

    fn multiply(&self, vector: &[DVec3], product: &mut [DVec3]) {
        self.matrix.multiply(vector, product);
        self.elements
            .iter()
            .for_each(|elements| elements.add_remainder(vector, product));
    }
}
