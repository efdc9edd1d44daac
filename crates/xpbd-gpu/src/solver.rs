//! The card behind the interface that all solvers share.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use deformable_model::{Frame, Model, Setting, Solver, SolverError, State, StepForces};
use deformable_xpbd::Settings;
use deformable_xpbd::internal::Offload;

use crate::card::{Card, Result};
use crate::drive::plane_of;
use crate::kernel::MOST_VISITS;
use crate::particles::Snapshot;
use crate::stage::{Stage, Status};

/// When a particle leaves the grid, the step is tried again on these multiples of the quantum.
const COARSENINGS: [f64; 3] = [1.0, 256.0, 65536.0];
/// Substeps that differ by less than this share are the same but for rounding.
const SAME_SUBSTEP: f64 = 1e-8;
/// The entry of [`State::extra`] with the card's own numbers, which positions in f64 round.
const CARD_NUMBERS: &str = "gpu.card";

/// Steps a [`Model`] with XPBD on a graphics card.
///
/// The state stays on the card, and [`frame`](Solver::frame) and [`state`](Solver::state) read a
/// copy. Only a step of another length than the last sends it there again.
pub struct GpuSolver {
    inner: RefCell<Inner>,
    warnings: Vec<String>,
}

struct Inner {
    host: Offload,
    stage: Stage,
    /// The time that the card has reached.
    time: f64,
    /// Whether the card holds the state at that time. If not, the host does.
    on_card: bool,
    /// When the last step started, if the card still holds its forces.
    step_start: Option<f64>,
    /// Of the last step.
    tables: StepForces,
    /// The same for the step that led to the host's state, with the contact force on each vertex.
    fetched: Option<(StepForces, Vec<[f64; 3]>)>,
    /// What the host's state was read from, if from a card.
    snapshot: Option<Snapshot>,
}

impl GpuSolver {
    /// The solver at time 0, on the fastest adapter.
    ///
    /// # Errors
    /// Names what in the model needs the CPU, or says that there is no adapter or too little memory.
    pub fn new(model: Arc<Model>, settings: Settings) -> std::result::Result<Self, SolverError> {
        Self::with_largest_buffer(model, settings, u64::MAX)
    }

    fn describe(&self) -> String {
        self.inner.borrow().stage.card.name.clone()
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
    /// Brings the host up to the card.
    fn fetch(&mut self) -> Result {
        if self.host.time() == self.time {
            return Ok(());
        }
        let snapshot = self.stage.download()?;
        let after = snapshot.state(&self.stage.numbering, self.time);
        let contacts = (self.step_start).map(|start| self.stage.contact_forces(self.time - start));
        self.fetched = (contacts.transpose()?).map(|contacts| (self.tables.clone(), contacts));
        self.snapshot = Some(snapshot);
        (self.host.adopt(after, self.step_start)).map_err(|cause| cause.to_string())
    }

    fn upload(&mut self, substep: f64, coarsening: f64) -> Result {
        self.fetch()?;
        let (model, state) = (self.host.model(), self.host.solver().state());
        let snapshot = self.stage.quantize(model, &state, substep, coarsening);
        self.stage.upload(model, &snapshot);
        self.on_card = true;
        Ok(())
    }

    fn step_to(&mut self, time: f64) -> Result {
        let (step, mut coarsenings) = (time - self.time, COARSENINGS.into_iter());
        let substeps = self.host.substeps(step);
        let substep = step / f64::from(substeps);
        if !self.on_card || (self.stage.scales.1 / substep - 1.0).abs() > SAME_SUBSTEP {
            self.upload(substep, 1.0)?;
        }
        loop {
            self.step_start = None;
            let Status {
                broken,
                astray,
                crowd,
                ..
            } = self.stage.step([self.time, time], substeps)?;
            if [broken, astray, crowd] == [0; 3] {
                self.tables = self.stage.tables()?;
                self.step_start = Some(std::mem::replace(&mut self.time, time));
                self.host.count_step(step, substeps);
                return Ok(());
            }
            self.stage.rewind();
            if broken == 0 && (1..MOST_VISITS).contains(&crowd) {
                self.stage.make_room(crowd as usize * 3 / 2)?;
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
            self.stage.numbering.vertex_of[node as usize - 1],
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
        // A card that has failed says so at the next step.
        _ = inner.fetch();
        let mut frame = inner.host.solver_mut().frame();
        if let Some((tables, contacts)) = inner.fetched.clone() {
            (frame.forces, frame.friction) = (tables.all, tables.friction);
            frame.contact_forces = contacts;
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
            .extend(numbers.map(|numbers| (CARD_NUMBERS.into(), numbers)));
        state
    }

    fn restore(&mut self, state: &State) -> std::result::Result<(), SolverError> {
        let inner = self.inner.get_mut();
        inner.host.solver_mut().restore(state)?;
        let (model, stage) = (inner.host.model(), &mut inner.stage);
        inner.snapshot = state.extra.get(CARD_NUMBERS).and_then(|numbers| {
            Snapshot::recover(
                model,
                &stage.numbering,
                numbers,
                &inner.host.solver().state(),
            )
        });
        if let Some(snapshot) = &inner.snapshot {
            stage.upload(model, snapshot);
        }
        (inner.time, inner.on_card, inner.step_start) =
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

/// What tests and benchmarks do to a solver.
pub trait Probe: Sized {
    /// As [`GpuSolver::new`], on a card that allows no larger buffer, in bytes.
    fn with_largest_buffer(
        model: Arc<Model>,
        settings: Settings,
        bytes: u64,
    ) -> std::result::Result<Self, SolverError>;

    /// Destroys this solver's own handle to the card, as a driver does when it loses it.
    fn lose_device(&self);

    /// Leaves out one submission without a word, as a driver may when its work fails.
    fn drop_submission(&self);

    /// The launches of the last step, and the bytes that they read and wrote, counting a particle
    /// each time that it is used.
    fn work(&self) -> [u64; 2];

    /// Whether the card is emulated on the CPU.
    fn is_software(&self) -> bool;
}

impl Probe for GpuSolver {
    fn with_largest_buffer(
        model: Arc<Model>,
        settings: Settings,
        bytes: u64,
    ) -> std::result::Result<Self, SolverError> {
        let host = Offload::new(model, settings)?;
        let mut parts = host.parts().map_err(SolverError::Input)?;
        for field in 0..host.model().scene().fields.len() {
            plane_of(host.model(), field).map_err(SolverError::Input)?;
        }
        let card = Card::open(bytes).map_err(SolverError::Input)?;
        let mut warnings = std::mem::take(&mut parts.warnings);
        if card.is_software {
            warnings.push(format!(
                "the GPU {:?} is emulated in software, and slower than the CPU solver",
                card.name
            ));
        }
        let inner = Inner {
            stage: Stage::new(card, &host, parts).map_err(SolverError::Input)?,
            host,
            time: 0.0,
            on_card: false,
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
        self.inner.borrow().stage.card.device.destroy();
    }

    fn drop_submission(&self) {
        self.inner.borrow().stage.card.drop_submission();
    }

    fn work(&self) -> [u64; 2] {
        let work = self.inner.borrow().stage.work;
        [work.launches, work.bytes]
    }

    fn is_software(&self) -> bool {
        self.inner.borrow().stage.card.is_software
    }
}
