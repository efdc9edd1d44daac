#![doc = include_str!("../README.md")]

mod aabb;
mod candidates;
mod check;
mod error;
mod hull;
mod mass;
mod mesh;
mod outline;
mod patch;
mod point_distance;
mod polytope;
mod pose;
mod set;
mod shapes;
mod skeleton;
mod support;
mod unbounded;
mod vector;

pub use aabb::Aabb;
pub use candidates::Candidates;
pub use check::check_support;
pub use error::Error;
pub use hull::ConvexHull;
pub use mass::MassProperties;
pub use mesh::Mesh;
pub use patch::{ContactPatch, PatchPoint};
pub use point_distance::PointDistance;
pub use pose::Pose;
pub use set::{SetDirection, SetOptions, SupportSet};
pub use shapes::{Capsule, Cone, Cuboid, Cylinder, Ellipsoid, Rounded, Triangle};
pub use support::cast::Hit;
pub use support::distance::{Contact, DistanceOptions, DistanceSolver, Status, WarmStart};
pub use support::placed::Placed;
pub use support::sphere::Sphere;
pub use support::{Hint, Support, Sweep};
pub use unbounded::{HalfSpace, Plane};
