//! EPA's faces, nearest first.
//!
//! Few faces are ever near enough to matter, and scanning those beats a heap, whose branches cannot
//! be predicted. The heap takes the overflow of a deep overlap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::select_unpredictable;
use std::ops::Range;

use crate::polytope::Face;
use crate::vector::smaller;

const SCANNED: usize = 32;

#[derive(Clone, Debug, Default)]
pub(super) struct Queue {
    recent: [u32; SCANNED],
    count: usize,
    overflow: BinaryHeap<Reverse<(i64, u32)>>,
}

/// An integer that sorts as `value` does.
fn sort_key(value: f64) -> i64 {
    let bits = value.to_bits() as i64;
    bits ^ ((bits >> 63) & i64::MAX)
}

impl Queue {
    pub(super) fn clear(&mut self) {
        self.count = 0;
        self.overflow.clear();
    }

    /// Adds the `fresh` faces, forgets those beyond `ceiling`, and returns the nearest live one.
    /// None if there is none, or a fresh one has no area.
    #[inline(always)]
    pub(super) fn nearest(
        &mut self,
        faces: &[Face],
        fresh: Range<usize>,
        ceiling: f64,
    ) -> Option<usize> {
        let (mut best, mut least, mut kept) = (u32::MAX, f64::INFINITY, 0);
        for slot in 0..self.count.min(SCANNED) {
            let index = self.recent[slot];
            let face = &faces[index as usize];
            let offset = face.offset + [f64::INFINITY, 0.0][usize::from(face.alive)];
            (best, least) = (
                select_unpredictable(offset < least, index, best),
                smaller(offset, least),
            );
            self.recent[kept % SCANNED] = index;
            kept += usize::from(face.alive & (offset <= ceiling));
        }
        for index in fresh {
            let offset = faces[index].offset;
            if offset.is_nan() {
                return None;
            }
            (best, least) = (
                select_unpredictable(offset < least, index as u32, best),
                smaller(offset, least),
            );
            if kept == SCANNED {
                self.spill(faces);
                kept = 0;
            }
            self.recent[kept % SCANNED] = index as u32;
            kept += usize::from(offset <= ceiling);
        }
        self.count = kept;
        while let Some(&Reverse((_, index))) = self.overflow.peek() {
            let face = &faces[index as usize];
            if face.alive {
                return Some(if face.offset < least { index } else { best } as usize);
            }
            self.overflow.pop();
        }
        (least <= ceiling).then_some(best as usize)
    }

    #[cold]
    fn spill(&mut self, faces: &[Face]) {
        let keyed = |index: u32| Reverse((sort_key(faces[index as usize].offset), index));
        self.overflow.extend(self.recent.map(keyed));
    }
}
