//! The range of a barrier, for a whole model or for each pair of bodies.

use std::collections::BTreeMap;

use contact_detect::{Candidates, Detector, Search};
use contact_mesh::CollisionMesh;
use contact_model::spacing::gap;
use deformable_model::{BodyKind, BodyLayout, Model, Source};
use glam::DVec3;

use crate::settings::{least_size, size};

/// The default range, over the size of a moving body.
pub(super) const RELATIVE_RANGE: f64 = 1e-3;
/// Likewise for bodies that were placed flush, which have to be moved apart by it.
const FLUSH: f64 = 5e-6;
/// Pairs share the least of their ranges, and a stiffness, unless the ranges differ by this factor.
const SPREAD: f64 = 1.5;

/// A contact range in metres that suits all of `model`: a thousandth of the smallest moving body's
/// size, but at most half the least gap between cells of one body at rest.
///
/// So it is below every solid's thinnest part, and no body at rest is in contact with itself.
pub fn default_range(model: &Model) -> f64 {
    let by_size = RELATIVE_RANGE * least_size(model);
    by_size.min(least_rest_gap(&model.surface().mesh, 2.0 * by_size) / 2.0)
}

/// The least positive gap within one body at rest, or `reach` if that is less.
pub(super) fn least_rest_gap(mesh: &CollisionMesh, reach: f64) -> f64 {
    let gaps = least_gaps(mesh, mesh.rest_positions(), reach).into_iter();
    gaps.filter(|([a, b], _)| a == b)
        .fold(reach, |least, (_, gap)| least.min(gap))
}

/// For each pair of bodies within `reach`. Cells of one body that touch do not count.
fn least_gaps(mesh: &CollisionMesh, points: &[[f64; 3]], reach: f64) -> BTreeMap<[usize; 2], f64> {
    let (mut candidates, mut gaps) = (Candidates::default(), BTreeMap::new());
    // Positions that cannot be searched are refused when the solver starts.
    let _ = Detector::default().find(mesh, points, Search::new(reach), &mut candidates);
    for pair in candidates.iter() {
        let [a, b] = pair
            .vertices(mesh)
            .map(|cell| mesh.bodies()[cell[0] as usize] as usize);
        let gap = gap(mesh, points, pair);
        if a != b || gap > 0.0 {
            let least = gaps.entry([a.min(b), a.max(b)]).or_insert(gap);
            *least = gap.min(*least);
        }
    }
    gaps
}

/// Sorts the pairs of a body and a body or plane into a few classes, each with one range.
pub(super) struct Classes {
    /// Rising.
    pub(super) ranges: Vec<f64>,
    /// That of bodies which were placed flush.
    pub(super) flush: f64,
    /// By body; infinite for an obstacle.
    own: Vec<f64>,
    /// Of the pairs that start with less room than that.
    narrowed: BTreeMap<(usize, Source), f64>,
}

impl Classes {
    pub(super) fn single(model: &Model, range: f64) -> Self {
        Self {
            ranges: vec![range],
            flush: range,
            own: vec![range; model.bodies().len()],
            narrowed: BTreeMap::new(),
        }
    }

    /// A pair's range follows from its smaller moving body, and from the gap that it has at `start`.
    pub(super) fn by_pair(model: &Model, mesh: &CollisionMesh, start: &[[f64; 3]]) -> Self {
        let own = |body: &BodyLayout| {
            if body.mass > 0.0 {
                RELATIVE_RANGE * size(model, body)
            } else {
                f64::INFINITY
            }
        };
        let (own, flush): (Vec<_>, _) = (
            model.bodies().iter().map(own).collect(),
            FLUSH * least_size(model),
        );
        let mut ranges = own.clone();
        // The largest body's own range is of no use if it is rigid, and there is nothing larger to touch.
        let largest = (0..own.len()).max_by(|&a, &b| own[a].total_cmp(&own[b]));
        if let Some(body) = largest.filter(|&body| {
            model.planes().is_empty() && model.scene().bodies[body].kind == BodyKind::Rigid
        }) {
            ranges.swap_remove(body);
        }
        ranges.retain(|range| range.is_finite());
        let widest = ranges.iter().copied().fold(flush, f64::max);
        let within = least_gaps(mesh, mesh.rest_positions(), 2.0 * widest)
            .into_iter()
            .filter(|([a, b], _)| a == b);
        let between = least_gaps(mesh, start, widest)
            .into_iter()
            .filter(|([a, b], _)| a != b);
        let of_bodies = within
            .map(|(pair, gap)| (pair, gap / 2.0))
            .chain(between.map(|(pair, gap)| (pair, gap.max(flush))));
        let mut narrowed: BTreeMap<_, _> = of_bodies
            .filter(|&([a, b], range)| range < own[a].min(own[b]))
            .map(|([a, b], range)| ((a, Source::Body(b)), range))
            .collect();
        for (index, plane) in model.planes().iter().enumerate() {
            for (&point, &body) in start.iter().zip(mesh.bodies()) {
                let body = body as usize;
                let gap = DVec3::from(point).dot(plane.normal.into())
                    - plane.d
                    - mesh.half_thicknesses()[body];
                if gap < own[body] && own[body].is_finite() {
                    let range = narrowed
                        .entry((body, Source::Plane(index)))
                        .or_insert(own[body]);
                    *range = range.min(gap.max(flush));
                }
            }
        }
        ranges.extend(
            narrowed
                .values()
                .chain(ranges.is_empty().then_some(&flush))
                .collect::<Vec<_>>(),
        );
        ranges.sort_by(f64::total_cmp);
        ranges.dedup_by(|later, first| *later < SPREAD * *first);
        Self {
            ranges,
            flush,
            own,
            narrowed,
        }
    }

    pub(super) fn of(&self, body: usize, other: Source) -> usize {
        let (key, usual) = match other {
            Source::Body(other) => (
                (body.min(other), Source::Body(body.max(other))),
                self.own[body].min(self.own[other]),
            ),
            _ => ((body, other), self.own[body]),
        };
        let range = self.narrowed.get(&key).copied().unwrap_or(usual);
        self.ranges
            .partition_point(|&least| least <= range)
            .saturating_sub(1)
    }
}
