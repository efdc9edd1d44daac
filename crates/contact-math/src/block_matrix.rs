use rayon::prelude::*;

use crate::ArrayError;
use crate::checks::{check_index, check_length};
use crate::lists::Lists;

/// A square sparse matrix of `D × D` blocks, with one block row and column per point.
///
/// Hessians store both triangles. A block is indexed `[row axis][column axis]`, and the scalar
/// index of a coordinate is `point * D + axis`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BlockMatrix<const D: usize = 3> {
    /// The columns of each row, in rising order.
    pub(crate) pattern: Lists,
    pub(crate) blocks: Vec<[[f64; D]; D]>,
}

/// A square matrix of scalars in compressed sparse rows. For a Hessian, which is symmetric, these
/// are also its compressed sparse columns.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Csr {
    /// Where each row begins in `columns` and `values`, and where the last one ends.
    pub row_starts: Vec<usize>,
    /// Rising within each row.
    pub columns: Vec<usize>,
    /// The entries.
    pub values: Vec<f64>,
}

impl<const D: usize> BlockMatrix<D> {
    /// The zero matrix over `size` points.
    pub fn zeros(size: usize) -> Self {
        Self {
            pattern: Lists::grouped(size, std::iter::empty()),
            blocks: Vec::new(),
        }
    }

    /// The sum of `(row, column, block)` entries over `size` points. Nothing is mirrored.
    ///
    /// # Errors
    /// Fails if a row or column is not below `size`.
    pub fn from_blocks(
        size: usize,
        entries: impl IntoIterator<Item = (u32, u32, [[f64; D]; D])>,
    ) -> Result<Self, ArrayError> {
        let entries: Vec<_> = entries.into_iter().collect();
        for &(row, column, _) in &entries {
            check_index("entries", row.max(column), size)?;
        }
        let by_row = Lists::grouped(
            size,
            entries
                .iter()
                .enumerate()
                .map(|(index, entry)| (entry.0, (entry.1, index))),
        );
        let (mut matrix, mut sorted) = (Self::default(), Vec::new());
        for row in by_row.iter() {
            row.clone_into(&mut sorted);
            sorted.sort_unstable();
            matrix
                .pattern
                .push(sorted.chunk_by(|a, b| a.0 == b.0).map(|same| {
                    let sum = |a: usize, b: usize| {
                        same.iter().map(|&(_, index)| entries[index].2[a][b]).sum()
                    };
                    matrix
                        .blocks
                        .push(std::array::from_fn(|a| std::array::from_fn(|b| sum(a, b))));
                    same[0].0
                }));
        }
        Ok(matrix)
    }

    /// The number of points: block rows, and block columns.
    pub fn size(&self) -> usize {
        self.pattern.len()
    }

    /// The number of stored blocks.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The columns, in rising order, and the blocks stored in a row; none beyond the last row.
    #[inline]
    pub fn row(&self, row: usize) -> (&[u32], &[[[f64; D]; D]]) {
        let span = if row < self.size() {
            self.pattern.span(row)
        } else {
            0..0
        };
        (&self.pattern.items()[span.clone()], &self.blocks[span])
    }

    /// Every stored block as `(row, column, block)`, row by row.
    pub fn blocks(&self) -> impl Iterator<Item = (u32, u32, [[f64; D]; D])> + '_ {
        (0..self.size()).flat_map(|row| {
            let (columns, blocks) = self.row(row);
            columns
                .iter()
                .zip(blocks)
                .map(move |(&column, &block)| (row as u32, column, block))
        })
    }

    /// Every stored scalar as `(row, column, value)`, sorted and without repeats.
    pub fn triplets(&self) -> impl Iterator<Item = (usize, usize, f64)> + '_ {
        (0..self.size() * D).flat_map(|row| {
            let (columns, blocks) = self.row(row / D);
            columns
                .iter()
                .zip(blocks)
                .flat_map(move |(&column, block)| {
                    (0..D).map(move |axis| (row, column as usize * D + axis, block[row % D][axis]))
                })
        })
    }

    /// The scalars in compressed sparse rows.
    pub fn to_csr(&self) -> Csr {
        let mut row_starts = vec![0];
        for row in 0..self.size() * D {
            row_starts.push(row_starts[row] + D * self.pattern[row / D].len());
        }
        let (columns, values) = self
            .triplets()
            .map(|(_, column, value)| (column, value))
            .unzip();
        Csr {
            row_starts,
            columns,
            values,
        }
    }

    /// The scalars as a faer matrix.
    #[cfg(feature = "faer-0_24")]
    pub fn to_faer_0_24(&self) -> faer::sparse::SparseRowMat<usize, f64> {
        let (
            Csr {
                row_starts,
                columns,
                values,
            },
            size,
        ) = (self.to_csr(), self.size() * D);
        let pattern =
            faer::sparse::SymbolicSparseRowMat::new_checked(size, size, row_starts, None, columns);
        faer::sparse::SparseRowMat::new(pattern, values)
    }

    /// Multiplies every entry by `factor`.
    pub fn scale(&mut self, factor: f64) {
        self.blocks
            .as_flattened_mut()
            .as_flattened_mut()
            .iter_mut()
            .for_each(|entry| *entry *= factor);
    }

    /// `product += self × vector`.
    ///
    /// # Errors
    /// Fails unless both have one entry per point.
    pub fn add_product(
        &self,
        vector: &[[f64; D]],
        product: &mut [[f64; D]],
    ) -> Result<(), ArrayError> {
        check_length("vector", vector.len(), self.size())?;
        check_length("product", product.len(), self.size())?;
        product
            .par_iter_mut()
            .enumerate()
            .with_min_len(1024)
            .for_each(|(row, sum)| {
                let (columns, blocks) = self.row(row);
                for (&column, block) in columns.iter().zip(blocks) {
                    for (sum, entries) in sum.iter_mut().zip(block) {
                        *sum += entries
                            .iter()
                            .zip(vector[column as usize])
                            .map(|(entry, x)| entry * x)
                            .sum::<f64>();
                    }
                }
            });
        Ok(())
    }

    /// Splits the blocks into one band per thread, and hands each over with the index of its first.
    pub(crate) fn for_each_band(&mut self, work: impl Fn(usize, &mut [[[f64; D]; D]]) + Sync) {
        let size = self
            .blocks
            .len()
            .div_ceil(rayon::current_num_threads())
            .max(1);
        let bands = self.blocks.par_chunks_mut(size).enumerate();
        bands.for_each(|(index, band)| work(index * size, band));
    }

    /// Makes a matrix with a symmetric pattern exactly symmetric, from its lower triangle of transposed blocks.
    pub(crate) fn mirror_lower(&mut self, next: &mut Vec<usize>) {
        // For each row, its next block right of the diagonal.
        next.resize(self.size(), 0);
        for row in 0..self.size() {
            for at in self.pattern.span(row) {
                let (column, block) = (self.pattern.items()[at] as usize, self.blocks[at]);
                if column == row {
                    self.blocks[at] =
                        std::array::from_fn(|a| std::array::from_fn(|b| block[a.min(b)][a.max(b)]));
                    next[row] = at + 1;
                    break;
                }
                self.blocks[at] = std::array::from_fn(|a| std::array::from_fn(|b| block[b][a]));
                self.blocks[next[column]] = block;
                next[column] += 1;
            }
        }
    }
}
