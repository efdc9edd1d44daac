//! A sparse matrix of scalars that is factorised once, on one thread.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::SupernodalThreshold;
use faer::sparse::linalg::cholesky::{
    CholeskySymbolicParams, LltRef, SymbolicCholesky, SymmetricOrdering,
    factorize_symbolic_cholesky,
};
use faer::sparse::{SparseColMat, Triplet};
use faer::{Conj, MatMut, Par, Side};

pub(crate) struct ScalarFactor {
    symbolic: SymbolicCholesky<u32>,
    values: Vec<f64>,
}

impl ScalarFactor {
    /// Sums `(row, column, value)` entries. Gives nothing for an empty or indefinite matrix.
    pub(crate) fn new(size: usize, entries: &[(usize, usize, f64)]) -> Option<Self> {
        entries.first()?;
        let triplets: Vec<_> = entries
            .iter()
            .map(|&(i, j, value)| Triplet::new(i as u32, j as u32, value))
            .collect();
        let matrix = SparseColMat::try_new_from_triplets(size, size, &triplets).ok()?;
        // Supernodes speed up factorising, but slow down the many solves.
        let parameters = CholeskySymbolicParams {
            supernodal_flop_ratio_threshold: SupernodalThreshold::FORCE_SIMPLICIAL,
            ..Default::default()
        };
        let symbolic = factorize_symbolic_cholesky(
            matrix.symbolic(),
            Side::Lower,
            SymmetricOrdering::Amd,
            parameters,
        )
        .ok()?;
        let mut values = vec![0.0; symbolic.len_val()];
        let mut scratch = MemBuffer::new(
            symbolic.factorize_numeric_llt_scratch::<f64>(Par::Seq, Default::default()),
        );
        let stack = MemStack::new(&mut scratch);
        symbolic
            .factorize_numeric_llt(
                &mut values,
                matrix.as_ref(),
                Side::Lower,
                Default::default(),
                Par::Seq,
                stack,
                Default::default(),
            )
            .ok()?;
        Some(Self { symbolic, values })
    }

    pub(crate) fn solve(&self, right_side: &[f64]) -> Vec<f64> {
        let mut solution = right_side.to_vec();
        let column = MatMut::from_column_major_slice_mut(&mut solution, right_side.len(), 1);
        let mut scratch = MemBuffer::new(self.symbolic.solve_in_place_scratch::<f64>(1, Par::Seq));
        let factor = LltRef::new(&self.symbolic, &self.values);
        factor.solve_in_place_with_conj(Conj::No, column, Par::Seq, MemStack::new(&mut scratch));
        solution
    }
}
