//! From the caller's `f64` coordinates to a tree's `f32` ones.
//!
//! The map `x -> clamp(f32(x - origin))` never decreases, so `a <= b` survives it and closed boxes
//! that overlap still do. Only a comparison between two different origins needs a margin.

use std::array::from_fn;

use fearless_simd::{f32x16, prelude::*};

use crate::Aabb;
use crate::node::{Bounds, Node};

/// The largest coordinate kept. Differences of two such stay finite.
pub(crate) const LIMIT: f32 = f32::MAX / 4.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Frame<const D: usize> {
    pub origin: [f64; D],
}

impl<const D: usize> Frame<D> {
    pub(crate) const WORLD: Self = Self { origin: [0.0; D] };

    /// A frame amid `count > 0` boxes. Medians of a sample ignore a stray or huge box.
    pub(crate) fn amid(count: usize, box_at: impl Fn(usize) -> Aabb<D>) -> Self {
        const SAMPLES: usize = 15;
        // Nearer than this many scene sizes, moving the origin would gain few bits.
        const NEAR: f64 = 32.0;
        let median = |mut values: [f64; SAMPLES]| {
            *values.select_nth_unstable_by(SAMPLES / 2, f64::total_cmp).1
        };
        let sample: [_; SAMPLES] = from_fn(|i| box_at((2 * i + 1) * count / (2 * SAMPLES)));
        let middle: [f64; D] = from_fn(|k| median(sample.map(|b| b.centre()[k])));
        let size = median(sample.map(|b| {
            (0..D)
                .map(|k| (b.max()[k] - middle[k]).max(middle[k] - b.min()[k]))
                .fold(0.0, f64::max)
        }));
        Self {
            origin: middle.map(|x| if x.abs() > NEAR * size { x } else { 0.0 }),
        }
    }

    #[inline(always)]
    pub(crate) fn point(&self, point: [f64; D]) -> [f32; D] {
        from_fn(|k| ((point[k] - self.origin[k]) as f32).clamp(-LIMIT, LIMIT))
    }

    #[inline(always)]
    pub(crate) fn bounds(&self, aabb: &Aabb<D>) -> Bounds<D> {
        Bounds {
            min: self.point(aabb.min()),
            max: self.point(aabb.max()),
        }
    }

    /// What takes this frame's boxes into `target`, unless the two are the same.
    pub(crate) fn shift_to(&self, target: &Self) -> Option<Shift<D>> {
        (self != target).then(|| Shift(target.point(self.origin)))
    }
}

/// A translation that rounds outwards.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shift<const D: usize>([f32; D]);

impl<const D: usize> Shift<D> {
    #[inline(always)]
    pub(crate) fn apply<S: Simd>(&self, simd: S, node: &Node<D>) -> Node<D> {
        let mut moved = *node;
        for k in 0..D {
            let min = f32x16::simd_from(simd, node.min[k]);
            let max = f32x16::simd_from(simd, node.max[k]);
            let used = min.simd_le(max);
            moved.min[k] = used.select(shifted_down(min, self.0[k]), min).into();
            moved.max[k] = used.select(-shifted_down(-max, -self.0[k]), max).into();
        }
        moved
    }
}

/// At most what `x + offset` would be had it been converted in the target frame.
#[inline(always)]
fn shifted_down<S: Simd>(x: f32x16<S>, offset: f32) -> f32x16<S> {
    // Five roundings of half an epsilon each: both conversions, the offset and two sums.
    let margin = (x.abs() + offset.abs()) * (4.0 * f32::EPSILON) + f32::MIN_POSITIVE;
    let lowest = f32x16::splat(x.token(), -LIMIT);
    // A clamped value may stand for anything beyond the limit.
    let known = x.simd_gt(lowest) & lowest.simd_lt(offset);
    known.select((x + offset - margin).min(LIMIT), lowest)
}
