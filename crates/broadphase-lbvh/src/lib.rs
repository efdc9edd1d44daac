#![doc = include_str!("../README.md")]

mod aabb;
mod build;
mod cast;
mod cells;
mod error;
mod fit;
mod frame;
mod join;
mod node;
mod pairs;
mod query;
mod row;
mod rows;
mod source;
mod tree;

pub use aabb::Aabb;
pub use cells::VertexBoxes;
pub use error::BvhError;
pub use pairs::{Keep, Pairs, Traversal};
pub use source::transpose;
pub use tree::Bvh;
