//! What Tangency's crates share: sparse block matrices for Hessians, their positive semi-definite
//! projections, and the force field trait.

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
