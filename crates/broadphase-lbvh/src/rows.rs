//! Boxes in a tree's coordinates, one vector each. They are converted in the caller's order, so
//! that the leaves' scattered reads are single loads from the cache.

use fearless_simd::{Level, dispatch, prelude::*};
use rayon::prelude::*;

use crate::frame::Frame;
use crate::row::Row;
use crate::source::Source;
use crate::{Aabb, BvhError};

/// Boxes worth a task of their own.
pub(crate) const GRAIN: usize = 4096;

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
