//! Sums local Hessians into a [`BlockMatrix`], in parallel and in a fixed order.
//!
//! Local Hessians are computed a few cache-sized chunks at a time. Each thread then adds all of
//! them to its own rows, in stencil order, so the sums do not depend on the number of threads.

mod locals;
mod pattern;

use std::ops::{BitOr, Range};

use glam::DMat3;
use rayon::prelude::*;

use crate::lanes::LANES;
use crate::lists::Lists;
use crate::local_hessian::{LocalHessian, triangle};
use crate::psd::{Projector, Slot};
use crate::{BlockMatrix, Projection};
pub use locals::{Locals, Places};
use pattern::Pattern;

/// A chunk ends once it has this many blocks, or this many stencils.
const CHUNK_BLOCKS: usize = 4096;
const CHUNK_STENCILS: usize = 128;
/// Stencils of up to this many vertices are reordered only within short runs, which is kind to the cache.
const LARGE_STENCIL: usize = 24;
const SORTED_RUN: usize = 1024;

/// Fills the zeroed local Hessian of the stencil with the given index.
pub type Fill<'a> = &'a (dyn Fn(usize, &mut LocalHessian<'_>) + Sync);
/// Fills several zeroed local Hessians, with scratch space of its own.
pub type FillMany<'a, T> = &'a (dyn Fn(&mut Locals<'_>, &mut T) + Sync);

#[derive(Clone, Debug, Default)]
struct Chunk<T> {
    stencils: Range<usize>,
    blocks: Vec<DMat3>,
    /// For each block, the one of the matrix that it is added to.
    targets: Vec<usize>,
    slots: Vec<Slot>,
    projector: Projector,
    scratch: T,
}

/// Reusable scratch space for assembly. `T` is that of a [`FillMany`].
#[derive(Clone, Debug, Default)]
pub struct Assembler<T = ()> {
    /// The vertices of each stencil, in rising order without repeats.
    pub stencils: Lists,
    /// Whether a local Hessian may change under translation, which makes projecting it dearer.
    pub tied_to_origin: bool,
    /// The stencils in the order in which they are added.
    order: Vec<u32>,
    pattern: Pattern,
    cursors: Vec<usize>,
    chunks: Vec<Chunk<T>>,
}

impl Assembler {
    /// Replaces `matrix` by the sum of the stencils' Hessians over `size` vertices.
    pub fn assemble<const D: usize>(
        &mut self,
        size: usize,
        projection: Projection,
        fill: Fill<'_>,
        matrix: &mut BlockMatrix<D>,
    ) {
        let fill_each = |locals: &mut Locals<'_>, (): &mut ()| {
            for (member, &stencil) in locals.indices().iter().enumerate() {
                fill(stencil as usize, &mut locals.member(member));
            }
        };
        self.assemble_many(size, projection, &fill_each, matrix);
    }
}

impl<T: Default + Send + Sync> Assembler<T> {
    /// Like [`Assembler::assemble`], for a model that works on several stencils at once.
    pub fn assemble_many<const D: usize>(
        &mut self,
        size: usize,
        projection: Projection,
        fill: FillMany<'_, T>,
        matrix: &mut BlockMatrix<D>,
    ) {
        self.pattern.find(size, &self.stencils, &mut matrix.pattern);
        matrix.blocks.clear();
        matrix
            .blocks
            .resize(matrix.pattern.items().len(), [[0.0; D]; D]);
        self.order.clear();
        self.order.extend(0..self.stencils.len() as u32);
        if projection != Projection::None {
            // A batch of projections costs what its largest member does.
            let size = |&index: &u32| self.stencils[index as usize].len();
            self.order
                .sort_by_key(|index| size(index).max(LARGE_STENCIL));
            self.order
                .par_chunks_mut(SORTED_RUN)
                .for_each(|run| run.sort_by_key(size));
        }
        let mut next = 0;
        while next < self.stencils.len() {
            next = self.compute_chunks(next, projection, fill, &matrix.pattern);
            self.scatter(matrix);
        }
        matrix.mirror_lower(&mut self.cursors);
    }

    /// Fills every chunk from stencil `next` on, and returns the first stencil left.
    fn compute_chunks(
        &mut self,
        mut next: usize,
        projection: Projection,
        fill: FillMany<'_, T>,
        columns: &Lists,
    ) -> usize {
        let threads = rayon::current_num_threads();
        self.chunks
            .resize_with(if threads == 1 { 1 } else { 4 * threads }, Chunk::default);
        for chunk in &mut self.chunks {
            let (first, mut start) = (next, 0);
            chunk.slots.clear();
            while next < self.stencils.len().min(first + CHUNK_STENCILS)
                && (start < CHUNK_BLOCKS || !(next - first).is_multiple_of(LANES))
            {
                let vertices = self.stencils[self.order[next] as usize].len();
                chunk.slots.push(Slot { start, vertices });
                start += triangle(vertices);
                next += 1;
            }
            chunk.stencils = first..next;
        }
        self.chunks
            .par_iter_mut()
            .with_max_len(1)
            .for_each(|chunk| {
                let count = chunk
                    .slots
                    .last()
                    .map_or(0, |slot| slot.start + triangle(slot.vertices));
                chunk.blocks.clear();
                chunk.blocks.resize(count, DMat3::ZERO);
                let mut locals = Locals {
                    indices: &self.order[chunk.stencils.clone()],
                    stencils: &self.stencils,
                    slots: &chunk.slots,
                    blocks: &mut chunk.blocks,
                };
                fill(&mut locals, &mut chunk.scratch);
                chunk.projector.project(
                    projection,
                    self.tied_to_origin,
                    &mut chunk.blocks,
                    &mut chunk.slots,
                );
                chunk.targets.clear();
                for &stencil in &self.order[chunk.stencils.clone()] {
                    self.pattern.push_targets(
                        stencil as usize,
                        &self.stencils,
                        columns,
                        &mut chunk.targets,
                    );
                }
            });
        next
    }

    /// Adds the chunks' blocks to the lower triangle, each transposed.
    fn scatter<const D: usize>(&self, matrix: &mut BlockMatrix<D>) {
        matrix.for_each_band(|first, band| {
            for chunk in &self.chunks {
                // A short loop of reads lets the cache misses overlap.
                let read = |&target: &usize| {
                    band.get(target.wrapping_sub(first)).map_or(0, |block| {
                        block[0][0].to_bits() | block[D - 1][D - 1].to_bits()
                    })
                };
                std::hint::black_box(chunk.targets.iter().map(read).fold(0, BitOr::bitor));
                for (local, &target) in chunk.blocks.iter().zip(&chunk.targets) {
                    if let Some(block) = band.get_mut(target.wrapping_sub(first)) {
                        add_transposed(block, local);
                    }
                }
            }
        });
    }
}

/// A local block lies by columns, so this adds memory to memory in its order.
#[inline(always)]
fn add_transposed<const D: usize>(target: &mut [[f64; D]; D], local: &DMat3) {
    for (row, column) in target.iter_mut().zip(local.to_cols_array_2d()) {
        row.iter_mut()
            .zip(column)
            .for_each(|(entry, part)| *entry += part);
    }
}
