//! Newton's linear systems: conjugate gradients, preconditioned in whichever of three ways is
//! cheapest. The choice rests on operation counts and never on clocks, so it repeats.

mod cholesky;
mod dense;
mod direct;
mod dissection;
mod fronts;
mod matrix;
mod scalar_factor;
mod separator;
mod substitution;
#[cfg(test)]
mod tests;
mod two_level;

use glam::DVec3;

pub(crate) use cholesky::Indefinite;
pub(crate) use contact_math::internal::separation::outer;
use direct::Direct;
pub(crate) use matrix::{Matrix, cross_matrix};
pub(crate) use scalar_factor::ScalarFactor;
use two_level::TwoLevel;

/// Costs in units of one multiplication inside a factorisation: of a matrix product, per block,
const PRODUCT_WORK: f64 = 120.0;
/// and of solving with a factor, per number in it.
const SUBSTITUTION_WORK: f64 = 17.0;
/// An old factor, or the two-level method, is tried if a new factor costs this many iterations.
const LEAST_OLD_FACTOR_BUDGET: f64 = 4.0;
const LEAST_TWO_LEVEL_BUDGET: f64 = 150.0;
/// A factor of more numbers than this (1.2 GB) is never made.
const LARGEST_FACTOR: f64 = 1.5e8;
const MOST_ITERATIONS: f64 = 20_000.0;
const MOST_ITERATIONS_WITH_NEW_FACTOR: f64 = 500.0;

/// A symmetric positive definite operator, and a matrix close to it.
pub(crate) trait System {
    fn matrix(&self) -> &Matrix;

    /// Whether the matrix is the whole operator.
    fn is_assembled(&self) -> bool;

    fn multiply(&self, vector: &[DVec3], product: &mut [DVec3]);
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Method {
    NewFactor,
    OldFactor,
    TwoLevel,
}

pub(crate) struct LinearSolver {
    /// 1 for each free coordinate and 0 for each held one.
    free: Vec<DVec3>,
    rest: Vec<DVec3>,
    direct: Direct,
    two_level: Option<TwoLevel>,
    /// What is set up for the present system.
    method: Option<Method>,
    /// The method to try first on the next system.
    next: Method,
    /// `r · M⁻¹ r` at the start of the present solve.
    first_error: Option<f64>,
    residual: Vec<DVec3>,
    search: Vec<DVec3>,
    scratch: Vec<DVec3>,
}

impl LinearSolver {
    pub(crate) fn new(matrix: &Matrix, free: &[DVec3], rest: &[DVec3]) -> Self {
        let zeros = || vec![DVec3::ZERO; free.len()];
        Self {
            free: free.to_vec(),
            rest: rest.to_vec(),
            direct: Direct::new(matrix, free, rest),
            two_level: None,
            method: None,
            next: Method::TwoLevel,
            first_error: None,
            residual: zeros(),
            search: zeros(),
            scratch: zeros(),
        }
    }

    /// Drops whatever depends on earlier systems.
    pub(crate) fn forget(&mut self) {
        self.direct.forget();
        self.two_level.iter_mut().for_each(TwoLevel::forget);
        self.next = Method::TwoLevel;
    }

    /// Solves `A x = −gradient` for the free coordinates of `x`, given the held ones, until the
    /// error has fallen by the factor `tolerance`. Returns whether it did.
    pub(crate) fn solve(
        &mut self,
        system: &impl System,
        positions: &[DVec3],
        gradient: &[DVec3],
        x: &mut [DVec3],
        tolerance: f64,
    ) -> Result<bool, Indefinite> {
        self.scratch.fill(DVec3::ZERO);
        if x.iter().any(|&held| held != DVec3::ZERO) {
            system.multiply(x, &mut self.scratch);
        }
        for (vertex, residual) in self.residual.iter_mut().enumerate() {
            *residual = -(gradient[vertex] + self.scratch[vertex]) * self.free[vertex];
        }
        self.method = None;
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
            let method = match self.method {
                Some(Method::NewFactor) if system.is_assembled() => return Ok(true),
                Some(method) => method,
                None => self.prepare(system.matrix(), positions)?,
            };
            if method == Method::NewFactor && system.is_assembled() {
                self.direct.solve(&mut self.residual);
                x.iter_mut()
                    .zip(&self.residual)
                    .for_each(|(x, change)| *x += change);
                return Ok(true);
            }
            let budget = self.budget(method, system.matrix());
            let spent = self.iterate(system, method, x, tolerance, budget);
            if method == Method::NewFactor || self.direct.cost().1 > LARGEST_FACTOR {
                return Ok(spent.is_some());
            }
            let Some(spent) = spent else {
                (self.method, self.next) = (None, Method::NewFactor);
                continue;
            };
            if method == Method::OldFactor && spent > budget / 2.0 {
                self.next = Method::NewFactor;
            }
            return Ok(true);
        }
    }

