//! Dismisses candidate pairs that are out of range, eight at a time.
//!
//! Along any direction, the gap between two cells' shadows is a lower bound on their distance. So an
//! approximate closest direction can cost speed, but cannot lose a pair.

use contact_math::lanes::{LANES, Points, Vector};
use contact_mesh::MeshCells;
use fearless_simd::{Level, dispatch, f64x8, mask64x8, prelude::*};
use glam::DVec3;

/// Covers the rounding of the bound, for cells up to a billion times the range.
pub const MARGIN: f64 = 1.0 + 1e-6;

/// Calls `visit` on the `[face, vertex]` pairs whose gap may be below `range`.
pub fn face_vertex(
    mesh: &MeshCells,
    positions: &[DVec3],
    range: f64,
    pairs: &[[u32; 2]],
    visit: &mut dyn FnMut([u32; 2]),
) {
    dispatch!(Level::new(), simd => sift::<_, true>(simd, mesh, positions, range, pairs, visit));
}

/// Calls `visit` on the pairs of edges whose gap may be below `range`.
pub fn edge_edge(
    mesh: &MeshCells,
    positions: &[DVec3],
    range: f64,
    pairs: &[[u32; 2]],
    visit: &mut dyn FnMut([u32; 2]),
) {
    dispatch!(Level::new(), simd => sift::<_, false>(simd, mesh, positions, range, pairs, visit));
}

#[inline(always)]
fn sift<S: Simd, const FACE: bool>(
    simd: S,
    mesh: &MeshCells,
    positions: &[DVec3],
    range: f64,
    pairs: &[[u32; 2]],
    visit: &mut dyn FnMut([u32; 2]),
) {
    for batch in pairs.chunks(LANES) {
        let (mut vertices, mut reach) = ([[0; LANES]; 4], [0.0; LANES]);
        for (lane, &[first, second]) in batch.iter().enumerate() {
            let stencil = if FACE {
                let [a, b, c] = mesh.faces()[first as usize];
                [a, b, c, second]
            } else {
                let ([a, b], [c, d]) =
                    (mesh.edges()[first as usize], mesh.edges()[second as usize]);
                [a, b, c, d]
            };
            [
                vertices[0][lane],
                vertices[1][lane],
                vertices[2][lane],
                vertices[3][lane],
            ] = stencil;
            reach[lane] = (range + mesh.vertex_separation(stencil[0], stencil[3])) * MARGIN;
        }
        let origin = Vector::gather(simd, positions, vertices[0]);
        let b = Vector::gather(simd, positions, vertices[1]) - origin;
        let c = Vector::gather(simd, positions, vertices[2]) - origin;
        let d = Vector::gather(simd, positions, vertices[3]) - origin;
        let reach = f64x8::load_array(simd, reach);
        let far = if FACE {
            far_from_triangle(d, b, c, reach)
        } else {
            far_from_segment([c, d], b, reach)
        };
        let mut near = !far.to_bitmask() & ((1 << batch.len()) - 1);
        while near != 0 {
            visit(batch[near.trailing_zeros() as usize]);
            near &= near - 1;
        }
    }
}

/// `numerator / denominator` within `[0, 1]`, for a denominator that may be zero.
#[inline(always)]
fn unit_ratio<S: Simd>(numerator: f64x8<S>, denominator: f64x8<S>) -> f64x8<S> {
    let zero = f64x8::splat(numerator.token(), 0.0);
    numerator.max(zero).min(denominator) / (denominator + f64::MIN_POSITIVE)
}

/// Whether `gap / |direction| > reach`.
#[inline(always)]
fn exceeds<S: Simd>(gap: f64x8<S>, direction: Points<S>, reach: f64x8<S>) -> mask64x8<S> {
    (gap * gap.abs()).simd_gt(reach * reach * direction.length_squared())
}

/// From the closest point of the segment from the origin to `edge`, to `point`.
#[inline(always)]
fn off_segment<S: Simd>(point: Points<S>, edge: Points<S>) -> Points<S> {
    point - edge * unit_ratio(point.dot(edge), edge.length_squared())
}

/// From the closest point of the sides of the triangle with the corners 0, `u` and `v`, to `point`.
#[inline(always)]
fn off_sides<S: Simd>(point: Points<S>, u: Points<S>, v: Points<S>) -> Points<S> {
    let mut direction = off_segment(point, u);
    for other in [off_segment(point, v), off_segment(point - u, v - u)] {
        direction = Points::choose(
            other.length_squared().simd_lt(direction.length_squared()),
            other,
            direction,
        );
    }
    direction
}

/// A direction that parts `point` from the triangle with the corners 0, `u` and `v` about as well as any.
#[inline(always)]
pub fn triangle_to_point<S: Simd>(point: Points<S>, u: Points<S>, v: Points<S>) -> Points<S> {
    let (direction, normal) = (off_sides(point, u, v), u.cross(v));
    let zero = f64x8::splat(point.x.token(), 0.0);
    let beside = direction.dot(point) - direction.dot(u).max(direction.dot(v)).max(zero);
    let is_over = beside.simd_lt(direction.length_squared() * 0.999);
    Points::choose(is_over, normal * normal.dot(point), direction)
}

/// Likewise for a segment, from another that runs from the origin to `u`.
#[inline(always)]
pub fn segment_to_segment<S: Simd>([start, end]: [Points<S>; 2], u: Points<S>) -> Points<S> {
    let v = end - start;
    let normal = u.cross(v);
    let on_u = u * unit_ratio(normal.dot(start.cross(v)), normal.length_squared());
    off_segment(on_u - off_segment(on_u - start, v), u)
}

/// Where `point` is provably beyond `reach` of the triangle with the corners 0, `u` and `v`.
#[inline(always)]
pub fn far_from_triangle<S: Simd>(
    point: Points<S>,
    u: Points<S>,
    v: Points<S>,
    reach: f64x8<S>,
) -> mask64x8<S> {
    let direction = off_sides(point, u, v);
    let zero = f64x8::splat(reach.token(), 0.0);
    let beside = direction.dot(point) - direction.dot(u).max(direction.dot(v)).max(zero);
    let normal = u.cross(v);
    let above = normal.dot(point).abs() - normal.dot(u).abs().max(normal.dot(v).abs());
    exceeds(beside, direction, reach) | exceeds(above, normal, reach)
}

/// Likewise for a segment, and another that runs from the origin to `u`.
#[inline(always)]
pub fn far_from_segment<S: Simd>(
    [start, end]: [Points<S>; 2],
    u: Points<S>,
    reach: f64x8<S>,
) -> mask64x8<S> {
    let direction = segment_to_segment([start, end], u);
    let zero = f64x8::splat(reach.token(), 0.0);
    exceeds(
        direction.dot(start).min(direction.dot(end)) - direction.dot(u).max(zero),
        direction,
        reach,
    )
}
