//! The multifrontal Cholesky factorisation (Duff and Reid 1983), parallel over subtrees.

use std::sync::{Mutex, PoisonError};

use crate::aligned::Aligned;
use crate::dense;
use crate::dissection::NOWHERE;
use crate::error::Indefinite;
use crate::fronts::{Fronts, Run, join_if};
use crate::pattern::Pattern;

/// The block at a row and a column, by columns.
type Blocks<'a> = &'a (dyn Fn(u32, u32) -> [[f64; 3]; 3] + Sync);

/// The numeric factor, and spare buffers for update matrices.
#[derive(Default)]
pub(crate) struct Factor {
    panels: Aligned,
    /// Whether they hold `f32`s.
    pub(crate) is_rounded: bool,
    spare: Mutex<Vec<Aligned>>,
}

impl Factor {
    /// `fronts` must be the symbolic factor of `pattern`.
    pub(crate) fn factorize(
        &mut self,
        fronts: &Fronts,
        pattern: &Pattern,
        blocks: Blocks<'_>,
    ) -> Result<(), Indefinite> {
        let job = Job {
            fronts,
            pattern,
            blocks,
            spare: &self.spare,
        };
        let (root, size) = (fronts.tree.root(), fronts.size());
        let last = match self.is_rounded {
            true => job.subtree::<f32>(root, bytemuck::cast_slice_mut(self.panels.first(size / 2))),
            false => job.subtree(root, self.panels.first(size)),
        }?;
        job.give_back(last);
        Ok(())
    }

    pub(crate) fn numbers(&self) -> &[f64] {
        self.panels.numbers()
    }
}

struct Job<'a> {
    fronts: &'a Fronts,
    pattern: &'a Pattern,
    blocks: Blocks<'a>,
    spare: &'a Mutex<Vec<Aligned>>,
}

impl Job<'_> {
    /// Fills the subtree's part of the factor, and returns its update matrix.
    fn subtree<T: bytemuck::Pod + Send>(
        &self,
        node: usize,
        factor: &mut [T],
    ) -> Result<Aligned, Indefinite> {
        let fronts = self.fronts;
        let [left, right, stored] = fronts.divide(node, factor, |node| fronts.offsets[node]);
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
        let stored = &mut stored[..own * (own + border)];
        let mut scratch = (size_of::<T>() < size_of::<f64>()).then(|| self.take(stored.len()));
        let panel = match &mut scratch {
            Some(scratch) => scratch.first(stored.len()),
            None => bytemuck::cast_slice_mut(stored),
        };
        self.load(node, panel);
        for (child, update) in updates.iter().flatten() {
            self.extend_add(*child, update, 0..own, panel, own + border);
        }
        let mut result = self.take(border * border);
        let square = result.first(border * border);
        dense::eliminate(panel, own, border, square).map_err(|pivot| {
            Indefinite(fronts.tree.vertices[node][(pivot / 3).min(own / 3 - 1)])
        })?;
        if let Some(scratch) = scratch {
            let rounded: &mut [f32] = bytemuck::cast_slice_mut(stored);
            rounded
                .iter_mut()
                .zip(scratch.numbers())
                .for_each(|(rounded, &exact)| *rounded = exact as f32);
            self.give_back(scratch);
        }
        for (child, update) in updates.into_iter().flatten() {
            self.extend_add(child, &update, own..own + border, square, border);
            self.give_back(update);
        }
        Ok(result)
    }

    /// Copies the matrix's columns of the supernode's own vertices into its frontal matrix.
    fn load(&self, node: usize, panel: &mut [f64]) {
        let (own, border) = self.fronts.shape(node);
        panel.fill(0.0);
        for (index, &vertex) in self.fronts.tree.vertices[node].iter().enumerate() {
            let mut put = |row: usize, block: [[f64; 3]; 3]| {
                for (k, column) in block.iter().enumerate() {
                    panel[(3 * index + k) * (own + border) + row..][..3].copy_from_slice(column);
                }
            };
            put(3 * index, (self.blocks)(vertex, vertex));
            for other in self.pattern.neighbours(vertex) {
                let place = self.fronts.place[other as usize];
                if place != NOWHERE && place > self.fronts.place[vertex as usize] {
                    put(
                        self.fronts.coordinate(node, place),
                        (self.blocks)(other, vertex),
                    );
                }
            }
        }
    }

    /// Extend-add: adds the part of a child's update matrix that falls in these `columns` of its
    /// parent's frontal matrix. `target` has `height` rows, and starts on the diagonal.
    fn extend_add(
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
