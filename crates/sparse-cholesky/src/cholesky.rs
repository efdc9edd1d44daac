//! Keeps a block Cholesky factorisation in step with a changing pattern.

use crate::dissection::Dissection;
use crate::error::{Indefinite, InputError};
use crate::fronts::Fronts;
use crate::multifrontal::Factor;
use crate::pattern::{Pattern, adjacency};
use crate::substitution::Workspace;

/// The cost of a new nested dissection, in multiplications for each block of the matrix. This and
/// [`TOLERATED_GROWTH`] are rough estimates, which decide only when to order again.
const DISSECTION_WORK: f64 = 6000.0;
/// A mended ordering is kept until its work has grown by this factor, plus the cost of a new one.
const TOLERATED_GROWTH: f64 = 1.25;

/// What a factorisation takes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cost {
    /// Multiplications, with an allowance for moving numbers between frontal matrices.
    pub work: f64,
    /// The `f64`s that the factor holds.
    pub size: usize,
}

/// The Cholesky factor of a matrix of 3×3 blocks, with one block row for each vertex of a graph.
///
/// The pattern is a fixed set of pairs of vertices, plus transient pairs that may change between
/// factorisations. A small change mends the ordering instead of repeating it.
pub struct BlockCholesky {
    pattern: Pattern,
    included: Vec<bool>,
    /// The symbolic factor of the fixed pairs alone.
    base: Fronts,
    /// A later dissection that took transient pairs into account, and its work then.
    adapted: Option<(Dissection, f64)>,
    /// The symbolic factor of all pairs, if some are transient.
    extended: Option<Fronts>,
    factor: Factor,
    is_factorized: bool,
    workspace: Workspace,
}

impl BlockCholesky {
    /// Orders a matrix whose blocks off the diagonal join these `pairs`, given either way round.
    ///
    /// `positions` only guide the nested dissection: poor ones cost fill, not accuracy. The rows
    /// and columns of a vertex that is not `included` are left out of the system.
    ///
    /// # Errors
    /// Fails if a pair names a vertex that has no position.
    pub fn new(
        positions: &[[f64; 3]],
        pairs: &[[u32; 2]],
        included: impl FnMut(u32) -> bool,
    ) -> Result<Self, InputError> {
        let pattern = Pattern::new(positions.len(), pairs)?;
        let included: Vec<_> = (0..positions.len() as u32).map(included).collect();
        Ok(Self {
            base: Fronts::new(Dissection::new(&pattern, &included, positions), &pattern),
            pattern,
            included,
            adapted: None,
            extended: None,
            factor: Factor::default(),
            is_factorized: false,
            workspace: Workspace::default(),
        })
    }

    /// Replaces the transient pairs and, if they differ, drops the factor. Should they call for a
    /// new ordering, `positions` guide it.
    ///
    /// # Errors
    /// Fails if a pair names no vertex, or if the number of positions has changed.
    pub fn set_transient_pairs(
        &mut self,
        pairs: &[[u32; 2]],
        positions: &[[f64; 3]],
    ) -> Result<(), InputError> {
        self.check_length(positions.len())?;
        let transient = adjacency(positions.len(), pairs)?;
        if transient != self.pattern.transient {
            let any = !transient.items().is_empty();
            self.pattern.transient = transient;
            self.extended = any.then(|| self.analyze(positions));
            self.is_factorized = false;
        }
        Ok(())
    }

    /// Drops the factor, the transient pairs and the orderings made for them, so that later bits
    /// do not depend on earlier calls.
    pub fn reset(&mut self) {
        let none = std::iter::empty();
        self.pattern.transient.regroup(self.included.len(), none);
        (self.adapted, self.extended, self.is_factorized) = (None, None, false);
    }

    /// Whether later factors are rounded to single precision once they are computed. That halves their
    /// memory and speeds up solves, and leaves a relative error of about `1e-7 √condition`: a preconditioner.
    pub fn set_rounded(&mut self, is_rounded: bool) {
        self.is_factorized &= self.factor.is_rounded == is_rounded;
        self.factor.is_rounded = is_rounded;
    }

    /// What factorising with the present pattern takes. Nothing that large is allocated before.
    pub fn cost(&self) -> Cost {
        let fronts = self.extended.as_ref().unwrap_or(&self.base);
        Cost {
            work: fronts.work,
            size: fronts.size(),
        }
    }

    /// Factorises the matrix whose blocks are `block(row, column)`, each as three columns.
    ///
    /// It asks for the included vertices' diagonal blocks, and for their pairs one way round.
    ///
    /// # Errors
    /// Fails, and leaves no factor, if the matrix is not positive definite.
    pub fn factorize(
        &mut self,
        block: impl Fn(u32, u32) -> [[f64; 3]; 3] + Sync,
    ) -> Result<(), Indefinite> {
        let fronts = self.extended.as_ref().unwrap_or(&self.base);
        let result = self.factor.factorize(fronts, &self.pattern, &block);
        self.is_factorized = result.is_ok();
        result
    }

    /// `vector ← A⁻¹ vector`. The entries of vertices that are not included stay as they are.
    ///
    /// # Errors
    /// Fails if there is no factor, or if `vector` has the wrong length.
    pub fn solve(&mut self, vector: &mut [[f64; 3]]) -> Result<(), InputError> {
        self.check_length(vector.len())?;
        if !self.is_factorized {
            return Err(InputError::NoFactor);
        }
        let fronts = self.extended.as_ref().unwrap_or(&self.base);
        let numbers = self.factor.numbers();
        match self.factor.is_rounded {
            true => self
                .workspace
                .solve::<f32>(fronts, bytemuck::cast_slice(numbers), vector),
            false => self.workspace.solve(fronts, numbers, vector),
        }
        Ok(())
    }

    /// The symbolic factor of the whole pattern, from a mended ordering or a new one.
    fn analyze(&mut self, positions: &[[f64; 3]]) -> Fronts {
        let pattern = &self.pattern;
        let (tree, work) = self
            .adapted
            .as_ref()
            .map_or((&self.base.tree, self.base.work), |a| (&a.0, a.1));
        let mut fronts = Fronts::new(tree.mended(pattern), pattern);
        if fronts.work > TOLERATED_GROWTH * work + DISSECTION_WORK * pattern.block_count() as f64 {
            let fresh = Fronts::new(Dissection::new(pattern, &self.included, positions), pattern);
            if fresh.work < fronts.work {
                fronts = fresh;
            }
            self.adapted = Some((fronts.tree.clone(), fronts.work));
        }
        fronts
    }

    fn check_length(&self, length: usize) -> Result<(), InputError> {
        let count = self.pattern.vertex_count();
        if length != count {
            return Err(InputError::WrongLength { length, count });
        }
        Ok(())
    }
}
