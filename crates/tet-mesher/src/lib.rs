#![doc = include_str!("../README.md")]

mod arrangement;
mod boundary;
mod cavity;
mod checks;
mod cluster;
mod conform;
mod delaunay;
mod error;
mod fill;
mod filling;
mod improve;
mod lattice;
mod loosen;
mod mend;
mod mesh;
mod nesting;
mod parts;
mod patchwork;
mod pieces;
mod planar;
mod quality;
mod resample;
mod search;
mod sources;
mod surface;
mod swell;
mod tetrahedra;
mod tidy;
mod walls;

pub use boundary::{Boundary, boundary};
pub use error::MeshError;
pub use fill::fill;
pub use filling::{Filling, Interior};
pub use mesh::{Mesh, Remeshed, SurfacePoint};
pub use resample::resample;
