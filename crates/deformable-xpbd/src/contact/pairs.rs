//! Contacts between cells: spheres, edges and triangles.

use glam::DVec3;
use rayon::prelude::*;

use super::cells::Cells;
use super::closest::{Closest, Kind};
use super::link::{Contact, Link};
use super::list::{Batch, EARLY, List, Pair, Slack, Way, corners, each};
use super::motion_bound::MotionTracker;
use super::search::Search;
use super::settling::{Effort, Settling, Unilateral};
use crate::arrays::Arrays;

/// Fewer are not worth waking a thread for.
/// It changes the speed only, since results are the same on any number of threads.
const BATCHES_PER_TASK: usize = 256;
/// For a pile of layers, which one iteration would leave ringing.
const LAYERS: Effort = Effort {
    iterations: [0, 8],
    work: 2000,
    tolerance: 1e-2,
};
/// Contacts are solved yet again, up to so often, while that moves some by a notable share of their thickness.
const MORE_ITERATIONS: usize = 4;
const NOTABLE: f64 = 0.3;

#[derive(Debug, Default)]
pub(super) struct Pairs {
    pub(super) search: Search,
    pub(super) contacts: Vec<Contact>,
    /// The keys of the contacts that earlier iterations found; sorted.
    known: Vec<[u32; 5]>,
    findings: Vec<Findings>,
    settling: Settling,
    /// How many of `findings` the last search filled.
    tasks: usize,
}

/// What one task finds among its chunk of the pairs.
#[derive(Debug, Default)]
struct Findings {
    contacts: Vec<Contact>,
    /// Pairs that are closest at a border, with their closest points at the start of the substep.
    ///
    /// They wait until the others are solved. On a flat floor they then have nothing left to do,
    /// and so nothing catches on the floor's edges.
    bordering: Vec<(Pair, Closest)>,
    /// A batch, and its lanes that may touch.
    doubtful: Vec<(usize, u64)>,
}

impl Findings {
    /// Examines the pairs that may touch.
    fn examine(
        &mut self,
        (way, batches, slacks): (Way<'_>, &mut [Batch], &mut [Slack]),
        cells: &Cells,
        tracker: &MotionTracker,
        arrays: &Arrays,
    ) {
        self.contacts.clear();
        self.bordering.clear();
        way.sift(batches, slacks, EARLY, &mut self.doubtful);
        for (batch, lane) in each(&self.doubtful) {
            let (kind, nodes) = batches[batch].cells(lane);
            let (start, end) = (
                corners(nodes, &tracker.start),
                corners(nodes, &arrays.nodes),
            );
            let near = kind.closest(start);
            batches[batch].set_normal(lane, near.normal);
            slacks[batch] = [f64::NEG_INFINITY; 2];
            let last = kind.separation(near.normal, end);
            let terms =
                (last < EARLY * batches[batch].thickness()).then(|| cells.terms(kind, nodes));
            let Some(terms) = terms
                .flatten()
                .filter(|terms| terms.acts && last < EARLY * terms.thickness)
            else {
                continue;
            };
            let (pair, reach) = (&Pair { kind, nodes, terms }, EARLY * terms.thickness);
            // Only what truly comes within reach counts, whichever normal it had before.
            if near.distance >= reach
                && pair.kind.closest(end).distance >= reach
                && pair.kind.approach(start, end, near, reach / 1.2).is_none()
            {
                continue;
            }
            let touching = match pair.kind {
                Kind::Points => {
                    first_touch(start[0] - start[2], end[0] - end[2], pair.terms.thickness)
                        .map(|normal| Closest { normal, ..near })
                }
                _ if near.interior && stays_inside(pair, &near, start, end) => {
                    Some(near).filter(|near| near.normal.dot(combine(near, end)) < reach)
                }
                _ => {
                    self.bordering.push((*pair, near));
                    None
                }
            };
            if let Some(at) = touching {
                self.contacts
                    .push(contact(pair, &at, near.distance, cells, tracker, arrays));
            }
        }
    }
}

impl Pairs {
    pub(super) fn find(&mut self, cells: &Cells, tracker: &MotionTracker, arrays: &Arrays) {
        self.search.update(cells, tracker, arrays);
        self.known.clear();
        self.known
            .extend(self.contacts.iter().map(|contact| contact.key));
        self.known.sort_unstable();
        let way = self.search.list.way(cells, tracker, &arrays.nodes);
        let List {
            batches, slacks, ..
        } = &mut self.search.list;
        // Findings are joined in the order of the pairs, so the cut changes no result.
        self.tasks = (batches.len() / BATCHES_PER_TASK).clamp(1, rayon::current_num_threads());
        self.findings
            .resize_with(self.findings.len().max(self.tasks), Findings::default);
        let findings = &mut self.findings[..self.tasks];
        if let [all] = findings {
            all.examine((way, batches, slacks), cells, tracker, arrays);
        } else {
            let chunk = batches.len().div_ceil(self.tasks);
            (
                batches.par_chunks_mut(chunk),
                slacks.par_chunks_mut(chunk),
                &mut *findings,
            )
                .into_par_iter()
                .for_each(|(batches, slacks, findings)| {
                    findings.examine((way, batches, slacks), cells, tracker, arrays)
                });
        }
        for found in findings.iter_mut().flat_map(|own| own.contacts.drain(..)) {
            add_new(&mut self.contacts, &self.known, found);
        }
    }

