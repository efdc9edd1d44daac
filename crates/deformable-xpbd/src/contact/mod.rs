//! Contact within one island.
//!
//! Cells meet cells in [`pairs`], particles meet solid shapes in [`shapes`], and solid shapes meet
//! each other in [`patches`]. With all that solved, [`response`] can rule out any crossing.

mod cells;
mod closest;
mod ledger;
mod link;
mod motion_bound;
mod pairs;
mod patches;
mod response;
mod search;
mod settling;
mod shapes;

use std::ops::Range;

pub(crate) use cells::Cells;
pub(crate) use ledger::Exchange;
pub use ledger::Overlap;
pub(crate) use patches::Resting;
pub use response::Filtered;

use link::Contact;
use settling::{Effort, Settling};

use crate::arrays::Arrays;
use crate::touch::{SelfContact, Touch};
use crate::{Error, Party};

/// For the contacts between bodies. A resting stack needs one or two iterations.
const BETWEEN_BODIES: Effort = Effort {
    iterations: 40,
    tolerance: 1e-5,
};
/// For those between a free body and an object.
const CARRYING: Effort = Effort {
    iterations: 8,
    tolerance: 1e-3,
};

/// An object or a body, as contact sees it.
#[derive(Clone, Debug)]
pub(crate) struct Participant {
    pub(crate) party: Party,
    pub(crate) touch: Touch,
    /// Coefficients of friction that are set outright, sorted by the other party.
    pub(crate) pair_frictions: Vec<(Party, f64)>,
    /// Its particles, or the vertices of its mesh if that is needed.
    pub(crate) nodes: Range<usize>,
    /// A body's place in [`Arrays::rigid_bodies`].
    pub(crate) rigid_body: Option<usize>,
    /// Whether contact pushes it.
    pub(crate) free: bool,
    /// Whether its nodes move within this step.
    pub(crate) moves: bool,
    /// Whether it is a body with a solid shape.
    pub(crate) solid: bool,
    /// What a body is attached to. It meets them by its cells, since only cells can be exempt.
    pub(crate) bound_to: Vec<Party>,
    /// The least half thickness of its cells; zero for an object of spheres.
    pub(crate) skin: f64,
    pub(crate) self_contact: SelfContact,
}

impl Participant {
    pub(crate) fn meets(&self, other: &Self) -> bool {
        self.party != other.party && (self.free || other.free) && self.touch.meets(other.touch)
    }

    /// Whether `other` meets its solid shape, and not its cells.
    fn is_solid_to(&self, other: &Self) -> bool {
        self.solid && !self.bound_to.contains(&other.party)
    }

