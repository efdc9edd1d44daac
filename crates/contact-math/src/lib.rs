//! Geometry kernels, block matrices and the force field trait that Tangency's crates share.

mod force_field;

pub use force_field::{FieldError, FieldPoints, ForceField, check_force_field};
