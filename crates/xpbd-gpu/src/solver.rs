//! The device behind the interface that all solvers share.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use deformable_model::{
    Controls, Frame, Model, Setting, Solver, SolverError, Source, State, StepForces,
};
use deformable_system::System;
use deformable_xpbd::Settings;
use deformable_xpbd::backend::{Offload, pressure_of};

use crate::device::{Device, Result};
use crate::drive::plane_of;
use crate::particles::Snapshot;
use crate::scene::{DeviceScene, Status};
use crate::shaders::MOST_VISITS;

/// When a particle leaves the grid, the step is tried again on these multiples of the quantum.
const COARSENINGS: [f64; 3] = [1.0, 256.0, 65536.0];
/// Substeps that differ by less than this fraction are the same but for rounding.
const SAME_SUBSTEP: f64 = 1e-8;
/// The entry of [`State::extra`] with the device's own numbers, which positions in f64 round.
const DEVICE_NUMBERS: &str = "gpu.card";

/// Steps a [`Model`] with XPBD on a graphics card.
///
/// The state stays on the device, and [`frame`](Solver::frame) and [`state`](Solver::state) read a
/// copy. So does each step if a law is nonlinear, to choose its substeps. Only a substep of another
/// length than the last sends the state there again.
pub struct GpuSolver {
    inner: RefCell<Inner>,
    warnings: Vec<String>,
}

struct Inner {
    host: Offload,
    scene: DeviceScene,
    /// As the last step and the caller left them. The host has those of its own state.
    controls: Controls,
    /// The time that the device has reached.
    time: f64,
    /// Whether the device holds the state at that time. If not, the host does.
    on_device: bool,
    /// When the last step started, if the device still holds its forces.
    step_start: Option<f64>,
    /// Of the last step.
    tables: StepForces,
    /// The same for the step that led to the host's state, with the contact force on each vertex.
    fetched: Option<(StepForces, Vec<[f64; 3]>)>,
    /// What the host's state was read from, if from a device.
    snapshot: Option<Snapshot>,
}

impl GpuSolver {
    /// The solver at time 0, on the fastest adapter.
    ///
    /// # Errors
    /// Names what in the model needs the CPU, or says that there is no adapter or too little memory.
    pub fn new(model: Arc<Model>, settings: Settings) -> std::result::Result<Self, SolverError> {
        Self::from_system(model.into(), settings)
    }

    /// The same for a model's [`System`].
    ///
    /// # Errors
    /// As [`new`](Self::new), and names any load or constraint that has no shader.
    pub fn from_system(
        system: System,
        settings: Settings,
    ) -> std::result::Result<Self, SolverError> {
        Self::with_largest_buffer(system, settings, u64::MAX)
    }

    fn describe(&self) -> String {
        self.inner.borrow().scene.device.name.clone()
    }
}

impl fmt::Debug for GpuSolver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("GpuSolver")
            .field("adapter", &self.describe()))
        .finish_non_exhaustive()
    }
}

impl Inner {
    /// Brings the host up to the device.
    fn fetch(&mut self) -> Result {
        if self.host.time() == self.time {
            self.lend_controls();
            return Ok(());
        }
        let snapshot = self.scene.download()?;
        let after = snapshot.state(&self.scene.numbering, self.time);
        let contacts = (self.step_start).map(|start| self.scene.contact_forces(self.time - start));
        self.fetched = (contacts.transpose()?).map(|contacts| (self.tables.clone(), contacts));
        self.snapshot = Some(snapshot);
        self.lend_controls();
        (self.host.adopt(after, self.step_start)).map_err(|cause| cause.to_string())
    }

    fn lend_controls(&mut self) {
        self.host
            .solver_mut()
            .controls_mut()
            .clone_from(&self.controls);
    }

    fn upload(&mut self, substep: f64, coarsening: f64) -> Result {
        self.fetch()?;
        let (model, state) = (self.host.model(), self.host.solver().state());
        let snapshot = self.scene.quantize(model, &state, substep, coarsening);
        self.scene.upload(model, &snapshot);
        self.on_device = true;
        Ok(())
    }

