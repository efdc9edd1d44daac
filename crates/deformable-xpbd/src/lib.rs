#![doc = include_str!("../README.md")]

mod body;
mod check;
mod constraints;
mod contact;
mod elastic;
mod error;
mod island;
mod lanes;
mod layout;
mod object;
mod scene;
mod shared;
mod union_find;
mod world;

pub use body::Body;
pub use check::check_constraints;
pub use constraints::Constraints;
pub use contact::{Filtered, Overlap};
pub use deformable_model::{
    ElasticModel, Filling, Interior, Material as PhysicalMaterial, Mesh, Problem, Remeshed,
    SolverMode, XpbdMaterial as Material, plate_bending_modulus, rod_bending_stiffness,
};
pub use elastic::ConstraintCounts;
pub use error::{Error, Fault};
pub use object::{Bending, Object, ObjectBuilder, Stiffness};
pub use scene::{Settings, XpbdSolver};
pub use world::{AttachmentId, BodyId, ObjectId, Party, Report, Snapshot, World};

pub use contact_math::{FieldError, FieldPoints, ForceField, check_force_field};
/// The shapes and poses of bodies.
pub use convex_support as convex;

/// For Tangency's own crates; outside the stability promise.
#[doc(hidden)]
pub mod internal {
    pub use crate::elastic::{Blocks, Kind, LONGEST_SPAN, Spectrum};
    pub use crate::island::drag_factor;
    pub use crate::scene::offload::{Deformable, Obstacle, Offload, Parts, Shape, Spheres};
    pub use crate::scene::state::TILTS;
}
