#![doc = include_str!("../README.md")]

mod barrier;
mod built_in;
mod check;
mod elementary;
mod error;
mod kernel;
mod scalar;

pub use barrier::{Barrier, Derivatives, check_batch_lengths};
pub use built_in::{
    ClampedLog, ClampedLogSquared, Cubic, InversePower, NormalizedClampedLog, TwoStage,
};
pub use check::check_barrier;
pub use error::BarrierError;
pub use scalar::Scalar;
