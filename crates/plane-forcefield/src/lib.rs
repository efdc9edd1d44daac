#![doc = include_str!("../README.md")]

mod batch;
mod contacts;
mod drawing;
mod error;
mod exact;
mod field;
mod force;
mod law;
mod motion;
mod plane;
mod sofa;

pub use contact_math::{ArrayError, FieldError, FieldPoints, ForceField};
pub use contacts::Contacts;
pub use drawing::Drawing;
pub use error::PlaneError;
pub use exact::ExactJacobian;
pub use law::DampingLaw;
pub use plane::PlaneForceField;
pub use sofa::{Replacement, SofaParameters};
