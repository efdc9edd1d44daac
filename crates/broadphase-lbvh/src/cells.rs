//! Trees over the cells of a mesh. A vertex's box is converted once for all the cells around it.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::frame::Frame;
use crate::row::Row;
use crate::rows::GRAIN;
use crate::source::Source;
use crate::{Aabb, Bvh};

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
            dispatch!(Level::new(), simd => {
                for &vertex in &vertices[from..to] {
                    let aabb = box_of(vertex as usize);
                    let row = Row::new(simd, &frame, &aabb);
                    is_finite &= aabb.is_finite();
                    differs |= std::mem::replace(&mut rows[vertex as usize - start], row) != row;
                }
            });
            is_finite.then_some(differs)
        });
        outcomes.try_reduce(|| false, |a, b| Some(a | b))
    }
}

impl VertexBoxes<3> {
    /// Builds `tree` over the cells named in `ids`, which queries then report, tagged with their
    /// vertices. `cells` holds `size` vertices for each. Such a tree cannot be refitted.
    pub fn build(&self, tree: &mut Bvh<3>, ids: &[u32], cells: &[u32], size: usize) {
        let source = Source {
            frame: self.frame,
            rows: &self.rows,
            cells,
            cell_size: size,
        };
        tree.build(&source, ids.len(), Some(ids));
    }
}
