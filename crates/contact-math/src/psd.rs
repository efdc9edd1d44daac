//! Positive semi-definite projection of local Hessians, eight at a time.
//!
//! A contact energy does not change under translation, so its Hessian over `n` vertices has three
//! known null vectors. The reflection that takes `(1, …, 1)` to the last axis removes them, which
//! shrinks the eigenproblem and keeps them null.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use glam::DMat3;

use crate::Projection;
use crate::eigen::{Eigen, STRIP, load_strip};
use crate::lanes::{LANES, Packed};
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
    /// The batch's blocks, each by columns as in `DMat3`.
    blocks: Vec<[Packed; 9]>,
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
        self.blocks.resize(
            self.blocks.len().max(triangle(vertices)),
            [Packed::default(); 9],
        );
        for (index, packed) in self.blocks[..triangle(vertices)].iter_mut().enumerate() {
            for lane in 0..LANES {
                let slot = batch
                    .get(lane)
                    .filter(|slot| index < triangle(slot.vertices));
                let block = slot.map_or(&[0.0; 9], |slot| &blocks[slot.start + index]);
                for (packed, &entry) in packed.iter_mut().zip(block) {
                    packed.0[lane] = entry;
                }
            }
        }
        let scale = self.remove_translations(simd, vertices) * lift;
        let vectors = self
            .eigen
            .negative_part(simd, 3 * (vertices - 1), 3 * vertices);
        if !tied_to_origin {
            for strip in vectors.chunks_exact_mut(3 * vertices) {
                restore_translations(simd, strip);
            }
        }
        for row in 0..vertices {
            for column in 0..=row {
                let mut correction = [Packed::default(); 9];
                for (packed, sum) in correction
                    .iter_mut()
                    .zip(outer_sum(simd, vectors, vertices, row, column))
                {
                    packed.store(sum * scale);
                }
                for (lane, slot) in batch
                    .iter()
                    .enumerate()
                    .filter(|(_, slot)| row < slot.vertices)
                {
                    for (entry, packed) in blocks[slot.start + triangle(row) + column]
                        .iter_mut()
                        .zip(&correction)
                    {
                        *entry += packed.0[lane];
                    }
                }
            }
        }
    }

    /// Writes the reflected matrix, `Hᵢⱼ − β (Hᵢₙ + Hₙⱼ) + β² Hₙₙ` with `β = 1 / (√n + 1)`, divided by its
    /// largest entry, and returns that entry.
    #[inline(always)]
    fn remove_translations<S: Simd>(&mut self, simd: S, vertices: usize) -> f64x8<S> {
        let last = vertices - 1;
        let beta = 1.0 / ((vertices as f64).sqrt() + 1.0);
        let last_row = &self.blocks[triangle(last)..triangle(vertices)];
        let mut largest = f64x8::splat(simd, f64::MIN_POSITIVE);
        let matrix = &mut self.eigen.matrix;
        matrix.clear();
        for row in 0..3 * last {
            let (i, a) = (row / 3, row % 3);
            for column in 0..=row {
                let (j, b) = (column / 3, column % 3);
                let border = last_row[i][3 * a + b].load(simd) + last_row[j][3 * b + a].load(simd);
                let corner = last_row[last][3 * b + a].load(simd);
                let entry = self.blocks[triangle(i) + j][3 * b + a].load(simd)
                    + (corner * beta - border) * beta;
                largest = largest.max(entry.abs());
                matrix.push(Packed(entry.to_array()));
            }
        }
        let inverse = f64x8::splat(simd, 1.0) / largest;
        for entry in matrix {
            entry.store(entry.load(simd) * inverse);
        }
        largest
    }
}

/// Reflects vectors whose last vertex is zero back, by `I − u uᵀ / (n + √n)` with `u = (1, …, 1, 1 + √n)`.
#[inline(always)]
fn restore_translations<S: Simd>(simd: S, strip: &mut [[Packed; STRIP]]) {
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
    vectors: &[[Packed; STRIP]],
    vertices: usize,
    row: usize,
    column: usize,
) -> [f64x8<S>; 9] {
    let mut sums = [f64x8::splat(simd, 0.0); 9];
    for strip in vectors.chunks_exact(3 * vertices) {
        let (left, right) = (
            &strip[3 * row..3 * row + 3],
            &strip[3 * column..3 * column + 3],
        );
        for b in 0..3 {
            let right = load_strip(simd, &right[b]);
            for k in 0..STRIP {
                for a in 0..3 {
                    sums[3 * b + a] = left[a][k].load(simd).mul_add(right[k], sums[3 * b + a]);
                }
            }
        }
    }
    sums
}
