//! Tests of the public API.

mod ipc;
