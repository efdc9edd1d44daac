//! Distances between the cells of a pair.

use contact_math::closest::{
    segment_distance_squared, segments_distance_squared, triangle_distance_squared,
};
use contact_mesh::MeshCells;
use glam::DVec3;

use crate::Pair;

/// The nearest pair of a candidate set.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClosestPair {
    /// The squared distance between the two cells, without regard to thickness.
    pub distance_squared: f64,
    /// The cells. Of several as near, the first in the order of [`Pair`].
    pub pair: Pair,
}

#[inline]
pub(crate) fn distance_squared(
    mesh: &MeshCells,
    pair: Pair,
    position: impl Fn(u32) -> DVec3,
) -> f64 {
    match pair.vertices(mesh) {
        [&[a, b, c], &[p]] => triangle_distance_squared(position(p), [a, b, c].map(position)),
        [&[a, b], &[p, q]] => {
            segments_distance_squared([a, b].map(&position), [p, q].map(&position))
        }
        [&[a, b], &[p]] => segment_distance_squared(position(p), [a, b].map(position)),
        [&[a], &[p]] => position(a).distance_squared(position(p)),
        _ => unreachable!("no contact pairing is of this kind"),
    }
}