    /// Returns whether there is any contact.
    pub(super) fn solve(
        &mut self,
        cells: &Cells,
        tracker: &MotionTracker,
        arrays: &mut Arrays,
    ) -> bool {
        for contact in &mut self.contacts {
            contact.solve(arrays);
        }
        for (pair, near) in self.findings[..self.tasks]
            .iter()
            .flat_map(|own| &own.bordering)
        {
            let (kind, thickness, end) = (pair.kind, pair.terms.thickness, pair.at(&arrays.nodes));
            if kind.separation(near.normal, end) >= thickness {
                continue;
            }
            let deep = kind.approach(
                pair.at(&tracker.start),
                end,
                *near,
                near.distance.min(thickness) / 2.0,
            );
            let touching =
                deep.or_else(|| Some(kind.closest(end)).filter(|at| at.distance < thickness));
            if let Some(at) = touching.filter(|at| at.normal != DVec3::ZERO)
                && add_new(
                    &mut self.contacts,
                    &self.known,
                    contact(pair, &at, near.distance, cells, tracker, arrays),
                )
                && let Some(added) = self.contacts.last_mut()
            {
                added.solve(arrays);
            }
        }
        let is_soft = |contact: &Contact| !contact.link.has_rigid_body();
        (self.settling).run::<Contact>(
            (&mut self.contacts, is_soft),
            &mut [],
            LAYERS,
            (arrays, &mut |_| ()),
        );
        for _ in 0..MORE_ITERATIONS {
            if !self
                .contacts
                .iter()
                .any(|contact| contact.shortfall(arrays) > NOTABLE * contact.alarm)
            {
                break;
            }
            self.contacts
                .iter_mut()
                .for_each(|contact| contact.solve(arrays));
        }
        !self.contacts.is_empty()
    }
}

fn add_new(contacts: &mut Vec<Contact>, known: &[[u32; 5]], found: Contact) -> bool {
    let new = known.binary_search(&found.key).is_err();
    if new {
        contacts.push(found);
    }
    new
}

#[cfg_attr(optimized, inline(always))]
fn combine(at: &Closest, x: [DVec3; 4]) -> DVec3 {
    (x[1] - x[0]) * at.weights[1] + (x[2] - x[0]) * at.weights[2] + (x[3] - x[0]) * at.weights[3]
}

/// Whether the closest points stay off the cells' borders, beyond which their plane means nothing.
#[inline]
fn stays_inside(pair: &Pair, near: &Closest, start: [DVec3; 4], end: [DVec3; 4]) -> bool {
    let slide = combine(near, end).distance_squared(combine(near, start));
    slide < (0.1 * pair.terms.thickness).powi(2) || pair.kind.closest(end).interior
}

/// The direction between two spheres when they first touch, or nearly do at the end.
fn first_touch(start: DVec3, end: DVec3, thickness: f64) -> Option<DVec3> {
    let path = end - start;
    let (closing, clear) = (
        -start.dot(path),
        start.length_squared() - thickness * thickness,
    );
    // The smaller root of |start + t path| = thickness.
    let fraction = if clear > 0.0 {
        clear / (closing + (closing * closing - path.length_squared() * clear).sqrt())
    } else {
        0.0
    };
    match (0.0..=1.0).contains(&fraction) {
        true => Some((start + path * fraction).normalize_or(DVec3::Y)),
        false => (end.length() < EARLY * thickness).then(|| end.normalize()),
    }
}

/// The contact of `pair` at the points `at`. It was `distance` apart at the start of the substep.
#[inline]
pub(super) fn contact(
    pair: &Pair,
    at: &Closest,
    distance: f64,
    cells: &Cells,
    tracker: &MotionTracker,
    arrays: &Arrays,
) -> Contact {
    let (ends, end, thickness) = (
        cells.ends(pair.nodes),
        pair.at(&arrays.nodes),
        pair.terms.thickness,
    );
    let (first, second) = (
        &cells.participants[ends[0] as usize],
        &cells.participants[ends[1] as usize],
    );
    let point = if pair.kind == Kind::Edges {
        end[0].lerp(end[1], at.weights[1])
    } else {
        end[0]
    };
    let mut link = Link::EMPTY;
    (0..4).for_each(|k| link.add_node(pair.nodes[k], at.weights[k]));
    link.add_rigid_body(0, first.rigid_body, point, arrays);
    link.add_rigid_body(1, second.rigid_body, point, arrays);
    let recovers =
        pair.kind != Kind::Points && (first.rigid_body.is_none() || second.rigid_body.is_none());
    let at_start = distance - at.normal.dot(combine(at, pair.at(&tracker.start)));
    let mut offsets = [at.normal * (at_start - thickness), at.normal * -thickness];
    let (closing, gap) = (
        distance - at_start - at.normal.dot(combine(at, end)),
        (distance - thickness).max(0.0),
    );
    if let Some(parting) = first
        .rebound(second, arrays)
        .and_then(|rebound| rebound.parting(at.normal, closing, gap))
    {
        offsets[1] -= at.normal * (gap + parting);
    }
    Contact {
        key: pair.key(),
        friction: first.friction(second),
        // Too little to lift anything by more than its thickness.
        slop: if recovers {
            (20.0 * arrays.fall.length()).min(0.1 * thickness)
        } else {
            0.0
        },
        recovers,
        alarm: 0.98 * thickness,
        ..Contact::new(ends, link, offsets, (point, at.normal))
    }
}
