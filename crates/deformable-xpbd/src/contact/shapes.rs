//! Contacts of particles with the shapes of free bodies.

use std::ops::{Add, Mul};

use glam::DVec3;

use super::Participant;
use super::cells::Cells;
use super::link::{Contact, Link};
use super::motion_bound::MotionTracker;
use super::settling::Unilateral;
use crate::arrays::Arrays;
use crate::body::{Geometry, Solid};

/// More than a grazing approach needs.
const MAX_ADVANCES: usize = 16;

#[derive(Debug, Default)]
pub(super) struct Shapes {
    meetings: Vec<Meeting>,
    /// Those with obstacles, for [`Self::prop`].
    props: Vec<Meeting>,
    /// The nodes that touch a free body.
    loaded: Vec<u32>,
    pub(super) contacts: Vec<Contact>,
}

/// An object and a body's shape.
#[derive(Debug)]
struct Meeting {
    ends: [u32; 2],
    rigid_body: usize,
    solid: Solid,
    /// The nodes that can touch it.
    nodes: Vec<u32>,
    /// For each, the motion tracker's reading up to which it does not.
    due: Vec<f64>,
    /// The least of those.
    next: f64,
}

/// Each object with each shape of a body that is `free`, or is not: the two participants, the body's place,
/// and the nodes that can touch it.
pub(super) fn meetings(
    cells: &Cells,
    free: bool,
) -> impl Iterator<Item = ([u32; 2], usize, Vec<u32>)> {
    let all = (0u32..).zip(&cells.participants);
    let objects = all
        .clone()
        .take_while(|(_, object)| object.rigid_body.is_none());
    let pairs = all.flat_map(move |body| objects.clone().map(move |object| (object, body)));
    pairs.filter_map(move |((first, object), (second, body))| {
        let meets = body.free == free && object.meets(body) && body.is_solid_to(object);
        let rigid_body = body.rigid_body.filter(|_| meets)?;
        let touches = |&node: &u32| {
            cells.nodes[node as usize].radius >= 0.0 && !cells.ignores_shape(node, second)
        };
        let nodes = object.nodes.clone().map(|node| node as u32).filter(touches);
        Some(([first, second], rigid_body, nodes.collect()))
    })
}

/// Of an object's particles against a shape. A half-space has only one side, and so needs no gap.
pub(super) fn least_radius(object: &Participant, shape: &Geometry) -> f64 {
    if shape.is_half_space() {
        0.0
    } else {
        object.skin
    }
}

/// The gap within which a sphere that goes this `length` takes the tangent plane where it starts.
#[cfg_attr(optimized, inline(always))]
pub(super) fn nearness<R: Mul<f64, Output = R> + Add<Output = R>>(radius: R, length: R) -> R {
    radius * 1e-3 + length * 1e-2
}

impl Shapes {
    pub(super) fn any(&self) -> bool {
        !self.meetings.is_empty()
    }

    pub(super) fn reset(&mut self, cells: &Cells, arrays: &Arrays) {
        let meeting = |(ends, rigid_body, nodes): ([u32; 2], usize, Vec<u32>)| {
            let solid = arrays.rigid_bodies[rigid_body].geometry.solid.clone()?;
            Some(Meeting {
                ends,
                rigid_body,
                solid,
                due: vec![0.0; nodes.len()],
                nodes,
                next: 0.0,
            })
        };
        self.meetings = meetings(cells, true).filter_map(meeting).collect();
        let props = meetings(cells, false).take_while(|_| arrays.has_free_body);
        self.props = props.filter_map(meeting).collect();
    }

    /// Adds contacts with obstacles for the nodes that free bodies touch, by these contacts or those of
    /// `pairs`. Iterated together, they let a light particle carry a heavy body.
    pub(super) fn prop(
        &mut self,
        pairs: &[Contact],
        cells: &Cells,
        tracker: &MotionTracker,
        arrays: &Arrays,
    ) {
        let carrying = self
            .contacts
            .iter()
            .chain(pairs)
            .filter(|contact| contact.link.has_rigid_body());
        self.loaded.clear();
        self.loaded.extend(
            carrying
                .flat_map(|contact| contact.link.terms())
                .map(|term| term.0 as u32),
        );
        self.loaded.sort_unstable();
        self.loaded.dedup();
        for (index, meeting) in (self.meetings.len() as u32..).zip(&self.props) {
            let body = &arrays.rigid_bodies[meeting.rigid_body];
            let least = least_radius(
                &cells.participants[meeting.ends[0] as usize],
                &body.geometry,
            );
            for &node in self
                .loaded
                .iter()
                .filter(|node| meeting.nodes.binary_search(node).is_ok())
            {
                let start = body.start.unapply(tracker.start[node as usize].position);
                let end = body.now.unapply(arrays.nodes[node as usize].position);
                let (radius, (distance, normal)) = (
                    cells.nodes[node as usize].radius.max(least),
                    meeting.solid.distance(end),
                );
                if distance - radius < radius + 2.0 * tracker.stride.against_shapes {
                    let gaps = [
                        distance - radius - normal.dot(end - start),
                        distance - radius,
                    ];
                    let frame = (
                        body.now.rotation * normal,
                        body.now.rotation * (end - start),
                    );
                    self.contacts.push(meeting.contact(
                        [index, node],
                        gaps,
                        frame,
                        cells,
                        (tracker, arrays),
                    ));
                }
            }
        }
    }

