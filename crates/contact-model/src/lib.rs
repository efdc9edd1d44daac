#![doc = include_str!("../README.md")]

mod body_forces;
mod check;
mod error;
mod friction;
mod half_space;
#[doc(hidden)]
pub mod internal;
mod ipc;
mod loads;
mod model;

pub use body_forces::{BodyForce, BodyForces};
pub use check::{DerivativeErrors, check_contact_model};
pub use error::ContactError;
pub use friction::{Coefficient, Coefficients, Friction};
pub use half_space::HalfSpace;
pub use ipc::{Ipc, IpcVariant};
pub use loads::{NormalLoad, NormalLoads};
pub use model::ContactModel;
