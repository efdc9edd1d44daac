//! Positive semi-definite projection of local Hessians, eight at a time.
//!
//! A contact energy does not change under translation, so its Hessian over `n` vertices has three
//! known null vectors. The reflection that takes `(1, …, 1)` to the last axis removes them, which
//! shrinks the eigenproblem and keeps them null.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use glam::DMat3;

use crate::Projection;
use crate::eigen::{Eigen, STRIP, Strip};
use crate::lanes::{Blocks, LANES, Packed, add_blocks, gather_blocks};
use crate::local_hessian::triangle;

/// Where a local Hessian lies in a buffer of blocks.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// Its first block.
    pub start: usize,
    /// Its number of vertices.
    pub vertices: usize,
}

/// Scratch space for [`Projector::project`].
#[derive(Clone, Debug, Default)]
pub struct Projector {
    /// The blocks of the batch's last vertex.
    last_row: Vec<[Packed; 9]>,
    eigen: Eigen,
}

impl Projector {
    /// Projects local Hessians in place, reordering `slots`. Unless `tied_to_origin`, each must be
    /// invariant under translation.
    pub fn project(
        &mut self,
        projection: Projection,
        tied_to_origin: bool,
        blocks: &mut [DMat3],
        slots: &mut [Slot],
    ) {
        if projection == Projection::None {
            return;
        }
        // A batch is padded to its largest member, so like sizes go together.
        slots.sort_unstable_by_key(|slot| (slot.vertices, slot.start));
        let blocks: &mut [[f64; 9]] = bytemuck::cast_slice_mut(blocks);
        for batch in slots.chunks(LANES) {
            // With no translations to remove, an idle vertex is removed in their place.
            let vertices = batch[batch.len() - 1].vertices + usize::from(tied_to_origin);
            if vertices < 2 {
                continue;
            }
            dispatch!(Level::new(), simd => self.project_batch(simd, projection.lift(), tied_to_origin, blocks, batch, vertices));
        }
    }

    #[inline(always)]
    fn project_batch<S: Simd>(
        &mut self,
        simd: S,
        lift: f64,
        tied_to_origin: bool,
        blocks: &mut [[f64; 9]],
        batch: &[Slot],
        vertices: usize,
    ) {
        let scale = self.remove_translations(simd, blocks, batch, vertices) * lift;
        let vectors = self
            .eigen
            .negative_part(simd, 3 * (vertices - 1), 3 * vertices);
        if !tied_to_origin {
            for strip in vectors.chunks_exact_mut(3 * vertices) {
                restore_translations(simd, strip);
            }
        }
        for row in 0..vertices {
            let mut places = row_starts(batch, row);
            for column in 0..=row {
                let mut correction = outer_sum(simd, vectors, vertices, row, column);
                for entry in &mut correction {
                    *entry *= scale;
                }
                add_blocks(simd, correction, places, blocks);
                places = places.map(|place| place + 1);
            }
        }
    }

    /// Writes the reflected matrix, `Hᵢⱼ − β (Hᵢₙ + Hₙⱼ) + β² Hₙₙ` with `β = 1 / (√n + 1)`, divided by its
    /// largest entry, and returns that entry.
    #[inline(always)]
    fn remove_translations<S: Simd>(
        &mut self,
        simd: S,
        blocks: &[[f64; 9]],
        batch: &[Slot],
        vertices: usize,
    ) -> f64x8<S> {
        let (last, beta) = (vertices - 1, 1.0 / ((vertices as f64).sqrt() + 1.0));
        let starts = row_starts(batch, last);
        let corner = load(simd, blocks, starts, last);
        self.last_row
            .resize(self.last_row.len().max(last), Default::default());
        for (column, border) in self.last_row[..last].iter_mut().enumerate() {
            let block = load(simd, blocks, starts, column);
            for k in 0..9 {
                border[k].store((corner[k] * (beta / 2.0) - block[k]) * beta);
            }
        }
        let (matrix, size) = (&mut self.eigen.matrix, triangle(3 * last));
        matrix.resize(matrix.len().max(size), Packed::default());
        let mut largest = [f64x8::splat(simd, f64::MIN_POSITIVE); 3];
        for i in 0..last {
            let starts = row_starts(batch, i);
            for j in 0..=i {
                let (block, left, right) = (
                    load(simd, blocks, starts, j),
                    &self.last_row[i],
                    &self.last_row[j],
                );
                for a in 0..3 {
                    let row = &mut matrix[triangle(3 * i + a) + 3 * j..];
                    for b in 0..3 {
                        if j < i || b <= a {
                            let entry = block[3 * b + a]
                                + left[3 * a + b].load(simd)
                                + right[3 * b + a].load(simd);
                            largest[b] = largest[b].max(entry.abs());
                            row[b].store(entry);
                        }
                    }
                }
            }
        }
        let largest = largest[0].max(largest[1]).max(largest[2]);
        let inverse = largest.recip();
        for entry in &mut matrix[..size] {
            entry.store(entry.load(simd) * inverse);
        }
        largest
    }
}

/// Where a row of blocks begins for each lane; beyond any buffer if its Hessian has no such row.
#[inline(always)]
fn row_starts(batch: &[Slot], row: usize) -> [usize; LANES] {
    std::array::from_fn(|lane| {
        let slot = batch.get(lane).filter(|slot| row < slot.vertices);
        slot.map_or(usize::MAX / 2, |slot| slot.start + triangle(row))
    })
}

/// A block of such a row, or zero.
#[inline(always)]
fn load<S: Simd>(simd: S, blocks: &[[f64; 9]], starts: [usize; LANES], column: usize) -> Blocks<S> {
    let mut sources = [&[0.0; 9]; LANES];
    for lane in 0..LANES {
        sources[lane] = blocks.get(starts[lane] + column).unwrap_or(sources[lane]);
    }
    gather_blocks(simd, sources)
}

/// Reflects vectors whose last vertex is zero back, by `I − u uᵀ / (n + √n)` with `u = (1, …, 1, 1 + √n)`.
#[inline(always)]
fn restore_translations<S: Simd>(simd: S, strip: &mut [Strip]) {
    let vertices = (strip.len() / 3) as f64;
    let (others, last) = strip.split_at_mut(strip.len() - 3);
    for (axis, last) in last.iter_mut().enumerate() {
        for (k, last) in last.iter_mut().enumerate() {
            let mut sum = f64x8::splat(simd, 0.0);
            for entries in others[axis..].iter().step_by(3) {
                sum += entries[k].load(simd);
            }
            let share = sum * (-1.0 / (vertices + vertices.sqrt()));
            for entries in others[axis..].iter_mut().step_by(3) {
                entries[k].store(entries[k].load(simd) + share);
            }
            last.store(share * (1.0 + vertices.sqrt()));
        }
    }
}

/// Block `(row, column)` of `Σ w wᵀ` over all vectors, by columns.
#[inline(always)]
fn outer_sum<S: Simd>(
    simd: S,
    vectors: &[Strip],
    vertices: usize,
    row: usize,
    column: usize,
) -> Blocks<S> {
    let mut sums = [f64x8::splat(simd, 0.0); 9];
    for strip in vectors.chunks_exact(3 * vertices) {
        let (left, right) = (
            &strip[3 * row..3 * row + 3],
            &strip[3 * column..3 * column + 3],
        );
        for k in 0..STRIP {
            for b in 0..3 {
                for a in 0..3 {
                    sums[3 * b + a] = left[a][k]
                        .load(simd)
                        .mul_add(right[b][k].load(simd), sums[3 * b + a]);
                }
            }
        }
    }
    sums
}
