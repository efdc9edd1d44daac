//! Rows `C(x) = 0` on a few points, of any bodies.
//!
//! A row puts the force `f ∇C` on its points, where `f = −(C + damping · dC/dt) / compliance`, or
//! whatever keeps `C` at zero if it has no compliance. `f` stays within the row's bounds.

mod attachment;
mod prescribed;
mod user;

use std::fmt::Debug;
use std::sync::Arc;

use deformable_model::{Controls, Source};
use glam::DVec3;

pub use attachment::Attachment;
pub(crate) use prescribed::Prescribed;
pub use user::{Constraints, MOST_PARTICLES, compliances};

/// A few rows that are evaluated together.
pub trait Constraint: Debug + Send + Sync {
    /// Pushes its rows, always as many, for its `points` at `time`.
    fn rows(&self, points: &[DVec3], controls: &Controls, time: f64, rows: &mut Rows);

    /// The constraint for bodies that start with its points here instead, if it depends on that.
    fn restarted(&self, _points: &[DVec3]) -> Option<Arc<dyn Constraint>> {
        None
    }

    /// What messages call it.
    fn name(&self) -> &str {
        std::any::type_name::<Self>()
    }
}

/// One scalar constraint.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Row {
    /// `C`.
    pub value: f64,
    /// In units of `C²` per joule.
    pub compliance: f64,
    /// In seconds. It needs a compliance.
    pub damping: f64,
    /// The least and the greatest `f`. With `[0, ∞]`, the row asks only for `C ≥ 0`.
    pub bounds: [f64; 2],
}

impl Row {
    /// Holds `value` at zero, with any force.
    pub fn exact(value: f64) -> Self {
        Self {
            value,
            compliance: 0.0,
            damping: 0.0,
            bounds: [f64::NEG_INFINITY, f64::INFINITY],
        }
    }
}

/// The rows of one [`Constraint`], with their gradients.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    point_count: usize,
    rows: Vec<Row>,
    gradients: Vec<DVec3>,
}

impl Rows {
    /// Replaces the content by the rows of `constraint`.
    pub fn take(
        &mut self,
        constraint: &dyn Constraint,
        points: &[DVec3],
        controls: &Controls,
        time: f64,
    ) {
        self.point_count = points.len();
        self.rows.clear();
        self.gradients.clear();
        constraint.rows(points, controls, time, self);
    }

    /// Adds a row, and returns its gradient at each point, all zeros, to be filled in.
    pub fn push(&mut self, row: Row) -> &mut [DVec3] {
        let first = self.gradients.len();
        self.rows.push(row);
        self.gradients.resize(first + self.point_count, DVec3::ZERO);
        &mut self.gradients[first..]
    }

    /// Each row with its gradient.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Row, &[DVec3])> {
        self.rows
            .iter()
            .copied()
            .zip(self.gradients.chunks(self.point_count.max(1)))
    }
}

/// A constraint, and which points it is on: by default, vertices of a model.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Block<P = u32> {
    /// None is repeated.
    pub points: Vec<P>,
    /// The rows.
    pub constraint: Arc<dyn Constraint>,
}

impl<P> Block<P> {
    /// `constraint` on `points`.
    pub fn new(points: Vec<P>, constraint: impl Constraint + 'static) -> Self {
        Self {
            points,
            constraint: Arc::new(constraint),
        }
    }

    /// The same constraint, with each point under another name.
    pub fn renamed<Q>(&self, name: impl FnMut(&P) -> Q) -> Block<Q> {
        Block {
            points: self.points.iter().map(name).collect(),
            constraint: Arc::clone(&self.constraint),
        }
    }
}

/// Blocks that count as one thing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ConstraintSet {
    /// Its row in the ledger of each body that it acts on.
    pub source: Option<Source>,
    /// The constraints.
    pub blocks: Vec<Block>,
}

impl ConstraintSet {
    /// `blocks`, booked under `source`.
    pub fn new(source: Option<Source>, blocks: Vec<Block>) -> Self {
        Self { source, blocks }
    }
}
