//! Trees over the cells of a mesh. A vertex's box is converted once for all the cells around it.

use fearless_simd::{Level, dispatch, f32x8, f32x16, prelude::*};
use rayon::prelude::*;

use crate::frame::Frame;
use crate::node::{Labels, Node, WIDTH};
use crate::source::{Source, transpose};
use crate::{Aabb, Bvh};

/// Vertices worth a task of their own.
const GRAIN: usize = 4096;

/// The lower bounds, then the upper ones negated, so that a union is one minimum.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(32))]
struct Row([f32; 8]);

/// A box for some of the vertices of a mesh.
#[derive(Clone, Debug)]
pub struct VertexBoxes<const D: usize> {
    frame: Frame<D>,
    /// By vertex.
    rows: Vec<Row>,
}

impl<const D: usize> Default for VertexBoxes<D> {
    fn default() -> Self {
        Self {
            frame: Frame::WORLD,
            rows: Vec::new(),
        }
    }
}

impl<const D: usize> VertexBoxes<D> {
    /// Sets the boxes of `vertices`, which rise. Returns whether a tree would see any change, or
    /// `None` if a box is not finite.
    pub fn set(
        &mut self,
        vertices: &[u32],
        box_of: impl Fn(usize) -> Aabb<D> + Sync,
    ) -> Option<bool> {
        let (Some(&first), Some(&last)) = (vertices.first(), vertices.last()) else {
            return Some(false);
        };
        let frame = Frame::amid(vertices.len(), |place| box_of(vertices[place] as usize));
        let has_moved = std::mem::replace(&mut self.frame, frame) != frame;
        self.rows.resize(last as usize + 1, Row::default());
        let bands = self.rows[first as usize..]
            .par_chunks_mut(GRAIN)
            .enumerate();
        let outcomes = bands.map(|(band, rows)| {
            let start = first as usize + band * GRAIN;
            let [from, to] = [start, start + rows.len()]
                .map(|limit| vertices.partition_point(|&v| (v as usize) < limit));
            let (mut is_finite, mut differs) = (true, has_moved);
            for &vertex in &vertices[from..to] {
                let (aabb, mut row) = (box_of(vertex as usize), Row::default());
                let bounds = frame.bounds(&aabb);
                for k in 0..D {
                    (row.0[k], row.0[D + k]) = (bounds.min[k], -bounds.max[k]);
                }
                is_finite &= aabb.is_finite();
                differs |= std::mem::replace(&mut rows[vertex as usize - start], row) != row;
            }
            is_finite.then_some(differs)
        });
        outcomes.try_reduce(|| false, |a, b| Some(a | b))
    }
}

impl VertexBoxes<3> {
    /// Builds `tree` over the cells named in `ids`, which queries then report, tagged with their
    /// vertices. `cells` holds `size` vertices for each. Such a tree cannot be refitted.
    pub fn build(&self, tree: &mut Bvh<3>, ids: &[u32], cells: &[u32], size: usize) {
        let source = Cells {
            boxes: self,
            cells,
            size,
        };
        tree.build(&source, ids.len(), Some(ids), size);
    }
}

struct Cells<'a, const D: usize> {
    boxes: &'a VertexBoxes<D>,
    cells: &'a [u32],
    size: usize,
}

impl<const D: usize> Source<D> for Cells<'_, D> {
    fn frame(&self) -> Frame<D> {
        self.boxes.frame
    }

    fn load(&self, level: Level, leaves: &mut [Node<D>], tags: &mut [Labels]) {
        match self.size {
            1 => dispatch!(level, simd => self.load_with::<_, 1>(simd, leaves, tags)),
            2 => dispatch!(level, simd => self.load_with::<_, 2>(simd, leaves, tags)),
            _ => dispatch!(level, simd => self.load_with::<_, 3>(simd, leaves, tags)),
        }
    }
}

impl<const D: usize> Cells<'_, D> {
    #[inline(always)]
    fn load_with<S: Simd, const N: usize>(
        &self,
        simd: S,
        leaves: &mut [Node<D>],
        tags: &mut [Labels],
    ) {
        let (cells, rows) = (self.cells.as_chunks::<N>().0, &self.boxes.rows[..]);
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
            let mut twos = [f32x16::splat(simd, 0.0); WIDTH / 2];
            for i in 0..WIDTH / 2 {
                twos[i] = unions[2 * i].combine(unions[2 * i + 1]);
            }
            let columns = transpose(twos);
            for k in 0..D {
                (leaf.min[k], leaf.max[k]) = (columns[k].into(), (-columns[D + k]).into());
            }
        }
    }
}
