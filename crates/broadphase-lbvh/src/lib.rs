#![doc = include_str!("../README.md")]

mod aabb;
mod build;
mod cells;
mod error;
mod fit;
mod frame;
mod join;
mod node;
mod pairs;
mod query;
mod rows;
mod source;
mod tree;

pub use aabb::Aabb;
pub use error::BvhError;
pub use pairs::Pairs;
pub use tree::Bvh;

/// For Tangency's own crates; outside the stability promise.
#[doc(hidden)]
pub mod internal {
    pub use crate::cells::VertexBoxes;
    pub use crate::pairs::{Keep, Traversal};
    pub use crate::source::transpose;
}
