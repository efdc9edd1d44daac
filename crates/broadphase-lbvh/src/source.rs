//! Where a tree gets its boxes from, a leaf at a time.

use fearless_simd::{Level, dispatch, f32x16, f64x8, prelude::*};
use rayon::prelude::*;

use crate::frame::{Frame, LIMIT};
use crate::node::{Labels, Node};
use crate::{Aabb, BvhError};

/// Boxes worth a task of their own.
const GRAIN: usize = 8192;
/// Leaves to load at once. They stay in the first-level cache.
pub(crate) const BATCH: usize = 16;

pub(crate) trait Source<const D: usize>: Sync {
    fn frame(&self) -> Frame<D>;

    /// Gives every lane the box of its id. A source that has tags also fills `tags`, unless that is
    /// empty.
    fn load(&self, level: Level, leaves: &mut [Node<D>], tags: &mut [Labels]);
}

/// The caller's boxes, of which there is at least one.
pub(crate) struct Boxes<'a, const D: usize> {
    boxes: &'a [Aabb<D>],
    frame: Frame<D>,
}

impl<'a, const D: usize> Boxes<'a, D> {
    /// Checks the boxes. Reading them in order also brings them into the cache far sooner than
    /// the leaves' scattered reads would.
    pub(crate) fn new(level: Level, boxes: &'a [Aabb<D>]) -> Result<Self, BvhError> {
        let look_sound = |part| dispatch!(level, _ => have_finite_sizes(part));
        if !boxes.par_chunks(GRAIN).all(look_sound) {
            boxes
                .iter()
                .enumerate()
                .try_for_each(|(index, aabb)| match aabb {
                    _ if !aabb.is_finite() => Err(BvhError::NotFinite { index }),
                    _ if !aabb.is_ordered() => Err(BvhError::Inverted { index }),
                    _ => Ok(()),
                })?;
        }
        Ok(Self {
            boxes,
            frame: Frame::amid(boxes.len(), |place| boxes[place]),
        })
    }

    #[inline(always)]
    fn load_with<S: Simd>(&self, simd: S, leaves: &mut [Node<D>]) {
        for leaf in leaves {
            let (low, high) = (
                self.columns(simd, &leaf.ids[..8]),
                self.columns(simd, &leaf.ids[8..]),
            );
            for k in 0..D {
                leaf.min[k] = narrow(low[k], high[k], self.frame.origin[k]).into();
                leaf.max[k] = narrow(low[D + k], high[D + k], self.frame.origin[k]).into();
            }
        }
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

    fn load(&self, level: Level, leaves: &mut [Node<D>], _: &mut [Labels]) {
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
fn have_finite_sizes<const D: usize>(boxes: &[Aabb<D>]) -> bool {
    // As bits, negative numbers and NaN rank above infinity.
    let mut highest = 0;
    for aabb in boxes {
        for k in 0..D {
            highest = highest.max((aabb.max()[k] - aabb.min()[k]).to_bits());
        }
    }
    highest < f64::INFINITY.to_bits()
}

/// [`Frame::point`] for one axis of sixteen points.
#[inline(always)]
fn narrow<S: Simd>(low: f64x8<S>, high: f64x8<S>, origin: f64) -> f32x16<S> {
    (low - origin).narrow(high - origin).max(-LIMIT).min(LIMIT)
}
