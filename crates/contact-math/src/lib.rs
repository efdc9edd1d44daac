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
