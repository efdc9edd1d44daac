//! Rows `C(x) = 0` on a few points, of any bodies.
//!
//! A row puts the force `f ∇C` on its points, where `f = −(C + damping · dC/dt) / compliance`, or
//! whatever keeps `C` at zero if it has no compliance. `f` stays within the row's bounds.

mod attachment;
mod cable;
mod carried;
mod joint;
mod prescribed;
mod user;

use std::fmt::Debug;
use std::sync::Arc;

use deformable_model::{Controls, Source};
use glam::DVec3;

pub use attachment::Attachment;
pub use cable::Cable;
pub(crate) use carried::Carried;
pub use joint::Joint;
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
    /// In seconds. Without a compliance, it is the time in which the row makes up for an error.
    pub damping: f64,
    /// What time alone adds to `dC/dt`.
    pub drift: f64,
    /// Whether `f = −(dC/dt) / compliance` instead, whatever `C` is.
    pub is_on_rate: bool,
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
            drift: 0.0,
            is_on_rate: false,
            bounds: [f64::NEG_INFINITY, f64::INFINITY],
        }
    }

    /// Holds `value` at or above zero.
    pub fn one_sided(value: f64) -> Self {
        Self {
            bounds: [0.0, f64::INFINITY],
            ..Self::exact(value)
        }
    }

    /// Has this force, wherever it is.
    pub fn forced(value: f64, force: f64) -> Self {
        Self {
            bounds: [force; 2],
            ..Self::exact(value)
        }
    }

    /// Whether it stores the energy `C² / (2 compliance)`, and loses none.
    #[inline]
    pub fn is_spring(&self) -> bool {
        self.compliance > 0.0
            && self.damping == 0.0
            && !self.is_on_rate
            && self.bounds == [f64::NEG_INFINITY, f64::INFINITY]
    }

    /// The row in a step of `step` seconds, as `[c, α]`: then `f = −(c + ΔC) / α`, where `ΔC` is its change from
    /// the start of the step and `c` is made of its `value` there. Damping acts at this `rate`, which is `1/step` or 0.
    #[inline]
    pub fn in_step(&self, value: f64, step: f64, rate: f64) -> [f64; 2] {
        if self.is_on_rate {
            return [step * self.drift, self.compliance * step];
        }
        let gamma = self.damping * rate;
        [
            (value + gamma * step * self.drift) / (1.0 + gamma),
            self.compliance / (1.0 + gamma),
        ]
    }
}

/// The rows of one [`Constraint`], with their gradients.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    /// Of a joint or a cable, whose last row is along it and carries its effort. A solver leaves the last that it has accepted
    /// here, from which a hinge counts its turns.
    pub position: f64,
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

    /// The rate of the last row, for these velocities of its points.
    pub fn speed(&self, velocities: impl Iterator<Item = DVec3>) -> f64 {
        let last = &self.gradients[self.gradients.len().saturating_sub(self.point_count)..];
        last.iter()
            .zip(velocities)
            .map(|(gradient, velocity)| gradient.dot(velocity))
            .sum()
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
    /// Whether it is a joint or a cable, and so one block that has a [position](Rows::position).
    pub fn is_mechanism(&self) -> bool {
        matches!(self.source, Some(Source::Joint(_) | Source::Cable(_)))
    }

    /// `blocks`, booked under `source`.
    pub fn new(source: Option<Source>, blocks: Vec<Block>) -> Self {
        Self { source, blocks }
    }
}
