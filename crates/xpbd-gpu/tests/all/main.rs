//! The real shaders, on whatever adapter there is.

mod acceptance;
mod common;
mod failures;
mod parity;
mod precision;
mod spheres;
