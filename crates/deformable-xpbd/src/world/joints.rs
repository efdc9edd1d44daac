//! Joints and cables.

use convex_support::DistanceSolver;
use deformable_model::{Joint, Source, Winch};
use deformable_system::constraints::{self, Block, Constraint, Rows};
use glam::DVec3;

use super::World;
use crate::error::{Error, finite, in_range, invalid};
use crate::state::{Attachment, Mechanism, Site};
use crate::touch::PairRule;
use crate::wrench::Wrench;
use crate::{AttachmentId, BodyId, ObjectId, Party};

/// Convex bodies touch if they are within this share of the smaller's radius.
const TOUCHING: f64 = 2e-4;

/// A point that a cable runs through.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Guide {
    /// It stays in the world.
    Fixed([f64; 3]),
    /// The point of a body that is now at this place in the world.
    Body(BodyId, [f64; 3]),
    /// A particle of an object.
    Particle(ObjectId, u32),
}

impl World {
    /// Joins `second` to `first`, or to the world, where they now are. Two convex bodies that touch there have no contact
    /// from then on; others need a [collision filter](crate::Body::with_collision_filter) for that.
    ///
    /// # Errors
    /// Fails if a handle is unknown, no body is free, or a value of the joint is out of range.
    pub fn add_joint(
        &mut self,
        first: Option<BodyId>,
        second: BodyId,
        joint: &Joint,
    ) -> Result<AttachmentId, Error> {
        joint.validate()?;
        if first == Some(second) {
            return invalid("a joint needs two bodies");
        }
        let bodies = [self.body(first.unwrap_or(second))?, self.body(second)?];
        let size = bodies[0].geometry.radius.min(bodies[1].geometry.radius);
        let (poses, shapes) = (
            bodies.map(crate::Body::pose),
            bodies.map(|body| body.geometry.solid.as_ref()),
        );
        let touches = |(a, b): (&crate::body::Solid, &crate::body::Solid)| {
            DistanceSolver::default()
                .distance(a.placed(&poses[0]), b.placed(&poses[1]))
                .distance
                <= TOUCHING * size
        };
        let overlap = first.filter(|_| shapes[0].zip(shapes[1]).is_some_and(touches));
        let source = Source::Joint(self.issued as usize + 1);
        let id = self.join(
            [first, Some(second)],
            constraints::Joint::new(source, joint.clone(), size),
        )?;
        if let Some(motor) = &joint.motor {
            self.state
                .controls
                .add_motor(source, id.0.to_string(), motor);
        }
        if let Some(first) = overlap {
            self.state
                .change_pairs([([first, second].map(Party::Body), |rule: &mut PairRule| {
                    rule.joints += 1
                })]);
            self.state.overlapping.push(id);
        }
        Ok(id)
    }

    pub(crate) fn join(
        &mut self,
        bodies: [Option<BodyId>; 2],
        joint: constraints::Joint,
    ) -> Result<AttachmentId, Error> {
        let guide = |body: Option<BodyId>, point: DVec3| {
            body.map_or(Guide::Fixed(point.into()), |body| {
                Guide::Body(body, point.into())
            })
        };
        let guides: Vec<_> = bodies
            .into_iter()
            .flat_map(|body| joint.frame().map(|point| guide(body, point)))
            .collect();
        self.add_mechanism(&guides, joint)
    }

    /// Adds a weightless cable that does not stretch, through frictionless guides. It starts taut, and can go slack.
    ///
    /// # Errors
    /// Fails if a handle or a particle is unknown, no guide can move, or the cable has no length.
    pub fn add_cable(&mut self, path: &[Guide], winch: &Winch) -> Result<AttachmentId, Error> {
        let points = path
            .iter()
            .map(|&guide| Ok(self.locate(guide)?.0.into()))
            .collect::<Result<Vec<_>, Error>>()?;
        let (source, length) = (
            Source::Cable(self.issued as usize + 1),
            winch.length_through(&points)?,
        );
        let id = self.add_mechanism(path, constraints::Cable::new(source, length, winch))?;
        self.state
            .controls
            .add_winch(source, id.0.to_string(), winch, length);
        Ok(id)
    }

    fn locate(&self, guide: Guide) -> Result<Located, Error> {
        Ok(match guide {
            Guide::Fixed(point) => (finite("point", point)?, None, Site::Fixed(point.into())),
            Guide::Body(id, point) => {
                let (body, point) = (self.body(id)?, finite("point", point)?);
                (
                    point,
                    Some((body.dynamics.is_some(), Party::Body(id))),
                    Site::Point(body.placement.unapply(point)),
                )
            }
            Guide::Particle(id, particle) => {
                let positions = self.object(id)?.positions();
                (
                    positions[in_range("particle", particle, positions.len())?].into(),
                    Some((true, Party::Object(id))),
                    Site::Vertex(particle),
                )
            }
        })
    }

