//! An energy of all degrees of freedom.

use contact_math::Projection;
use contact_model::ContactError;
use deformable_model::{Controls, ForceTable, Model};
use glam::DVec3;

use crate::dofs::Dofs;
use crate::hessian::Hessian;

/// Why a step, or a term in it, cannot be completed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// A shorter step might do.
    #[error("{0}")]
    Stalled(String),
    /// No shorter step would help.
    #[error("{0}")]
    Fatal(String),
}

impl From<contact_detect::DetectError> for Failure {
    fn from(error: contact_detect::DetectError) -> Self {
        match error {
            contact_detect::DetectError::TooClose { .. } => {
                Self::Stalled("a gap has closed".into())
            }
            _ => Self::Stalled(error.to_string()),
        }
    }
}

impl From<ContactError> for Failure {
    fn from(error: ContactError) -> Self {
        match error {
            ContactError::Detect(error) => error.into(),
            ContactError::Touching { .. } => Self::Stalled("a gap has closed".into()),
            _ => Self::Fatal(format!("contact failed: {error}")),
        }
    }
}

/// Where a [`Term`] is evaluated.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs)]
pub struct Instant<'a> {
    pub model: &'a Model,
    pub dofs: &'a Dofs,
    pub controls: &'a Controls,
    /// In seconds.
    pub time: f64,
    /// One for each node of the DOFs.
    pub positions: &'a [DVec3],
    /// The integrator's estimate of the velocity is `(positions − origin) / effective_step`.
    pub origin: &'a [DVec3],
    /// `τ`, in seconds.
    pub effective_step: f64,
    /// Whether there is no inertia, damping or drag.
    pub is_static: bool,
}

impl<'a> Instant<'a> {
    /// With nothing moving.
    pub fn at_rest(
        model: &'a Model,
        dofs: &'a Dofs,
        controls: &'a Controls,
        time: f64,
        positions: &'a [DVec3],
    ) -> Self {
        Self {
            model,
            dofs,
            controls,
            time,
            positions,
            origin: positions,
            effective_step: 1.0,
            is_static: true,
        }
    }

    /// `1/τ` for damping, which a static step has none of.
    pub fn damping_rate(&self) -> f64 {
        if self.is_static {
            0.0
        } else {
            self.effective_step.recip()
        }
    }
}

/// In joules.
#[derive(Clone, Copy, Debug, Default)]
pub struct Energy {
    /// Stored by elements and compliant constraints.
    pub elastic: f64,
    /// Stored in barriers.
    pub contact: f64,
    /// Stored in force fields.
    pub field: f64,
    /// What else has a potential within a step: damping, friction and multipliers.
    pub incremental: f64,
    /// Done by lagged forces since [`Term::add_gradient`] was last called. Inertia is counted so too,
    /// since its whole energy would swamp the digits of the rest.
    pub work: f64,
}

impl Energy {
    fn potentials(&self) -> [f64; 4] {
        [self.elastic, self.contact, self.field, self.incremental]
    }

    /// The rise from the energy where the gradient was last taken.
    pub fn rise_from(&self, before: &Self) -> f64 {
        let rises = self.potentials().into_iter().zip(before.potentials());
        rises.map(|(now, before)| now - before).sum::<f64>() - self.work
    }

    /// The scale of its rounding error.
    pub fn size(&self) -> f64 {
        self.potentials().into_iter().map(f64::abs).sum()
    }
}

impl std::iter::Sum for Energy {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            elastic: sum.elastic + part.elastic,
            contact: sum.contact + part.contact,
            field: sum.field + part.field,
            incremental: sum.incremental + part.incremental,
            work: sum.work + part.work,
        })
    }
}

/// The gradient of a sum of terms.
#[derive(Clone, Debug, Default)]
pub struct Gradient {
    /// By node. At a Dirichlet coordinate, this is the reaction.
    pub values: Vec<DVec3>,
    /// For each body, the sum of the sizes of the external forces on its nodes, in newtons. It is the
    /// scale against which a residual counts as small.
    pub gross_forces: Vec<f64>,
}

impl Gradient {
    /// Starts a sum.
    pub fn clear(&mut self, model: &Model, dofs: &Dofs) {
        self.values.clear();
        self.values.resize(dofs.len(), DVec3::ZERO);
        self.gross_forces.clear();
        self.gross_forces.resize(model.bodies().len(), 0.0);
    }

    /// Adds an external force for each node.
    pub fn add_forces(&mut self, dofs: &Dofs, forces: &[DVec3]) {
        for (node, &force) in forces.iter().enumerate() {
            self.values[node] -= force;
            self.gross_forces[dofs.bodies[node] as usize] += dofs.as_force(node, force);
        }
    }

    /// Adds an external force on a point, which a rigid body may carry at its place in `positions`.
    pub fn add_force(&mut self, dofs: &Dofs, positions: &[DVec3], point: usize, force: DVec3) {
        if force != DVec3::ZERO {
            dofs.add_force(positions, point, -force, &mut self.values);
            self.gross_forces[dofs.bodies[point] as usize] += force.length();
        }
    }
}

/// All energy of one kind. The other methods refer to where [`energy`](Self::energy) was last
/// evaluated, and all but `add_gradient` come after that.
///
/// # Errors
/// Methods fail if a plugin does, or a gap has closed.
pub trait Term: Send {
    /// It may come out infinite or NaN.
    fn energy(&mut self, at: &Instant) -> Result<Energy, Failure>;

    /// Also lags whatever has no potential, such as a pressure, until the next call.
    fn add_gradient(&mut self, at: &Instant, gradient: &mut Gradient) -> Result<(), Failure>;

    /// Adds the Hessian, or an approximation that is sparser. Any `projection` but none may clamp.
    fn add_hessian(
        &mut self,
        at: &Instant,
        projection: Projection,
        hessian: &mut Hessian,
    ) -> Result<(), Failure>;

    /// Adds a row for each force that it puts on a body as a whole.
    fn add_rows(&mut self, _at: &Instant, _ledger: &mut ForceTable) -> Result<(), Failure> {
        Ok(())
    }
}
