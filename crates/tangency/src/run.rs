//! Steps a scene and writes its output folder.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use deformable_model::Solver;

use crate::document::wording::unknown;
use crate::error::{Error, Result};
use crate::output::{Existing, Outcome, Recorder, Status};
use crate::overlaps::Overlaps;
use crate::scene::Scene;
use crate::stepping::{Event, Observer, Stepper};

/// Runs `scene` into `folder`, on the caller's rayon pool.
///
/// If `observe` answers an [`Event::Step`] with a break, the run stops with a checkpoint of its last
/// frame. A [`Runner`] can also be stopped in the middle of a step.
///
/// # Errors
/// After an error of kind [`Input`](crate::ErrorKind::Input), the folder is as it was. After any
/// other, it holds the frames so far and can be resumed.
pub fn run(
    scene: &Scene,
    folder: impl AsRef<Path>,
    existing: Existing,
    observe: impl FnMut(Event) -> ControlFlow<()>,
) -> Result<Outcome> {
    Runner::default().run(scene, folder, existing, observe)
}

/// One run, which another thread can stop.
#[derive(Default)]
pub struct Runner(Arc<Shared>);

/// Stops the run of a [`Runner`] from any thread.
#[derive(Clone)]
pub struct Stopper(Arc<Shared>);

#[derive(Default)]
struct Shared {
    stopping: AtomicBool,
    /// Held for each write, and never while the solver works.
    slot: Mutex<Slot>,
}

#[derive(Default)]
enum Slot {
    #[default]
    Empty,
    Recording(Box<Recorder>),
    Stopped(Result<Outcome>),
}

impl Shared {
    fn slot(&self) -> MutexGuard<'_, Slot> {
        self.slot.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::Relaxed)
    }

    /// Does nothing once the run is stopped.
    fn record(&self, write: impl FnOnce(&mut Recorder) -> Result<()>) -> Result<()> {
        match &mut *self.slot() {
            Slot::Recording(recorder) => write(recorder),
            _ => Ok(()),
        }
    }
}

impl Stopper {
    /// Leaves the folder with a checkpoint of its last frame, without waiting for the solver. The
    /// process may then exit. Otherwise the run returns when its step ends, as interrupted.
    /// A run that has not opened its folder yet counts no frame.
    ///
    /// # Errors
    /// Fails if the checkpoint or the summary cannot be written.
    pub fn stop(&self) -> Result<Outcome> {
        self.0.stopping.store(true, Ordering::Relaxed);
        let mut slot = self.0.slot();
        let outcome = match std::mem::take(&mut *slot) {
            Slot::Empty => return Ok(Outcome::NOT_BEGUN),
            Slot::Recording(mut recorder) => recorder.settle(),
            Slot::Stopped(outcome) => outcome,
        };
        *slot = Slot::Stopped(outcome.clone());
        outcome
    }
}

impl Runner {
    /// For the thread that is to stop the run.
    pub fn stopper(&self) -> Stopper {
        Stopper(Arc::clone(&self.0))
    }

