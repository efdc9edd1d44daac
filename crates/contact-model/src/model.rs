use contact_detect::{Candidates, Search};
use contact_math::{BlockMatrix, Projection};
use contact_mesh::CollisionMesh;

use crate::cells::contact_area;
use crate::validation::positive;
use crate::{BodyForces, ContactError, NormalLoads};

/// A contact energy on a collision mesh.
///
/// [`update`](Self::update) finds the contacts at some positions, and the other methods describe them
/// there. A solver updates at every trial point of a line search, and limits each step by continuous
/// collision detection. Energy times stiffness is in joules (in 2D, per metre of depth); the
/// stiffness has whatever unit that takes, and [`suggested_stiffness`](Self::suggested_stiffness)
/// finds one without knowing it.
///
/// Results must not depend on earlier updates, on the number of threads, or on candidates out of
/// range. The trait stays dyn-compatible, and methods added later have defaults. Test an
/// implementation with [`check_contact_model`](crate::check_contact_model).
///
/// # Errors
/// Methods fail on arrays of the wrong size or with NaN, on a mesh other than that of the last
/// update, and, for derivatives, where the energy is infinite.
pub trait ContactModel<const D: usize = 3>: Send + Sync {
    /// What to call the model in messages.
    fn name(&self) -> &str {
        std::any::type_name::<Self>()
    }

    /// The gap, in m and beyond the bodies' thickness, below which contact acts.
    fn range(&self) -> f64;

    /// What the candidates given to [`update`](Self::update) must cover.
    fn search(&self, _mesh: &CollisionMesh<D>) -> Search {
        Search::new(self.range())
    }

    /// Finds the contacts at `positions`, and returns their energy at unit stiffness: infinite if
    /// cells touch, never NaN, and possibly negative. Candidates swept over a step serve every point
    /// of it.
    fn update(
        &mut self,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
        candidates: &Candidates,
    ) -> Result<f64, ContactError>;

    /// The least gap among the contacts, in m and beyond the thickness; infinite if there is none.
    fn least_gap(&self) -> f64;

    /// The least gap as a share of the range of its own kind of pair, which a solver can keep up by
    /// raising the stiffness. Override it if some pairs repel only nearer than [`range`](Self::range).
    fn least_share(&self) -> f64 {
        self.least_gap() / self.range()
    }

    /// Adds the gradient of `stiffness × energy`, in N: minus the contact force on each vertex.
    fn add_gradient(
        &mut self,
        mesh: &CollisionMesh<D>,
        stiffness: f64,
        gradient: &mut [[f64; D]],
    ) -> Result<(), ContactError>;

    /// Replaces `hessian` by that of `stiffness × energy`, in N/m, reusing its memory.
    fn hessian(
        &mut self,
        mesh: &CollisionMesh<D>,
        stiffness: f64,
        projection: Projection,
        hessian: &mut BlockMatrix<D>,
    ) -> Result<(), ContactError>;

    /// Adds the force and torque that each body exerts on each other one.
    fn add_body_forces(
        &mut self,
        mesh: &CollisionMesh<D>,
        stiffness: f64,
        forces: &mut BodyForces,
    ) -> Result<(), ContactError>;

    /// Adds the normal forces that friction is proportional to.
    fn add_normal_loads(
        &mut self,
        mesh: &CollisionMesh<D>,
        stiffness: f64,
        loads: &mut NormalLoads,
    ) -> Result<(), ContactError>;

    /// The pressure at unit stiffness between two flat surfaces `gap` apart, on which a vertex stands
    /// for `vertex_area` m² (in 2D, m). An estimate will do.
    fn flat_pressure(&self, gap: f64, vertex_area: f64) -> f64;

    /// The stiffness at which flat parts of the mesh carry `pressure`, in Pa, at half the range. It
    /// needs no mass: pass the largest pressure expected, or a few percent of Young's modulus.
    fn suggested_stiffness(
        &self,
        mesh: &CollisionMesh<D>,
        pressure: f64,
    ) -> Result<f64, ContactError> {
        let vertices = 0..mesh.vertex_count() as u32;
        let area: f64 = vertices
            .map(|vertex| contact_area(mesh, vertex, self.range()))
            .sum();
        let vertex_area = if area > 0.0 {
            area / mesh.vertex_count() as f64
        } else {
            self.range().powi(D as i32 - 1)
        };
        Ok(positive("pressure", pressure)? / self.flat_pressure(self.range() / 2.0, vertex_area))
    }

    /// The share of the straight step from `start` to `end` that is safe against what is not in the
    /// mesh, such as an analytic obstacle. Pairs of cells are left to continuous collision detection.
    fn safe_step(
        &self,
        _mesh: &CollisionMesh<D>,
        _start: &[[f64; D]],
        _end: &[[f64; D]],
    ) -> Result<f64, ContactError> {
        Ok(1.0)
    }
}
