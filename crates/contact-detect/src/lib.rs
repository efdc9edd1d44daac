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
mod safe_step;
mod search;
mod step;
mod touch;
mod watch;

pub use candidates::Candidates;
pub use detector::{Detector, build_trees, collect_pairs};
pub use distance::ClosestPair;
pub use enclosure::{Enclosure, enclosures};
pub use error::DetectError;
pub use pair::{Pair, PairKind};
pub use safe_step::SafeStep;
pub use search::Search;
pub use watch::Watch;
