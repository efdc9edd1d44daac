//! Which parts of two cells are closest to each other.
//!
//! Decisions are exact, so cells that share a feature agree about it. A tie goes to the feature of
//! lower dimension, and a collapsed cell acts as what it has collapsed to.

use glam::DVec3;

use crate::predicates::{cross_inside, inward, toward};

/// Edges with a smaller squared sine between them count as parallel.
pub const PARALLEL_SINE_SQUARED: f64 = 2.5e-16;

/// A part of a segment or triangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The vertex at this place in the cell.
    Corner(usize),
    /// The side from this corner to the next; of a segment, `Side(0)` is its interior.
    Side(usize),
    /// The interior of a triangle.
    Interior,
}

/// The part of a segment that is closest to `point`.
#[inline]
pub fn on_segment(point: DVec3, [a, b]: [DVec3; 2]) -> Part {
    match (toward(point, a, b), toward(point, b, a)) {
        (false, _) => Part::Corner(0),
        (true, false) => Part::Corner(1),
        (true, true) => Part::Side(0),
    }
}

/// The part of a triangle that is closest to `point`.
#[inline]
pub fn on_triangle(point: DVec3, [a, b, c]: [DVec3; 3]) -> Part {
    let forward = [
        toward(point, a, b),
        toward(point, b, c),
        toward(point, c, a),
    ];
    let backward = [
        toward(point, b, a),
        toward(point, c, b),
        toward(point, a, c),
    ];

    if let Some(corner) = (0..3).find(|&corner| !forward[corner] && !backward[(corner + 2) % 3]) {
        return Part::Corner(corner);
    }
    let turned = [[a, b, c], [b, c, a], [c, a, b]];
    let beyond = |&side: &usize| forward[side] && backward[side] && !inward(point, turned[side]);
    (0..3).find(beyond).map_or(Part::Interior, Part::Side)
}

/// Whether two segments are not parallel and their closest points lie strictly inside both.
#[inline]
pub fn segments_cross(first: [DVec3; 2], second: [DVec3; 2]) -> bool {
    let (u, v) = (first[1] - first[0], second[1] - second[0]);
    u.cross(v).length_squared() >= PARALLEL_SINE_SQUARED * u.length_squared() * v.length_squared()
        && cross_inside(first, second)
}

/// The closest parts of two segments. Parallel segments are closest at an end point.
pub fn on_segments(first: [DVec3; 2], second: [DVec3; 2]) -> [Part; 2] {
    if segments_cross(first, second) {
        return [Part::Side(0); 2];
    }
    let mut best = (f64::INFINITY, [Part::Corner(0); 2]);
    for end in 0..2 {
        let (distance_squared, part) = to_segment(first[end], second);
        if distance_squared < best.0 {
            best = (distance_squared, [Part::Corner(end), part]);
        }
        let (distance_squared, part) = to_segment(second[end], first);
        if distance_squared < best.0 {
            best = (distance_squared, [part, Part::Corner(end)]);
        }
    }
    best.1
}

#[inline]
fn to_segment(point: DVec3, segment: [DVec3; 2]) -> (f64, Part) {
    match on_segment(point, segment) {
        part @ Part::Corner(end) => (point.distance_squared(segment[end]), part),
        part => (line_distance_squared(point, segment), part),
    }
}

/// From a point to the infinite line through two others.
#[inline]
pub fn line_distance_squared(point: DVec3, [a, b]: [DVec3; 2]) -> f64 {
    (b - a).cross(point - a).length_squared() / (b - a).length_squared()
}

/// From a point to the infinite plane through three others.
#[inline]
pub fn plane_distance_squared(point: DVec3, [a, b, c]: [DVec3; 3]) -> f64 {
    let normal = (b - a).cross(c - a);
    normal.dot(point - a).powi(2) / normal.length_squared()
}

/// Between the infinite lines through two segments that are not parallel.
#[inline]
pub fn lines_distance_squared([a0, a1]: [DVec3; 2], [b0, b1]: [DVec3; 2]) -> f64 {
    let normal = (a1 - a0).cross(b1 - b0);
    normal.dot(b0 - a0).powi(2) / normal.length_squared()
}

/// From a point to a segment.
#[inline]
pub fn segment_distance_squared(point: DVec3, segment: [DVec3; 2]) -> f64 {
    to_segment(point, segment).0
}

/// From a point to a triangle.
pub fn triangle_distance_squared(point: DVec3, triangle: [DVec3; 3]) -> f64 {
    match on_triangle(point, triangle) {
        Part::Corner(corner) => point.distance_squared(triangle[corner]),
        Part::Side(side) => {
            line_distance_squared(point, [triangle[side], triangle[(side + 1) % 3]])
        }
        Part::Interior => plane_distance_squared(point, triangle),
    }
}

/// Between two segments.
pub fn segments_distance_squared(first: [DVec3; 2], second: [DVec3; 2]) -> f64 {
    match on_segments(first, second) {
        [Part::Corner(end), _] => segment_distance_squared(first[end], second),
        [_, Part::Corner(end)] => segment_distance_squared(second[end], first),
        _ => lines_distance_squared(first, second),
    }
}
