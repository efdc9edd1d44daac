//! ESP as a solver sees it.

use contact_detect::{Candidates, Search};
use contact_math::checks::check_points;
use contact_math::space::lift;
use contact_math::{BlockMatrix, Projection};
use contact_mesh::{CollisionMesh, MeshCells};

use contact_model::validation::{check_differentiable, not_negative};
use contact_model::{BodyForces, ContactError, ContactModel, NormalLoads};
use glam::DVec3;

use crate::energy::{Context, Energy, GradientScratch, HessianScratch};
use crate::find::{Keep, SampleSet};
use crate::{Parameters, Weighting};

/// The potential as a [`ContactModel`], which shares work between the value and its derivatives and
/// keeps its memory from one update to the next. Results are those of [`Potential`](crate::Potential).
#[derive(Clone, Debug)]
pub struct Esp {
    parameters: Parameters,
    positions: Vec<DVec3>,
    set: SampleSet,
    energy: Energy,
    gradient: GradientScratch,
    scratch: HessianScratch,
}

impl Esp {
    /// The model, with no contacts yet.
    pub fn new(parameters: Parameters) -> Self {
        Self {
            parameters,
            positions: Vec::new(),
            set: SampleSet::default(),
            energy: Energy::default(),
            gradient: GradientScratch::default(),
            scratch: HessianScratch::default(),
        }
    }

    /// Its parameters.
    pub fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    fn update_lifted(
        &mut self,
        mesh: &MeshCells,
        candidates: &Candidates,
    ) -> Result<f64, ContactError> {
        self.set.build(
            mesh,
            &self.positions,
            candidates,
            &self.parameters,
            Keep::Contributing,
        )?;
        let value = self.energy.evaluate(&Context::new(
            mesh,
            &self.positions,
            &self.parameters,
            &self.set,
        ));
        value.inspect_err(|_| self.set.clear())
    }

    fn check(&self, mesh: &MeshCells, stiffness: f64) -> Result<(), ContactError> {
        not_negative("stiffness", stiffness)?;
        check_differentiable(mesh, self.set.mesh_id, self.energy.touching)
    }

    fn differentiate(&mut self, mesh: &MeshCells, stiffness: f64) -> Result<(), ContactError> {
        self.check(mesh, stiffness)?;
        self.energy.gradient(
            &Context::new(mesh, &self.positions, &self.parameters, &self.set),
            &mut self.gradient,
        );
        Ok(())
    }
}

impl<const D: usize> ContactModel<D> for Esp {
    fn name(&self) -> &str {
        "esp"
    }

    fn range(&self) -> f64 {
        self.parameters.range()
    }

    fn search(&self, mesh: &CollisionMesh<D>) -> Search {
        self.parameters.search(mesh)
    }

    fn update(
        &mut self,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
        candidates: &Candidates,
    ) -> Result<f64, ContactError> {
        self.set.clear();
        check_points("positions", positions, mesh.vertex_count())?;
        self.positions.clear();
        self.positions.extend(positions.iter().copied().map(lift));
        self.update_lifted(mesh, candidates)
    }

    fn least_gap(&self) -> f64 {
        self.set
            .mesh_id
            .map_or(f64::INFINITY, |_| self.energy.least_gap)
    }

    fn least_share(&self) -> f64 {
        let of_vertices = self
            .set
            .mesh_id
            .map_or(f64::INFINITY, |_| self.energy.least_vertex_gap);
        (of_vertices / self.parameters.range())
            .min(ContactModel::<D>::least_gap(self) / self.parameters.crossing_range())
    }

    fn add_gradient(
        &mut self,
        mesh: &CollisionMesh<D>,
        stiffness: f64,
        gradient: &mut [[f64; D]],
    ) -> Result<(), ContactError> {
        self.differentiate(mesh, stiffness)?;
        self.gradient.add_to(mesh, stiffness, gradient)
    }

    fn hessian(
        &mut self,
        mesh: &CollisionMesh<D>,
        stiffness: f64,
        projection: Projection,
        hessian: &mut BlockMatrix<D>,
    ) -> Result<(), ContactError> {
        self.check(mesh, stiffness)?;
        let context = Context::new(mesh, &self.positions, &self.parameters, &self.set);
        self.energy
            .hessian(&context, stiffness, projection, &mut self.scratch, hessian);
        Ok(())
    }

    fn add_body_forces(
        &mut self,
        mesh: &CollisionMesh<D>,
        stiffness: f64,
        forces: &mut BodyForces,
    ) -> Result<(), ContactError> {
        self.differentiate(mesh, stiffness)?;
        self.gradient
            .add_body_forces(mesh, &self.positions, stiffness, forces)
    }

    fn add_normal_loads(
        &mut self,
        mesh: &CollisionMesh<D>,
        stiffness: f64,
        loads: &mut NormalLoads,
    ) -> Result<(), ContactError> {
        self.check(mesh, stiffness)?;
        self.energy.add_loads(
            &Context::new(mesh, &self.positions, &self.parameters, &self.set),
            stiffness,
            loads,
        );
        Ok(())
    }

    fn flat_pressure(&self, gap: f64, vertex_area: f64) -> f64 {
        let parameters = &self.parameters;
        // The sum of the elements' factors per area of one side; there are two faces per vertex.
        let density = match (parameters.weighting(), D) {
            (Weighting::Unit, _) => (D - 1) as f64 / vertex_area,
            (_, 2) => 1.0,
            _ => 1.0 / 9.0,
        };
        let samples = match parameters.face_rule() {
            _ if D == 2 || parameters.near_far() => 1.0,
            rule if rule.is_empty() => 3.0,
            rule => rule.total_weight(),
        };
        -2.0 * density
            * samples
            * parameters
                .barrier()
                .first_derivative(gap, parameters.range())
    }
}
