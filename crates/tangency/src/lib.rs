#![doc = include_str!("../README.md")]

mod builtin;
mod compare;
mod document;
mod error;
mod format;
mod inspect;
pub mod limits;
mod locate;
mod output;
mod registry;
mod repair;
mod run;
mod scene;
mod solver;

pub use compare::{BodyDifference, Comparison, Cost, ForceDifference, compare};
pub use error::{Error, ErrorKind, PluginError};
pub use format::schema::scene_schema;
pub use inspect::{BodyReport, Report, Sizes};
pub use output::Existing;
pub use registry::{ContactSetup, Registry};
pub use run::{Event, Outcome, run};
pub use scene::Scene;

/// For Tangency's own crates; outside the stability promise.
#[doc(hidden)]
pub mod internal {
    pub use crate::inspect::describe_bodies;
    pub use crate::output::names;
    pub use crate::output::write_whole;
}
