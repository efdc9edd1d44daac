//! `J W Jᵀ Δλ = −C` for an island's exact rows, by conjugate gradients (Hestenes and Stiefel 1952).
//!
//! Gauss-Seidel needs iterations in proportion to a chain's ratio of masses; this needs about as
//! many as there are rows.

use glam::DVec3;

use crate::body::Twist;

const MOST_ITERATIONS: usize = 256;
/// A direction with less than this fraction of its rows' own mobility moves nothing: there the rows
/// repeat or contradict each other.
const SINGULAR: f64 = 1e-9;

/// One point of a row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    /// The number of the body or node that carries it.
    pub(super) mover: usize,
    pub(super) arm: DVec3,
    pub(super) gradient: DVec3,
    /// How the mover moves for a multiplier of one.
    pub(super) response: Twist,
}

#[derive(Clone, Debug, Default)]
struct Unknown {
    terms: std::ops::Range<usize>,
    /// What the residual is measured by.
    scale: f64,
    /// The row's entry on the diagonal.
    mobility: f64,
    residual: f64,
    direction: f64,
    product: f64,
    change: f64,
    best: f64,
}

#[derive(Debug, Default)]
pub(super) struct LinearSystem {
    terms: Vec<Term>,
    rows: Vec<Unknown>,
    /// By mover; zero between products.
    motions: Vec<Twist>,
}

impl LinearSystem {
    pub(super) fn clear(&mut self) {
        self.terms.clear();
        self.rows.clear();
    }

    pub(super) fn add_row(&mut self, value: f64, scale: f64, terms: impl Iterator<Item = Term>) {
        let first = self.terms.len();
        self.terms
            .extend(terms.filter(|term| term.response.linear != DVec3::ZERO));
        let own = &self.terms[first..];
        let mut mobility = 0.0;
        for term in own {
            let together = own.iter().filter(|other| other.mover == term.mover);
            mobility += together
                .map(|other| other.response.at(term.arm).dot(term.gradient))
                .sum::<f64>();
            self.motions
                .resize(self.motions.len().max(term.mover + 1), Twist::default());
        }
        // A row that nothing can move stays out of it.
        self.rows
            .push(match mobility > 0.0 && (value * mobility).is_finite() {
                true => Unknown {
                    terms: first..self.terms.len(),
                    scale,
                    mobility,
                    residual: -value,
                    ..Unknown::default()
                },
                false => Unknown {
                    scale: 1.0,
                    mobility: 1.0,
                    ..Unknown::default()
                },
            });
    }

    /// `Δλ` for each row: the first iterate within `tolerance`, or else the nearest.
    pub(super) fn solve(&mut self, tolerance: f64) -> impl Iterator<Item = f64> {
        let (mut least, mut previous) = (f64::INFINITY, f64::INFINITY);
        for _ in 0..MOST_ITERATIONS.min(4 * self.rows.len()) {
            let error = self
                .rows
                .iter()
                .map(|row| row.residual.abs() / row.scale)
                .fold(0.0, f64::max);
            if error < least {
                least = error;
                self.rows.iter_mut().for_each(|row| row.best = row.change);
            }
            if error <= tolerance {
                break;
            }
            let norm = self.sum(|row| row.residual.powi(2) / row.mobility);
            for row in &mut self.rows {
                row.direction = row.residual / row.mobility + row.direction * (norm / previous);
            }
            self.multiply();
            let curvature = self.sum(|row| row.direction * row.product);
            let is_regular =
                curvature > SINGULAR * self.sum(|row| row.direction.powi(2) * row.mobility);
            if !is_regular {
                break;
            }
            for row in &mut self.rows {
                row.change += row.direction * (norm / curvature);
                row.residual -= row.product * (norm / curvature);
            }
            previous = norm;
        }
        self.rows.iter().map(|row| row.best)
    }

    fn sum(&self, of: impl Fn(&Unknown) -> f64) -> f64 {
        self.rows.iter().map(of).sum()
    }

    /// `product = J W Jᵀ direction`.
    fn multiply(&mut self) {
        for row in &self.rows {
            for term in &self.terms[row.terms.clone()] {
                self.motions[term.mover].linear += term.response.linear * row.direction;
                self.motions[term.mover].angular += term.response.angular * row.direction;
            }
        }
        for row in &mut self.rows {
            let terms = self.terms[row.terms.clone()].iter();
            row.product = terms
                .map(|term| self.motions[term.mover].at(term.arm).dot(term.gradient))
                .sum();
        }
        for term in &self.terms {
            self.motions[term.mover] = Twist::default();
        }
    }
}
