//! An island's joints and cables, solved together and directly.
//!
//! Their forces act along the gradients at the start of the substep, and are corrected until the rows hold at its end
//! (Ryckaert, Ciccotti and Berendsen 1977). That keeps the energy of a swing.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use contact_math::separation::outer;
use deformable_system::constraints::Rows;
use glam::{DMat3, DVec3};

use super::bounded::{Bounded, Equation, Term};
use super::projection::{End, Mover, Place};
use crate::arrays::Arrays;
use crate::body::Placement;
use crate::prediction::Moment;
use crate::state::{Attachment, Mechanism};
use crate::wrench::Wrench;

/// Corrections end below this share of a body's size. What the last leaves is smaller by the turn in a substep.
const SETTLED: f64 = 1e-5;
const MOST_CORRECTIONS: usize = 12;
/// A step that ends with a row off by this share of that size has not met it.
const UNMET: f64 = 1e-4;

/// Nor has it if its force would move the whole island by so many sizes in a substep.
const STRAINING: f64 = 10.0;

/// One block of an attachment.
#[derive(Debug)]
struct Link {
    /// Places in the island's list of attachments, and in that one's blocks.
    attachment: usize,
    block: usize,
    /// For each point.
    places: Vec<Place>,
    /// What carries those, each with its party.
    movers: Vec<(Mover, usize)>,
    size: f64,
    rows: Rows,
    equations: Range<usize>,
    /// As of the last substep.
    kept: Mechanism,
    /// On each mover, summed over the step.
    impulses: Vec<Wrench>,
}

#[derive(Debug, Default)]
pub(super) struct Articulation {
    /// Those that share a mover follow each other closely.
    links: Vec<Link>,
    system: Bounded,
    points: Vec<DVec3>,
    /// For each body, `Σ f rᵀ` over the forces of the last substep.
    pulls: Vec<DMat3>,
    /// The link with the largest error after the last substep, and that over its size.
    worst: (usize, f64),
}

/// Whether an attachment is solved here, in an island that has a mechanism: pins on bodies are, but not those on many particles.
pub(super) fn takes(attachment: &Attachment) -> bool {
    attachment.mechanism.is_some()
        || attachment.parties.len() == 1 && matches!(attachment.parties[0], crate::Party::Body(_))
}

impl Link {
    fn evaluate(&mut self, attachment: &Attachment, points: &[DVec3], moment: Moment) {
        self.rows.position = self.kept.position;
        self.rows.take(
            &*attachment.blocks[self.block].constraint,
            points,
            moment.controls,
            moment.time,
        );
    }
}

impl Articulation {
    pub(super) fn is_empty(&self) -> bool {
        self.links.is_empty()
    }

