//! The built-in shapes other than hulls.

mod axial;
mod capsule;
mod cone;
mod cuboid;
mod cylinder;
mod ellipsoid;
mod rounded;
mod sphere;
mod triangle;
mod unbounded;

pub use capsule::Capsule;
pub use cone::Cone;
pub use cuboid::Cuboid;
pub use cylinder::Cylinder;
pub use ellipsoid::Ellipsoid;
pub use rounded::Rounded;
pub use sphere::Sphere;
pub use triangle::Triangle;
pub(crate) use unbounded::Slab;
pub use unbounded::{HalfSpace, Plane};
