//! Steps a scene and writes its output folder.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Instant;

use deformable_model::{Frame, Solver};

use crate::document::wording::unknown;
use crate::error::{Error, ErrorKind, Result};
use crate::inspect::Overlaps;
use crate::output::{Existing, Recorder, Status};
use crate::scene::Scene;

/// Something that happens during a run.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A repair or a shortfall, in words.
    Warning(&'a str),
    /// A step is about to be taken.
    #[non_exhaustive]
    Step {
        /// The time reached, in seconds.
        time: f64,
        /// The share of this call's work that is done, from 0 to 1.
        share: f64,
    },
}

/// How a run ended, if not by an error.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// Whether the observer stopped it early.
    pub interrupted: bool,
    /// In the folder, frame 0 included.
    pub frames: usize,
    /// Since time 0.
    pub steps: u64,
    /// Wall time spent in the solver since time 0.
    pub solve_seconds: f64,
}

pub(crate) type Observer<'a> = &'a mut dyn FnMut(Event) -> ControlFlow<()>;

/// Runs `scene` into `folder`, on the caller's rayon pool.
///
/// If `observe` answers an [`Event::Step`] with a break, the run stops with a checkpoint of its last
/// frame.
///
/// # Errors
/// After an error of kind [`ErrorKind::Input`], the folder is as it was. After any other, it holds
/// the frames so far and can be resumed.
pub fn run(
    scene: &Scene,
    folder: impl AsRef<Path>,
    existing: Existing,
    mut observe: impl FnMut(Event) -> ControlFlow<()>,
) -> Result<Outcome> {
    let started = crate::output::as_started(scene, folder.as_ref(), existing)?;
    let scene = started.as_ref().unwrap_or(scene);
    run_observed(scene, folder.as_ref(), existing, &mut observe)
}

fn run_observed(
    scene: &Scene,
    folder: &Path,
    existing: Existing,
    observe: Observer,
) -> Result<Outcome> {
    let overlaps = Overlaps::in_scene(scene)?;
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
    let mut recorder = Recorder::open(scene, solver.as_mut(), folder, existing, &mut warnings)?;
    let mut warn = |recorder: &mut Recorder, warnings: Vec<String>, observe: Observer| {
        for warning in warnings {
            let _ = observe(Event::Warning(&warning));
            recorder.warn(warning);
        }
    };
    warn(&mut recorder, warnings, observe);
    let ending = step_through(scene, solver.as_mut(), &mut recorder, observe, &mut warn);
    warn(&mut recorder, solver.take_warnings(), observe);
    let status = ending
        .clone()
        .unwrap_or_else(|error| Status::Failed(error.to_string()));
    let closed = recorder.close(solver.as_ref(), &status);
    ending.and(closed)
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

fn step_through(
    scene: &Scene,
    solver: &mut dyn Solver,
    recorder: &mut Recorder,
    observe: Observer,
    warn: &mut dyn FnMut(&mut Recorder, Vec<String>, Observer),
) -> Result<Status> {
    if recorder.is_empty() {
        let frame = measure(solver)?;
        recorder.add(&frame, solver, 0.0)?;
    }
    let frames = scene.timeline.frames_after(recorder.time());
    for done in 0..frames {
        warn(recorder, solver.take_warnings(), observe);
        let share = |within: f64| (done as f64 + within) / frames as f64;
        let Some((frame, seconds)) = next_frame(scene, solver, recorder.time(), observe, &share)?
        else {
            return Ok(Status::Interrupted);
        };
        recorder.add(&frame, solver, seconds)?;
    }
    Ok(Status::Done)
}

/// Steps from the frame at `time` to the next, unless stopped. Also gives the seconds that took.
pub(crate) fn next_frame(
    scene: &Scene,
    solver: &mut dyn Solver,
    mut time: f64,
    observe: Observer,
    share: &dyn Fn(f64) -> f64,
) -> Result<Option<(Frame, f64)>> {
    let (began, steps) = (Instant::now(), scene.timeline.steps_after(time));
    let count = steps.len() as f64;
    for (done, end) in steps.enumerate() {
        if observe(Event::Step {
            time,
            share: share(done as f64 / count),
        })
        .is_break()
        {
            return Ok(None);
        }
        solver
            .step_to(end)
            .map_err(|cause| Error::new(ErrorKind::Simulation, cause))?;
        time = end;
    }
    Ok(Some((measure(solver)?, began.elapsed().as_secs_f64())))
}

/// The solver's frame, if all of it is finite.
pub(crate) fn measure(solver: &mut dyn Solver) -> Result<Frame> {
    solver
        .fetch()
        .map_err(|cause| Error::new(ErrorKind::Simulation, cause))?;
    let frame = solver.frame();
    let vectors = [&frame.positions, &frame.velocities, &frame.contact_forces]
        .into_iter()
        .flatten()
        .flatten();
    let values = frame.vertex_values.iter().flat_map(|field| &field.values);
    let forces = frame
        .forces
        .rows()
        .flat_map(|row| [row.force, row.torque])
        .flatten();
    if vectors
        .chain(values)
        .copied()
        .chain(forces)
        .all(f64::is_finite)
    {
        return Ok(frame);
    }
    let cause = format!(
        "at t = {} s: a result is not finite; check the scene's magnitudes and units",
        frame.time
    );
    Err(Error::new(ErrorKind::Simulation, cause))
}
