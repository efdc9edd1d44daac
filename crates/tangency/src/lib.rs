#![doc = include_str!("../README.md")]

mod builtin;
mod compare;
mod document;
mod error;
mod format;
mod inspect;
mod limits;
mod locate;
mod output;
pub mod plugin;
mod registry;
mod repair;
mod run;
mod scene;
mod solver;

pub use compare::{BodyDifference, Comparison, Cost, ForceDifference, compare};
pub use error::{Error, ErrorKind};
pub use format::schema::scene_schema;
pub use inspect::{BodyReport, Report, Sizes};
pub use output::Existing;
pub use registry::Registry;
pub use run::{Event, Outcome, run};
pub use scene::Scene;
pub use solver::Device;

/// Bodies at rest, the solver interface and its frames.
pub use deformable_model as model;

/// For Tangency's own crates; outside the stability promise.
#[doc(hidden)]
pub mod internal {
    pub use crate::inspect::describe_bodies;
    pub use crate::output::names;
    pub use crate::output::write_whole;
}
