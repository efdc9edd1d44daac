#![doc = include_str!("../README.md")]

mod body_forces;
pub mod cells;
mod check;
mod error;
mod friction;
mod half_space;
mod ipc;
mod loads;
mod model;
pub mod near;
pub mod spacing;
pub mod sums;
pub mod validation;

pub use body_forces::{BodyForce, BodyForces};
pub use check::{DerivativeErrors, check_contact_model};
pub use error::ContactError;
pub use friction::{Coefficient, Coefficients, Friction};
pub use half_space::HalfSpace;
pub use ipc::{Ipc, IpcVariant};
pub use loads::{NormalLoad, NormalLoads};
pub use model::ContactModel;
