//! Surfaces of revolution about z.

use std::f64::consts::{PI, TAU};

use glam::DVec2;

use super::{Mesh, check_size};
use crate::{Error, error};

/// Sides of an inscribed polygon that stays within `share` of `max_error` of its circle: a multiple
/// of four, so that it touches the bounding box. The gap is `2 r sin²(π / 2n)`.
pub(crate) fn circle_sides(radius: f64, max_error: f64, share: f64) -> Result<usize, Error> {
    let gap = share * error::positive("max_error", max_error)?;
    let sides = (PI / (2.0 * (gap / (2.0 * radius)).sqrt().min(1.0).asin())).ceil();
    check_size(sides, max_error)?;
    Ok((sides as usize).next_multiple_of(4).max(8))
}

/// Turns a profile of (distance from the axis, z) that runs from the lower pole to the upper one.
pub(crate) fn revolve(profile: &[DVec2], sides: usize, max_error: f64) -> Result<Mesh, Error> {
    let rings = profile.len() - 2;
    check_size(rings as f64 * sides as f64 + 2.0, max_error)?;
    let mut positions = vec![[0.0, 0.0, profile[0].y], [0.0, 0.0, profile[rings + 1].y]];
    for point in &profile[1..=rings] {
        let on_ring = |side: usize| {
            (DVec2::from_angle(TAU * side as f64 / sides as f64) * point.x)
                .extend(point.y)
                .to_array()
        };
        positions.extend((0..sides).map(on_ring));
    }
    let vertex = |ring: usize, side: usize| (2 + ring * sides + side % sides) as u32;
    let mut triangles = Vec::with_capacity(2 * rings * sides);
    for side in 0..sides {
        triangles.push([0, vertex(0, side + 1), vertex(0, side)]);
        for ring in 1..rings {
            triangles.push([
                vertex(ring - 1, side),
                vertex(ring - 1, side + 1),
                vertex(ring, side + 1),
            ]);
            triangles.push([
                vertex(ring - 1, side),
                vertex(ring, side + 1),
                vertex(ring, side),
            ]);
        }
        triangles.push([1, vertex(rings - 1, side), vertex(rings - 1, side + 1)]);
    }
    Ok(Mesh::new(positions, triangles))
}
