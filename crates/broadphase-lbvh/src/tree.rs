//! The tree, and how it takes in boxes.

use fearless_simd::Level;
use rayon::prelude::*;

use crate::build::Builder;
use crate::fit::fit;
use crate::frame::Frame;
use crate::node::{Labels, Tier};
use crate::row::Row;
use crate::rows::convert;
use crate::source::Source;
use crate::{Aabb, BvhError};

/// A bounding volume hierarchy over boxes, for `D` = 2 or 3.
///
/// Boxes are named by their index in the slice that the tree was built from. They are kept in
/// single precision, measured from a point amid them. So a query never misses an overlap, but may
/// add boxes that are apart by less than about 1e-7 of their distance from that point.
///
/// Work runs in the current rayon pool. Results and their order do not depend on its size.
#[derive(Clone, Debug)]
pub struct Bvh<const D: usize> {
    pub(crate) level: Level,
    pub(crate) frame: Frame<D>,
    /// Leaves first. Those from `height` on only keep their memory.
    tiers: Vec<Tier<D>>,
    pub(crate) height: usize,
    len: usize,
    /// `tags_per_box` entries for each leaf.
    pub(crate) tags: Vec<Labels>,
    pub(crate) tags_per_box: usize,
    built_girth: f64,
    builder: Builder<D>,
    /// Scratch memory.
    rows: Vec<Row>,
}

impl<const D: usize> Default for Bvh<D> {
    /// A tree of no boxes.
    fn default() -> Self {
        Self {
            level: Level::new(),
            frame: Frame::WORLD,
            tiers: Vec::new(),
            height: 0,
            len: 0,
            tags: Vec::new(),
            tags_per_box: 0,
            built_girth: 0.0,
            builder: Builder::default(),
            rows: Vec::new(),
        }
    }
}

impl<const D: usize> Bvh<D> {
    /// Builds a tree.
    ///
    /// # Errors
    /// As [`Self::rebuild`].
    pub fn new(boxes: &[Aabb<D>]) -> Result<Self, BvhError> {
        let mut tree = Self::default();
        tree.rebuild(boxes)?;
        Ok(tree)
    }

    /// Builds the tree anew in the memory it has, and drops its tags.
    ///
    /// # Errors
    /// Fails if a box is not finite or is inverted, or if there are more than `u32::MAX`.
    /// The tree is then empty.
    pub fn rebuild(&mut self, boxes: &[Aabb<D>]) -> Result<(), BvhError> {
        self.clear();
        if u32::try_from(boxes.len()).is_err() {
            return Err(BvhError::TooMany { found: boxes.len() });
        }
        if !boxes.is_empty() {
            let mut rows = std::mem::take(&mut self.rows);
            self.build(&convert(self.level, boxes, &mut rows)?, boxes.len(), None);
            self.rows = rows;
        }
        Ok(())
    }

    /// Moves the boxes but keeps their grouping and tags.
    ///
    /// This is several times faster than a rebuild, and queries find the same boxes, in another
    /// order. They slow down as neighbours drift apart: see [`Self::growth`].
    ///
    /// # Errors
    /// Fails, changing nothing, if the number of boxes differs. Fails, leaving the tree empty, if
    /// a box is not finite or is inverted.
    pub fn refit(&mut self, boxes: &[Aabb<D>]) -> Result<(), BvhError> {
        self.expect_count(boxes.len())?;
        if self.is_empty() {
            return Ok(());
        }
        let source = match convert(self.level, boxes, &mut self.rows) {
            Ok(source) => source,
            Err(error) => {
                self.clear();
                return Err(error);
            }
        };
        self.frame = source.frame;
        fit(
            self.level,
            &mut self.tiers[..self.height],
            &source,
            None,
            &mut [],
        );
        Ok(())
    }

    /// Gives each box `N` tags. Pair queries then leave out two boxes that have a tag in common.
    ///
    /// With the vertex indices of mesh cells as tags, cells that share a vertex are not paired.
    /// With a body index, only different bodies are.
    ///
    /// # Errors
    /// Fails, changing nothing, unless there is one entry per box.
    pub fn set_tags<const N: usize>(&mut self, tags: &[[u32; N]]) -> Result<(), BvhError> {
        self.expect_count(tags.len())?;
        self.tag(|id| tags[id as usize]);
        Ok(())
    }

    /// The summed side lengths of the leaves, as a multiple of that just after the last build.
    ///
    /// A rebuild usually pays once refits have taken this past 1.3 or so.
    pub fn growth(&self) -> f64 {
        let girth = self.girth();
        if girth == self.built_girth {
            1.0
        } else {
            girth / self.built_girth
        }
    }

    /// The number of boxes.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no boxes.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The nodes at a height of a tree that is not empty. Above the top, the top repeats.
    pub(crate) fn tier(&self, height: usize) -> &Tier<D> {
        &self.tiers[height.min(self.height - 1)]
    }

    fn clear(&mut self) {
        (self.len, self.height, self.tags_per_box, self.built_girth) = (0, 0, 0, 0.0);
    }

    fn expect_count(&self, found: usize) -> Result<(), BvhError> {
        if found == self.len {
            Ok(())
        } else {
            Err(BvhError::WrongCount {
                expected: self.len,
                found,
            })
        }
    }

    /// Builds over the `count` boxes named in `ids`, or else the first so many.
    pub(crate) fn build(&mut self, source: &Source<'_, D>, count: usize, ids: Option<&[u32]>) {
        self.clear();
        if count == 0 {
            return;
        }
        self.height = self
            .builder
            .shape(self.level, &mut self.tiers, source, count, ids);
        (self.frame, self.len, self.tags_per_box) = (source.frame, count, source.cell_size);
        self.tags.resize(
            source.cell_size * self.tiers[0].nodes.len(),
            Labels::default(),
        );
        fit(
            self.level,
            &mut self.tiers[..self.height],
            source,
            Some(&self.builder),
            &mut self.tags,
        );
        self.built_girth = self.girth();
    }

    fn tag<const N: usize>(&mut self, tags_of: impl Fn(u32) -> [u32; N] + Sync) {
        self.tags_per_box = N;
        if self.is_empty() || N == 0 {
            return;
        }
        let leaves = &self.tiers[0].nodes;
        self.tags.resize(N * leaves.len(), Labels::default());
        self.tags
            .par_chunks_exact_mut(N)
            .zip(leaves)
            .with_min_len(512)
            .for_each(|(rows, leaf)| {
                for (lane, &id) in leaf.ids.iter().enumerate() {
                    for (row, tag) in rows.iter_mut().zip(tags_of(id)) {
                        row.0[lane] = tag;
                    }
                }
            });
    }

    fn girth(&self) -> f64 {
        if self.is_empty() {
            return 0.0;
        }
        let hulls = self.tiers[0].hulls.iter();
        hulls
            .map(|hull| {
                (0..D)
                    .map(|k| f64::from(hull.max[k] - hull.min[k]))
                    .sum::<f64>()
            })
            .sum()
    }
}
