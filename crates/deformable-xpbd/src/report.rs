//! What a step tells its caller.

use std::sync::Arc;

use glam::DVec3;

use crate::contact::{Exchange, Filtered, Overlap};
use crate::wrench::Wrench;
use crate::{Fault, Party};

/// What happened in a step. It borrows nothing, and is cheap to clone. If one is kept over the next step,
/// that step allocates another.
#[derive(Clone, Debug, Default)]
pub struct Report(pub(crate) Arc<Findings>);

#[derive(Clone, Debug, Default)]
pub(crate) struct Findings {
    pub(crate) faults: Vec<Fault>,
    pub(crate) filtered: Filtered,
    pub(crate) overlap: Option<Overlap>,
    /// The place of the first attachment that does not hold.
    pub(crate) unmet: Option<usize>,
    /// One for each pair, whose parties rise, in rising order.
    pub(crate) exchanges: Vec<Exchange>,
    /// Those of the step before.
    pub(crate) earlier: Vec<Exchange>,
    pub(crate) substeps: u32,
    pub(crate) iterations: u64,
    pub(crate) work: Work,
}

/// What a step cost, and what a [budget](crate::World::set_budget) made it give up.
///
/// An operation is one particle, element or free body in one iteration of one substep.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Work {
    /// The operations that the stated materials need.
    pub needed: u64,
    /// Those that it took.
    pub spent: u64,
    /// The largest share of its stated stiffness that an object fell short of, from 0 to 1.
    pub shortfall: f64,
}

/// Two things that pushed each other in a step, or in the one before.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ContactEvent {
    /// In rising order.
    pub parties: [Party; 2],
    /// In which of the two steps.
    pub phase: Phase,
    /// On the first from the second, friction included, in N·s.
    pub impulse: [f64; 3],
    /// Its moment about the world's origin, in N·m·s.
    pub angular_impulse: [f64; 3],
    /// The part of `impulse` that is friction.
    pub friction: [f64; 3],
}

/// See [`ContactEvent`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Only in this step.
    Began,
    /// In both.
    Stayed,
    /// Only in the one before. Either party may have been removed since.
    Ended,
}

fn find(exchanges: &[Exchange], parties: [Party; 2]) -> Option<&Exchange> {
    let place = exchanges.binary_search_by_key(&parties, |exchange| exchange.parties);
    exchanges.get(place.ok()?)
}

impl Findings {
    /// Puts the exchanges in their order.
    pub(crate) fn sort(&mut self) {
        for exchange in self
            .exchanges
            .iter_mut()
            .filter(|own| own.parties[0] > own.parties[1])
        {
            exchange.parties.reverse();
            (exchange.total, exchange.friction) = (-exchange.total, -exchange.friction);
        }
        // A pair has at most two, whose sum is the same in either order.
        self.exchanges
            .sort_unstable_by_key(|exchange| exchange.parties);
        self.exchanges.dedup_by(|later, kept| {
            if later.parties == kept.parties {
                kept.total += later.total;
                kept.friction += later.friction;
            }
            later.parties == kept.parties
        });
    }
}

impl Report {
    /// Whatever went wrong; normally nothing.
    pub fn faults(&self) -> &[Fault] {
        &self.0.faults
    }

    /// What [intersection-free stepping](crate::World::set_intersection_free) changed.
    pub fn filtered(&self) -> Filtered {
        self.0.filtered
    }

    /// The first place where things were found well inside each other.
    pub fn overlap(&self) -> Option<Overlap> {
        self.0.overlap
    }

    /// The most substeps that anything took.
    pub fn substeps(&self) -> u32 {
        self.0.substeps
    }

    /// What it cost.
    pub fn work(&self) -> Work {
        self.0.work
    }

    /// What contact with `from` gave `on`, friction included, in N·s.
    pub fn impulse(&self, on: Party, from: Party) -> [f64; 3] {
        let gained =
            |parties| find(&self.0.exchanges, parties).map_or(DVec3::ZERO, |own| own.total.force);
        (gained([on, from]) - gained([from, on])).into()
    }

    /// The pairs that touch, and then those that have parted.
    pub fn contacts(&self) -> impl Iterator<Item = ContactEvent> {
        let Findings {
            exchanges, earlier, ..
        } = &*self.0;
        let event = |parties, phase, total: Wrench, friction: DVec3| ContactEvent {
            parties,
            phase,
            impulse: total.force.into(),
            angular_impulse: total.torque.into(),
            friction: friction.into(),
        };
        let present = exchanges.iter().map(move |own| {
            let phase = find(earlier, own.parties).map_or(Phase::Began, |_| Phase::Stayed);
            event(own.parties, phase, own.total, own.friction.force)
        });
        let parted = earlier
            .iter()
            .filter(|own| find(exchanges, own.parties).is_none());
        present.chain(
            parted.map(move |own| event(own.parties, Phase::Ended, Wrench::default(), DVec3::ZERO)),
        )
    }
}
