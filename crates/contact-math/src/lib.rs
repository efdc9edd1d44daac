#![doc = include_str!("../README.md")]

pub mod assembly;
mod block_matrix;
pub mod checks;
pub mod closest;
mod eigen;
mod error;
mod expansion;
mod force_field;
pub mod lanes;
pub mod lists;
pub mod local_hessian;
pub mod predicates;
mod projection;
pub mod psd;
pub mod separation;
pub mod space;

pub use block_matrix::{BlockMatrix, Csr};
pub use error::ArrayError;
pub use force_field::{FieldError, FieldPoints, ForceField, check_force_field};
pub use projection::Projection;

/// `[body(0), body(1), body(2)]`, unrolled. Unlike a closure, it inherits its caller's CPU features.
#[macro_export]
macro_rules! three {
    (|$k:ident| $body:expr) => {
        [
            {
                let $k = 0usize;
                $body
            },
            {
                let $k = 1usize;
                $body
            },
            {
                let $k = 2usize;
                $body
            },
        ]
    };
}
