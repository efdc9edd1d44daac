//! All that a world's future depends on.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use deformable_model::Controls;
use glam::DVec3;

use super::Attachment;
use crate::contact::{Exchange, Resting};
use crate::{Body, Object};

/// An object in a [`World`](crate::World). It is never given to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(pub(super) u64);

/// A body in a [`World`](crate::World).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BodyId(pub(super) u64);

/// An attachment or a weld in a [`World`](crate::World).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AttachmentId(pub(super) u64);

/// One of the two sides of a contact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Party {
    /// A deformable object.
    Object(ObjectId),
    /// An obstacle or a free rigid body.
    Body(BodyId),
}

/// Items in the order in which they were added, so that removing one reorders no others.
#[derive(Clone, Debug)]
pub(crate) struct Roster<T> {
    pub(super) ids: Vec<u64>,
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
    pub(super) fn add(&mut self, id: u64, item: T) -> u64 {
        self.ids.push(id);
        self.items.push(item);
        id
    }

    pub(super) fn place(&self, id: u64) -> Option<usize> {
        self.ids.binary_search(&id).ok()
    }

    pub(super) fn remove(&mut self, place: usize) -> T {
        self.ids.remove(place);
        self.items.remove(place)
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

impl Party {
    /// Rises in the order in which things were added.
    pub(crate) fn serial(self) -> u64 {
        let (Self::Object(ObjectId(serial)) | Self::Body(BodyId(serial))) = self;
        serial
    }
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
