//! Tests of the public API.

mod friction;
mod half_space;
mod ipc;
