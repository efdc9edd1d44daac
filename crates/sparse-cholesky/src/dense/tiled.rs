//! Recursive dense Cholesky. faer does the arithmetic, always on one thread and on tiles
//! that depend on the sizes alone, so the bits do not depend on the number of threads.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{LltError, cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef, Par};

use crate::aligned::LINE;

/// Work of more multiplications than this is halved between threads. It far outweighs the cost of
/// starting a task.
const TILE_WORK: usize = 1 << 21;
/// No tile has a shorter side than about half of this. Smaller tiles feed more threads, and larger
/// ones suit faer's kernels. The value is a compromise, not a measured optimum.
const TILE_SIDE: usize = 192;

pub(crate) fn eliminate(
    panel: &mut [f64],
    own: usize,
    border: usize,
    update: &mut [f64],
) -> Result<(), usize> {
    if own == 0 {
        update.fill(0.0);
        return Ok(());
    }
    let mut panel = MatMut::from_column_major_slice_mut(panel, own + border, own);
    factorize(panel.as_mut())?;
    let update = MatMut::from_column_major_slice_mut(update, border, border);
    subtract_square(update, Accum::Replace, panel.as_ref().subrows(own, border));
    Ok(())
}

fn half(count: usize) -> usize {
    (count / 2).next_multiple_of(LINE)
}

/// Turns the first columns `[A; B]` of a frontal matrix into those of its factor, `[L; B L⁻ᵀ]`. Fails with
/// the index of a pivot that is not positive.
fn factorize(panel: MatMut<'_, f64>) -> Result<(), usize> {
    let columns = panel.ncols();
    if columns > 2 * TILE_SIDE {
        let split = half(columns);
        let (mut left, right) = panel.split_at_col_mut(split);
        factorize(left.rb_mut())?;
        let (top, bottom) = left
            .rb()
            .subrows(split, left.nrows() - split)
            .split_at_row(columns - split);
        let mut right = right.split_at_row_mut(split).1;
        let (square, below) = right.rb_mut().split_at_row_mut(columns - split);
        rayon::join(
            || subtract_square(square, Accum::Add, top),
            || subtract_product(below, Accum::Add, bottom, top),
        );
        return factorize(right).map_err(|pivot| split + pivot);
    }
    let (mut square, below) = panel.split_at_row_mut(columns);
    let scratch = cholesky_in_place_scratch::<f64>(columns, Par::Seq, Default::default());
    let mut scratch = MemBuffer::new(scratch);
    let stack = MemStack::new(&mut scratch);
    cholesky_in_place(
        square.rb_mut(),
        Default::default(),
        Par::Seq,
        stack,
        Default::default(),
    )
    .map_err(|LltError::NonPositivePivot { index }| index)?;
    divide(below, square.rb());
    Ok(())
}

/// `rows ← rows L⁻ᵀ`.
fn divide(rows: MatMut<'_, f64>, factor: MatRef<'_, f64>) {
    let count = rows.nrows();
    if count > TILE_SIDE && count * factor.nrows().pow(2) > TILE_WORK {
        let (top, bottom) = rows.split_at_row_mut(half(count));
        rayon::join(|| divide(top, factor), || divide(bottom, factor));
    } else {
        solve_lower_triangular_in_place(factor, rows.transpose_mut(), Par::Seq);
    }
}

/// Subtracts `rows rowsᵀ` from the lower triangle of `square`, or from zero.
fn subtract_square(square: MatMut<'_, f64>, from: Accum, rows: MatRef<'_, f64>) {
    let count = rows.nrows();
    if count > TILE_SIDE && count * count * rows.ncols() > TILE_WORK {
        let (first, _, between, second) = square.split_at_mut(half(count), half(count));
        let (top, bottom) = rows.split_at_row(half(count));
        rayon::join(
            || subtract_product(between, from, bottom, top),
            || {
                rayon::join(
                    || subtract_square(first, from, top),
                    || subtract_square(second, from, bottom),
                )
            },
        );
    } else {
        let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
        triangular::matmul(
            square,
            lower,
            from,
            rows,
            full,
            rows.transpose(),
            full,
            -1.0,
            Par::Seq,
        );
    }
}

/// Subtracts `left rightᵀ` from `target`, or from zero.
fn subtract_product(
    target: MatMut<'_, f64>,
    from: Accum,
    left: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
) {
    let (rows, columns) = target.shape();
    if rows.max(columns) <= 3 * TILE_SIDE {
        matmul(target, from, left, right.transpose(), -1.0, Par::Seq);
    } else if rows >= columns {
        let ((a, b), (top, bottom)) = (
            target.split_at_row_mut(half(rows)),
            left.split_at_row(half(rows)),
        );
        rayon::join(
            || subtract_product(a, from, top, right),
            || subtract_product(b, from, bottom, right),
        );
    } else {
        let ((a, b), (top, bottom)) = (
            target.split_at_col_mut(half(columns)),
            right.split_at_row(half(columns)),
        );
        rayon::join(
            || subtract_product(a, from, left, top),
            || subtract_product(b, from, left, bottom),
        );
    }
}
