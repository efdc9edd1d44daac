#![doc = include_str!("../README.md")]

mod controls;
mod error;
mod frame;
mod friction;
mod kind;
pub mod laws;
mod mass;
mod material;
mod mechanism;
mod mesh;
mod meshing;
mod model;
mod motion;
pub mod quadratic;
pub mod rest;
mod rotation;
mod scene;
mod shapes;
mod solver;
mod state;
mod xpbd_material;

pub use controls::{Control, Controls, Path};
pub use error::{ModelError, Problem, SolverError};
pub use frame::{
    CavityRow, Counters, DriveRow, Energies, ForceRow, ForceTable, Frame, MeshError, MotionRow,
    Source, StepForces, VertexValues,
};
pub use friction::SurfaceFriction;
pub use kind::BodyKind;
pub use laws::{ElasticModel, MooneyRivlin, Ogden, Yeoh};
pub use mass::Mass;
pub use material::{Material, plate_bending_modulus, rod_bending_stiffness};
pub use mechanism::{
    Cable, Connection, Drive, Joint, JointKind, Motor, Winch, least_bouncing_speed,
};
pub use mesh::Mesh;
pub use meshing::{Filling, Interior, Remeshed, SurfacePoint};
pub use model::{
    Anchor, AppliedLoad, Attachment, Binding, BodyLayout, Cavity, Core, HeldPin, Model, Overlap,
    RigidBody, RigidState, Rim, Round, Surface, Tetrahedron, measure,
};
pub use motion::{Animation, Dents, Motion, MotionKey, Movement, Ramp};

pub use rotation::{free_rotation, rotation_vector};
pub use scene::{Air, Body, Convex, Field, Gas, Load, LoadKind, Pair, Part, Pin, Plane, Scene};
pub use solver::{Setting, Solver};
pub use state::State;
pub use xpbd_material::{SolverMode, XpbdMaterial};
