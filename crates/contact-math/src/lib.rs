#![doc = include_str!("../README.md")]

mod block_matrix;
mod error;
mod force_field;
#[doc(hidden)]
pub mod internal;
mod projection;

pub use block_matrix::{BlockMatrix, Csr};
pub use error::ArrayError;
pub use force_field::{FieldError, FieldPoints, ForceField, check_force_field};
pub use projection::Projection;
