//! Newton's linear systems: conjugate gradients (Hestenes and Stiefel 1952), with the cheapest of
//! three preconditioners. The choice rests on operation counts and never on clocks, so it repeats.

mod direct;
#[cfg(test)]
mod tests;
mod two_level;

use deformable_system::hessian::{Hessian, dot};
use glam::DVec3;

use direct::Direct;
pub(crate) use sparse_cholesky::Indefinite;
use two_level::TwoLevel;

// The next four are rough estimates that vary with the machine. They choose the preconditioner, and
// so the time taken, but not the tolerance that is met.

/// The cost of a matrix product per stored block, in multiplications of a dense factorisation. It
/// has only 18 of its own, but waits for memory.
const PRODUCT_WORK: f64 = 120.0;
/// Likewise of substitution, per number in the factor, where it has 2.
const SUBSTITUTION_WORK: f64 = 17.0;
/// An old factor is tried only if a new one costs at least this many iterations with the old,
const LEAST_OLD_FACTOR_BUDGET: f64 = 4.0;
/// and the two-level preconditioner, which converges far more slowly, at this many.
const LEAST_TWO_LEVEL_BUDGET: f64 = 150.0;
/// Bounds memory: a factor of more numbers than this (1.2 GB) is never made.
const LARGEST_FACTOR: f64 = 1.5e8;
/// Where no better preconditioner is left, these two end a solve that stalls, and it reports
/// failure. They are safeguards, not tuned values.
const MOST_ITERATIONS: f64 = 20_000.0;
const MOST_ITERATIONS_WITH_NEW_FACTOR: f64 = 500.0;

/// A symmetric positive definite operator, and a matrix close to it.
pub(crate) trait System {
    fn matrix(&self) -> &Hessian;

    /// Whether the matrix is the whole operator.
    fn is_assembled(&self) -> bool;

    fn multiply(&self, vector: &[DVec3], product: &mut [DVec3]);
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Preconditioner {
    NewFactor,
    OldFactor,
    TwoLevel,
}

/// Passes over something that keeps failing, for ever longer.
#[derive(Default)]
pub(crate) struct Backoff {
    failures: u32,
    turns_to_skip: u32,
}

impl Backoff {
    pub(crate) fn is_due(&mut self) -> bool {
        let is_due = self.turns_to_skip == 0;
        self.turns_to_skip = self.turns_to_skip.saturating_sub(1);
        is_due
    }

    /// The pause grows by `factor` with each of three failures in a row.
    pub(crate) fn record(&mut self, has_succeeded: bool, factor: u32) {
        self.failures = if has_succeeded {
            0
        } else {
            (self.failures + 1).min(3)
        };
        self.turns_to_skip = factor.pow(self.failures) - 1;
    }
}

pub(crate) struct LinearSolver {
    /// 1 for each free DOF and 0 for each Dirichlet DOF.
    free: Vec<DVec3>,
    rest: Vec<DVec3>,
    direct: Direct,
    two_level: Option<TwoLevel>,
    /// What is set up for the present system.
    preconditioner: Option<Preconditioner>,
    /// The preconditioner to try first on the next system.
    next: Preconditioner,
    old_factor: Backoff,
    /// For the caller, whose exact Hessians may be indefinite.
    pub(crate) exact: Backoff,
    /// `r · M⁻¹ r` at the start of the present solve.
    first_error: Option<f64>,
    residual: Vec<DVec3>,
    direction: Vec<DVec3>,
    scratch: Vec<DVec3>,
}

impl LinearSolver {
    pub(crate) fn new(matrix: &Hessian, free: &[DVec3], rest: &[DVec3]) -> Self {
        let zeros = || vec![DVec3::ZERO; free.len()];
        Self {
            free: free.to_vec(),
            rest: rest.to_vec(),
            direct: Direct::new(matrix, free, rest),
            two_level: None,
            preconditioner: None,
            next: Preconditioner::TwoLevel,
            old_factor: Backoff::default(),
            exact: Backoff::default(),
            first_error: None,
            residual: zeros(),
            direction: zeros(),
            scratch: zeros(),
        }
    }

