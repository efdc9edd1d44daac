//! One box, as a tree loads it.

use fearless_simd::{f64x8, prelude::*};

use crate::Aabb;
use crate::frame::{Frame, LIMIT};

/// The lower bounds, then the upper ones negated, so that a union is one minimum.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(32))]
pub(crate) struct Row(pub [f32; 8]);

impl Row {
    /// [`Frame::bounds`] as a row.
    #[inline(always)]
    pub(crate) fn new<S: Simd, const D: usize>(simd: S, frame: &Frame<D>, aabb: &Aabb<D>) -> Self {
        let signs = side_by_side(simd, [1.0; D], [-1.0; D]);
        let wide = (side_by_side(simd, aabb.min(), aabb.max())
            - side_by_side(simd, frame.origin, frame.origin))
            * signs;
        let (low, high) = wide.split();
        Self(low.narrow(high).max(-LIMIT).min(LIMIT).into())
    }
}

#[inline(always)]
fn side_by_side<S: Simd, const D: usize>(simd: S, first: [f64; D], second: [f64; D]) -> f64x8<S> {
    let mut both = [0.0; 8];
    both[..D].copy_from_slice(&first);
    both[D..2 * D].copy_from_slice(&second);
    f64x8::simd_from(simd, both)
}
