//! Contacts between cells: spheres, edges and triangles.

use glam::DVec3;
use rayon::prelude::*;

use super::cells::Cells;
use super::clock::Clock;
use super::closest::{Closest, Kind};
use super::link::{Contact, Link};
use super::search::{EARLY, Pair, Search};
use crate::arrays::Stage;

/// Fewer are not worth waking a thread for.
const PAIRS_PER_TASK: usize = 2048;

#[derive(Debug, Default)]
pub(super) struct Pairs {
    pub(super) search: Search,
    pub(super) contacts: Vec<Contact>,
    /// The keys of the contacts that earlier sweeps found; sorted.
    known: Vec<[u32; 5]>,
    findings: Vec<Findings>,
    /// How many of `findings` the last search filled.
    tasks: usize,
}

/// What one task finds among its share of the pairs.
#[derive(Debug, Default)]
struct Findings {
    contacts: Vec<Contact>,
    /// Pairs that are closest at a border, with their closest points at the start of the substep.
    ///
    /// They wait until the others are solved. On a flat floor they then have nothing left to do,
    /// and so nothing catches on the floor's edges.
    bordering: Vec<(Pair, Closest)>,
}

impl Findings {
    /// Examines the pairs that are due, and notes when each is due again.
    fn examine(
        &mut self,
        (pairs, due, normals): (&[Pair], &mut [f64], &mut [DVec3]),
        cells: &Cells,
        clock: &Clock,
        stage: &Stage,
    ) {
        self.contacts.clear();
        self.bordering.clear();
        let reading = clock.reach().between_nodes;
        for (index, due) in due
            .iter_mut()
            .enumerate()
            .filter(|(_, due)| reading >= **due)
        {
            let pair = &pairs[index];
            let (start, reach) = (pair.at(&clock.start), EARLY * pair.terms.thickness);
            let clearance = pair.kind.separation(normals[index], start) - reach;
            if clearance > clock.stride.between_nodes {
                *due = clock.elapsed.between_nodes + clearance;
                continue;
            }
            let (near, end) = (pair.kind.closest(start), pair.at(&stage.nodes));
            normals[index] = near.normal;
            *due = clock.elapsed.between_nodes + (pair.kind.separation(near.normal, start) - reach);
            if !(pair.terms.acts && pair.kind.separation(near.normal, end) < reach) {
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
                    .push(contact(pair, &at, near.distance, cells, clock, stage));
            }
        }
    }
}

impl Pairs {
    pub(super) fn find(&mut self, cells: &Cells, clock: &Clock, stage: &Stage) {
        self.search.update(cells, clock, stage);
        self.known.clear();
        self.known
            .extend(self.contacts.iter().map(|contact| contact.key));
        self.known.sort_unstable();
        let Search {
            pairs,
            due,
            normals,
            ..
        } = &mut self.search;
        // Findings are joined in the order of the pairs, so the cut changes no result.
        self.tasks = (pairs.len() / PAIRS_PER_TASK).clamp(1, rayon::current_num_threads());
        self.findings
            .resize_with(self.findings.len().max(self.tasks), Findings::default);
        let findings = &mut self.findings[..self.tasks];
        if let [all] = findings {
            all.examine((pairs, due, normals), cells, clock, stage);
        } else {
            let share = pairs.len().div_ceil(self.tasks);
            (
                pairs.par_chunks(share),
                due.par_chunks_mut(share),
                normals.par_chunks_mut(share),
            )
                .into_par_iter()
                .zip(&mut *findings)
                .for_each(|(part, findings)| findings.examine(part, cells, clock, stage));
        }
        for found in findings.iter_mut().flat_map(|own| own.contacts.drain(..)) {
            add_new(&mut self.contacts, &self.known, found);
        }
    }

    /// Returns whether there is any contact.
    pub(super) fn solve(&mut self, cells: &Cells, clock: &Clock, stage: &mut Stage) -> bool {
        for contact in &mut self.contacts {
            contact.solve(stage);
        }
        for (pair, near) in self.findings[..self.tasks]
            .iter()
            .flat_map(|own| &own.bordering)
        {
            let (kind, thickness, end) = (pair.kind, pair.terms.thickness, pair.at(&stage.nodes));
            if kind.separation(near.normal, end) >= thickness {
                continue;
            }
            let deep = kind.approach(
                pair.at(&clock.start),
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
                    contact(pair, &at, near.distance, cells, clock, stage),
                )
                && let Some(added) = self.contacts.last_mut()
            {
                added.solve(stage);
            }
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

#[inline(always)]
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
    let share = if clear > 0.0 {
        clear / (closing + (closing * closing - path.length_squared() * clear).sqrt())
    } else {
        0.0
    };
    match (0.0..=1.0).contains(&share) {
        true => Some((start + path * share).normalize_or(DVec3::Y)),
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
    clock: &Clock,
    stage: &Stage,
) -> Contact {
    let (ends, end, thickness) = (
        cells.ends(pair.nodes),
        pair.at(&stage.nodes),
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
    link.add_mover(0, first.mover, point, stage);
    link.add_mover(1, second.mover, point, stage);
    let recovers = pair.kind != Kind::Points && (first.mover.is_none() || second.mover.is_none());
    let at_start = distance - at.normal.dot(combine(at, pair.at(&clock.start)));
    Contact {
        key: pair.key(),
        ends,
        link,
        offsets: [at.normal * (at_start - thickness), at.normal * -thickness],
        point,
        normal: at.normal,
        friction: first.friction(second),
        // Too little to lift anything by more than its thickness.
        slop: if recovers {
            (20.0 * stage.fall).min(0.1 * thickness)
        } else {
            0.0
        },
        recovers,
        alarm: 0.9 * thickness,
        alarmed: false,
        pressure: 0.0,
        grip: DVec3::ZERO,
    }
}
