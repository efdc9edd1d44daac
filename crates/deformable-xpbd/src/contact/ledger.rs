//! The impulses that contacts have passed on during a step.

use glam::DVec3;

use super::cells::Cells;
use super::link::Contact;
use super::settling::Unilateral;
use crate::Party;
use crate::arrays::Arrays;
use crate::wrench::Wrench;

/// The impulse that the first party received from the second.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Exchange {
    pub(crate) parties: [Party; 2],
    pub(crate) total: Wrench,
    pub(crate) friction: Wrench,
}

/// A place where contact did not keep two things apart: they started inside each other, or pins or
/// obstacles left them no room.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Overlap {
    /// The same twice for self-contact.
    pub parties: [Party; 2],
    /// In metres.
    pub place: [f64; 3],
}

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    /// The first of the step.
    pub(crate) overlap: Option<Overlap>,
    /// Ordered by their parties.
    pub(crate) exchanges: Vec<Exchange>,
}

impl Ledger {
    pub(super) fn clear(&mut self) {
        self.exchanges.clear();
        self.overlap = None;
    }

    pub(super) fn book(&mut self, contacts: &[Contact], cells: &Cells, arrays: &mut Arrays) {
        let rate = arrays.substep.recip();
        for run in contacts.chunk_by(|a, b| a.ends == b.ends) {
            let (mut total, mut friction) = (Wrench::default(), Wrench::default());
            let parties = cells.parties(run[0].ends);
            if let Some(contact) = run.iter().find(|contact| contact.alarmed) {
                self.note_overlap(parties, contact.point + arrays.origin);
            }
            let within_one = run[0].ends[0] == run[0].ends[1];
            for contact in run.iter().filter(|contact| contact.normal_multiplier > 0.0) {
                let force = contact.force();
                total += Wrench::at(contact.point, force);
                friction += Wrench::at(contact.point, contact.friction_multiplier);
                arrays.react(&contact.link, force);
                for (node, weight) in contact
                    .link
                    .terms()
                    .filter(|_| cells.books_self_contact || !within_one)
                {
                    arrays.impulses[node] += force * (weight * rate);
                }
            }
            self.add(parties, total * rate, friction * rate);
        }
    }

    /// Impulses on the first party from the second. Those within one party are left out.
    pub(super) fn add(&mut self, parties: [Party; 2], total: Wrench, friction: Wrench) {
        if parties[0] == parties[1] || total == Wrench::default() {
            return;
        }
        let place = match self.exchanges.last() {
            Some(last) if last.parties < parties => Err(self.exchanges.len()),
            _ => self
                .exchanges
                .binary_search_by_key(&parties, |exchange| exchange.parties),
        };
        match place {
            Ok(place) => {
                self.exchanges[place].total += total;
                self.exchanges[place].friction += friction;
            }
            Err(place) => self.exchanges.insert(
                place,
                Exchange {
                    parties,
                    total,
                    friction,
                },
            ),
        }
    }

    pub(super) fn note_overlap(&mut self, parties: [Party; 2], place: DVec3) {
        let place = place.into();
        self.overlap.get_or_insert(Overlap { parties, place });
    }
}
