//! Tests through the public API.

mod model;
