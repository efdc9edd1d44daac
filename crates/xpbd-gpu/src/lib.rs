#![doc = include_str!("../README.md")]

mod builder;
mod device;
pub mod diagnostics;
mod drive;
mod elastic;
mod grid;
mod kernel;
mod laws;
mod ledger;
mod numbering;
mod obstacles;
mod particles;
mod quadratic;
mod receipt;
mod recorder;
mod scene;
mod shaders;
mod solver;
mod spheres;
mod tally;

pub use deformable_xpbd::Settings;
pub use solver::GpuSolver;

/// The scenes that the solver takes, and the `Solver` trait that drives it.
pub use deformable_model as model;
