//! The projection of any [`Constraint`](deformable_system::Constraint), row by row (Macklin, Müller
//! and Chentanez 2016, equation 18).

use deformable_system::constraints::Rows;
use glam::DVec3;

use crate::arrays::Arrays;
use crate::prediction::Moment;
use crate::state::{Attachment, Site};
use crate::wrench::Wrench;

/// Gauss-Seidel iterations over an island's constraints end when the corrections have fallen to this
/// fraction of the first, which is of the order of `g h²`,
const SETTLED: f64 = 1e-4;
/// or after this many. The next substep goes on from there.
const MOST_ITERATIONS: usize = 32;

/// How to find an attachment's party in the island's arrays.
#[derive(Clone, Copy)]
pub(super) enum End<'a> {
    /// Its first node, and the node of each particle from there.
    Object(usize, &'a [u32]),
    Body(usize),
    World,
}

/// A constraint's point in the island's arrays.
#[derive(Clone, Copy, Debug)]
enum Place {
    Node(usize),
    /// A body, and the point in its frame.
    Body(usize, DVec3),
}

impl Place {
    fn new(site: Site, end: End, arrays: &Arrays) -> Self {
        match (site, end) {
            (Site::Vertex(vertex), End::Object(first, node_of)) => {
                Self::Node(first + node_of[vertex as usize] as usize)
            }
            (Site::Vertex(vertex), End::Body(body)) => {
                Self::Node(arrays.rigid_bodies[body].nodes.start + vertex as usize)
            }
            (Site::Point(local), End::Body(body)) => Self::Body(body, local),
            _ => unreachable!(
                "an attachment's parties are in its island, and only bodies have frames"
            ),
        }
    }

    /// With what a free body has been pushed within this substep.
    fn position(self, arrays: &Arrays) -> DVec3 {
        match self {
            Self::Node(node) => arrays.nodes[node].position,
            Self::Body(body, local) => {
                let (body, point) = (
                    &arrays.rigid_bodies[body],
                    arrays.rigid_bodies[body].now.apply(local),
                );
                point + body.nudge.at(point - body.centre)
            }
        }
    }

    /// At the start of the substep.
    fn previous(self, arrays: &Arrays) -> DVec3 {
        match self {
            Self::Node(node) => arrays.previous[node].position,
            Self::Body(body, local) => arrays.rigid_bodies[body].start.apply(local),
        }
    }

    /// How far this point moves for `h²` times a force on `other`.
    fn response(self, other: Self, push: DVec3, arrays: &Arrays) -> DVec3 {
        match (self, other) {
            (Self::Node(node), Self::Node(pushed)) if node == pushed => {
                push * arrays.nodes[node].weight
            }
            (Self::Body(body, own), Self::Body(pushed, local)) if body == pushed => {
                let body = &arrays.rigid_bodies[body];
                let arm = |local| body.now.apply(local) - body.centre;
                body.response(arm(local), push).at(arm(own))
            }
            _ => DVec3::ZERO,
        }
    }

    fn push(self, push: DVec3, arrays: &mut Arrays) {
        match self {
            Self::Node(node) => {
                let weight = arrays.nodes[node].weight;
                arrays.nodes[node].position += push * weight;
                arrays.react_at(node, push);
            }
            Self::Body(body, local) => {
                let body = &mut arrays.rigid_bodies[body];
                let twist = body.response(body.now.apply(local) - body.centre, push);
                body.nudge.linear += twist.linear;
                body.nudge.angular += twist.angular;
            }
        }
    }
}

/// One attachment during a step.
#[derive(Debug, Default)]
pub(super) struct Projection {
    /// Of all its blocks in turn.
    places: Vec<Place>,
    /// `h² f` for each row, in this substep.
    multipliers: Vec<f64>,
    /// On each party, summed over the step.
    pub(super) impulses: Vec<Wrench>,
    points: Vec<DVec3>,
    rows: Rows,
}

impl Projection {
    pub(super) fn load<'a>(
        &mut self,
        attachment: &Attachment,
        end: impl Fn(usize) -> End<'a>,
        arrays: &Arrays,
    ) {
        let sites = attachment.blocks.iter().flat_map(|block| &block.points);
        self.places.clear();
        self.places
            .extend(sites.map(|&(party, site)| Place::new(site, end(party), arrays)));
        self.impulses.clear();
        self.impulses
            .resize(attachment.parties.len(), Wrench::default());
    }

    pub(super) fn begin_substep(&mut self) {
        self.multipliers.fill(0.0);
    }

    /// One iteration. Returns the largest correction.
    fn project(&mut self, attachment: &Attachment, moment: Moment, arrays: &mut Arrays) -> f64 {
        let (substep, mut places, mut index, mut largest) =
            (arrays.substep, &self.places[..], 0, 0.0_f64);
        for block in &attachment.blocks {
            let places = places.split_off(..block.points.len()).unwrap_or_default();
            self.points.clear();
            self.points.extend(
                places
                    .iter()
                    .map(|place| place.position(arrays) + arrays.origin),
            );
            self.rows.take(
                &*block.constraint,
                &self.points,
                moment.controls,
                moment.time,
            );
            self.multipliers.resize(
                self.multipliers.len().max(index + self.rows.iter().len()),
                0.0,
            );
            for (row, gradient) in self.rows.iter() {
                let terms = || {
                    places
                        .iter()
                        .zip(gradient)
                        .filter(|term| *term.1 != DVec3::ZERO)
                };
                let along = |moved: &dyn Fn(Place) -> DVec3| {
                    terms().map(|(&place, g)| g.dot(moved(place))).sum::<f64>()
                };
                let mobility = along(&|place| {
                    terms()
                        .map(|(&other, &g)| place.response(other, g, arrays))
                        .sum()
                });
                // The earlier rows of the block have moved its points.
                let moved = places.iter().zip(&self.points).zip(gradient);
                let moved = moved
                    .map(|((place, from), g)| g.dot(place.position(arrays) + arrays.origin - from));
                let (slack, mut residual) = (
                    row.compliance / (substep * substep),
                    row.value + moved.sum::<f64>(),
                );
                let gamma = if slack > 0.0 {
                    row.damping / substep
                } else {
                    0.0
                };
                if gamma > 0.0 {
                    residual +=
                        gamma * along(&|place| place.position(arrays) - place.previous(arrays));
                }
                let old = self.multipliers[index];
                let new = old - (residual + slack * old) / ((1.0 + gamma) * mobility + slack);
                if new.is_finite() {
                    let [least, most] = row.bounds.map(|bound| bound * substep * substep);
                    self.multipliers[index] = new.max(least).min(most);
                    let change = self.multipliers[index] - old;
                    largest = largest.max((change * mobility).abs());
                    for ((place, &(party, _)), g) in places.iter().zip(&block.points).zip(gradient)
                    {
                        self.impulses[party] +=
                            Wrench::at(place.position(arrays), g * (change / substep));
                        place.push(g * change, arrays);
                    }
                }
                index += 1;
            }
        }
        largest
    }
}

/// Iterates over all of an island's attachments until they hold.
pub(super) fn project_all<'a>(
    projections: &mut [Projection],
    attachments: impl Iterator<Item = &'a Attachment> + Clone,
    moment: Moment,
    arrays: &mut Arrays,
) {
    let mut iterate = || {
        let pairs = projections.iter_mut().zip(attachments.clone());
        pairs
            .map(|(projection, attachment)| projection.project(attachment, moment, arrays))
            .fold(0.0, f64::max)
    };
    let first = iterate();
    if first > 0.0 {
        (1..MOST_ITERATIONS).find(|_| iterate() <= SETTLED * first);
    }
}
