//! A sparse matrix of scalars that is factorised once and solved often, on one thread.

mod factorization;
mod minimum_degree;
mod supernodes;

use crate::pattern::adjacency;
use factorization::{factorize, permuted_rows, postordered};
use supernodes::Supernodes;

/// The factor `L D Lᵀ` of a sparse symmetric positive definite matrix of scalars.
#[derive(Clone, Debug)]
pub struct ScalarFactor {
    /// The unknowns in their order of elimination.
    order: Vec<u32>,
    factor: Supernodes,
}

impl ScalarFactor {
    /// Sums `(row, column, value)` entries into a `size × size` matrix, and factorises it. Give
    /// the whole matrix or its lower triangle: values above the diagonal are not read.
    ///
    /// Gives nothing if the matrix is empty or not positive definite, or an entry lies outside it.
    pub fn new(size: usize, entries: &[(usize, usize, f64)]) -> Option<Self> {
        // Each row needs an entry on the diagonal, and a 32-bit index.
        let possible = (1..=entries.len().min(u32::MAX as usize)).contains(&size);
        if !possible || entries.iter().any(|&(i, j, _)| i.max(j) >= size) {
            return None;
        }
        let lower = entries.iter().filter(|(i, j, _)| i >= j);
        let lower: Vec<_> = lower
            .map(|&(i, j, value)| (i as u32, j as u32, value))
            .collect();
        let pairs: Vec<_> = lower.iter().map(|&(i, j, _)| [i, j]).collect();
        let order = postordered(
            &lower,
            &minimum_degree::order(&adjacency(size, &pairs).ok()?),
        );
        let (columns, inverse_pivots) = factorize(&permuted_rows(&lower, &order))?;
        let factor = Supernodes::new(&columns, inverse_pivots);
        Some(Self { order, factor })
    }

    /// `A⁻¹ right_side`.
    ///
    /// # Panics
    /// Panics unless `right_side` has one entry for each row.
    pub fn solve(&self, right_side: &[f64]) -> Vec<f64> {
        assert_eq!(right_side.len(), self.order.len(), "one entry for each row");
        let mut permuted: Vec<_> = self.order.iter().map(|&i| right_side[i as usize]).collect();
        self.factor.solve(&mut permuted);
        let mut solution = vec![0.0; permuted.len()];
        for (&i, value) in self.order.iter().zip(permuted) {
            solution[i as usize] = value;
        }
        solution
    }
}
