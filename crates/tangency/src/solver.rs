//! Builds the solver that a scene names.

use std::sync::Arc;

use deformable_implicit::ImplicitSolver;
use deformable_model::Solver;
use deformable_system::System;
use deformable_system::constraints::{ConstraintSet, compliances};
use deformable_xpbd::XpbdSolver;

use crate::Device;
use crate::error::{Error, Result};
use crate::format::solver::{Integrator, SolverKind};
use crate::overlaps::Overlaps;
use crate::scene::Scene;

/// An implicit step costs about as much as 600 substeps.
const MOST_SUBSTEPS: f64 = 1000.0;

impl Scene {
    /// Makes [`solver`](Self::solver) and [`run`](crate::run) use `device`. A run on one device can
    /// be resumed on the other.
    #[must_use]
    pub fn with_device(mut self, device: Device) -> Self {
        self.device = device;
        self
    }

    /// The scene's solver, at time 0.
    ///
    /// # Errors
    /// Fails if bodies overlap at the start, or if the solver cannot run something in the scene.
    pub fn solver(&self) -> Result<Box<dyn Solver>> {
        Overlaps::in_model(&self.model, &self.provenance)?.refuse()?;
        self.solver_of_kind(self.solver.kind)
    }

    pub(crate) fn solver_of_kind(&self, kind: SolverKind) -> Result<Box<dyn Solver>> {
        match (kind, self.device) {
            (SolverKind::Implicit, Device::Cpu) => Ok(Box::new(self.implicit()?)),
            (SolverKind::Xpbd, Device::Cpu) => self.real_time(),
            (SolverKind::Xpbd, Device::Gpu) => self.xpbd_on_gpu(),
            (SolverKind::Implicit, Device::Gpu) => Err(Error::input(
                "the implicit solver needs the CPU; for the GPU, choose the solver `xpbd`",
            )),
        }
    }

    /// XPBD, unless the scene is too stiff to substep and Newton's method can run it.
    fn real_time(&self) -> Result<Box<dyn Solver>> {
        let (xpbd, bodies) = (self.xpbd()?, &self.model.scene().bodies);
        let stiffest = xpbd
            .stiffest(self.timeline.steps_after(0.0).next().unwrap_or(0.0))
            .filter(|(_, substeps)| *substeps > MOST_SUBSTEPS);
        let is_physical = bodies.iter().all(|body| body.xpbd_material.is_none());
        if let Some((body, substeps)) = stiffest.filter(|_| is_physical)
            && let Ok(mut implicit) = self.implicit()
        {
            implicit.add_warning(format!(
                "body {:?} would need {substeps:.0} substeps in a step, so the scene is solved implicitly, which is faster; \
                `solver.xpbd.substeps` keeps it on XPBD",
                bodies[body].name
            ));
            return Ok(Box::new(implicit));
        }
        Ok(Box::new(xpbd))
    }

    #[cfg(feature = "gpu")]
    fn xpbd_on_gpu(&self) -> Result<Box<dyn Solver>> {
        if let Some((body, constraints)) = self.constraints.first() {
            let (body, name) = (&self.model.scene().bodies[*body].name, constraints.name());
            return Err(Error::input(format!(
                "body {body:?}: `constraint` ({name}) needs the CPU"
            )));
        }
        let model = Arc::clone(&self.model);
        Ok(Box::new(xpbd_gpu::GpuSolver::new(
            model,
            self.xpbd_settings(),
        )?))
    }

    #[cfg(not(feature = "gpu"))]
    fn xpbd_on_gpu(&self) -> Result<Box<dyn Solver>> {
        Err(Error::input(
            "this build cannot use a GPU; build it again with `--features gpu`",
        ))
    }

    fn implicit(&self) -> Result<ImplicitSolver> {
        let mut system = System::from(Arc::clone(&self.model));
        for (body, constraints) in &self.constraints {
            let (name, vertices) = (
                &self.model.scene().bodies[*body].name,
                &self.model.bodies()[*body].vertices,
            );
            let refuse = |cause: String| Error::input(format!("body {name:?}: {cause}"));
            let compliances = compliances(&**constraints, vertices.len())
                .map_err(|cause| refuse(cause.to_string()))?;
            // One that acts on one side only says so by a kink, which no multiplier can sit on.
            if compliances.contains(&0.0) {
                let name = constraints.name();
                return Err(refuse(format!(
                    "`constraint` ({name}) needs the XPBD solver, or a compliance above zero"
                )));
            }
            system
                .constraints
                .push(ConstraintSet::of_user(constraints, vertices.start as u32));
        }
        self.contact.with_method(|contact| {
            Ok(ImplicitSolver::from_system(
                system,
                self.implicit_settings(),
                contact,
            )?)
        })
    }

    fn xpbd_settings(&self) -> deformable_xpbd::Settings {
        let (given, mut settings) = (&self.solver.xpbd, deformable_xpbd::Settings::default());
        settings.substeps = given.substeps.map(u32::from);
        settings.iterations = given.iterations.map(u32::from);
        settings.intersection_free = given.intersection_free;
        settings
    }

    pub(crate) fn xpbd(&self) -> Result<XpbdSolver> {
        let mut solver = XpbdSolver::new(Arc::clone(&self.model), self.xpbd_settings())?;
        for (body, constraints) in &self.constraints {
            solver.add_constraints(*body, Arc::clone(constraints))?;
        }
        Ok(solver)
    }

    fn implicit_settings(&self) -> deformable_implicit::Settings {
        let (given, mut settings) = (
            &self.solver.implicit,
            deformable_implicit::Settings::default(),
        );
        settings.integrator = match given.integrator {
            Integrator::Adaptive => deformable_implicit::Integrator::Adaptive,
            Integrator::Euler => deformable_implicit::Integrator::Euler,
            Integrator::Bdf2 => deformable_implicit::Integrator::Bdf2,
            Integrator::Static => deformable_implicit::Integrator::Static,
        };
        settings.tolerance = given.tolerance.map(|tolerance| tolerance.0);
        settings.contact_gap = self.contact.gap;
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