    fn add_mechanism(
        &mut self,
        guides: &[Guide],
        constraint: impl Constraint + 'static,
    ) -> Result<AttachmentId, Error> {
        let found = guides
            .iter()
            .map(|&guide| self.locate(guide))
            .collect::<Result<Vec<_>, _>>()?;
        let mut parties: Vec<_> = found.iter().filter_map(|guide| guide.1).collect();
        parties.sort_unstable_by_key(|&(can_move, party)| (!can_move, party));
        parties.dedup();
        if !parties.first().is_some_and(|party| party.0) {
            return invalid("a joint or a cable needs something that can move");
        }
        let site = |&(_, party, site): &(DVec3, _, Site)| {
            (
                parties
                    .iter()
                    .position(|&own| Some(own) == party)
                    .unwrap_or_default(),
                site,
            )
        };
        Ok(self.add_attachment(Attachment {
            blocks: vec![Block::new(found.iter().map(site).collect(), constraint)],
            impulses: vec![Wrench::default(); parties.len()],
            parties: parties.iter().map(|party| party.1).collect(),
            exempt: Vec::new(),
            mechanism: Some(Mechanism::default()),
        }))
    }

    /// Removes the attachment at this place.
    pub(super) fn undo(&mut self, place: usize) {
        let (id, attachment) = (
            AttachmentId(self.state.attachments.ids[place]),
            self.state.attachments.remove(place),
        );
        if let (Ok(place), &[first, second]) = (
            self.state.overlapping.binary_search(&id),
            &attachment.parties[..],
        ) {
            self.state.overlapping.remove(place);
            self.state
                .change_pairs([([first, second], |rule: &mut PairRule| rule.joints -= 1)]);
        }
    }

    /// Replaces a motor's target, or a cable's pull or tension, from the next step on.
    ///
    /// # Errors
    /// Fails unless it is a joint with a motor or a cable, and the value is finite.
    pub fn set_control(&mut self, attachment: AttachmentId, value: f64) -> Result<(), Error> {
        self.place_of(attachment)?;
        finite("a control", [value; 3])?;
        if self
            .state
            .controls
            .set(&attachment.0.to_string(), value)
            .is_err()
        {
            return invalid(
                "only a joint with a motor, or a cable, has a control, and a pull must be below its length",
            );
        }
        self.wake_all();
        Ok(())
    }

    /// The position, speed and effort of a joint or a cable.
    ///
    /// # Errors
    /// Fails if it has been undone, or is another kind of attachment.
    pub fn drive(&self, attachment: AttachmentId) -> Result<[f64; 3], Error> {
        let (rows, velocities, effort) = self.mechanism(attachment)?;
        Ok([rows.position, rows.speed(velocities.into_iter()), effort])
    }

    /// In the springs of all joints, in joules.
    pub(crate) fn spring_energy(&self) -> f64 {
        let of_joint = |(rows, ..): (Rows, _, _)| {
            let springs = rows.iter().filter(|(row, _)| row.is_spring());
            springs
                .map(|(row, _)| row.value * row.value / (2.0 * row.compliance))
                .sum::<f64>()
        };
        let ids = self.state.attachments.ids.iter();
        ids.filter_map(|&id| self.mechanism(AttachmentId(id)).ok())
            .map(of_joint)
            .sum()
    }

    /// The rows of a joint or a cable as they are now, the velocities of its points, and its effort.
    fn mechanism(&self, attachment: AttachmentId) -> Result<(Rows, Vec<DVec3>, f64), Error> {
        let own = &self.state.attachments[self.place_of(attachment)?];
        let (Some(mechanism), [block]) = (&own.mechanism, &own.blocks[..]) else {
            return invalid("only a joint or a cable has a position");
        };
        let motion = |&(party, site): &(usize, Site)| match (own.parties[party], site) {
            (_, Site::Fixed(point)) => Ok((point, DVec3::ZERO)),
            (Party::Object(id), Site::Vertex(particle)) => self.object(id).map(|object| {
                (
                    object.positions[particle as usize].into(),
                    object.velocities[particle as usize].into(),
                )
            }),
            (Party::Body(id), site) => self.body(id).map(|body| {
                let local = if let Site::Vertex(vertex) = site {
                    body.local_vertices()[vertex as usize].into()
                } else if let Site::Point(local) = site {
                    local
                } else {
                    DVec3::ZERO
                };
                (
                    body.placement.apply(local),
                    body.velocity_at(local, self.state.time, self.state.last_step),
                )
            }),
            (Party::Object(_), Site::Point(_)) => unreachable!("only bodies have frames"),
        };
        let (points, velocities): (Vec<DVec3>, Vec<DVec3>) =
            block.points.iter().map(motion).collect::<Result<_, _>>()?;
        let mut rows = Rows::default();
        rows.position = mechanism.position;
        rows.take(
            &*block.constraint,
            &points,
            &self.state.controls,
            self.state.time,
        );
        Ok((rows, velocities, mechanism.effort))
    }
}

/// Where a guide is, what it is on and whether that can move, and its site there.
type Located = (DVec3, Option<(bool, Party)>, Site);
