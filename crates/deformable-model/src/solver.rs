//! The interface through which any solver is driven.

use crate::controls::Controls;
use crate::error::SolverError;
use crate::frame::{Frame, StepForces};
use crate::state::State;

/// Steps a [`Model`](crate::Model) through time.
pub trait Solver: Send {
    /// Takes one step, which ends at `time` seconds.
    ///
    /// # Errors
    /// Fails if the step cannot be completed. The solver is then as it was before the call, but
    /// that its [`Counters`](crate::Counters) include the iterations and retries that were spent.
    fn step_to(&mut self, time: f64) -> Result<(), SolverError>;

    /// The loads, pins and obstacles, to be changed between steps. That rebuilds nothing, and a
    /// [`State`] holds them.
    fn controls_mut(&mut self) -> &mut Controls;

    /// Reads the results back from a solver that works elsewhere, such as on a graphics card.
    /// [`frame`](Self::frame) and [`state`](Self::state) do so too, but cannot report a failure:
    /// they then give the last instant that was read.
    ///
    /// # Errors
    /// Fails if the results are lost.
    fn fetch(&mut self) -> Result<(), SolverError> {
        Ok(())
    }

    /// The forces of the last [`step_to`](Self::step_to), as in a [`frame`](Self::frame) but cheaper.
    ///
    /// # Errors
    /// As [`fetch`](Self::fetch).
    fn forces(&mut self) -> Result<StepForces, SolverError> {
        self.fetch()?;
        let frame = self.frame();
        Ok(StepForces::new(frame.forces, frame.friction))
    }

    /// Measures the present instant. That changes no later result.
    fn frame(&mut self) -> Frame;

    /// The physical state.
    fn state(&self) -> State;

    /// The [`state`](Self::state), after dropping every cache that steers later steps. A solver that
    /// is [restored](Self::restore) to it goes on as this one does, bit for bit.
    fn checkpoint(&mut self) -> State {
        self.state()
    }

    /// Goes on from `state`, which may come from another solver of the same model.
    ///
    /// # Errors
    /// Fails, changing nothing, if the state does not fit the model or the solver.
    fn restore(&mut self, state: &State) -> Result<(), SolverError>;

    /// Every setting in use, defaults included, under its dotted key in a scene file.
    fn settings(&self) -> Vec<(String, Setting)>;

    /// Repairs and shortfalls since the last call, in words.
    fn take_warnings(&mut self) -> Vec<String>;
}

/// The value of one setting.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Setting {
    /// A quantity in SI units.
    Number(f64),
    /// A whole number.
    Count(u64),
    /// On or off.
    Flag(bool),
    /// One of several names.
    Text(String),
}