    /// Lists the links of a new layout.
    pub(super) fn lay_out<'a>(
        &mut self,
        attachments: &[&Attachment],
        end: impl Fn(&Attachment, usize) -> End<'a>,
        arrays: &mut Arrays,
    ) {
        let mut links = Vec::new();
        let any = attachments
            .iter()
            .any(|attachment| attachment.mechanism.is_some());
        for (index, &attachment) in attachments
            .iter()
            .enumerate()
            .filter(|own| any && takes(own.1))
        {
            for (block, points) in attachment
                .blocks
                .iter()
                .map(|block| &block.points)
                .enumerate()
            {
                let places: Vec<_> = points
                    .iter()
                    .map(|&(party, site)| Place::new(site, end(attachment, party), arrays))
                    .collect();
                let mut movers: Vec<_> = places
                    .iter()
                    .zip(points)
                    .filter_map(|(place, point)| Some((place.mover()?, point.0)))
                    .collect();
                movers.sort_unstable();
                movers.dedup();
                let size = (0..attachment.parties.len())
                    .map(|party| end(attachment, party).size(arrays))
                    .fold(f64::INFINITY, f64::min);
                let (rows, equations, kept, impulses) = Default::default();
                links.push(Some(Link {
                    attachment: index,
                    block,
                    places,
                    movers,
                    size,
                    rows,
                    equations,
                    kept,
                    impulses,
                }));
            }
        }
        let mut sharing = BTreeMap::<_, Vec<_>>::new();
        for (index, link) in links.iter().flatten().enumerate() {
            for &(mover, _) in &link.movers {
                if !mover.yields(arrays) {
                    continue;
                }
                sharing.entry(mover).or_default().push(index);
                if let Mover::Body(body) = mover {
                    arrays.rigid_bodies[body].is_held = true;
                }
            }
        }
        // Breadth first from the far end, and then reversed (Cuthill and McKee 1969).
        let search = |first: usize, seen: &mut [bool]| {
            let (mut order, mut waiting) = (Vec::new(), VecDeque::from([first]));
            while let Some(index) = waiting.pop_front() {
                if !std::mem::replace(&mut seen[index], true) {
                    order.push(index);
                    waiting.extend(
                        links[index]
                            .iter()
                            .flat_map(|link| &link.movers)
                            .filter_map(|own| sharing.get(&own.0))
                            .flatten(),
                    );
                }
            }
            order
        };
        let (mut order, mut seen) = (Vec::new(), [(); 2].map(|()| vec![false; links.len()]));
        for first in 0..links.len() {
            if let Some(&far) = search(first, &mut seen[0]).last() {
                order.extend(search(far, &mut seen[1]));
            }
        }
        self.links = order
            .into_iter()
            .rev()
            .filter_map(|index| links[index].take())
            .collect();
    }

    /// Begins a step.
    pub(super) fn load<'a>(&mut self, attachment: impl Fn(usize) -> &'a Attachment) {
        for link in &mut self.links {
            let given = attachment(link.attachment).mechanism.as_ref();
            (link.kept.position, link.kept.effort) =
                (given.map_or(0.0, |given| given.position), 0.0);
            link.kept.forces.clear();
            link.kept
                .forces
                .extend(given.iter().flat_map(|given| &given.forces));
            link.impulses.clear();
            link.impulses.resize(link.movers.len(), Wrench::default());
        }
    }

    /// Begins a substep, after its prediction.
    pub(super) fn linearize<'a>(
        &mut self,
        attachment: impl Fn(usize) -> &'a Attachment,
        moment: Moment,
        arrays: &mut Arrays,
    ) {
        let Self {
            links,
            system,
            points,
            pulls,
            ..
        } = self;
        let substep = arrays.substep;
        system.clear(arrays);
        pulls.clear();
        pulls.resize(arrays.rigid_bodies.len(), DMat3::ZERO);
        for link in links.iter_mut() {
            points.clear();
            points.extend(
                link.places
                    .iter()
                    .map(|place| place.previous(arrays) + arrays.origin),
            );
            link.evaluate(attachment(link.attachment), points, moment);
            let first_forces = link.rows.iter().map(|(row, _)| {
                if row.is_spring() {
                    -row.value / row.compliance
                } else {
                    0.0
                }
            });
            link.kept
                .forces
                .extend(first_forces.skip(link.kept.forces.len()));
            let first = system.equations.len();
            for ((row, gradient), &force) in link.rows.iter().zip(&link.kept.forces) {
                let terms = system.terms.len();
                for &(mover, _) in &link.movers {
                    let (mut wrench, centre) = (
                        Wrench::default(),
                        system.centre(mover, arrays) + arrays.origin,
                    );
                    for ((_, point), &part) in link
                        .places
                        .iter()
                        .zip(&*points)
                        .zip(gradient)
                        .filter(|own| own.0.0.mover() == Some(mover))
                    {
                        wrench += Wrench::at(point - centre, part);
                    }
                    system.terms.push(Term::new(mover, wrench));
                }
                // A spring's `f` is the mean of the last one and `−C / compliance` at the end (Houbolt 1950). That is of second order,
                // and damps only what the substeps cannot follow.
                let [start, slack] = match row.is_spring() {
                    true => [row.value - row.compliance * force, 2.0 * row.compliance],
                    false => row.in_step(row.value, substep, substep.recip()),
                };
                let scale = link.size
                    * gradient
                        .iter()
                        .map(|part| part.length_squared())
                        .sum::<f64>()
                        .sqrt();
                let bounds = row.bounds.map(|bound| bound * substep * substep);
                system.equations.push(Equation::new(
                    terms..system.terms.len(),
                    [row.value, start, slack / (substep * substep), scale],
                    bounds,
                    force * substep * substep,
                ));
            }
            link.equations = first..system.equations.len();
            for (index, (place, point)) in link.places.iter().zip(&*points).enumerate() {
                if let Some(mover @ Mover::Body(body)) = place.mover() {
                    let force: DVec3 = link
                        .rows
                        .iter()
                        .zip(&link.kept.forces)
                        .map(|((_, gradient), force)| gradient[index] * *force)
                        .sum();
                    pulls[body] +=
                        outer(force, point - arrays.origin - system.centre(mover, arrays));
                }
            }
        }
        for (body, pull) in arrays
            .rigid_bodies
            .iter_mut()
            .zip(&*pulls)
            .filter(|own| *own.1 != DMat3::ZERO)
        {
            body.steady(
                (DMat3::IDENTITY * pull.diagonal().element_sum()
                    - (*pull + pull.transpose()) * 0.5)
                    * (substep * substep),
            );
        }
        system.begin(arrays);
    }

    /// Answers what the bodies have been pushed, as far as the rows are linear.
    pub(super) fn relax(&mut self, arrays: &mut Arrays) {
        if !self.is_empty() {
            self.system.solve(arrays);
        }
    }

    /// Makes the rows hold where the bodies truly end.
    pub(super) fn correct<'a>(
        &mut self,
        attachment: impl Fn(usize) -> &'a Attachment,
        moment: Moment,
        arrays: &mut Arrays,
    ) {
        let Self {
            links,
            system,
            points,
            worst,
            ..
        } = self;
        for _ in 0..MOST_CORRECTIONS {
            for link in links.iter_mut() {
                points.clear();
                let mut last: Option<(usize, Placement)> = None;
                for place in &link.places {
                    points.push(
                        arrays.origin
                            + match *place {
                                Place::Body(index, local) => {
                                    let body = &arrays.rigid_bodies[index];
                                    let moved =
                                        last.filter(|last| last.0 == index).unwrap_or_else(|| {
                                            (index, body.now.moved(body.nudge, body.pivot))
                                        });
                                    last.insert(moved).1.apply(local)
                                }
                                _ => place.position(arrays),
                            },
                    );
                }
                link.evaluate(attachment(link.attachment), points, moment);
                (link.equations.clone().zip(link.rows.iter()))
                    .for_each(|(index, (row, _))| system.set_value(index, row.value, arrays));
            }
            if system.solve(arrays) < SETTLED {
                break;
            }
        }
        if moment.fraction == 1.0 {
            let error = |link: &Link| {
                link.equations
                    .clone()
                    .map(|index| system.error(index, arrays))
                    .fold(0.0, f64::max)
            };
            // Against contact a row holds in each pass, while its force grows until it would fling the whole island.
            let weights = arrays
                .rigid_bodies
                .iter()
                .map(|body| body.weight)
                .chain(arrays.nodes.iter().map(|node| node.weight));
            let mass: f64 = weights.filter(|&weight| weight > 0.0).map(f64::recip).sum();
            let is_straining = |link: &Link| {
                link.equations.clone().next_back().is_some_and(|last| {
                    system.thrust(last, link.size) > STRAINING * mass * link.size
                })
            };
            *worst = links
                .iter()
                .map(|link| {
                    (
                        link.attachment,
                        if is_straining(link) {
                            f64::INFINITY
                        } else {
                            error(link)
                        },
                    )
                })
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .unwrap_or_default();
        }
    }

    /// Ends a substep, before the bodies settle.
    pub(super) fn book(&mut self, arrays: &Arrays) {
        let rate = arrays.substep.recip();
        for link in &mut self.links {
            link.kept.position = link.rows.position;
            for (equation, force) in self.system.equations[link.equations.clone()]
                .iter()
                .zip(&mut link.kept.forces)
            {
                *force = equation.multiplier * rate * rate;
                for (term, impulse) in self.system.terms[equation.terms.clone()]
                    .iter()
                    .zip(&mut link.impulses)
                {
                    *impulse += (term.wrench * (equation.multiplier * rate))
                        .shifted(self.system.centre(term.mover, arrays));
                }
            }
            link.kept.effort += link
                .kept
                .forces
                .last()
                .map_or(0.0, |force| force * arrays.substep);
        }
    }

    /// Ends a step of `step` seconds. Returns the attachment that does not hold, if there is one.
    pub(super) fn store(
        &self,
        attachments: &mut [Attachment],
        places: &[usize],
        origin: DVec3,
        step: f64,
    ) -> Option<usize> {
        (self.links.iter()).for_each(|link| {
            attachments[places[link.attachment]]
                .impulses
                .fill(Wrench::default())
        });
        for link in &self.links {
            let attachment = &mut attachments[places[link.attachment]];
            for (&(_, party), impulse) in link.movers.iter().zip(&link.impulses) {
                attachment.impulses[party] += impulse.shifted(origin);
            }
            if let Some(mechanism) = &mut attachment.mechanism {
                (mechanism.position, mechanism.effort) =
                    (link.kept.position, link.kept.effort / step);
                mechanism.forces.clone_from(&link.kept.forces);
            }
        }
        (!self.is_empty() && self.worst.1 > UNMET).then(|| places[self.worst.0])
    }
}
