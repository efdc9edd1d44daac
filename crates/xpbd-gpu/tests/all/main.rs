//! The real shaders, on whatever adapter there is.

mod acceptance;
mod common;
mod degenerate;
mod failures;
mod friction;
mod parity;
mod portability;
mod precision;
mod spheres;
