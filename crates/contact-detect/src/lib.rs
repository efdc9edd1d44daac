#![doc = include_str!("../README.md")]

mod apart;
mod candidates;
pub mod ccd;
mod detector;
mod distance;
mod enclosure;
mod error;
mod forest;
mod groups;
mod pair;
mod path;
mod search;
mod step;
mod touch;

pub use candidates::Candidates;
pub use detector::Detector;
pub use distance::ClosestPair;
pub use enclosure::{Enclosure, enclosures};
pub use error::DetectError;
pub use pair::{Pair, PairKind};
pub use search::Search;
pub use step::SafeStep;

/// For Tangency's own crates; outside the stability promise.
#[doc(hidden)]
pub mod internal {
    pub use crate::detector::{build_trees, collect_pairs};
}
