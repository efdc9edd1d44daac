//! The multifrontal Cholesky factorisation (Duff and Reid 1983), parallel over branches.

use std::sync::{Mutex, PoisonError};

use faer::{Accum, MatMut};
use glam::{DMat3, DVec3};

use super::dense::{self, Aligned};
use super::dissection::NOWHERE;
use super::fronts::{Fronts, Run};
use super::matrix::{Matrix, masked, masked_diagonal};

/// The matrix is not positive definite at this vertex.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Indefinite(pub(crate) u32);

/// A factor, and the buffers that making and using it need.
#[derive(Default)]
pub(super) struct Cholesky {
    pub(super) fronts: Fronts,
    pub(super) factor: Aligned,
    pub(super) unknowns: Vec<f64>,
    pub(super) borders: Vec<f64>,
    spare: Mutex<Vec<Aligned>>,
}

impl Cholesky {
    /// Factorises `matrix` on its `free` coordinates. `fronts` must cover its pattern.
    pub(super) fn factorize(&mut self, matrix: &Matrix, free: &[DVec3]) -> Result<(), Indefinite> {
        let job = Job {
            fronts: &self.fronts,
            matrix,
            free,
            spare: &self.spare,
        };
        let last = job.subtree(
            self.fronts.tree.root(),
            self.factor.first(self.fronts.size()),
        )?;
        job.give_back(last);
        Ok(())
    }
}

struct Job<'a> {
    fronts: &'a Fronts,
    matrix: &'a Matrix,
    free: &'a [DVec3],
    spare: &'a Mutex<Vec<Aligned>>,
}

impl Job<'_> {
    /// Fills the subtree's part of the factor, and returns what it subtracts from its border.
    fn subtree(&self, node: usize, factor: &mut [f64]) -> Result<Aligned, Indefinite> {
        let fronts = self.fronts;
        let [left, right, panel] = fronts.divide(node, factor, |node| fronts.offsets[node]);
        let mut updates = None;
        if let Some([a, b]) = fronts.tree.children(node) {
            let (first, second) = join_if(
                fronts.is_large(node),
                || self.subtree(a, left),
                || self.subtree(b, right),
            );
            updates = Some([(a, first?), (b, second?)]);
        }
        let (own, border) = fronts.shape(node);
        let panel = &mut panel[..own * (own + border)];
        self.load(node, panel);
        for (child, update) in updates.iter().flatten() {
            self.add_update(*child, update, 0..own, panel, own + border);
        }
        let mut columns = MatMut::from_column_major_slice_mut(panel, own + border, own);
        dense::factorize(columns.as_mut()).map_err(|pivot| {
            Indefinite(fronts.tree.vertices[node][(pivot / 3).min(own / 3 - 1)])
        })?;
        let mut result = self.take(border * border);
        let square = result.first(border * border);
        if own == 0 {
            square.fill(0.0);
        } else {
            let square = MatMut::from_column_major_slice_mut(square, border, border);
            dense::subtract_square(
                square,
                Accum::Replace,
                columns.as_ref().subrows(own, border),
            );
        }
        for (child, update) in updates.into_iter().flatten() {
            self.add_update(child, &update, own..own + border, square, border);
            self.give_back(update);
        }
        Ok(result)
    }

    /// Copies the matrix's columns of the node's own vertices into its front.
    fn load(&self, node: usize, panel: &mut [f64]) {
        let (own, border) = self.fronts.shape(node);
        panel.fill(0.0);
        for (index, &vertex) in self.fronts.tree.vertices[node].iter().enumerate() {
            let mut put = |row: usize, block: DMat3| {
                for k in 0..3 {
                    block
                        .col(k)
                        .write_to_slice(&mut panel[(3 * index + k) * (own + border) + row..]);
                }
            };
            let free = self.free[vertex as usize];
            put(
                3 * index,
                masked_diagonal(self.matrix.diagonal(vertex), free),
            );
            for link in self.matrix.links(vertex) {
                let place = self.fronts.place[link.vertex as usize];
                if place != NOWHERE && place > self.fronts.place[vertex as usize] {
                    let block = self.matrix.block(vertex, link).transpose();
                    let row = self.fronts.coordinate(node, place);
                    put(row, masked(block, self.free[link.vertex as usize], free));
                }
            }
        }
    }

    /// Adds the part of a child's update that falls in these `columns` of its parent's front.
    /// `target` has `height` rows, and starts on the front's diagonal.
    fn add_update(
        &self,
        child: usize,
        update: &Aligned,
        columns: std::ops::Range<usize>,
        target: &mut [f64],
        height: usize,
    ) {
        let (runs, size) = (&self.fronts.runs[child], self.fronts.shape(child).1);
        for (index, across) in runs
            .iter()
            .enumerate()
            .filter(|run| columns.contains(&run.1.to))
        {
            for k in 0..across.len {
                let source = &update.numbers()[(across.from + k) * size..][..size];
                let target = &mut target[(across.to + k - columns.start) * height..][..height];
                let diagonal = Run {
                    from: across.from + k,
                    to: across.to + k,
                    len: across.len - k,
                };
                for down in std::iter::once(&diagonal).chain(&runs[index + 1..]) {
                    let target = &mut target[down.to - columns.start..][..down.len];
                    target
                        .iter_mut()
                        .zip(&source[down.from..])
                        .for_each(|(sum, x)| *sum += x);
                }
            }
        }
    }

    /// The smallest spare buffer that holds `count` numbers, or else the largest.
    fn take(&self, count: usize) -> Aligned {
        let mut spare = self.spare.lock().unwrap_or_else(PoisonError::into_inner);
        let fit = |&index: &usize| {
            let capacity = spare[index].capacity();
            (capacity < count, capacity.abs_diff(count))
        };
        (0..spare.len())
            .min_by_key(fit)
            .map(|index| spare.swap_remove(index))
            .unwrap_or_default()
    }

    fn give_back(&self, buffer: Aligned) {
        self.spare
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(buffer);
    }
}

pub(super) fn join_if<A: Send, B: Send>(
    parallel: bool,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if parallel {
        rayon::join(first, second)
    } else {
        (first(), second())
    }
}
