//! Readers and writers for mesh files. Vertices keep the file's order, numbered from 0.
//!
//! ```
//! use mesh_formats::{Format, parse};
//!
//! let square = parse(b"v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n", Format::Obj)?;
//! assert_eq!(square.triangles, [[0, 1, 2], [0, 2, 3]]);
//! # Ok::<(), mesh_formats::Error>(())
//! ```

mod error;
mod mesh;
mod pc2;
mod read;
mod write;

pub use error::{Error, Place};
pub use mesh::{Field, Group, Mesh, Polygons};
pub use pc2::PointCache;
pub use read::{Format, MAX_FILE_BYTES, MAX_POLYGON_CORNERS, parse, read};
pub use write::glb::Glb;
pub use write::obj::write_obj;
pub use write::vtu::{Vtu, write_pvd};
