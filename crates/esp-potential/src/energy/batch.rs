//! Up to eight samples of one kind at the positions being evaluated, one per SIMD lane.

use contact_math::lanes::{LANES, Points};
use fearless_simd::{f64x8, mask64x8, prelude::*, u64x8};
use glam::DVec3;

use super::Context;
use super::distance::Distance;
use super::weight::Weight;
use crate::Site;

/// In place of a vertex, in a lane that has none.
pub(super) const ABSENT: u32 = u32::MAX;

/// The vertices of a feature in each lane: `[a, a, a]`, `[a, b, b]`, `[a, b, c]`, or all [`ABSENT`].
pub(super) type Features = [[u32; LANES]; 3];

pub(super) struct Batch<'a, S: Simd> {
    pub(super) simd: S,
    pub(super) context: &'a Context<'a>,
    /// Whether these are edge-edge samples.
    pub(super) crosses: bool,
    pub(super) point: Points<S>,
    /// Those of the smallest cell that holds the point, and then of the edge that it passes.
    pub(super) vertices: [[u32; LANES]; 4],
    /// The point as a combination of those.
    pub(super) coordinates: [f64x8<S>; 4],
    /// Where the vertices of edge-edge samples are.
    pub(super) ends: [Points<S>; 4],
    /// Of edge-edge samples.
    pub(super) weight: Weight<S>,
}

/// Runs of at most [`LANES`] items whose samples are all edge-edge ones, or all not.
pub(super) fn batches<T>(items: &[T], crosses: impl Fn(&T) -> bool) -> impl Iterator<Item = &[T]> {
    items
        .chunk_by(move |a, b| crosses(a) == crosses(b))
        .flat_map(|run| run.chunks(LANES))
}

/// The items of a batch, with the last repeated in the idle lanes.
#[cfg_attr(optimized, inline(always))]
pub(super) fn padded<'a, T, U>(items: &'a [T], part: impl Fn(&'a T) -> U) -> [U; LANES] {
    std::array::from_fn(|lane| part(&items[lane.min(items.len() - 1)]))
}

#[cfg_attr(optimized, inline(always))]
pub(super) fn widened<S: Simd>(simd: S, vertices: [u32; LANES]) -> u64x8<S> {
    u64x8::load_array(simd, vertices.map(u64::from))
}

impl<'a, S: Simd> Batch<'a, S> {
    /// To be placed before it is used.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn new(simd: S, context: &'a Context<'a>) -> Self {
        let point = Points::splat(simd, DVec3::ZERO);
        Self {
            simd,
            context,
            crosses: false,
            point,
            vertices: [[ABSENT; LANES]; 4],
            coordinates: [point.x; 4],
            ends: [point; 4],
            weight: Weight::new(simd),
        }
    }

    #[cfg_attr(optimized, inline(always))]
    pub(super) fn place(&mut self, sites: [Site; LANES]) {
        let (
            simd,
            Context {
                mesh,
                positions,
                parameters,
                ..
            },
        ) = (self.simd, *self.context);
        let (mut thickness, mut coordinates, mut points) =
            ([0.0; LANES], [[0.0; LANES]; 4], [DVec3::ZERO; LANES]);
        (self.crosses, self.vertices) = (sites[0].other_edge().is_some(), [[ABSENT; LANES]; 4]);
        for (lane, site) in sites.into_iter().enumerate() {
            if let Site::Crossing { edge, other } = site {
                let ends = [edge, other].map(|edge| mesh.edges()[edge as usize]);
                thickness[lane] = mesh.vertex_separation(ends[0][0], ends[1][0]);
                for (slot, &vertex) in ends.as_flattened().iter().enumerate() {
                    self.vertices[slot][lane] = vertex;
                }
            } else {
                let anchor = site.anchor(mesh, positions, parameters);
                points[lane] = anchor.point;
                for (slot, (&vertex, &weight)) in
                    anchor.vertices.iter().zip(&anchor.weights).enumerate()
                {
                    (self.vertices[slot][lane], coordinates[slot][lane]) = (vertex, weight);
                }
            }
        }
        for (slot, coordinates) in coordinates.into_iter().enumerate() {
            self.coordinates[slot] = f64x8::load_array(simd, coordinates);
        }
        if self.crosses {
            for slot in 0..4 {
                self.ends[slot] = Points::gather(simd, positions, self.vertices[slot]);
            }
            self.weight
                .place(self.context, self.ends, f64x8::load_array(simd, thickness));
            let [start, end, ..] = self.weight.lines().shares;
            (self.coordinates[0], self.coordinates[1]) = (start.weight, end.weight);
            self.point = self.ends[0] + (self.ends[1] - self.ends[0]) * end.weight;
        } else {
            self.point = Points::gather(simd, &points, std::array::from_fn(|lane| lane as u32));
        }
    }

    /// From a feature to the point. It is finite in the lanes that have none.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn distance(&self, features: &Features) -> Distance<S> {
        let simd = self.simd;
        let [a, b, c] = [
            widened(simd, features[0]),
            widened(simd, features[1]),
            widened(simd, features[2]),
        ];
        let (is_plane, is_absent): (mask64x8<S>, _) = (b.simd_ne(c), a.simd_eq(u64::from(ABSENT)));
        let mut corners = [self.point; 3];
        for (corner, vertices) in corners.iter_mut().zip(features) {
            let present = vertices.map(|vertex| if vertex == ABSENT { 0 } else { vertex });
            *corner = Points::gather(simd, self.context.positions, present);
        }
        corners[0] = Points::choose(is_absent, Points::splat(simd, DVec3::ZERO), corners[0]);
        let point = Points::choose(is_absent, Points::splat(simd, DVec3::X), self.point);
        Distance::to_point(point, corners, a.simd_ne(b) & !is_plane, is_plane)
    }
}
