#![doc = include_str!("../README.md")]

mod error;
mod frame;
mod material;
mod mesh;
mod model;
mod motion;
mod scene;
mod shapes;
mod solver;

pub use error::{ModelError, Problem};
pub use frame::{Counters, Energies, ForceRow, ForceTable, Frame, MotionRow, Source};
pub use material::{ElasticModel, Material};
pub use mesh::Mesh;
pub use model::{AppliedLoad, BodyLayout, HeldPin, Model, Tetrahedron};
pub use motion::{Animation, Motion, MotionKey, Pose, Ramp};
pub use scene::{Body, BodyKind, Load, LoadKind, Part, Pin, Plane, Scene};
pub use solver::{Setting, Solver, SolverError, State};
