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
#[inline(always)]
pub(super) fn nearness<R: Mul<f64, Output = R> + Add<Output = R>>(radius: R, length: R) -> R {
    radius * 1e-3 + length * 1e-2
}

impl Shapes {
    pub(super) fn any(&self) -> bool {
        !self.meetings.is_empty()
    }

    pub(super) fn reset(&mut self, cells: &Cells, arrays: &Arrays) {
        self.meetings.clear();
        for (ends, rigid_body, nodes) in meetings(cells, true) {
            let solid = arrays.rigid_bodies[rigid_body].geometry.solid.clone();
            self.meetings.extend(solid.map(|solid| Meeting {
                ends,
                rigid_body,
                solid,
                due: vec![0.0; nodes.len()],
                nodes,
                next: 0.0,
            }));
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
        let ([object, body], rigid_body) = (
            self.ends.map(|end| &cells.participants[end as usize]),
            &arrays.rigid_bodies[self.rigid_body],
        );
        let (turn, reading) = (rigid_body.now.matrix(), tracker.reach().against_shapes);
        let [from, to] = [rigid_body.start, rigid_body.now]
            .map(|placement| (placement.matrix().transpose(), placement.translation));
        let least = least_radius(object, &rigid_body.geometry);
        let (mut next, mut earlier) = (f64::INFINITY, 0);
        for (&node, due) in self.nodes.iter().zip(&mut self.due) {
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
                    let (normal, slide) = (turn * normal, turn * (end - start));
                    let mut link = Link::EMPTY;
                    link.add_node(node, 1.0);
                    let point = now - normal * gap;
                    link.add_rigid_body(1, Some(self.rigid_body), point, arrays);
                    let at_start =
                        normal * (distance - radius) - slide.reject_from_normalized(normal);
                    let offsets = [at_start - before, normal * gap - now];
                    let (ends, friction) = (self.ends, object.friction(body));
                    contacts.push(Contact {
                        key,
                        ends,
                        link,
                        offsets,
                        point,
                        normal,
                        friction,
                        slop: 0.0,
                        recovers: false,
                        alarm: radius.max(cells.skin / 4.0),
                        alarmed: false,
                        normal_multiplier: 0.0,
                        friction_multiplier: DVec3::ZERO,
                    });
                }
            }
            next = if *due < next { *due } else { next };
        }
        self.next = next;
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
