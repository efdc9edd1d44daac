//! All that a world's future depends on.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use deformable_model::Controls;
use deformable_system::constraints::Block;
use glam::DVec3;

use crate::contact::{Exchange, Resting};
use crate::wrench::Wrench;
use crate::{Body, BodyId, Object, ObjectId, Party};

/// Items in the order in which they were added, so that removing one reorders no others.
#[derive(Clone, Debug)]
pub(crate) struct Roster<T> {
    pub(crate) ids: Vec<u64>,
    items: Vec<T>,
}

impl<T> Default for Roster<T> {
    fn default() -> Self {
        Self {
            ids: Vec::new(),
            items: Vec::new(),
        }
    }
}

impl<T> Deref for Roster<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> DerefMut for Roster<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}

impl<T> Roster<T> {
    /// `id` must exceed all others.
    pub(crate) fn add(&mut self, id: u64, item: T) -> u64 {
        self.ids.push(id);
        self.items.push(item);
        id
    }

    pub(crate) fn place(&self, id: u64) -> Option<usize> {
        self.ids.binary_search(&id).ok()
    }

    pub(crate) fn remove(&mut self, place: usize) -> T {
        self.ids.remove(place);
        self.items.remove(place)
    }
}

/// A constraint's point on an object or a body.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Site {
    /// A particle, or a vertex of a mesh that changes its shape.
    Vertex(u32),
    /// In a body's frame.
    Point(DVec3),
}

/// Constraints that count as one thing.
#[derive(Clone, Debug)]
pub(crate) struct Attachment {
    /// The first is no obstacle.
    pub(crate) parties: Vec<Party>,
    /// Each point is on the party at that place in the list.
    pub(crate) blocks: Vec<Block<(usize, Site)>>,
    /// Cells made of these vertices of the first party do not touch the second.
    pub(crate) exempt: Vec<u32>,
    /// On each party over the last step, about the world's origin.
    pub(crate) impulses: Vec<Wrench>,
}

/// Places in the world's lists, in rising order. Obstacles may be in several groups.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Group {
    pub(crate) objects: Vec<usize>,
    pub(crate) bodies: Vec<usize>,
    pub(crate) attachments: Vec<usize>,
}

impl Group {
    pub(crate) fn copy_from(&mut self, other: &Self) {
        self.objects.clone_from(&other.objects);
        self.bodies.clone_from(&other.bodies);
        self.attachments.clone_from(&other.attachments);
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    pub(crate) time: f64,
    pub(crate) gravity: DVec3,
    pub(crate) objects: Roster<Object>,
    pub(crate) bodies: Roster<Body>,
    pub(crate) attachments: Roster<Attachment>,
    /// Ordered by their parties.
    pub(crate) resting: Vec<Resting>,
    /// What contacts passed on in the last step, and its length. Sleeping objects go on doing so.
    pub(crate) exchanges: Vec<Exchange>,
    pub(crate) last_step: f64,
    pub(crate) controls: Controls,
    /// In operations for each step.
    pub(crate) budget: Option<u64>,
    /// For all islands in the next step.
    pub(crate) least_substeps: u32,
    /// Vertices that ignore each other.
    pub(crate) exempt_pairs: Arc<[[(Party, u32); 2]]>,
    /// Coefficients of friction that are set outright, each pair both ways round; sorted.
    pub(crate) friction_pairs: Arc<[([Party; 2], f64)]>,
    pub(crate) intersection_free: bool,
    /// Whether impulses are also kept for self-contact, and for the vertices of bodies.
    pub(crate) books_everything: bool,
    /// Changes whenever the attachments or the last four fields do.
    pub(crate) rules: u64,
}

impl State {
    /// Parties are numbered with the objects first.
    pub(crate) fn party(&self, number: usize) -> Party {
        match self.objects.ids.get(number) {
            Some(&id) => Party::Object(ObjectId(id)),
            None => Party::Body(BodyId(self.bodies.ids[number - self.objects.len()])),
        }
    }

    pub(crate) fn number(&self, party: Party) -> Option<usize> {
        match party {
            Party::Object(id) => self.objects.place(id.0),
            Party::Body(id) => Some(self.objects.len() + self.bodies.place(id.0)?),
        }
    }

    pub(crate) fn pair_frictions(&self, party: Party) -> Vec<(Party, f64)> {
        let first = self
            .friction_pairs
            .partition_point(|pair| pair.0[0] < party);
        let own = self.friction_pairs[first..]
            .iter()
            .take_while(|pair| pair.0[0] == party);
        own.map(|&([_, other], friction)| (other, friction))
            .collect()
    }

    pub(crate) fn body_numbered(&self, number: usize) -> Option<&Body> {
        self.bodies.get(number.checked_sub(self.objects.len())?)
    }
}
