//! Continuous collision detection for one pair of cells.
//!
//! Vertices move in straight lines from `start` to `end`. Each function returns a step in `(0, 1]`:
//! the fraction of that motion over which the pair is certain, rounding included, to stay further
//! apart than `separation`. The step is 1 unless the gap (distance less separation) falls below a
//! tenth of its first value, so a near miss may shorten it too.
//!
//! A face or edge of zero size acts as the segment or point that it has collapsed to.
//!
//! Every function fails on a coordinate that is not finite, on a negative separation, and with
//! [`DetectError::StartsTooClose`] if there is no gap at the start.

mod advance;
mod bounds;
mod earliest;
mod screen;

use contact_math::checks::check_points;
use contact_math::lanes::LANES;
use contact_mesh::MeshCells;

use crate::DetectError;
use crate::error::check_distance;
use crate::pair::cell_vertices;
use crate::path::Path;
pub use bounds::GapBounds;
pub(crate) use bounds::visit_near;
pub(crate) use earliest::Earliest;

/// For each corner of the set of vectors between two cells, the two vertices whose difference it
/// is. That set is a convex polygon, and corners are listed around it.
type Corners<const K: usize> = [[usize; 2]; K];

const FACE_VERTEX: Corners<3> = [[0, 3], [1, 3], [2, 3]];
const EDGE_EDGE: Corners<4> = [[0, 2], [1, 2], [1, 3], [0, 3]];
const EDGE_VERTEX: Corners<2> = [[0, 2], [1, 2]];
const VERTEX_VERTEX: Corners<1> = [[0, 1]];

/// The `N` vertices of each pair of a batch, `FIRST` of them in its first cell. Spare lanes repeat the last pair.
#[inline(always)]
fn lane_vertices<const FIRST: usize, const N: usize>(
    mesh: &MeshCells,
    batch: &[[u32; 2]],
) -> [[u32; N]; LANES] {
    let mut vertices = [[0; N]; LANES];
    for (lane, vertices) in vertices.iter_mut().enumerate() {
        let [first, second] = &batch[lane.min(batch.len() - 1)];
        vertices[..FIRST].copy_from_slice(cell_vertices(mesh, FIRST, first));
        vertices[FIRST..].copy_from_slice(cell_vertices(mesh, N - FIRST, second));
    }
    vertices
}

/// A triangle (the first three vertices) and a point.
///
/// # Errors
/// See the [module](self).
pub fn face_vertex(
    start: [[f64; 3]; 4],
    end: [[f64; 3]; 4],
    separation: f64,
) -> Result<f64, DetectError> {
    single(&start, &end, FACE_VERTEX, separation)
}

/// Two segments, each given by both its ends.
///
/// # Errors
/// See the [module](self).
pub fn edge_edge<const D: usize>(
    start: [[f64; D]; 4],
    end: [[f64; D]; 4],
    separation: f64,
) -> Result<f64, DetectError> {
    single(&start, &end, EDGE_EDGE, separation)
}

/// A segment (the first two vertices) and a point.
///
/// # Errors
/// See the [module](self).
pub fn edge_vertex<const D: usize>(
    start: [[f64; D]; 3],
    end: [[f64; D]; 3],
    separation: f64,
) -> Result<f64, DetectError> {
    single(&start, &end, EDGE_VERTEX, separation)
}

/// Two points.
///
/// # Errors
/// See the [module](self).
pub fn vertex_vertex<const D: usize>(
    start: [[f64; D]; 2],
    end: [[f64; D]; 2],
    separation: f64,
) -> Result<f64, DetectError> {
    single(&start, &end, VERTEX_VERTEX, separation)
}

fn single<const D: usize, const K: usize>(
    start: &[[f64; D]],
    end: &[[f64; D]],
    corners: Corners<K>,
    separation: f64,
) -> Result<f64, DetectError> {
    check_points("start", start, start.len())?;
    check_points("end", end, start.len())?;
    check_distance("separation", separation)?;
    let paths = corners.map(|ends| ends.map(|v| Path::new(start[v], end[v])));
    match advance::safe_step(paths, separation, 1.0) {
        0.0 => Err(DetectError::StartsTooClose { separation }),
        step => Ok(step),
    }
}

/// The share of its first gap that a pair keeps.
const KEPT_GAP: f64 = 0.09;

/// Rounding per unit of the largest coordinate or of the separation. It covers the differences,
/// dot products and division made here, and the caller's `start + t (end - start)`.
pub(crate) const ROUNDING: f64 = 36.0 * f64::EPSILON;
