//! The strains that lag behind those of explicit forces, and so damp them: see [`Lag`](super::Lag).
//!
//! Within a step each batch keeps them in its scratch rows, followed by the highest `ω²` that it has
//! reached. Between steps they lie block by block.

use std::ops::Range;

use super::{Elastic, Scratch};
use crate::lanes::{Node, Packed};
use crate::layout::Packing;

/// A family of explicit forces.
pub(super) trait Lagging {
    /// Its batches, and the strains of one block.
    fn layout(&self) -> (&Packing, usize);

    /// Its `ω²` at rest.
    fn highest(&self) -> f64;

    /// Fills `scratch` with the strains at `nodes`.
    fn measure(&self, nodes: &[Node], scratch: &mut [Packed]);

    /// The factor by which the highest of these `ω²` exceeds that at rest.
    fn over_rest(&self, reached: &mut dyn Iterator<Item = f64>) -> f64 {
        (reached.fold(0.0, f64::max) / self.highest()).max(1.0)
    }
}

impl Elastic {
    /// Each explicit family, with its part of [`Scratch::rows`] and of the lagged strains.
    pub(super) fn explicit(&self) -> impl Iterator<Item = (&dyn Lagging, [Range<usize>; 2])> {
        let mut end = 0;
        self.families.iter().filter_map(move |(family, rows)| {
            let (family, start) = (family.as_explicit()?, end);
            let (packing, strains) = family.layout();
            end += strains * packing.len();
            Some((family, [rows.clone(), start..end]))
        })
    }

    pub(crate) fn lagged_len(&self) -> usize {
        self.explicit().last().map_or(0, |(_, [_, own])| own.end)
    }

    /// Those of blocks that have been at rest in this shape.
    pub(crate) fn lagged_at(
        &self,
        positions: &[[f64; 3]],
        edge_rotations: &[[f64; 2]],
    ) -> Vec<f64> {
        let (mut scratch, mut lagged) = (Scratch::default(), Vec::new());
        if self.lagged_len() > 0 {
            let nodes = self.nodes_at(positions, edge_rotations);
            self.prepare(&mut scratch);
            for (family, [rows, _]) in self.explicit() {
                family.measure(&nodes, &mut scratch.rows[rows]);
            }
            self.store_lagged(&scratch, &mut lagged);
        }
        lagged
    }

    /// Begins a step.
    pub(crate) fn load_lagged(&self, lagged: &[f64], scratch: &mut Scratch) {
        for (family, [rows, own]) in self.explicit() {
            let ((packing, strains), lagged) = (family.layout(), &lagged[own]);
            let kept = scratch.rows[rows].chunks_exact_mut(strains + 1);
            for (lanes, kept) in packing.batches.iter().zip(kept) {
                for (row, kept) in kept[..strains].iter_mut().enumerate() {
                    *kept = Packed(lanes.map(|block| lagged[strains * block as usize + row]));
                }
                kept[strains] = Packed::default();
            }
        }
    }

    /// Ends it.
    pub(crate) fn store_lagged(&self, scratch: &Scratch, lagged: &mut Vec<f64>) {
        lagged.resize(self.lagged_len(), 0.0);
        for (family, [rows, own]) in self.explicit() {
            let ((packing, strains), lagged) = (family.layout(), &mut lagged[own]);
            let kept = scratch.rows[rows].chunks_exact(strains + 1);
            for (lanes, kept) in packing.batches.iter().zip(kept) {
                for (row, kept) in kept[..strains].iter().enumerate() {
                    for (&block, strain) in lanes.iter().zip(kept.0) {
                        lagged[strains * block as usize + row] = strain;
                    }
                }
            }
        }
    }

    /// The stiffening of each family: `at_end`, or for explicit forces the most in the step.
    pub(crate) fn peaks(
        &self,
        at_end: &[f64],
        scratch: &Scratch,
    ) -> impl Iterator<Item = f64> + Clone {
        let peak = |family: &dyn Lagging, rows: &Range<usize>| {
            let strains = family.layout().1;
            let kept = scratch.rows[rows.clone()].chunks_exact(strains + 1);
            family.over_rest(&mut kept.flat_map(|kept| kept[strains].0))
        };
        (self.families.iter().zip(at_end)).map(move |((family, rows), &last)| {
            family
                .as_explicit()
                .map_or(last, |family| peak(family, rows))
        })
    }
}
