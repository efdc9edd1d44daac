//! A symmetric matrix of 3×3 blocks: a fixed pattern, and further blocks that come and go.

use glam::{DMat3, DVec3};
use rayon::prelude::*;

use contact_math::lists::Lists;

/// Rows in one parallel task.
const ROWS_PER_TASK: usize = 1024;

/// An off-diagonal entry of a row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Link {
    /// Its column.
    pub vertex: u32,
    slot: u32,
}

/// Stores the upper triangle. Slots run through the diagonal, the fixed pattern, and the rest.
#[derive(Clone, Debug, Default)]
pub struct Hessian {
    blocks: Vec<DMat3>,
    fixed: Lists<Link>,
    loose: Lists<Link>,
    /// The row and column of each block outside the fixed pattern.
    loose_pairs: Vec<[u32; 2]>,
    unsorted: Vec<([u32; 2], DMat3)>,
}

impl Hessian {
    /// A zero matrix whose fixed pattern joins these pairs of vertices.
    pub fn new(size: usize, pairs: impl Iterator<Item = [u32; 2]>) -> Self {
        let mut pairs: Vec<_> = pairs
            .filter(|[a, b]| a != b)
            .map(|[a, b]| [a.min(b), a.max(b)])
            .collect();
        pairs.sort_unstable();
        pairs.dedup();
        Self {
            blocks: vec![DMat3::ZERO; size + pairs.len()],
            fixed: rows(size, &pairs, size),
            loose: rows(size, &[], 0),
            ..Self::default()
        }
    }

    /// The number of rows of blocks.
    #[inline]
    pub fn size(&self) -> usize {
        self.fixed.len()
    }

    /// In the upper triangle.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Zeroes the fixed blocks and drops the others.
    pub fn clear(&mut self) {
        self.blocks
            .truncate(self.size() + self.fixed.items().len() / 2);
        self.blocks.fill(DMat3::ZERO);
    }

    /// The slot of a fixed block, with `row <= column`.
    #[inline]
    pub fn slot(&self, row: u32, column: u32) -> Option<u32> {
        if row == column {
            return Some(row);
        }
        let links = &self.fixed[row as usize];
        links
            .binary_search_by_key(&column, |link| link.vertex)
            .ok()
            .map(|found| links[found].slot)
    }

    /// The slot of a diagonal block is its row.
    #[inline]
    pub fn add_to_slot(&mut self, slot: u32, block: &DMat3) {
        self.blocks[slot as usize] += *block;
    }

    /// Adds a block anywhere, and its transpose across the diagonal. [`Self::finish`] must follow.
    #[inline]
    pub fn add(&mut self, row: u32, column: u32, block: DMat3) {
        let (row, column, block) = if row > column {
            (column, row, block.transpose())
        } else {
            (row, column, block)
        };
        match self.slot(row, column) {
            Some(slot) => self.add_to_slot(slot, &block),
            None => self.unsorted.push(([row, column], block)),
        }
    }

    /// Takes in the blocks outside the fixed pattern.
    pub fn finish(&mut self) {
        let first_slot = self.blocks.len();
        self.unsorted.sort_by_cached_key(|entry| entry.0);
        self.loose_pairs.clear();
        for run in self.unsorted.chunk_by(|a, b| a.0 == b.0) {
            self.loose_pairs.push(run[0].0);
            self.blocks.push(run.iter().map(|entry| entry.1).sum());
        }
        self.unsorted.clear();
        self.loose = rows(self.size(), &self.loose_pairs, first_slot);
    }

    /// The row and column of each block outside the fixed pattern.
    #[inline]
    pub fn loose_pairs(&self) -> &[[u32; 2]] {
        &self.loose_pairs
    }

    /// The entries of a row in the fixed pattern.
    #[inline]
    pub fn fixed_links(&self, row: u32) -> &[Link] {
        &self.fixed[row as usize]
    }

    /// Those outside it.
    #[inline]
    pub fn loose_links(&self, row: u32) -> &[Link] {
        &self.loose[row as usize]
    }

    /// Both kinds.
    #[inline]
    pub fn links(&self, row: u32) -> impl Iterator<Item = Link> + Clone + '_ {
        self.fixed_links(row)
            .iter()
            .chain(self.loose_links(row))
            .copied()
    }

    /// The diagonal block of a row.
    #[inline]
    pub fn diagonal(&self, row: u32) -> DMat3 {
        self.blocks[row as usize]
    }

    /// The block at one of the links of a row.
    #[inline]
    pub fn block(&self, row: u32, link: Link) -> DMat3 {
        let block = self.blocks[link.slot as usize];
        if row < link.vertex {
            block
        } else {
            block.transpose()
        }
    }

    /// `product = A vector`.
    pub fn multiply(&self, vector: &[DVec3], product: &mut [DVec3]) {
        product
            .par_chunks_mut(ROWS_PER_TASK)
            .enumerate()
            .for_each(|(task, product)| {
                for (row, product) in ((task * ROWS_PER_TASK) as u32..).zip(product) {
                    let own = self.diagonal(row) * vector[row as usize];
                    *product = self.links(row).fold(own, |sum, link| {
                        let (block, x) = (
                            &self.blocks[link.slot as usize],
                            vector[link.vertex as usize],
                        );
                        sum + if row < link.vertex {
                            *block * x
                        } else {
                            block.transpose_mul_vec3(x)
                        }
                    });
                }
            });
    }
}

/// Both directions of each sorted pair, so that every row comes out sorted.
fn rows(size: usize, pairs: &[[u32; 2]], first_slot: usize) -> Lists<Link> {
    let links = (first_slot as u32..)
        .zip(pairs)
        .flat_map(|(slot, &[a, b])| [(a, Link { vertex: b, slot }), (b, Link { vertex: a, slot })]);
    Lists::grouped(size, links)
}

/// The matrix of `x ↦ v × x`.
#[inline]
pub fn cross_matrix(v: DVec3) -> DMat3 {
    DMat3::from_cols_array(&[0.0, v.z, -v.y, -v.z, 0.0, v.x, v.y, -v.x, 0.0])
}

/// `block` without the rows and columns whose entry in `rows` or `columns` is 0 rather than 1.
#[inline]
pub fn masked(block: DMat3, rows: DVec3, columns: DVec3) -> DMat3 {
    let DMat3 {
        x_axis: x,
        y_axis: y,
        z_axis: z,
    } = block;
    DMat3::from_cols(
        x * rows * columns.x,
        y * rows * columns.y,
        z * rows * columns.z,
    )
}

/// A diagonal block whose held rows and columns are those of the identity.
#[inline]
pub fn masked_diagonal(block: DMat3, free: DVec3) -> DMat3 {
    masked(block, free, free) + DMat3::from_diagonal(1.0 - free)
}

/// `Σ aᵢ · bᵢ`.
pub fn dot(a: &[DVec3], b: &[DVec3]) -> f64 {
    a.iter()
        .zip(b)
        .map(|(a, b)| a * b)
        .sum::<DVec3>()
        .element_sum()
}