    pub(super) fn forget(&mut self) {
        for meeting in &mut self.meetings {
            meeting.due.fill(f64::NEG_INFINITY);
            meeting.next = f64::NEG_INFINITY;
        }
    }

    pub(super) fn solve(&mut self, cells: &Cells, tracker: &MotionTracker, arrays: &mut Arrays) {
        let (known, reading) = (self.contacts.len(), tracker.reach().against_shapes);
        for (index, meeting) in (0..)
            .zip(&mut self.meetings)
            .filter(|(_, meeting)| reading >= meeting.next)
        {
            meeting.find(index, cells, tracker, arrays, (&mut self.contacts, known));
        }
        if known > 0 && self.contacts.len() > known {
            self.contacts.sort_unstable_by_key(|contact| contact.key);
        }
        for contact in &mut self.contacts {
            contact.solve(arrays);
        }
    }
}

impl Meeting {
    fn find(
        &mut self,
        index: u32,
        cells: &Cells,
        tracker: &MotionTracker,
        arrays: &Arrays,
        (contacts, known): (&mut Vec<Contact>, usize),
    ) {
        let (object, rigid_body) = (
            &cells.participants[self.ends[0] as usize],
            &arrays.rigid_bodies[self.rigid_body],
        );
        let (turn, reading) = (rigid_body.now.matrix(), tracker.reach().against_shapes);
        let [from, to] = [rigid_body.start, rigid_body.now]
            .map(|placement| (placement.matrix().transpose(), placement.translation));
        let least = least_radius(object, &rigid_body.geometry);
        let (mut next, mut earlier) = (f64::INFINITY, 0);
        let mut dues = std::mem::take(&mut self.due);
        for (&node, due) in self.nodes.iter().zip(&mut dues) {
            if reading >= *due {
                let key = [index, node, 0, 0, 0];
                earlier += contacts[earlier..known]
                    .iter()
                    .take_while(|contact| contact.key < key)
                    .count();
                if earlier < known && contacts[earlier].key == key {
                    next = f64::NEG_INFINITY;
                    continue;
                }
                let (before, now) = (
                    tracker.start[node as usize].position,
                    arrays.nodes[node as usize].position,
                );
                let (start, end) = (from.0 * (before - from.1), to.0 * (now - to.1));
                let radius = cells.nodes[node as usize].radius.max(least);
                // The ball around the shape is enough to dismiss a distant particle.
                let beyond = start.distance(rigid_body.geometry.centre)
                    - rigid_body.geometry.radius
                    - radius;
                let far = beyond > start.distance(end) + 0.1 * rigid_body.geometry.radius;
                let (distance, normal) = if far {
                    (beyond + radius, DVec3::ZERO)
                } else {
                    self.solid.distance(start)
                };
                *due = tracker.elapsed.against_shapes + (distance - radius);
                if let Some((gap, normal)) = (!far)
                    .then(|| {
                        hit(
                            &self.solid,
                            [start, end],
                            (distance - radius, normal),
                            radius,
                        )
                    })
                    .flatten()
                {
                    let (gaps, frame) = (
                        [distance - radius, gap],
                        (turn * normal, turn * (end - start)),
                    );
                    contacts.push(self.contact(
                        [index, node],
                        gaps,
                        frame,
                        cells,
                        (tracker, arrays),
                    ));
                }
            }
            next = if *due < next { *due } else { next };
        }
        (self.next, self.due) = (next, dues);
    }

    /// That of a node with these gaps at the start and now, which has slid so far along the shape.
    #[inline]
    fn contact(
        &self,
        [index, node]: [u32; 2],
        gaps: [f64; 2],
        (normal, slide): (DVec3, DVec3),
        cells: &Cells,
        (tracker, arrays): (&MotionTracker, &Arrays),
    ) -> Contact {
        let [object, body] = self.ends.map(|end| &cells.participants[end as usize]);
        let [before, now] =
            [&tracker.start, &arrays.nodes].map(|nodes| nodes[node as usize].position);
        let (point, mut link) = (now - normal * gaps[1], Link::EMPTY);
        link.add_node(node, 1.0);
        link.add_rigid_body(1, Some(self.rigid_body), point, arrays);
        let at_start = normal * gaps[0] - slide.reject_from_normalized(normal);
        let offsets = [at_start - before, normal * gaps[1] - now];
        Contact {
            key: [index, node, 0, 0, 0],
            friction: object.friction(body),
            alarm: cells.nodes[node as usize].radius.max(cells.skin / 4.0),
            ..Contact::new(self.ends, link, offsets, (point, normal))
        }
    }
}

/// The tangent plane at which a sphere on this path first touches: its normal, and the gap of
/// the path's end. The sphere starts with `gap` along `normal`.
#[inline]
pub(super) fn hit(
    solid: &Solid,
    [mut at, end]: [DVec3; 2],
    (mut gap, mut normal): (f64, DVec3),
    radius: f64,
) -> Option<(f64, DVec3)> {
    let near = nearness(radius, at.distance(end));
    for _ in 0..MAX_ADVANCES {
        let last = gap + normal.dot(end - at);
        if last.is_nan() || last >= 0.0 && gap >= 0.0 {
            return None;
        }
        if gap <= near {
            break;
        }
        at = at.lerp(end, gap / (gap - last));
        let found = solid.distance(at);
        (gap, normal) = (found.0 - radius, found.1);
    }
    Some((gap + normal.dot(end - at), normal))
}
