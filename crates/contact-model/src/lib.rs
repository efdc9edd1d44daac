//! How a solver sees contact: the [`ContactModel`] trait, two models ([`Ipc`] and [`HalfSpace`]), and
//! lagged [`Friction`] for any of them.
//!
//! Lengths are in metres and are not squared unless the name says so. 2D results that need three
//! coordinates, such as torques, lie in the plane `z = 0`.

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
pub use check::{DerivativeErrors, check_derivatives};
pub use error::ContactError;
pub use friction::{Coefficient, Coefficients, Friction};
pub use half_space::HalfSpace;
pub use ipc::{Ipc, IpcVariant};
pub use loads::{NormalLoad, NormalLoads};
pub use model::ContactModel;
