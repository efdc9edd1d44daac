//! Tests through the public API.

mod meshing;
mod model;
