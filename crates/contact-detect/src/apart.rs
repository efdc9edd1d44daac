//! Dismisses pairs of a face and an edge that a plane clearly separates, eight at a time.
//!
//! Any direction proves it if the two shadows on it are further apart than their rounding, so the
//! directions themselves need not be accurate.

use std::ops::ControlFlow;

use contact_math::lanes::{self, LANES};
use contact_mesh::MeshCells;
use fearless_simd::{Level, dispatch, f64x8, mask64x8, prelude::*};

use crate::path::{Path, Paths};

type Vector<S> = lanes::Vector<f64x8<S>>;
type Visit<'a> = &'a dyn Fn([u32; 2]) -> ControlFlow<()>;

/// Hands `visit` the `[face, edge]` pairs that may touch at the start of the paths, until it breaks.
pub(crate) fn visit_doubtful(
    mesh: &MeshCells,
    paths: &[Path],
    pairs: &[[u32; 2]],
    visit: Visit<'_>,
) -> ControlFlow<()> {
    dispatch!(Level::new(), simd => sift(simd, mesh, paths, pairs, visit))
}

#[inline(always)]
fn sift<S: Simd>(
    simd: S,
    mesh: &MeshCells,
    paths: &[Path],
    pairs: &[[u32; 2]],
    visit: Visit<'_>,
) -> ControlFlow<()> {
    for batch in pairs.chunks(LANES) {
        let mut vertices = [[0; 5]; LANES];
        for (lane, vertices) in vertices.iter_mut().enumerate() {
            let [face, edge] = batch[lane.min(batch.len() - 1)];
            let ([a, b, c], [p, q]) = (mesh.faces()[face as usize], mesh.edges()[edge as usize]);
            *vertices = [b, c, p, q, a];
        }
        let origin = Paths::gather(simd, paths, &vertices, 4).start;
        let (mut points, mut extent) = ([origin; 4], f64x8::splat(simd, 0.0));
        for (corner, point) in points.iter_mut().enumerate() {
            *point = Paths::gather(simd, paths, &vertices, corner).start - origin;
            extent = extent
                .max(point.x.abs())
                .max(point.y.abs().max(point.z.abs()));
        }
        let [b, c, p, q] = points;
        let normal = b.cross(c);
        let mut apart = separates(normal, points, extent);
        // Neighbours in a flat part lie in one plane.
        for side in [b, c, c - b, q - p] {
            if apart.all_true() {
                break;
            }
            apart |= separates(normal.cross(side), points, extent);
        }
        if !apart.all_true() {
            (0..batch.len())
                .filter(|&lane| !apart.test(lane))
                .try_for_each(|lane| visit(batch[lane]))?;
        }
    }
    ControlFlow::Continue(())
}

/// For the triangle `0bc` and the segment `pq`, none of whose coordinates exceeds `extent`.
#[inline(always)]
fn separates<S: Simd>(
    axis: Vector<S>,
    [b, c, p, q]: [Vector<S>; 4],
    extent: f64x8<S>,
) -> mask64x8<S> {
    // Two shadows of four roundings each, and their difference. It overflows before they do.
    let size = (axis.x.abs() + axis.y.abs() + axis.z.abs()) * extent * 4.0;
    let rounding = size * (2.0 * f64::EPSILON) + f64::MIN_POSITIVE;
    let [b, c, p, q] = [axis.dot(b), axis.dot(c), axis.dot(p), axis.dot(q)];
    let (above, below) = (p.min(q) - b.max(c).max(0.0), b.min(c).min(0.0) - p.max(q));
    above.max(below).simd_gt(rounding)
}
