//! Builds the solver that a scene names.

use std::sync::Arc;

use deformable_implicit::ImplicitSolver;
use deformable_model::Solver;

use crate::error::Result;
use crate::format::solver::{Integrator, SolverKind};
use crate::inspect::Overlaps;
use crate::scene::Scene;

impl Scene {
    /// The scene's solver, at time 0.
    ///
    /// # Errors
    /// Fails if bodies overlap at the start, or if the solver cannot run something in the scene.
    pub fn solver(&self) -> Result<Box<dyn Solver>> {
        Overlaps::in_scene(self)?.refuse()?;
        self.solver_of_kind(self.solver.kind)
    }

    pub(crate) fn solver_of_kind(&self, kind: SolverKind) -> Result<Box<dyn Solver>> {
        let model = Arc::clone(&self.model);
        Ok(match kind {
            SolverKind::Implicit => Box::new(ImplicitSolver::new(
                model,
                self.implicit_settings(),
                self.contact.model()?,
            )?),
            SolverKind::Xpbd => {
                return Err(crate::Error::input(
                    "solver.kind: the XPBD solver is not supported yet",
                ));
            }
        })
    }

    fn implicit_settings(&self) -> deformable_implicit::Settings {
        let (given, mut settings) = (
            &self.solver.implicit,
            deformable_implicit::Settings::default(),
        );
        settings.integrator = match given.integrator {
            Integrator::Euler => deformable_implicit::Integrator::Euler,
            Integrator::Bdf2 => deformable_implicit::Integrator::Bdf2,
            Integrator::Static => deformable_implicit::Integrator::Static,
        };
        settings.tolerance = given.tolerance.map(|tolerance| tolerance.0);
        settings.contact_stiffness = self.contact.stiffness;
        settings.sticking_speed = given.sticking_speed.map(|speed| speed.0);
        settings.friction_tolerance = given
            .friction_tolerance
            .map_or(settings.friction_tolerance, |share| share.0);
        settings.friction_iterations = given
            .friction_iterations
            .unwrap_or(settings.friction_iterations);
        settings.max_iterations = given
            .max_iterations
            .map_or(settings.max_iterations, u32::from);
        settings
    }
}
