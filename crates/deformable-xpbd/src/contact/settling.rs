//! Repeated iterations over the contacts of free bodies.
//!
//! Plain iterations hardly reach the slow modes of a stack, which then sways and creeps. Each
//! iteration's change of the forces therefore serves as the gradient of a conjugate-gradient step
//! (Silcowitz, Niebe and Erleben 2010).

use glam::DVec3;

use super::link::Contact;
use crate::arrays::Arrays;

/// At most `iterations`, until no force changes by `tolerance` of the largest.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    pub(super) iterations: usize,
    pub(super) tolerance: f64,
}

#[derive(Debug, Default)]
pub(super) struct Settling {
    /// For each chosen contact, what the last iteration added to its force, and the search
    /// direction.
    steps: Vec<[DVec3; 2]>,
}

impl Settling {
    pub(super) fn run(
        &mut self,
        [first, second]: [&mut [Contact]; 2],
        chosen: impl Fn(&Contact) -> bool,
        effort: Effort,
        arrays: &mut Arrays,
    ) {
        let count = first
            .iter()
            .chain(&*second)
            .filter(|contact| chosen(contact))
            .count();
        self.steps.clear();
        self.steps.resize(count, [DVec3::ZERO; 2]);
        let mut earlier = f64::INFINITY;
        for iteration in 1..=effort.iterations {
            let (mut squares, mut change, mut largest) = (0.0, 0.0_f64, 0.0_f64);
            let contacts = first
                .iter_mut()
                .chain(&mut *second)
                .filter(|contact| chosen(contact));
            for (contact, [added, _]) in contacts.zip(&mut self.steps) {
                let before = contact.force();
                contact.solve(arrays);
                *added = contact.force() - before;
                squares += added.length_squared();
                (change, largest) = (
                    change.max(added.abs().max_element()),
                    largest.max(contact.normal_multiplier),
                );
            }
            if change <= effort.tolerance * largest || iteration == effort.iterations {
                return;
            }
            // Fletcher and Reeves' factor; an iteration that did worse than the last starts afresh.
            let factor = squares / std::mem::replace(&mut earlier, squares);
            let contacts = first
                .iter_mut()
                .chain(&mut *second)
                .filter(|contact| chosen(contact));
            for (contact, [added, direction]) in contacts.zip(&mut self.steps) {
                *direction = if factor < 1.0 {
                    *added + contact.add_force(*direction * factor, arrays)
                } else {
                    DVec3::ZERO
                };
            }
        }
    }
}