    /// How many iterations of `method` cost as much as a new factor.
    fn budget(&self, method: Method, matrix: &Matrix) -> f64 {
        let (work, size) = self.direct.cost();
        let product = PRODUCT_WORK * matrix.block_count() as f64;
        match method {
            Method::NewFactor => MOST_ITERATIONS_WITH_NEW_FACTOR,
            Method::OldFactor => work / (product + SUBSTITUTION_WORK * size),
            Method::TwoLevel if size > LARGEST_FACTOR => MOST_ITERATIONS,
            Method::TwoLevel => work / (2.0 * product),
        }
    }

    fn prepare(&mut self, matrix: &Matrix, positions: &[DVec3]) -> Result<Method, Indefinite> {
        let mut method = self.next;
        let least = if method == Method::TwoLevel {
            LEAST_TWO_LEVEL_BUDGET
        } else {
            LEAST_OLD_FACTOR_BUDGET
        };
        if method == Method::NewFactor || self.budget(method, matrix) < least {
            self.direct.analyze(matrix, &self.free, positions);
            let too_large = self.direct.cost().1 > LARGEST_FACTOR;
            method = if too_large {
                Method::TwoLevel
            } else {
                Method::NewFactor
            };
            self.next = method;
        }
        match method {
            Method::OldFactor => {}
            Method::NewFactor => {
                self.direct.factorize(matrix, &self.free)?;
                self.next = Method::OldFactor;
            }
            Method::TwoLevel => {
                let new = || TwoLevel::new(matrix, &self.free, &self.rest);
                self.two_level
                    .get_or_insert_with(new)
                    .update(matrix, &self.free, positions)?;
            }
        }
        (self.method, self.first_error) = (Some(method), None);
        Ok(method)
    }

    /// Conjugate gradients. Returns the iterations spent, or nothing if they will not do.
    fn iterate(
        &mut self,
        system: &impl System,
        method: Method,
        x: &mut [DVec3],
        tolerance: f64,
        budget: f64,
    ) -> Option<f64> {
        let mut previous = f64::INFINITY;
        for spent in (0..=budget as u32).map(f64::from) {
            self.scratch.copy_from_slice(&self.residual);
            match &mut self.two_level {
                Some(two_level) if method == Method::TwoLevel => {
                    two_level.solve(&self.free, &mut self.scratch)
                }
                _ => self.direct.solve(&mut self.scratch),
            }
            let error = dot(&self.residual, &self.scratch);
            let first = *self.first_error.get_or_insert(error);
            if error <= tolerance * tolerance * first {
                return Some(spent);
            }
            let hopeless = spent > budget / 3.0 && error > tolerance.powf(spent / budget) * first;
            if hopeless && method != Method::NewFactor {
                return None;
            }
            if spent == 0.0 {
                self.search.fill(DVec3::ZERO);
            }
            let turn = error / std::mem::replace(&mut previous, error);
            self.search
                .iter_mut()
                .zip(&self.scratch)
                .for_each(|(p, &z)| *p = z + *p * turn);
            system.multiply(&self.search, &mut self.scratch);
            let length = error / dot(&self.search, &self.scratch);
            if !(length > 0.0 && length.is_finite()) {
                return None;
            }
            for (vertex, (x, residual)) in x.iter_mut().zip(&mut self.residual).enumerate() {
                *x += self.search[vertex] * length;
                *residual -= self.scratch[vertex] * self.free[vertex] * length;
            }
        }
        None
    }
}

pub(crate) fn dot(a: &[DVec3], b: &[DVec3]) -> f64 {
    a.iter()
        .zip(b)
        .map(|(a, b)| a * b)
        .sum::<DVec3>()
        .element_sum()
}
