//! The impulses that contacts have passed on during a step.

use super::cells::Cells;
use super::link::Contact;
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
            let parties = run[0]
                .ends
                .map(|end| cells.participants[end as usize].party);
            if let (None, Some(contact)) =
                (self.overlap, run.iter().find(|contact| contact.alarmed))
            {
                self.overlap = Some(Overlap {
                    parties,
                    place: (contact.point + arrays.origin).into(),
                });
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
            if !within_one && total != Wrench::default() {
                let place = self
                    .exchanges
                    .binary_search_by_key(&parties, |exchange| exchange.parties)
                    .unwrap_or_else(|place| {
                        self.exchanges.insert(
                            place,
                            Exchange {
                                parties,
                                total: Wrench::default(),
                                friction: Wrench::default(),
                            },
                        );
                        place
                    });
                self.exchanges[place].total += total * rate;
                self.exchanges[place].friction += friction * rate;
            }
        }
    }
}
