//! Tests through the public API.

mod checks;
mod fill;
mod shapes;
mod union;
