#![doc = include_str!("../README.md")]

mod aligned;
mod cholesky;
mod dense;
mod dissection;
mod error;
mod fronts;
mod multifrontal;
mod pattern;
mod scalar;
mod separator;
mod substitution;

pub use cholesky::{BlockCholesky, Cost};
pub use error::{Indefinite, InputError};
pub use scalar::ScalarFactor;