    /// Drops whatever depends on earlier systems.
    pub(crate) fn forget(&mut self) {
        self.direct.forget();
        self.two_level.iter_mut().for_each(TwoLevel::forget);
        (self.next, self.old_factor, self.exact) = (
            Preconditioner::TwoLevel,
            Backoff::default(),
            Backoff::default(),
        );
    }

    /// Solves `A x = −gradient` for the free DOFs of `x`, given its Dirichlet DOFs, until the
    /// error has fallen by the factor `tolerance`. Returns whether it did.
    pub(crate) fn solve(
        &mut self,
        system: &impl System,
        positions: &[DVec3],
        gradient: &[DVec3],
        x: &mut [DVec3],
        tolerance: f64,
    ) -> Result<bool, Indefinite> {
        self.preconditioner = None;
        self.direct.set_rounded(!system.is_assembled());
        self.solve_again(system, positions, gradient, x, tolerance)
    }

    /// The same, for the system of the last solve.
    pub(crate) fn solve_again(
        &mut self,
        system: &impl System,
        positions: &[DVec3],
        gradient: &[DVec3],
        x: &mut [DVec3],
        tolerance: f64,
    ) -> Result<bool, Indefinite> {
        self.scratch.fill(DVec3::ZERO);
        if x.iter().any(|&prescribed| prescribed != DVec3::ZERO) {
            system.multiply(x, &mut self.scratch);
        }
        for (vertex, residual) in self.residual.iter_mut().enumerate() {
            *residual = -(gradient[vertex] + self.scratch[vertex]) * self.free[vertex];
        }
        self.first_error = None;
        self.refine(system, positions, x, tolerance)
    }

    /// Goes on with the last solve, to a tighter tolerance.
    pub(crate) fn refine(
        &mut self,
        system: &impl System,
        positions: &[DVec3],
        x: &mut [DVec3],
        tolerance: f64,
    ) -> Result<bool, Indefinite> {
        loop {
            let preconditioner = match self.preconditioner {
                Some(preconditioner) => preconditioner,
                None => self.prepare(system.matrix(), positions)?,
            };
            if preconditioner == Preconditioner::NewFactor && system.is_assembled() {
                if self.first_error.replace(0.0).is_none() {
                    self.direct.solve(&mut self.residual);
                    x.iter_mut()
                        .zip(&self.residual)
                        .for_each(|(x, change)| *x += change);
                }
                return Ok(true);
            }
            let budget = self.budget(preconditioner, system.matrix());
            let spent = self.iterate(system, preconditioner, x, tolerance, budget);
            if preconditioner == Preconditioner::NewFactor || self.direct.cost().1 > LARGEST_FACTOR
            {
                return Ok(spent.is_some());
            }
            if preconditioner == Preconditioner::OldFactor {
                self.old_factor.record(spent.is_some(), 4);
            }
            let Some(spent) = spent else {
                (self.preconditioner, self.next) = (None, Preconditioner::NewFactor);
                continue;
            };
            // The factor has aged, and the next system would probably exceed the budget.
            if preconditioner == Preconditioner::OldFactor && spent > budget / 2.0 {
                self.next = Preconditioner::NewFactor;
            }
            return Ok(true);
        }
    }

    /// How many iterations of `preconditioner` cost as much as a new factor.
    fn budget(&self, preconditioner: Preconditioner, matrix: &Hessian) -> f64 {
        let (work, size) = self.direct.cost();
        let product = PRODUCT_WORK * matrix.block_count() as f64;
        match preconditioner {
            Preconditioner::NewFactor => MOST_ITERATIONS_WITH_NEW_FACTOR,
            Preconditioner::OldFactor => work / (product + SUBSTITUTION_WORK * size),
            Preconditioner::TwoLevel if size > LARGEST_FACTOR => MOST_ITERATIONS,
            // Applying it costs about as much as the product.
            Preconditioner::TwoLevel => work / (2.0 * product),
        }
    }

