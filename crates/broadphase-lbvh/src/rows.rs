//! Boxes in a tree's coordinates, one vector each. They are converted in the caller's order, so
//! that the leaves' scattered reads are single loads from the cache.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use rayon::prelude::*;

use crate::frame::{Frame, LIMIT};
use crate::source::Source;
use crate::{Aabb, BvhError};

/// Boxes worth a task of their own.
pub(crate) const GRAIN: usize = 4096;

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

/// Checks the caller's boxes, of which there is at least one, and puts them in `rows`.
pub(crate) fn convert<'a, const D: usize>(
    level: Level,
    boxes: &[Aabb<D>],
    rows: &'a mut Vec<Row>,
) -> Result<Source<'a, D>, BvhError> {
    let frame = Frame::amid(boxes.len(), |place| boxes[place]);
    rows.resize(boxes.len(), Row::default());
    let parts = boxes.par_chunks(GRAIN).zip(rows.par_chunks_mut(GRAIN));
    let sizes =
        parts.map(|(boxes, rows)| dispatch!(level, simd => convert_part(simd, frame, boxes, rows)));
    if sizes.max() >= Some(f64::INFINITY.to_bits()) {
        boxes
            .iter()
            .enumerate()
            .try_for_each(|(index, aabb)| match aabb {
                _ if !aabb.is_finite() => Err(BvhError::NotFinite { index }),
                _ if !aabb.is_ordered() => Err(BvhError::Inverted { index }),
                _ => Ok(()),
            })?;
    }
    Ok(Source {
        frame,
        rows,
        cells: &[],
        cell_size: 0,
    })
}

/// Returns the highest bits of any side's length. Negative numbers and NaN rank above infinity.
#[inline(always)]
fn convert_part<S: Simd, const D: usize>(
    simd: S,
    frame: Frame<D>,
    boxes: &[Aabb<D>],
    rows: &mut [Row],
) -> u64 {
    let mut highest = [0; D];
    for (aabb, row) in boxes.iter().zip(rows) {
        *row = Row::new(simd, &frame, aabb);
        for (k, highest) in highest.iter_mut().enumerate() {
            *highest = (aabb.max()[k] - aabb.min()[k]).to_bits().max(*highest);
        }
    }
    highest.into_iter().fold(0, u64::max)
}
