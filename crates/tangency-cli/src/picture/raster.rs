//! A depth buffer that keeps the index of the nearest cell at each sample.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::cell::on_capsule;

pub(super) const NOTHING: u32 = u32::MAX;

pub(super) struct Raster {
    pub(super) size: [usize; 2],
    /// Larger is nearer, and minus infinity is nothing.
    pub(super) depths: Vec<f32>,
    pub(super) cells: Vec<u32>,
}

impl Raster {
    pub(super) fn new(size: [usize; 2]) -> Self {
        Self {
            size,
            depths: vec![f32::NEG_INFINITY; size[0] * size[1]],
            cells: vec![NOTHING; size[0] * size[1]],
        }
    }

    pub(super) fn clear(&mut self) {
        self.depths.fill(f32::NEG_INFINITY);
        self.cells.fill(NOTHING);
    }

    /// The samples along `axis` whose centres lie from `low` to `high`.
    fn span(&self, axis: usize, low: f32, high: f32) -> Range<usize> {
        let [start, end] = [low, high].map(|x| ((x + 0.5) as u32 as usize).min(self.size[axis]));
        start..end.max(start)
    }

    /// Offers `cell` to the samples of row `y` between two abscissae, at the `depth` of each.
    fn offer(&mut self, cell: u32, y: usize, [left, right]: [f32; 2], depth: impl Fn(f32) -> f32) {
        let (span, row) = (self.span(0, left, right), y * self.size[0]);
        let places = row + span.start..row + span.end;
        let held = self.depths[places.clone()]
            .iter_mut()
            .zip(&mut self.cells[places]);
        for (x, (nearest, owner)) in (span.start as i32..).zip(held) {
            let depth = depth(x as f32 + 0.5);
            // Without a branch, so that it is vectorised.
            (*nearest, *owner) = if depth > *nearest {
                (depth, cell)
            } else {
                (*nearest, *owner)
            };
        }
    }

    pub(super) fn triangle(&mut self, cell: u32, mut corners: [Vec3; 3]) {
        // Both triangles of an edge then cross it at the same places, and leave no gap.
        corners.sort_unstable_by(|a, b| a.y.total_cmp(&b.y));
        let [top, middle, bottom] = corners;
        let normal = (middle - top).cross(bottom - top);
        let slope = -normal.xy() / normal.z;
        if !slope.is_finite() {
            return;
        }
        let edge = |from: Vec3, to: Vec3| {
            let lean = (to.x - from.x) / (to.y - from.y);
            move |y: f32| from.x + lean * (y - from.y)
        };
        let long = edge(top, bottom);
        for (from, to) in [(top, middle), (middle, bottom)] {
            let short = edge(from, to);
            for row in self.span(1, from.y, to.y) {
                let y = row as f32 + 0.5;
                let (ends, depth) = (
                    [long(y).min(short(y)), long(y).max(short(y))],
                    top.z + slope.y * (y - top.y),
                );
                self.offer(cell, row, ends, |x| depth + slope.x * (x - top.x));
            }
        }
    }

    /// The points within `radius` samples of a segment.
    pub(super) fn capsule(&mut self, cell: u32, ends @ [from, to]: [Vec3; 2], radius: f32) {
        let (low, high) = (from.min(to) - radius, from.max(to) + radius);
        for row in self.span(1, low.y, high.y) {
            self.offer(cell, row, [low.x, high.x], |x| {
                let (along, offset) = on_capsule(ends, radius, Vec2::new(x, row as f32 + 0.5));
                if offset.z > 0.0 {
                    from.lerp(to, along).z + offset.z
                } else {
                    f32::NEG_INFINITY
                }
            });
        }
    }
}