    fn prepare(
        &mut self,
        matrix: &Hessian,
        positions: &[DVec3],
    ) -> Result<Preconditioner, Indefinite> {
        let mut preconditioner = self.next;
        let least = if preconditioner == Preconditioner::TwoLevel {
            LEAST_TWO_LEVEL_BUDGET
        } else {
            LEAST_OLD_FACTOR_BUDGET
        };
        if preconditioner == Preconditioner::NewFactor
            || self.budget(preconditioner, matrix) < least
        {
            self.direct.analyze(matrix, positions);
            let too_large = self.direct.cost().1 > LARGEST_FACTOR;
            preconditioner = if too_large {
                Preconditioner::TwoLevel
            } else {
                Preconditioner::NewFactor
            };
            self.next = preconditioner;
        }
        match preconditioner {
            Preconditioner::OldFactor => {}
            Preconditioner::NewFactor => {
                self.direct.factorize(matrix, &self.free)?;
                if self.old_factor.is_due() {
                    self.next = Preconditioner::OldFactor;
                }
            }
            Preconditioner::TwoLevel => {
                let new = || TwoLevel::new(matrix, &self.free, &self.rest);
                self.two_level
                    .get_or_insert_with(new)
                    .update(matrix, &self.free, positions)?;
            }
        }
        (self.preconditioner, self.first_error) = (Some(preconditioner), None);
        Ok(preconditioner)
    }

    /// Conjugate gradients. Returns the iterations spent, or nothing if they will not do.
    fn iterate(
        &mut self,
        system: &impl System,
        preconditioner: Preconditioner,
        x: &mut [DVec3],
        tolerance: f64,
        budget: f64,
    ) -> Option<f64> {
        let mut previous = f64::INFINITY;
        for spent in (0..=budget as u32).map(f64::from) {
            self.scratch.copy_from_slice(&self.residual);
            match &mut self.two_level {
                Some(two_level) if preconditioner == Preconditioner::TwoLevel => {
                    two_level.solve(&self.free, &mut self.scratch)
                }
                _ => self.direct.solve(&mut self.scratch),
            }
            let error = dot(&self.residual, &self.scratch);
            let first = *self.first_error.get_or_insert(error);
            if error <= tolerance * tolerance * first {
                return Some(spent);
            }
            // Linear convergence within the budget would have `error / first` at
            // `tolerance^(2 spent / budget)`. Give up at less than half that rate.
            let hopeless = spent > budget / 3.0 && error > tolerance.powf(spent / budget) * first;
            if hopeless && preconditioner != Preconditioner::NewFactor {
                return None;
            }
            if spent == 0.0 {
                self.direction.fill(DVec3::ZERO);
            }
            let beta = error / std::mem::replace(&mut previous, error);
            self.direction
                .iter_mut()
                .zip(&self.scratch)
                .for_each(|(p, &z)| *p = z + *p * beta);
            system.multiply(&self.direction, &mut self.scratch);
            let alpha = error / dot(&self.direction, &self.scratch);
            if !(alpha > 0.0 && alpha.is_finite()) {
                return None;
            }
            for (vertex, (x, residual)) in x.iter_mut().zip(&mut self.residual).enumerate() {
                *x += self.direction[vertex] * alpha;
                *residual -= self.scratch[vertex] * self.free[vertex] * alpha;
            }
            // A new factor converges steadily, and to measure the error would cost as much as to cut it.
            if preconditioner == Preconditioner::NewFactor
                && spent > 0.0
                && error * beta <= tolerance * tolerance * first
            {
                return Some(spent + 1.0);
            }
        }
        None
    }
}
