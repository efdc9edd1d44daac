#![doc = include_str!("../README.md")]

mod card;
mod drive;
mod elastic;
mod grid;
mod kernel;
mod ledger;
mod numbering;
mod obstacles;
mod particles;
mod receipt;
mod shaders;
mod solver;
mod spheres;
mod stage;
mod tally;

pub use deformable_xpbd::Settings;
pub use solver::GpuSolver;

/// The scenes that the solver takes, and the `Solver` trait that drives it.
pub use deformable_model as model;

/// For Tangency's own tests and benchmarks; outside the stability promise.
#[doc(hidden)]
pub mod internal {
    pub use crate::shaders::sources;
    pub use crate::solver::Probe;
}
