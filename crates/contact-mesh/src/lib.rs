//! The surface that contact acts on: triangles, rods and particles in 2D or 3D, with their rest
//! measures, bodies, thickness, obstacle flags and collision filter.
//!
//! ```
//! use contact_mesh::{Boundary, CollisionMesh};
//!
//! let nodes = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
//! let boundary = Boundary::of_tetrahedra(nodes.len(), &[[0, 1, 2, 3]])?;
//! let surface = boundary.map().apply(&nodes)?;
//! let mesh = CollisionMesh::builder(&surface).faces(boundary.cells()).build()?;
//! assert_eq!((mesh.faces().len(), mesh.edges().len()), (4, 6));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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
