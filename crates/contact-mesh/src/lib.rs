#![doc = include_str!("../README.md")]

mod boundary;
mod builder;
mod cells;
mod error;
mod filter;
mod measures;
mod surface_map;
mod topology;

pub use boundary::Boundary;
pub use builder::MeshBuilder;
pub use cells::{CollisionMesh, MeshCells};
pub use error::MeshError;
pub use filter::Filter;
pub use surface_map::SurfaceMap;
pub use topology::Defect;
