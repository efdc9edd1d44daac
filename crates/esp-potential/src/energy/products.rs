//! Hessians in the form `Σ (u vᵀ + v uᵀ)`, one per lane, over a few vertices called *slots*.

use contact_math::assembly::{Locals, Places};
use contact_math::lanes::{Blocks, Packed, Points};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};

/// One slot's part of `u` and of `v`.
pub(super) type Pair = [[Packed; 3]; 2];

/// Each pair of vectors spans the first so many slots, and no more than the pair before it.
#[derive(Clone, Debug, Default)]
pub(super) struct Products {
    pub(super) slots: Vec<Vec<Pair>>,
}

impl Products {
    pub(super) fn reset(&mut self, slots: usize) {
        self.slots
            .resize_with(self.slots.len().max(slots), Vec::new);
        self.slots[..slots].iter_mut().for_each(Vec::clear);
    }

    /// Gives a slot its part of the next pair.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn push<S: Simd>(&mut self, slot: usize, [u, v]: [Points<S>; 2]) {
        self.slots[slot].push([u.packed(), v.packed()]);
    }

    /// Adds the sum to local Hessians, in which the slots have these places.
    pub(super) fn add_to(&self, places: &[Places], locals: &mut Locals<'_>) {
        dispatch!(Level::new(), simd => self.add_with(simd, places, locals));
    }

    #[cfg_attr(optimized, inline(always))]
    fn add_with<S: Simd>(&self, simd: S, places: &[Places], locals: &mut Locals<'_>) {
        for (i, (rows, row)) in self.slots.iter().zip(places).enumerate() {
            for (columns, column) in self.slots.iter().zip(&places[..i]) {
                let mut block = [f64x8::splat(simd, 0.0); 9];
                for ([u, v], [other_u, other_v]) in rows.iter().zip(columns) {
                    add_outer(simd, &mut block, u, other_v);
                    add_outer(simd, &mut block, v, other_u);
                }
                locals.add(simd, row, column, block);
            }
            let mut half = [f64x8::splat(simd, 0.0); 9];
            for [u, v] in rows {
                add_outer(simd, &mut half, u, v);
            }
            let mut block = half;
            for (k, entry) in block.iter_mut().enumerate() {
                *entry += half[k % 3 * 3 + k / 3];
            }
            locals.add(simd, row, row, block);
        }
    }
}

#[cfg_attr(optimized, inline(always))]
fn add_outer<S: Simd>(simd: S, block: &mut Blocks<S>, left: &[Packed; 3], right: &[Packed; 3]) {
    for b in 0..3 {
        for a in 0..3 {
            block[3 * b + a] = left[a]
                .load(simd)
                .mul_add(right[b].load(simd), block[3 * b + a]);
        }
    }
}