    fn step_to(&mut self, time: f64) -> Result {
        let (step, mut coarsenings) = (time - self.time, COARSENINGS.into_iter());
        if self.scene.is_nonlinear() {
            self.fetch()?;
        }
        // A step that fails leaves the paths of the last one.
        let mut controls = self.controls.clone();
        controls.begin_step(self.time, time);
        let substeps = self.host.substeps(step)?;
        let substep = step / f64::from(substeps);
        if !self.on_device || (self.scene.scales.1 / substep - 1.0).abs() > SAME_SUBSTEP {
            self.upload(substep, 1.0)?;
        }
        loop {
            self.step_start = None;
            let Status {
                broken,
                astray,
                crowd,
                ..
            } = self.scene.step(&controls, [self.time, time], substeps)?;
            if [broken, astray, crowd] == [0; 3] {
                self.tables = self.scene.tables()?;
                self.controls = controls;
                self.step_start = Some(std::mem::replace(&mut self.time, time));
                self.host.count_step(step, substeps);
                return Ok(());
            }
            self.scene.rewind();
            if broken == 0 && (1..MOST_VISITS).contains(&crowd) {
                self.scene.make_room(crowd as usize * 3 / 2)?;
            } else if broken > 0 {
                return Err(self.blame(
                    broken,
                    "is not finite; check the scene's magnitudes, which must fit an f32",
                ));
            } else if astray == 0 {
                return Err(format!(
                    "{MOST_VISITS} or more particles crowd into one place"
                ));
            } else if let Some(coarsening) = coarsenings.next() {
                self.upload(substep, coarsening)?;
            } else {
                return Err(self.blame(
                    astray,
                    "has run away; check the scene's magnitudes and units",
                ));
            }
        }
    }

    /// `node` counts from 1.
    fn blame(&self, node: u32, cause: &str) -> String {
        let (model, vertex) = (
            self.host.model(),
            self.scene.numbering.vertex_of[node as usize - 1],
        );
        let body = model.vertex_bodies()[vertex] as usize;
        let (name, own) = (
            &model.scene().bodies[body].name,
            vertex - model.bodies()[body].vertices.start,
        );
        format!("body {name:?}: particle {own} {cause}")
    }
}

impl Solver for GpuSolver {
    fn step_to(&mut self, time: f64) -> std::result::Result<(), SolverError> {
        let inner = self.inner.get_mut();
        let now = inner.time;
        if !(time > now && time.is_finite()) {
            return Err(SolverError::Input(format!(
                "a step must end after t = {now} s, got {time}"
            )));
        }
        (inner.step_to(time)).map_err(|reason| SolverError::Step { time: now, reason })
    }

    fn controls_mut(&mut self) -> &mut Controls {
        &mut self.inner.get_mut().controls
    }

    fn fetch(&mut self) -> std::result::Result<(), SolverError> {
        let inner = self.inner.get_mut();
        let time = inner.time;
        (inner.fetch()).map_err(|reason| SolverError::Step { time, reason })
    }

    fn forces(&mut self) -> std::result::Result<StepForces, SolverError> {
        Ok(self.inner.get_mut().tables.clone())
    }

    fn frame(&mut self) -> Frame {
        let inner = self.inner.get_mut();
        // A device that has failed says so at the next step.
        _ = inner.fetch();
        let mut frame = inner.host.solver_mut().frame();
        if let Some((tables, contacts)) = inner.fetched.clone() {
            (frame.forces, frame.friction) = (tables.all, tables.friction);
            frame.contact_forces = contacts;
            let pressure = pressure_of(inner.host.model(), &frame);
            frame
                .vertex_values
                .retain(|field| field.name != pressure.name);
            frame.vertex_values.insert(0, pressure);
        }
        frame
    }

