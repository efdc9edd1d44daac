//! Where a tree gets its boxes from, a leaf at a time.

use fearless_simd::{Level, dispatch, f32x8, f32x16, prelude::*};

use crate::frame::Frame;
use crate::node::{Labels, Node, WIDTH};
use crate::row::Row;

/// Leaves to load at once. They stay in the first-level cache.
pub(crate) const BATCH: usize = 16;

pub(crate) struct Source<'a, const D: usize> {
    pub frame: Frame<D>,
    pub rows: &'a [Row],
    /// For each id, `cell_size` rows: its box is their union, and their indices are its tags.
    pub cells: &'a [u32],
    /// If zero, each id has the row of that index and no tags.
    pub cell_size: usize,
}

impl<const D: usize> Source<'_, D> {
    /// Gives every lane the box of its id, and fills `tags` unless that is empty.
    pub(crate) fn load(&self, level: Level, leaves: &mut [Node<D>], tags: &mut [Labels]) {
        match self.cell_size {
            0 => dispatch!(level, simd => self.load_rows(simd, leaves)),
            1 => dispatch!(level, simd => self.load_cells::<_, 1>(simd, leaves, tags)),
            2 => dispatch!(level, simd => self.load_cells::<_, 2>(simd, leaves, tags)),
            _ => dispatch!(level, simd => self.load_cells::<_, 3>(simd, leaves, tags)),
        }
    }

    #[inline(always)]
    fn load_rows<S: Simd>(&self, simd: S, leaves: &mut [Node<D>]) {
        for leaf in leaves {
            let mut rows = [f32x8::splat(simd, 0.0); WIDTH];
            for (row, &id) in rows.iter_mut().zip(&leaf.ids) {
                *row = f32x8::load_array_ref(simd, &self.rows[id as usize].0);
            }
            store(simd, rows, leaf);
        }
    }

    #[inline(always)]
    fn load_cells<S: Simd, const N: usize>(
        &self,
        simd: S,
        leaves: &mut [Node<D>],
        tags: &mut [Labels],
    ) {
        let (cells, rows) = (self.cells.as_chunks::<N>().0, self.rows);
        let (mut tags, mut unwanted) = (
            tags.as_chunks_mut::<N>().0.iter_mut(),
            [Labels::default(); N],
        );
        for leaf in leaves {
            let tags = tags.next().unwrap_or(&mut unwanted);
            let mut unions = [f32x8::splat(simd, 0.0); WIDTH];
            for lane in 0..WIDTH {
                for (corner, vertex) in cells[leaf.ids[lane] as usize].into_iter().enumerate() {
                    let row = f32x8::load_array_ref(simd, &rows[vertex as usize].0);
                    unions[lane] = if corner == 0 {
                        row
                    } else {
                        row.min(unions[lane])
                    };
                    tags[corner].0[lane] = vertex;
                }
            }
            store(simd, unions, leaf);
        }
    }
}

#[inline(always)]
fn store<S: Simd, const D: usize>(simd: S, rows: [f32x8<S>; WIDTH], leaf: &mut Node<D>) {
    let mut twos = [f32x16::splat(simd, 0.0); WIDTH / 2];
    for i in 0..WIDTH / 2 {
        twos[i] = rows[2 * i].combine(rows[2 * i + 1]);
    }
    let columns = transpose(twos);
    for k in 0..D {
        (leaf.min[k], leaf.max[k]) = (columns[k].into(), (-columns[D + k]).into());
    }
}

/// From records of eight numbers, laid end to end, to one vector for each field.
#[inline(always)]
pub fn transpose<S: Simd, V: SimdBase<S>>(mut vectors: [V; 8]) -> [V; 8] {
    for _ in 0..3 {
        let before = vectors;
        for i in 0..4 {
            (vectors[i], vectors[i + 4]) = before[2 * i].deinterleave(before[2 * i + 1]);
        }
    }
    vectors
}
