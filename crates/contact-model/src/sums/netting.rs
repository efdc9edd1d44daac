use contact_math::separation::Separation;

use crate::NormalLoads;

/// Turns signed normal forces into positive ones with the same sum per group. Friction on a negative
/// force would add energy, and dropping it would overstate the load.
#[derive(Clone, Debug, Default)]
pub struct Netting {
    /// `(group, contact, force)`.
    entries: Vec<(u64, u32, f64)>,
}

impl Netting {
    /// Adds a signed force on a contact.
    pub fn push(&mut self, group: u64, contact: usize, force: f64) {
        self.entries.push((group, contact as u32, force));
    }

    /// Scales each group's positive forces down to the group's net force, hands them to `take` with
    /// their contact, and starts afresh.
    pub fn settle(&mut self, mut take: impl FnMut(usize, f64)) {
        self.entries.sort_by_key(|entry| entry.0);
        for group in self.entries.chunk_by(|a, b| a.0 == b.0) {
            let net: f64 = group.iter().map(|entry| entry.2).sum();
            if net > 0.0 {
                let pressing = group.iter().filter(|entry| entry.2 > 0.0);
                let share = net / pressing.clone().map(|entry| entry.2).sum::<f64>();
                pressing.for_each(|&(_, contact, force)| take(contact as usize, force * share));
            }
        }
        self.entries.clear();
    }
}

/// Adds a load between the closest points of a separation.
pub fn push_load(loads: &mut NormalLoads, separation: &Separation, force: f64) {
    loads.push(
        separation
            .shares
            .iter()
            .map(|share| (share.vertex, share.weight)),
        separation.normal.to_array(),
        force,
    );
}
