//! Where a tree gets its boxes from, a leaf at a time.

use fearless_simd::{Level, dispatch, f32x16, f64x8, mask64x8, prelude::*};

use crate::Aabb;
use crate::frame::{Frame, LIMIT};
use crate::node::{Labels, Node};

/// Leaves to load at once. They stay in the first-level cache.
pub(crate) const BATCH: usize = 16;

pub(crate) trait Source<const D: usize>: Sync {
    fn frame(&self) -> Frame<D>;

    /// Gives every lane the box of its id, and returns whether all were finite and ordered.
    /// A source that has tags also fills `tags`, unless that is empty.
    fn load(&self, level: Level, leaves: &mut [Node<D>], tags: &mut [Labels]) -> bool;
}

/// The caller's boxes, of which there is at least one.
pub(crate) struct Boxes<'a, const D: usize> {
    boxes: &'a [Aabb<D>],
    frame: Frame<D>,
}

impl<'a, const D: usize> Boxes<'a, D> {
    pub(crate) fn new(boxes: &'a [Aabb<D>]) -> Self {
        Self {
            boxes,
            frame: Frame::amid(boxes.len(), |place| boxes[place]),
        }
    }

    #[inline(always)]
    fn load_with<S: Simd>(&self, simd: S, leaves: &mut [Node<D>]) -> bool {
        let mut valid = mask64x8::splat(simd, true);
        for leaf in leaves {
            let (low, high) = (
                self.columns(simd, &leaf.ids[..8]),
                self.columns(simd, &leaf.ids[8..]),
            );
            for k in 0..D {
                valid &= is_interval(low[k], low[D + k]) & is_interval(high[k], high[D + k]);
                leaf.min[k] = narrow(low[k], high[k], self.frame.origin[k]).into();
                leaf.max[k] = narrow(low[D + k], high[D + k], self.frame.origin[k]).into();
            }
        }
        valid.all_true()
    }

    /// Of eight boxes, the lower bounds on each axis and then the upper ones.
    #[inline(always)]
    fn columns<S: Simd>(&self, simd: S, ids: &[u32]) -> [f64x8<S>; 8] {
        let mut rows = [f64x8::splat(simd, 0.0); 8];
        for lane in 0..8 {
            let (aabb, mut row) = (&self.boxes[ids[lane] as usize], [0.0; 8]);
            row[..D].copy_from_slice(&aabb.min());
            row[D..2 * D].copy_from_slice(&aabb.max());
            rows[lane] = f64x8::simd_from(simd, row);
        }
        transpose(rows)
    }
}

impl<const D: usize> Source<D> for Boxes<'_, D> {
    fn frame(&self) -> Frame<D> {
        self.frame
    }

    fn load(&self, level: Level, leaves: &mut [Node<D>], _: &mut [Labels]) -> bool {
        dispatch!(level, simd => self.load_with(simd, leaves))
    }
}

/// From records of eight numbers, laid end to end, to one vector for each field.
#[inline(always)]
pub fn transpose<S: Simd, V: SimdBase<S>>(mut vectors: [V; 8]) -> [V; 8] {
    for _ in 0..3 {
        let before = vectors;
        for i in 0..4 {
            (vectors[i], vectors[i + 4]) = before[2 * i].deinterleave(before[2 * i + 1]);
        }
    }
    vectors
}

#[inline(always)]
fn is_interval<S: Simd>(min: f64x8<S>, max: f64x8<S>) -> mask64x8<S> {
    min.simd_ge(f64::MIN) & min.simd_le(max) & max.simd_le(f64::MAX)
}

/// [`Frame::point`] for one axis of sixteen points.
#[inline(always)]
fn narrow<S: Simd>(low: f64x8<S>, high: f64x8<S>, origin: f64) -> f32x16<S> {
    (low - origin).narrow(high - origin).max(-LIMIT).min(LIMIT)
}
