//! Tests through the public API.

mod common;
mod hull;
mod mass;
mod mesh;
mod point_distance;
