//! Tests through the public API.

mod casts;
mod common;
mod defects;
mod distance;
mod hull;
mod mass;
mod mesh;
mod patch;
mod point_distance;
mod support_set;
mod usage;
