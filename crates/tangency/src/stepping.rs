//! A solver on the clock, whose results are checked to be finite.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use deformable_model::{ForceTable, Frame, Solver, SolverError, StepForces};

use crate::error::{Error, ErrorKind, Result};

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

pub(crate) type Observer<'a> = &'a mut dyn FnMut(Event) -> ControlFlow<()>;

pub(crate) struct Stepper {
    pub(crate) solver: Box<dyn Solver>,
    spent: Duration,
}

impl Stepper {
    pub(crate) fn new(solver: Box<dyn Solver>) -> Self {
        Self {
            solver,
            spent: Duration::ZERO,
        }
    }

    /// The wall time in the solver since the last call.
    pub(crate) fn take_seconds(&mut self) -> f64 {
        std::mem::take(&mut self.spent).as_secs_f64()
    }

    fn timed<T>(
        &mut self,
        work: impl FnOnce(&mut dyn Solver) -> std::result::Result<T, SolverError>,
    ) -> Result<T> {
        let began = Instant::now();
        let result = work(self.solver.as_mut());
        self.spent += began.elapsed();
        result.map_err(|cause| Error::new(ErrorKind::Simulation, cause))
    }

    pub(crate) fn step_to(&mut self, time: f64) -> Result<()> {
        self.timed(|solver| solver.step_to(time))
    }

    /// Over the step that ended at `time`.
    pub(crate) fn forces(&mut self, time: f64) -> Result<StepForces> {
        let forces = self.timed(|solver| solver.forces())?;
        check_finite(time, numbers(&forces.all))?;
        Ok(forces)
    }

    pub(crate) fn measure(&mut self) -> Result<Frame> {
        let frame = self.timed(|solver| solver.fetch().map(|()| solver.frame()))?;
        let vectors = [&frame.positions, &frame.velocities, &frame.contact_forces];
        let values = frame.vertex_values.iter().flat_map(|field| &field.values);
        let values = vectors.into_iter().flatten().flatten().chain(values);
        check_finite(frame.time, values.copied().chain(numbers(&frame.forces)))?;
        Ok(frame)
    }
}

fn numbers(table: &ForceTable) -> impl Iterator<Item = f64> {
    table
        .rows()
        .flat_map(|row| [row.force, row.torque])
        .flatten()
}

fn check_finite(time: f64, mut values: impl Iterator<Item = f64>) -> Result<()> {
    if values.all(f64::is_finite) {
        return Ok(());
    }
    let cause =
        format!("at t = {time} s: a result is not finite; check the scene's magnitudes and units");
    Err(Error::new(ErrorKind::Simulation, cause))
}