    fn friction(&self, other: &Self) -> f64 {
        match self
            .pair_frictions
            .binary_search_by_key(&other.party, |pair| pair.0)
        {
            Ok(place) => self.pair_frictions[place].1,
            Err(_) => self.touch.friction.against(other.touch.friction),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Contacts {
    pub(crate) cells: Cells,
    pub(crate) patches: patches::Patches,
    pub(crate) ledger: ledger::Ledger,
    pub(crate) response: response::CollisionResponse,
    tracker: motion_bound::MotionTracker,
    pairs: pairs::Pairs,
    shapes: shapes::Shapes,
    settling: Settling,
    /// Whether any node can touch anything.
    watchful: bool,
    /// Whether the nodes are known to be free of intersections.
    verified: bool,
}

impl Contacts {
    /// Drops all that is known of what is near what, after [`Self::cells`] has changed.
    pub(crate) fn reset(&mut self, arrays: &mut Arrays) {
        self.shapes.reset(&self.cells, arrays);
        self.watchful = self.cells.have_pairs || self.shapes.any();
        self.verified = false;
        if self.watchful {
            self.forget(arrays);
        }
    }

    fn forget(&mut self, arrays: &mut Arrays) {
        self.tracker.reset(arrays);
        self.pairs.search.forget();
        self.shapes.forget();
    }

    /// Starts a step, whose nodes the user may have put anywhere.
    pub(crate) fn begin_step(&mut self, arrays: &mut Arrays) -> Result<(), Error> {
        self.ledger.clear();
        self.response.total = Filtered::default();
        if !self.cells.have_pairs {
            self.verified = true;
        }
        if self.watchful {
            self.cells
                .participants
                .iter_mut()
                .for_each(|participant| participant.moves = true);
            self.tracker.measure(&self.cells.participants, arrays);
            self.verified &= self.tracker.stride.between_nodes <= 1e-9 * self.cells.skin;
        }
        self.begin_substep(arrays);
        for participant in &mut self.cells.participants {
            participant.moves = participant
                .rigid_body
                .is_none_or(|rigid_body| arrays.rigid_bodies[rigid_body].moves);
        }
        if self.cells.guarded && !self.verified {
            self.pairs.search.check_apart(&self.cells, arrays)?;
            self.verified = true;
        }
        Ok(())
    }

    pub(crate) fn begin_substep(&mut self, arrays: &mut Arrays) {
        if self.watchful {
            self.tracker.tick(&self.cells.participants, arrays);
            // Beyond this the sums would be too coarse to tell a gap from none.
            let elapsed = self.tracker.elapsed;
            if (elapsed.between_nodes + elapsed.against_shapes) / self.cells.skin > 1e6 {
                self.forget(arrays);
            }
        } else {
            arrays
                .rigid_bodies
                .iter_mut()
                .for_each(|rigid_body| rigid_body.start = rigid_body.now);
        }
        self.pairs.contacts.clear();
        self.shapes.contacts.clear();
        self.patches.contacts.clear();
        self.response.contacts.clear();
    }

    /// One iteration. Solid shapes come last, so that nothing ends up inside them.
    pub(crate) fn solve(&mut self, first: bool, arrays: &mut Arrays) {
        let Self {
            cells,
            tracker,
            pairs,
            shapes,
            patches,
            settling,
            ..
        } = self;
        if first {
            patches.find(&cells.participants, arrays);
        }
        if self.watchful {
            tracker.measure(&cells.participants, arrays);
            if cells.have_pairs {
                pairs.find(cells, tracker, arrays);
            }
            shapes.solve(cells, tracker, arrays);
            if pairs.solve(cells, tracker, arrays) && shapes.any() {
                tracker.measure(&cells.participants, arrays);
                shapes.solve(cells, tracker, arrays);
            }
        }
        let between_bodies = |ends: [u32; 2]| {
            ends.iter()
                .all(|&end| cells.participants[end as usize].rigid_body.is_some())
        };
        if !arrays.has_free_body {
            return;
        }
        // The slip that one iteration leaves has the same sense in every substep, and turns a body.
        let carries =
            |contact: &Contact| contact.link.has_rigid_body() && !between_bodies(contact.ends);
        settling.run(
            [&mut pairs.contacts, &mut shapes.contacts],
            carries,
            CARRYING,
            arrays,
        );
        let stacks = |contact: &Contact| between_bodies(contact.ends);
        settling.run(
            [&mut pairs.contacts, &mut patches.contacts],
            stacks,
            BETWEEN_BODIES,
            arrays,
        );
    }

    /// Filters the motion if asked to, and books the substep's impulses.
    pub(crate) fn end_substep(&mut self, arrays: &mut Arrays) -> Result<(), Error> {
        self.patches.remember(&self.cells.participants, arrays);
        arrays.settle_bodies();
        if self.cells.guarded && self.cells.have_pairs {
            self.response.run(
                &mut self.pairs.search,
                &self.cells,
                &mut self.tracker,
                arrays,
            )?;
        }
        for contacts in [
            &self.pairs.contacts,
            &self.shapes.contacts,
            &self.patches.contacts,
            &self.response.contacts,
        ] {
            self.ledger.book(contacts, &self.cells, arrays);
        }
        Ok(())
    }

    /// Lets the next step tell whether the user has moved anything.
    pub(crate) fn end_step(&mut self, arrays: &mut Arrays) {
        if self.cells.guarded {
            self.begin_substep(arrays);
        }
    }
}