    /// Does what [`run`] does. If stopped before it has opened the folder, it counts no frame.
    ///
    /// # Errors
    /// As [`run`].
    pub fn run(
        self,
        scene: &Scene,
        folder: impl AsRef<Path>,
        existing: Existing,
        mut observe: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<Outcome> {
        let started = crate::output::as_started(scene, folder.as_ref(), existing)?;
        let scene = started.as_ref().unwrap_or(scene);
        self.run_observed(scene, folder.as_ref(), existing, &mut observe)
    }

    fn run_observed(
        &self,
        scene: &Scene,
        folder: &Path,
        existing: Existing,
        observe: Observer,
    ) -> Result<Outcome> {
        let overlaps = Overlaps::in_model(&scene.model, &scene.provenance)?;
        let mut warnings = [scene.warnings(), &overlaps.notes].concat();
        if let Err(refusal) = overlaps.refuse() {
            let file = folder
                .components()
                .collect::<std::path::PathBuf>()
                .with_added_extension("overlaps.obj");
            return Err(match overlaps.faces.write(&file) {
                Ok(true) => Error::input(format!(
                    "{refusal}\nThe faces are written to {}.",
                    file.display()
                )),
                _ => refusal,
            });
        }
        let mut solver = scene.solver_of_kind(scene.solver.kind)?;
        check_color(scene, solver.as_mut())?;
        if self.0.is_stopping() {
            return Ok(Outcome::NOT_BEGUN);
        }
        let recorder = Recorder::open(scene, solver.as_mut(), folder, existing, &mut warnings)?;
        let time = recorder.time();
        *self.0.slot() = Slot::Recording(Box::new(recorder));
        self.warn(warnings, observe);
        let mut stepper = Stepper::new(solver);
        let ending = self.step_through(scene, &mut stepper, time, observe);
        self.warn(stepper.solver.take_warnings(), observe);
        let status = ending.clone().unwrap_or_else(|error| Status::Failed {
            cause: error.to_string(),
            counters: stepper.solver.state().counters,
            seconds: stepper.take_seconds(),
        });
        let closed = self.close(scene, &status);
        ending.and(closed)
    }

    /// From the frame at `time`, or from the start if there is none.
    fn step_through(
        &self,
        scene: &Scene,
        stepper: &mut Stepper,
        time: Option<f64>,
        observe: Observer,
    ) -> Result<Status> {
        let add_frame = |stepper: &mut Stepper| {
            let (frame, seconds) = (stepper.measure()?, stepper.take_seconds());
            let (state, settings) = (stepper.solver.checkpoint(), stepper.solver.settings());
            self.0
                .record(|recorder| recorder.add_frame(scene, &frame, state, settings, seconds))?;
            Ok::<_, Error>(frame.time)
        };
        let mut time = time.map_or_else(|| add_frame(stepper), Ok)?;
        let frames = scene.timeline.frames_after(time);
        for done in 0..frames {
            self.warn(stepper.solver.take_warnings(), observe);
            let steps = scene.timeline.steps_after(time);
            let count = steps.len() as f64;
            for (index, end) in steps.enumerate() {
                let share = (done as f64 + index as f64 / count) / frames as f64;
                if observe(Event::Step { time, share }).is_break() || self.0.is_stopping() {
                    return Ok(Status::Interrupted);
                }
                stepper.step_to(end)?;
                let forces = stepper.forces(end)?;
                self.0
                    .record(|recorder| recorder.add_step(scene, end, &forces))?;
                time = end;
            }
            time = add_frame(stepper)?;
        }
        let coarse = match &*self.0.slot() {
            Slot::Recording(recorder) => recorder.coarse_meshes(scene),
            _ => Vec::new(),
        };
        self.warn(coarse, observe);
        Ok(Status::Done)
    }

    fn warn(&self, warnings: Vec<String>, observe: Observer) {
        for warning in warnings {
            let _ = observe(Event::Warning(&warning));
            if let Slot::Recording(recorder) = &mut *self.0.slot() {
                recorder.warn(warning);
            }
        }
    }

    fn close(&self, scene: &Scene, status: &Status) -> Result<Outcome> {
        let mut slot = self.0.slot();
        match std::mem::take(&mut *slot) {
            Slot::Empty => Ok(Outcome::NOT_BEGUN),
            Slot::Stopped(outcome) => outcome,
            Slot::Recording(mut recorder) if *status == Status::Interrupted => recorder.settle(),
            Slot::Recording(mut recorder) => {
                let settled = recorder.settle().map(drop);
                // Exports can take long, and a stop need not wait for them.
                drop(slot);
                let exported = recorder.export(scene, status);
                let _slot = self.0.slot();
                recorder.finish(status, settled.and(exported))
            }
        }
    }
}

/// Only the solver knows which fields it measures.
fn check_color(scene: &Scene, solver: &mut dyn Solver) -> Result<()> {
    let Some(color) = &scene.output.color else {
        return Ok(());
    };
    let mut known = ["body", "displacement", "velocity", "contact_force"]
        .map(str::to_owned)
        .to_vec();
    known.extend(
        solver
            .frame()
            .vertex_values
            .into_iter()
            .map(|field| field.name),
    );
    if known.contains(color) {
        return Ok(());
    }
    Err(Error::input(format!(
        "output.color: {}",
        unknown("field", color, known)
    )))
}
