//! The built-in bounded shapes other than hulls and spheres.

mod axial;
mod capsule;
mod cone;
mod cuboid;
mod cylinder;
mod ellipsoid;
mod rounded;
mod triangle;

pub use capsule::Capsule;
pub use cone::Cone;
pub use cuboid::Cuboid;
pub use cylinder::Cylinder;
pub use ellipsoid::Ellipsoid;
pub use rounded::Rounded;
pub use triangle::Triangle;
