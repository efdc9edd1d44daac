//! The sparse Cholesky factor of a [`Hessian`], on its free DOFs.

use glam::DVec3;
use sparse_cholesky::{BlockCholesky, Indefinite};

use deformable_system::hessian::{Hessian, Link, masked, masked_diagonal};

const SAME_VERTICES: &str = "the matrix and the vectors have the same vertices";

pub(super) struct Direct(BlockCholesky);

impl Direct {
    /// Orders the fixed pattern by the rest shape. Vertices with no free DOF are left out.
    pub(super) fn new(matrix: &Hessian, free: &[DVec3], rest: &[DVec3]) -> Self {
        let pairs = (0..matrix.size() as u32).flat_map(|row| {
            matrix
                .fixed_links(row)
                .iter()
                .map(move |link| [row, link.vertex])
        });
        let pairs: Vec<_> = pairs.filter(|[row, column]| row < column).collect();
        let included = |vertex: u32| free[vertex as usize] != DVec3::ZERO;
        Self(BlockCholesky::new(bytemuck::cast_slice(rest), &pairs, included).expect(SAME_VERTICES))
    }

    /// Drops whatever depends on earlier matrices.
    pub(super) fn forget(&mut self) {
        self.0.reset();
    }

    /// For a factor that only preconditions.
    pub(super) fn set_rounded(&mut self, is_rounded: bool) {
        self.0.set_rounded(is_rounded);
    }

    /// The multiplications that the next factorisation will probably take, and its size.
    pub(super) fn cost(&self) -> (f64, f64) {
        let cost = self.0.cost();
        (cost.work, cost.size as f64)
    }

    /// The symbolic factorisation, for the pattern of `matrix`.
    pub(super) fn analyze(&mut self, matrix: &Hessian, positions: &[DVec3]) {
        self.0
            .set_transient_pairs(matrix.loose_pairs(), bytemuck::cast_slice(positions))
            .expect(SAME_VERTICES);
    }

    /// Dirichlet DOFs get the rows and columns of the identity. [`Self::analyze`] must have seen
    /// this pattern last.
    pub(super) fn factorize(&mut self, matrix: &Hessian, free: &[DVec3]) -> Result<(), Indefinite> {
        self.0.factorize(|row, column| {
            let (rows, columns) = (free[row as usize], free[column as usize]);
            if row == column {
                return masked_diagonal(matrix.diagonal(row), rows).to_cols_array_2d();
            }
            let link = find(matrix.fixed_links(column), row)
                .or_else(|| find(matrix.loose_links(column), row))
                .expect("the pattern is the one analysed");
            masked(matrix.block(column, link).transpose(), rows, columns).to_cols_array_2d()
        })
    }

    /// `vector ← A⁻¹ vector`, where the Dirichlet DOFs of `vector` are zero.
    pub(super) fn solve(&mut self, vector: &mut [DVec3]) {
        self.0
            .solve(bytemuck::cast_slice_mut(vector))
            .expect("a factorisation has succeeded");
    }
}

fn find(links: &[Link], vertex: u32) -> Option<Link> {
    let found = links.binary_search_by_key(&vertex, |link| link.vertex);
    found.ok().map(|index| links[index])
}
