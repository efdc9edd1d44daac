//! The real shaders, on whatever adapter there is.

mod acceptance;
mod common;
mod controls;
mod degenerate;
mod failures;
mod friction;
mod laws;
mod parity;
mod portability;
mod precision;
mod spheres;
