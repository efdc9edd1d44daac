//! Blocked right-looking Cholesky without faer. Each entry's sum has a fixed order and no fused
//! operation, so the bits depend on neither the threads nor the instruction set.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

/// Columns eliminated together, a multiple of three. A strip of 500 rows then fits a 256 kB cache.
const STRIP: usize = 48;
/// Rows of a tile. Its 12 × 3 sums fill nine of AVX2's sixteen registers.
const TILE: usize = 12;
/// The least multiplications in a parallel task, which far outweigh the cost of starting one.
const TASK_WORK: usize = 1 << 19;

pub(crate) fn eliminate(
    panel: &mut [f64],
    own: usize,
    border: usize,
    update: &mut [f64],
) -> Result<(), usize> {
    let (height, level) = (own + border, Level::new());
    update.fill(0.0);
    for first in (0..own).step_by(STRIP) {
        let width = STRIP.min(own - first);
        let (strip, later) = panel[first * height..].split_at_mut(width * height);
        dispatch!(level, _ => factorize_strip(strip, height, first))?;
        let strip = &*strip;
        // `target` has the frontal matrix's rows from `top` and its columns from `left`.
        for (target, top, left) in [(later, 0, first + width), (&mut *update, own, own)] {
            if target.is_empty() {
                continue;
            }
            let subtract = |(index, columns): (usize, &mut [f64])| {
                dispatch!(level, _ => subtract(columns, top, left + 3 * index, strip, height));
            };
            let (large, chunk) = (target.len() * width > 2 * TASK_WORK, 3 * (height - top));
            if large {
                let tasks = target.par_chunks_mut(chunk).enumerate();
                tasks
                    .with_min_len(TASK_WORK.div_ceil(chunk * width))
                    .for_each(subtract);
            } else {
                target.chunks_mut(chunk).enumerate().for_each(subtract);
            }
        }
    }
    Ok(())
}

/// Left-looking Cholesky of the columns from `first`, which all earlier strips have updated.
#[inline(always)]
fn factorize_strip(strip: &mut [f64], height: usize, first: usize) -> Result<(), usize> {
    for k in 0..strip.len() / height {
        let (earlier, rest) = strip.split_at_mut(k * height);
        let diagonal = first + k;
        if k % 3 == 0 {
            subtract(&mut rest[..3 * height], 0, diagonal, earlier, height);
        }
        let column = &mut rest[diagonal..height];
        for other in earlier[(k - k % 3) * height..].chunks_exact(height) {
            let other = &other[diagonal..];
            let weight = other[0];
            column
                .iter_mut()
                .zip(other)
                .for_each(|(x, y)| *x -= y * weight);
        }
        if !(column[0] > 0.0 && column[0].is_finite()) {
            return Err(diagonal);
        }
        let scale = column[0].sqrt().recip();
        column.iter_mut().for_each(|x| *x *= scale);
    }
    Ok(())
}

/// Subtracts `strip stripᵀ` from the three `columns` that start at `left`, from the diagonal block
/// down. They hold the rows from `top`.
#[inline(always)]
fn subtract(columns: &mut [f64], top: usize, left: usize, strip: &[f64], height: usize) {
    let mut row = left;
    while row + TILE <= height {
        subtract_tile::<TILE>(
            &mut columns[row - top..],
            height - top,
            [row, left],
            strip,
            height,
        );
        row += TILE;
    }
    for row in (row..height).step_by(3) {
        subtract_tile::<3>(
            &mut columns[row - top..],
            height - top,
            [row, left],
            strip,
            height,
        );
    }
}

#[inline(always)]
fn subtract_tile<const ROWS: usize>(
    tile: &mut [f64],
    stride: usize,
    [row, column]: [usize; 2],
    strip: &[f64],
    height: usize,
) {
    let mut sums = [[0.0; ROWS]; 3];
    for source in strip.chunks_exact(height) {
        let (down, across) = (&source[row..row + ROWS], &source[column..column + 3]);
        for j in 0..3 {
            for i in 0..ROWS {
                sums[j][i] += down[i] * across[j];
            }
        }
    }
    for (j, sums) in sums.iter().enumerate() {
        let target = &mut tile[j * stride..][..ROWS];
        target.iter_mut().zip(sums).for_each(|(x, sum)| *x -= sum);
    }
}
