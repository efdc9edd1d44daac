#![doc = include_str!("../README.md")]

mod aabb;
mod check;
mod distance;
mod error;
mod hull;
mod mass;
mod mesh;
mod patch;
mod placed;
mod polytope;
mod pose;
mod set;
mod shapes;
mod support;
mod vector;

pub use aabb::Aabb;
pub use check::check_support;
pub use distance::{Contact, DistanceOptions, DistanceSolver, PointDistance, Status, WarmStart};
pub use error::Error;
pub use hull::ConvexHull;
pub use mass::MassProperties;
pub use mesh::Mesh;
pub use patch::{ContactPatch, PatchPoint};
pub use placed::Placed;
pub use pose::Pose;
pub use set::{Candidates, SetDirection, SetOptions, SupportSet};
pub use shapes::{
    Capsule, Cone, Cuboid, Cylinder, Ellipsoid, HalfSpace, Plane, Rounded, Sphere, Triangle,
};
pub use support::{Hint, Support, Sweep};
