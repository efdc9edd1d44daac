#![doc = include_str!("../README.md")]

mod edge;
mod error;
mod legendre;
mod triangle;

pub use edge::EdgeRule;
pub use error::{RuleError, RuleWarning};
pub use triangle::TriangleRule;
