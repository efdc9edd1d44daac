//! Keeps a Cholesky factorisation in step with a pattern that contacts keep changing.

use glam::DVec3;

use super::cholesky::{Cholesky, Indefinite};
use super::dissection::Dissection;
use super::fronts::Fronts;
use super::matrix::Matrix;

/// The cost of dissecting afresh, in multiplications for each block of the matrix.
const DISSECTION_WORK: f64 = 6000.0;

pub(super) struct Direct {
    /// Of the fixed pattern. It depends on the rest shape alone.
    base: Fronts,
    /// A later dissection that took contacts into account, and its work then.
    adapted: Option<(Dissection, f64)>,
    /// The loose blocks that the present fronts cover.
    covered: Option<Vec<[u32; 2]>>,
    cholesky: Cholesky,
}

impl Direct {
    pub(super) fn new(matrix: &Matrix, free: &[DVec3], rest: &[DVec3]) -> Self {
        let base = Fronts::new(Dissection::new(matrix, false, free, rest), matrix, false);
        Self {
            base,
            adapted: None,
            covered: None,
            cholesky: Cholesky::default(),
        }
    }

    /// Drops whatever depends on earlier matrices.
    pub(super) fn forget(&mut self) {
        (self.adapted, self.covered) = (None, None);
    }

    /// The multiplications that the next factorisation will probably take, and its size.
    pub(super) fn cost(&self) -> (f64, f64) {
        let fronts = if self.covered.is_some() {
            &self.cholesky.fronts
        } else {
            &self.base
        };
        (fronts.work, fronts.size() as f64)
    }

    /// Lays out the factor for the pattern of `matrix`.
    pub(super) fn analyze(&mut self, matrix: &Matrix, free: &[DVec3], positions: &[DVec3]) {
        if self.covered.as_deref() == Some(matrix.loose_pairs()) {
            return;
        }
        self.covered = Some(matrix.loose_pairs().to_vec());
        if matrix.loose_pairs().is_empty() {
            return self.cholesky.fronts.clone_from(&self.base);
        }
        let (tree, work) = self
            .adapted
            .as_ref()
            .map_or((&self.base.tree, self.base.work), |a| (&a.0, a.1));
        let mut fronts = Fronts::new(tree.mended(matrix), matrix, true);
        if fronts.work > 1.25 * work + DISSECTION_WORK * matrix.block_count() as f64 {
            let fresh = Fronts::new(Dissection::new(matrix, true, free, positions), matrix, true);
            if fresh.work < fronts.work {
                fronts = fresh;
            }
            self.adapted = Some((fronts.tree.clone(), fronts.work));
        }
        self.cholesky.fronts = fronts;
    }

    /// [`Self::analyze`] must have seen this pattern last.
    pub(super) fn factorize(&mut self, matrix: &Matrix, free: &[DVec3]) -> Result<(), Indefinite> {
        self.cholesky.factorize(matrix, free)
    }

    pub(super) fn solve(&mut self, vector: &mut [DVec3]) {
        self.cholesky.solve(vector);
    }
}
