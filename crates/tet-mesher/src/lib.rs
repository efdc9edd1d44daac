#![doc = include_str!("../README.md")]

mod cavity;
mod checks;
mod conform;
mod delaunay;
mod error;
mod fill;
mod filling;
mod improve;
mod lattice;
mod mesh;
mod parts;
mod quality;
mod resample;
mod sources;
mod surface;
mod tetrahedra;

pub use error::MeshError;
pub use fill::fill;
pub use filling::{Filling, Interior};
pub use mesh::{Mesh, Remeshed, SurfacePoint};
pub use resample::resample;
