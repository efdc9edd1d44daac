//! Lays out an island's arrays when its membership has changed.

use std::sync::Arc;

use super::member::Member;
use super::{End, Island, end_of};
use crate::Party;
use crate::contact::Participant;
use crate::rigid_body::Mover;
use crate::state::{Attachment, State};
use crate::touch::{SelfContact, Touch};

/// All about a party that the layout depends on. The island keeps the data at `address` alive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Identity {
    party: Party,
    address: usize,
    touch: Touch,
    free: bool,
    rules: u64,
}

impl Island {
    /// Returns whether anything changed.
    pub(super) fn lay_out(&mut self, state: &State) -> bool {
        let objects = self.group.objects.iter().map(|&index| {
            let (object, party) = (&state.objects[index], state.party(index));
            (
                party,
                Arc::as_ptr(object.compiled()).addr(),
                object.structure.touch,
                true,
            )
        });
        let bodies = self.group.bodies.iter().map(|&index| {
            let (body, party) = (
                &state.bodies[index],
                state.party(state.objects.len() + index),
            );
            (
                party,
                Arc::as_ptr(&body.geometry).addr(),
                body.touch,
                body.dynamics.is_some(),
            )
        });
        let identity = objects
            .chain(bodies)
            .map(|(party, address, touch, free)| Identity {
                party,
                address,
                touch,
                free,
                rules: state.rules,
            });
        if identity.clone().eq(self.identity.iter().copied()) {
            return false;
        }
        self.identity.clear();
        self.identity.extend(identity);
        let count = self.place_participants(state);
        let (stage, cells) = (&mut self.stage, &mut self.contacts.cells);
        (cells.guarded, cells.books_self_contact) =
            (state.intersection_free, state.books_everything);
        cells.clear(count);
        for (owner, (member, &object)) in self.members.iter().zip(&self.group.objects).enumerate() {
            cells.add_object(
                owner,
                &state.objects[object].structure,
                &member.compiled.elastic.layout.node_of,
            );
        }
        for (owner, mover) in (self.members.len()..)
            .zip(&stage.movers)
            .filter(|(_, mover)| !mover.nodes.is_empty())
        {
            cells.add_body(owner, mover.geometry.surface());
        }
        let pinned = self
            .members
            .iter()
            .any(|member| !member.compiled.pins.is_empty());
        stage.nodes.resize(count, Default::default());
        stage.previous.resize(count, Default::default());
        stage
            .reactions
            .resize(if pinned { count } else { 0 }, Default::default());
        stage.impulses.resize(
            if cells.have_pairs || cells.participants.len() > 1 {
                count
            } else {
                0
            },
            Default::default(),
        );
        self.list_exemptions(state);
        true
    }

    /// Returns the number of nodes.
    fn place_participants(&mut self, state: &State) -> usize {
        let (participants, mut count) = (&mut self.contacts.cells.participants, 0);
        participants.clear();
        self.members.clear();
        self.stage.movers.clear();
        let mut identities = self.identity.iter();
        for (&index, &Identity { party, touch, .. }) in
            self.group.objects.iter().zip(&mut identities)
        {
            let (member, structure) = (
                Member::new(&state.objects[index], count),
                &state.objects[index].structure,
            );
            let (skin, self_contact) = (structure.skin, structure.self_contact);
            participants.push(Participant {
                party,
                touch,
                pair_frictions: state.pair_frictions(party),
                nodes: member.particles(),
                mover: None,
                free: true,
                moves: true,
                solid: false,
                skin,
                self_contact,
            });
            count = member.nodes.end;
            self.members.push(member);
        }
        let bodies = || self.group.bodies.iter().map(|&index| &state.bodies[index]);
        let any_surface = participants.iter().any(|object| object.skin > 0.0);
        let any_mesh = bodies().any(|body| body.geometry.solid.is_none());
        let any_free = bodies().any(|body| body.dynamics.is_some());
        for (
            body,
            &Identity {
                party, touch, free, ..
            },
        ) in bodies().zip(identities)
        {
            let solid = body.geometry.solid.is_some();
            let meshed = !solid || any_surface || state.intersection_free || any_mesh && any_free;
            let nodes = count
                ..count
                    + if meshed {
                        body.local_vertices().len()
                    } else {
                        0
                    };
            let (mover, skin) = (Some(self.stage.movers.len()), body.geometry.skin());
            count = nodes.end;
            self.stage.movers.push(Mover::new(body, nodes.clone()));
            participants.push(Participant {
                party,
                touch,
                pair_frictions: state.pair_frictions(party),
                nodes,
                mover,
                free,
                moves: true,
                solid,
                skin,
                self_contact: SelfContact::None,
            });
        }
        count
    }

    fn list_exemptions(&mut self, state: &State) {
        let node = |party: Party, vertex: u32| match end_of(party, &self.contacts, &self.members) {
            End::Object(first, node_of) => Some(first as u32 + node_of[vertex as usize]),
            End::Body(mover) => self.stage.movers[mover]
                .nodes
                .clone()
                .nth(vertex as usize)
                .map(|node| node as u32),
            End::World => None,
        };
        let place = |party| {
            self.contacts
                .cells
                .participants
                .iter()
                .position(|p| p.party == party)
        };
        let attachments = self
            .group
            .attachments
            .iter()
            .map(|&index| &state.attachments[index]);
        let bound = attachments.flat_map(
            |Attachment {
                 parties, exempt, ..
             }| {
                (exempt.iter()).filter_map(|&vertex| {
                    Some([node(parties[0], vertex)?, place(*parties.get(1)?)? as u32])
                })
            },
        );
        let pairs = state
            .exempt_pairs
            .iter()
            .filter_map(|&[(a, i), (b, j)]| Some([node(a, i)?, node(b, j)?]));
        let (mut nodes, mut pairs): (Vec<_>, Vec<_>) = (
            bound.collect(),
            pairs.flat_map(|[a, b]| [[a, b], [b, a]]).collect(),
        );
        nodes.sort_unstable();
        pairs.sort_unstable();
        (
            self.contacts.cells.exempt_nodes,
            self.contacts.cells.exempt_pairs,
        ) = (nodes, pairs);
    }
}
