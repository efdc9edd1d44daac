#![doc = include_str!("../README.md")]

mod error;
mod mesh;
mod pc2;
mod read;
mod write;

pub use error::{Error, Place};
pub use mesh::{Field, Group, Mesh, Polygons, second_order_nodes};
pub use pc2::PointCache;
pub use read::{Format, MAX_FILE_BYTES, MAX_POLYGON_CORNERS, parse, read};
pub use write::glb::Glb;
pub use write::obj::write_obj;
pub use write::vtu::{Vtu, write_pvd};
