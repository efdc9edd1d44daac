#![doc = include_str!("../README.md")]

mod error;
mod frame;
mod friction;
mod material;
mod mesh;
mod meshing;
mod model;
mod motion;
mod rest;
mod rotation;
mod scene;
mod shapes;
mod shift;
mod solver;
mod xpbd_material;

pub use error::{ModelError, Problem};
pub use frame::{
    Counters, Energies, ForceRow, ForceTable, Frame, MotionRow, Source, StepForces, VertexValues,
};
pub use friction::SurfaceFriction;
pub use material::{ElasticModel, Material};
pub use mesh::Mesh;
pub use meshing::{Filling, Interior, Remeshed, SurfacePoint};
pub use model::{BodyLayout, Model, Tetrahedron};
pub use motion::{Animation, Motion, MotionKey, Movement, Ramp};
pub use rest::{plate_bending_modulus, rod_bending_stiffness};
pub use rotation::free_rotation;
pub use scene::{Body, BodyKind, Convex, Field, Load, LoadKind, Pair, Part, Pin, Plane, Scene};
pub use solver::{Setting, Solver, SolverError, State};
pub use xpbd_material::{SolverMode, XpbdMaterial};

/// For Tangency's own crates; outside the stability promise.
#[doc(hidden)]
pub mod internal {
    pub use crate::model::{
        AppliedLoad, Attachment, Binding, Details, HeldPin, RigidBody, RigidState, Surface, measure,
    };
    pub use crate::rest::{
        Hinge, MembraneTriangle, Plate, PlateBlock, PlateRow, RodBend, RodJoint, dihedral_angle,
        dihedral_gradient, distinct_edges,
    };
    pub use crate::shift::shift_body;
}