    fn state(&self) -> State {
        let mut inner = self.inner.borrow_mut();
        _ = inner.fetch();
        let mut state = inner.host.solver().state();
        let numbers = inner.snapshot.as_ref().map(Snapshot::numbers);
        state
            .extra
            .extend(numbers.map(|numbers| (DEVICE_NUMBERS.into(), numbers)));
        state
    }

    fn restore(&mut self, state: &State) -> std::result::Result<(), SolverError> {
        let inner = self.inner.get_mut();
        inner.host.solver_mut().restore(state)?;
        inner
            .controls
            .clone_from(inner.host.solver_mut().controls_mut());
        let (model, scene) = (inner.host.model(), &mut inner.scene);
        inner.snapshot = state.extra.get(DEVICE_NUMBERS).and_then(|numbers| {
            Snapshot::recover(
                model,
                &scene.numbering,
                numbers,
                &inner.host.solver().state(),
            )
        });
        if let Some(snapshot) = &inner.snapshot {
            scene.upload(model, snapshot);
        }
        (inner.time, inner.on_device, inner.step_start) =
            (state.time, inner.snapshot.is_some(), None);
        (inner.tables, inner.fetched) = Default::default();
        Ok(())
    }

    fn settings(&self) -> Vec<(String, Setting)> {
        let mut settings = self.inner.borrow().host.solver().settings();
        settings.push(("solver.xpbd.adapter".into(), Setting::Text(self.describe())));
        settings
    }

    fn take_warnings(&mut self) -> Vec<String> {
        let mut warnings = std::mem::take(&mut self.warnings);
        warnings.extend(self.inner.get_mut().host.solver_mut().take_warnings());
        warnings
    }
}

/// Measures a solver's work, and makes its device fail as real ones do.
pub trait Probe: Sized {
    /// As [`GpuSolver::new`], on a device that allows no larger buffer, in bytes.
    ///
    /// # Errors
    /// As [`GpuSolver::new`].
    fn with_largest_buffer(
        system: impl Into<System>,
        settings: Settings,
        bytes: u64,
    ) -> std::result::Result<Self, SolverError>;

    /// Destroys this solver's own handle to the device, as a driver does when it loses it.
    fn lose_device(&self);

    /// Leaves out one submission without a word, as a driver may when its work fails.
    fn drop_submission(&self);

    /// The launches of the last step, and the bytes that they read and wrote, counting a particle
    /// each time that it is used.
    fn work(&self) -> [u64; 2];

    /// Whether the device is emulated on the CPU.
    fn is_software(&self) -> bool;
}

impl Probe for GpuSolver {
    fn with_largest_buffer(
        system: impl Into<System>,
        settings: Settings,
        bytes: u64,
    ) -> std::result::Result<Self, SolverError> {
        let host = Offload::new(system, settings)?;
        let mut parts = host.parts().map_err(SolverError::Input)?;
        for &(_, source) in &parts.loads {
            if let Source::Field(field) = source {
                plane_of(host.model(), field).map_err(SolverError::Input)?;
            }
        }
        let device = Device::open(bytes).map_err(SolverError::Input)?;
        let mut warnings = std::mem::take(&mut parts.warnings);
        if device.is_software {
            warnings.push(format!(
                "the GPU {:?} is emulated in software, and slower than the CPU solver",
                device.name
            ));
        }
        let inner = Inner {
            scene: DeviceScene::new(device, &host, parts).map_err(SolverError::Input)?,
            controls: host.model().controls(),
            host,
            time: 0.0,
            on_device: false,
            step_start: None,
            tables: Default::default(),
            fetched: None,
            snapshot: None,
        };
        Ok(Self {
            inner: inner.into(),
            warnings,
        })
    }

    fn lose_device(&self) {
        self.inner.borrow().scene.device.handle.destroy();
    }

    fn drop_submission(&self) {
        self.inner.borrow().scene.device.drop_submission();
    }

    fn work(&self) -> [u64; 2] {
        let work = self.inner.borrow().scene.work;
        [work.launches, work.bytes]
    }

    fn is_software(&self) -> bool {
        self.inner.borrow().scene.device.is_software
    }
}
