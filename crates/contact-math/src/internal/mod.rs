//! For Tangency's own crates. Nothing here is covered by the compatibility promise.
//!
//! Geometry is written for 3D only: a 2D problem is the plane `z = 0`, where the third axis
//! decouples from every distance, gradient and Hessian.

pub mod assembly;
pub mod checks;
pub mod closest;
mod eigen;
mod expansion;
pub mod lanes;
pub mod lists;
pub mod local_hessian;
pub mod predicates;
pub mod psd;
pub mod separation;
pub mod space;
