//! Tests of the public API.

mod boundary;
mod cells;
mod errors;
mod surface_map;

/// The corners of the unit square in the plane z = 0, then a point above it.
const POINTS: [[f64; 3]; 5] = [
    [0.0, 0.0, 0.0],
    [1.0, 0.0, 0.0],
    [1.0, 1.0, 0.0],
    [0.0, 1.0, 0.0],
    [0.0, 0.0, 2.0],
];
const SQUARE: [[u32; 3]; 2] = [[0, 1, 2], [0, 2, 3]];
