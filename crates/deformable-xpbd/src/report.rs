//! What a step tells its caller.

use glam::DVec3;

use crate::contact::{Exchange, Filtered, Overlap};
use crate::{Fault, Party};

/// What happened in a step.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub(crate) faults: Vec<Fault>,
    pub(crate) filtered: Filtered,
    pub(crate) overlap: Option<Overlap>,
    /// The place of the first attachment that does not hold.
    pub(crate) unmet: Option<usize>,
    pub(crate) exchanges: Vec<Exchange>,
    pub(crate) substeps: u32,
    pub(crate) iterations: u64,
}

impl Report {
    /// Whatever went wrong; normally nothing.
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// What [intersection-free stepping](crate::World::set_intersection_free) changed.
    pub fn filtered(&self) -> Filtered {
        self.filtered
    }

    /// The first place where things were found well inside each other.
    pub fn overlap(&self) -> Option<Overlap> {
        self.overlap
    }

    /// The most substeps that anything took.
    pub fn substeps(&self) -> u32 {
        self.substeps
    }

    /// What contact with `from` gave `on`, friction included, in N·s.
    pub fn impulse(&self, on: Party, from: Party) -> [f64; 3] {
        let sign = |exchange: &Exchange| {
            f64::from(exchange.parties == [on, from]) - f64::from(exchange.parties == [from, on])
        };
        self.exchanges
            .iter()
            .map(|exchange| exchange.total.force * sign(exchange))
            .sum::<DVec3>()
            .into()
    }
}
