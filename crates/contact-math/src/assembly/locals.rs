//! The local Hessians of one chunk, while they are being summed.

use fearless_simd::{prelude::*, u64x8};
use glam::DMat3;

use crate::lanes::{Blocks, LANES, add_blocks};
use crate::lists::Lists;
use crate::local_hessian::{LocalHessian, triangle};
use crate::psd::Slot;

/// The local Hessians of some stencils, its *members*.
pub struct Locals<'a> {
    pub(super) indices: &'a [u32],
    pub(super) stencils: &'a Lists,
    pub(super) slots: &'a [Slot],
    pub(super) blocks: &'a mut [DMat3],
}

/// For each lane, a vertex of a member of [`Locals`]. By default there is none.
#[derive(Clone, Copy, Debug)]
pub struct Places {
    places: [u64; LANES],
    /// Where its row of blocks begins.
    rows: [u64; LANES],
}

impl Default for Places {
    fn default() -> Self {
        Self {
            places: [0; LANES],
            rows: [u32::MAX.into(); LANES],
        }
    }
}

impl<'a> Locals<'a> {
    /// The index of each member's stencil.
    pub fn indices(&self) -> &'a [u32] {
        self.indices
    }

    /// One member.
    #[inline]
    pub fn member(&mut self, member: usize) -> LocalHessian<'_> {
        let Slot { start, vertices } = self.slots[member];
        LocalHessian::new(
            &self.stencils[self.indices[member] as usize],
            &mut self.blocks[start..start + triangle(vertices)],
        )
    }

    /// Puts the vertex at a place in a member into a lane.
    #[inline(always)]
    pub fn locate(&self, member: usize, place: usize, lane: usize, places: &mut Places) {
        places.places[lane] = place as u64;
        places.rows[lane] = (self.slots[member].start + triangle(place)) as u64;
    }

    /// In each lane that has both vertices, adds a block at `(row, column)`, and so its transpose at
    /// `(column, row)` if those differ.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, row: &Places, column: &Places, mut blocks: Blocks<S>) {
        let (i, j) = (
            u64x8::load_array_ref(simd, &row.places),
            u64x8::load_array_ref(simd, &column.places),
        );
        let is_upper = i.simd_lt(j);
        for (a, b) in [(1, 3), (2, 6), (5, 7)] {
            (blocks[a], blocks[b]) = (
                is_upper.select(blocks[b], blocks[a]),
                is_upper.select(blocks[a], blocks[b]),
            );
        }
        let start =
            u64x8::load_array_ref(simd, &row.rows).max(u64x8::load_array_ref(simd, &column.rows));
        let targets = (start + i.min(j))
            .to_array()
            .map(|target| usize::try_from(target).unwrap_or(usize::MAX));
        add_blocks(simd, blocks, targets, bytemuck::cast_slice_mut(self.blocks));
    }
}
