//! One step down two trees: from overlapping pairs of nodes to overlapping pairs of their lanes.

use std::ops::ControlFlow;

use fearless_simd::{dispatch, prelude::*, u32x16};

use crate::Bvh;
use crate::frame::Shift;
use crate::node::{Labels, Node, SetBits, WIDTH};

/// Takes pairs a batch at a time, and may end the search.
pub(crate) type Sink<'a> = dyn FnMut(&[[u32; 2]]) -> ControlFlow<()> + 'a;

/// Pairs gathered before the sink is called. A batch stays in the first-level cache.
const BATCH: usize = 512;
/// A pair of nodes may add all of its lane pairs, and stores are a whole vector wide.
const CAPACITY: usize = BATCH + WIDTH * WIDTH + WIDTH;

/// Two trees that are not empty, or one against itself.
#[derive(Clone, Copy)]
pub(crate) struct Join<'a, const D: usize> {
    first: &'a Bvh<D>,
    second: &'a Bvh<D>,
    is_self: bool,
    shift: Option<Shift<D>>,
}

impl<'a, const D: usize> Join<'a, D> {
    /// `None` if a tree is empty.
    pub(crate) fn new(first: &'a Bvh<D>, other: Option<&'a Bvh<D>>) -> Option<Self> {
        let second = other.unwrap_or(first);
        let shift = first.frame.shift_to(&second.frame);
        (!first.is_empty() && !second.is_empty()).then_some(Self {
            first,
            second,
            is_self: other.is_none(),
            shift,
        })
    }

    /// The height at which both trees are a single node.
    pub(crate) fn top(&self) -> usize {
        self.first.height.max(self.second.height) - 2
    }

    /// Hands `sink` the overlapping lanes of `nodes`, which are at `height`, in order.
    pub(crate) fn step(
        &self,
        height: usize,
        nodes: &[[u32; 2]],
        sink: &mut Sink<'_>,
    ) -> ControlFlow<()> {
        dispatch!(self.first.level, simd => self.step_with(simd, height, nodes, sink))
    }

    #[inline(always)]
    fn step_with<S: Simd>(
        &self,
        simd: S,
        height: usize,
        nodes: &[[u32; 2]],
        sink: &mut Sink<'_>,
    ) -> ControlFlow<()> {
        let (first, second) = (self.first.tier(height), self.second.tier(height));
        let is_leaf = height == 0;
        let mut found = Found::new();
        let mut shifted;
        for &[p, q] in nodes {
            let (p, q) = (p as usize, q as usize);
            let mut rows = &first.nodes[p];
            if let Some(shift) = &self.shift {
                shifted = shift.apply(simd, rows);
                rows = &shifted;
            }
            let grid = Grid {
                rows,
                columns: &second.nodes[q],
                row_tags: if is_leaf {
                    self.first.leaf_tags(p)
                } else {
                    &[]
                },
                column_tags: if is_leaf {
                    self.second.leaf_tags(q)
                } else {
                    &[]
                },
                // A branch can overlap itself inside; a box cannot.
                diagonal: (self.is_self && p == q).then_some(u32::from(is_leaf)),
            };
            grid.test(
                simd,
                rows.overlaps(simd, &second.hulls[q]).to_bitmask(),
                &mut found,
            );
            if found.len >= BATCH {
                found.flush(self.is_self, sink)?;
            }
        }
        found.flush(self.is_self, sink)
    }
}

impl<const D: usize> Bvh<D> {
    #[inline(always)]
    fn leaf_tags(&self, leaf: usize) -> &[Labels] {
        &self.tags[leaf * self.tags_per_box..][..self.tags_per_box]
    }
}

/// The lanes of one node against those of another.
struct Grid<'a, const D: usize> {
    rows: &'a Node<D>,
    columns: &'a Node<D>,
    row_tags: &'a [Labels],
    column_tags: &'a [Labels],
    /// For a node against itself: how far right of the diagonal each row starts.
    diagonal: Option<u32>,
}

impl<const D: usize> Grid<'_, D> {
    #[inline(always)]
    fn test<S: Simd>(&self, simd: S, live_rows: u64, found: &mut Found) {
        let lanes = u32x16::from_fn(simd, |lane| lane as u32);
        let ids = u32x16::simd_from(simd, self.columns.ids);
        let mut len = found.len;
        for row in SetBits(live_rows) {
            let mut hits = self.columns.overlaps(simd, &self.rows.lane(row));
            if let Some(offset) = self.diagonal {
                hits &= lanes.simd_ge(row as u32 + offset);
            }
            for column_tags in self.column_tags {
                for row_tags in self.row_tags {
                    hits &= u32x16::simd_from(simd, column_tags.0).simd_ne(row_tags.0[row]);
                }
            }
            u32x16::splat(simd, self.rows.ids[row]).store_slice(&mut found.rows[len..len + WIDTH]);
            ids.compress(hits)
                .store_slice(&mut found.columns[len..len + WIDTH]);
            len += hits.to_bitmask().count_ones() as usize;
        }
        found.len = len;
    }
}

/// Pairs on their way to the sink.
struct Found {
    rows: [u32; CAPACITY],
    columns: [u32; CAPACITY],
    pairs: [[u32; 2]; CAPACITY],
    len: usize,
}

impl Found {
    #[inline(always)]
    fn new() -> Self {
        Self {
            rows: [0; CAPACITY],
            columns: [0; CAPACITY],
            pairs: [[0; 2]; CAPACITY],
            len: 0,
        }
    }

    #[inline(always)]
    fn flush(&mut self, ascending: bool, sink: &mut Sink<'_>) -> ControlFlow<()> {
        let pairs = &mut self.pairs[..std::mem::take(&mut self.len)];
        for ((pair, &a), &b) in pairs.iter_mut().zip(&self.rows).zip(&self.columns) {
            *pair = if ascending {
                [a.min(b), a.max(b)]
            } else {
                [a, b]
            };
        }
        sink(pairs)
    }
}
