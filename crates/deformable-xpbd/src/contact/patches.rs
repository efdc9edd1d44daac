//! Contacts between the solid shapes of bodies, one at each corner of their patch.

use convex_support::{ContactPatch, DistanceSolver, SetOptions};
use glam::{DMat3, DVec3};

use super::Participant;
use super::link::{Contact, FIXED, Link};
use crate::Party;
use crate::arrays::Arrays;
use crate::wrench::Wrench;

/// A face that is tilted by less than this angle still has all its corners in the patch.
const FLATNESS: f64 = 1e-2;
/// The corners of a patch, and those of the polygon that stands for a circle.
const CORNERS: usize = 8;

/// What the first of two bodies last felt from the second, about a free one's centre. The next
/// substep starts from it, which is what lets a stack stand still.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Resting {
    pub(crate) parties: [Party; 2],
    pub(crate) wrench: Wrench,
}

#[derive(Debug, Default)]
pub(crate) struct Patches {
    pub(super) contacts: Vec<Contact>,
    /// Ordered by their parties.
    pub(crate) resting: Vec<Resting>,
    solver: DistanceSolver,
    /// One for each body, with a tolerance to suit its size.
    workspaces: Vec<ContactPatch>,
}

impl Patches {
    pub(crate) fn reset(&mut self, arrays: &Arrays) {
        let patch = |radius: f64| {
            ContactPatch::new(SetOptions::new(CORNERS, FLATNESS * radius).unwrap_or_default())
        };
        self.workspaces.clear();
        self.workspaces.extend(
            arrays
                .rigid_bodies
                .iter()
                .filter(|_| arrays.has_free_body)
                .map(|rigid_body| patch(rigid_body.geometry.radius)),
        );
    }

    pub(super) fn find(&mut self, participants: &[Participant], arrays: &mut Arrays) {
        let first_body = participants.len() - self.workspaces.len();
        for first in first_body..participants.len() {
            for second in (first + 1..participants.len()).filter(|&second| {
                let (a, b) = (&participants[first], &participants[second]);
                a.meets(b) && !a.bound_to.contains(&b.party) && !b.bound_to.contains(&a.party)
            }) {
                let start = self.contacts.len();
                self.add_patch(
                    participants,
                    [first, second],
                    [first - first_body, second - first_body],
                    arrays,
                );
                let parties = [first, second].map(|end| participants[end].party);
                if self.contacts.len() > start
                    && let Ok(place) = self
                        .resting
                        .binary_search_by_key(&parties, |resting| resting.parties)
                {
                    spread(
                        self.resting[place].wrench,
                        &mut self.contacts[start..],
                        arrays,
                    );
                }
            }
        }
    }

    fn add_patch(
        &mut self,
        participants: &[Participant],
        ends: [usize; 2],
        rigid_bodies: [usize; 2],
        arrays: &Arrays,
    ) -> Option<()> {
        let [a, b] = rigid_bodies.map(|rigid_body| &arrays.rigid_bodies[rigid_body]);
        let thickness = a.geometry.skin() + b.geometry.skin();
        let margin = 2.0 * (thickness + a.surface_motion_bound() + b.surface_motion_bound());
        let apart = a
            .start
            .apply(a.geometry.centre)
            .distance(b.start.apply(b.geometry.centre));
        if apart > a.geometry.radius + b.geometry.radius + margin {
            return None;
        }
        let on_plane = a.geometry.is_half_space() || b.geometry.is_half_space();
        let [first, second] = [a, b].map(|rigid_body| {
            if on_plane {
                rigid_body.geometry.hull()
            } else {
                rigid_body.geometry.solid.as_ref()
            }
        });
        let poses = [a.start.pose()?, b.start.pose()?];
        let placed = [first?.placed(&poses[0]), second?.placed(&poses[1])];
        let found = self.solver.contact(placed[0], placed[1], margin)?;
        let patch =
            &mut self.workspaces[rigid_bodies[usize::from(b.geometry.radius < a.geometry.radius)]];
        patch.compute(placed[0], placed[1], &found);
        patch.reduce(CORNERS).ok()?;
        let (normal, twists) = (
            -DVec3::from(found.normal),
            [a, b].map(|rigid_body| rigid_body.start.twist_to(rigid_body.now, rigid_body.pivot)),
        );
        for corner in patch.points() {
            let point = DVec3::from(corner.point_a).midpoint(corner.point_b.into());
            let arms = [a, b].map(|rigid_body| point - rigid_body.start.apply(rigid_body.pivot));
            let mut link = Link::EMPTY;
            (0..2).for_each(|end| {
                link.add_rigid_body(
                    end,
                    Some(rigid_bodies[end]),
                    arms[end] + [a, b][end].centre,
                    arrays,
                )
            });
            let before = normal * (corner.distance - thickness);
            self.contacts.push(Contact {
                key: [0; 5],
                ends: ends.map(|end| end as u32),
                link,
                offsets: [
                    before,
                    before + twists[0].at(arms[0]) - twists[1].at(arms[1]),
                ],
                point,
                normal,
                friction: participants[ends[0]].friction(&participants[ends[1]]),
                slop: thickness / 4.0,
                recovers: false,
                alarm: 100.0 * a.geometry.skin().max(b.geometry.skin()),
                alarmed: false,
                normal_multiplier: 0.0,
                friction_multiplier: DVec3::ZERO,
            });
        }
        Some(())
    }

    pub(super) fn remember(&mut self, participants: &[Participant], arrays: &Arrays) {
        self.resting.clear();
        for patch in self.contacts.chunk_by(|a, b| a.ends == b.ends) {
            let mut wrench = Wrench::default();
            for contact in patch {
                wrench += Wrench::at(arm(contact), contact.force() / arrays.substep.powi(2));
            }
            self.resting.push(Resting {
                parties: patch[0].ends.map(|end| participants[end as usize].party),
                wrench,
            });
        }
    }
}

/// From the centre of the first free body, which unlike that of the corners never jumps.
fn arm(contact: &Contact) -> DVec3 {
    contact.link.arms[usize::from(contact.link.rigid_bodies[0] == FIXED)]
}

/// Applies the least forces at the corners that add up to `wrench`, as far as they are admissible.
/// Corners come and go, so their own forces cannot be carried over.
fn spread(wrench: Wrench, patch: &mut [Contact], arrays: &mut Arrays) {
    let count = patch.len() as f64;
    let centre = patch.iter().map(arm).sum::<DVec3>() / count;
    let wrench = wrench.shifted(-centre);
    let moment = |arm: DVec3| {
        DMat3::IDENTITY * arm.length_squared() - contact_math::separation::outer(arm, arm)
    };
    let inertia: DMat3 = patch
        .iter()
        .map(|contact| moment(arm(contact) - centre))
        .sum();
    // A segment or a point cannot carry every torque.
    let turn = (inertia + DMat3::IDENTITY * (1e-9 * inertia.diagonal().element_sum()))
        .try_inverse()
        .unwrap_or(DMat3::ZERO)
        * wrench.torque;
    for contact in patch {
        let force =
            (wrench.force / count + turn.cross(arm(contact) - centre)) * arrays.substep.powi(2);
        if force.is_finite() {
            contact.add_force(force, arrays);
        }
    }
}
