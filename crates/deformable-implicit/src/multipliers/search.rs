//! Which cells get a row, and the safe state that proves that none have crossed.
//!
//! Newton's iterate may intersect. The safe state never does: it only moves along straight paths
//! that are free of hits, and a step ends when it has reached the iterate (Zheng, Luo and Li 2025).

use std::collections::BTreeMap;

use contact_detect::ccd::GapBounds;
use contact_mesh::CollisionMesh;
use deformable_model::Model;
use deformable_system::Failure;
use glam::DVec3;
use rayon::prelude::*;

use super::handover::hand_over;
use super::law::Multiplier;
use super::row::{Clearance, Row, Trend};
use super::stencil::{Proximity, Stencil, between};
use super::{Multipliers, Progress};
use crate::contact::Contacts;

/// Bare cells take the normal of their face or edges if its cosine with the closest direction is at
/// least this. The direction between two corners a hair apart means nothing a hair further on.
const NEARLY_OVER: f64 = 0.9;
/// Cells of one body are held at most their rest distance apart, and neighbours this share of it, so that it can bend.
const OF_REST_DISTANCE: f64 = 0.75;
/// The safe state covers this share of the way to the first hit,
const SHORT_OF_HIT: f64 = 0.8;
/// unless that comes so early that moving would only close its gap.
const EARLY: f64 = 0.1;
/// Hits count until two bodies have gone this share of their size into each other. Later ones may be
/// from within, and would throw the iterate far aside if it lies deep: then the second share holds.
const SHALLOW: [f64; 2] = [0.02, 1e-4];
const DEEP: f64 = 0.05;
/// Pairs worth a task of their own.
const GRAIN: usize = 512;

/// What a search finds of one pair: when it hits, if it does, its row, and whether that is shadowed.
type Found = (Option<f64>, Row, bool);

impl Multipliers {
    fn surface_at(&self, contacts: &Contacts, vertex: u32) -> Clearance {
        self.surfaces[contacts.mesh.bodies()[vertex as usize] as usize]
    }

    fn clearance(&self, contacts: &Contacts, stencil: &Stencil) -> Clearance {
        let [a, b] = [0, 3].map(|place| self.surface_at(contacts, stencil.vertices[place]));
        if stencil.plane.is_some() {
            return Clearance {
                bulge: a.bulge.max(0.0),
                ..a
            };
        }
        Clearance {
            core: a.core + b.core,
            thickness: a.thickness + b.thickness,
            gap: a.gap.min(b.gap),
            bulge: (a.bulge + b.bulge).max(0.0),
        }
    }

    /// The same, but less for neighbours within one body, which would otherwise touch at rest.
    pub(super) fn clearance_from_rest(&self, contacts: &Contacts, stencil: &Stencil) -> Clearance {
        let (mesh, mut clearance) = (&contacts.mesh, self.clearance(contacts, stencil));
        if stencil.plane.is_none()
            && mesh.bodies()[stencil.vertices[0] as usize]
                == mesh.bodies()[stencil.vertices[3] as usize]
        {
            let rest = stencil.gather(mesh.rest_positions());
            if stencil.is_plainly_apart(&rest, clearance.contact() / OF_REST_DISTANCE) {
                return clearance;
            }
            let rest = stencil.proximity(&rest).distance;
            let mut share = rest / clearance.contact();
            if are_neighbours(mesh, stencil.vertices[0], stencil.vertices[3]) {
                share *= OF_REST_DISTANCE;
            }
            if share > 0.0 && share < 1.0 {
                clearance.thickness *= share;
                clearance.gap *= share;
            }
        }
        clearance
    }

    pub(super) fn locate(
        model: &Model,
        stencil: &Stencil,
        clearance: &Clearance,
        points: &[DVec3; 4],
    ) -> Proximity {
        if let Some(plane) = stencil.plane.map(|plane| &model.planes()[plane]) {
            let normal = DVec3::from(plane.normal);
            return Proximity {
                weights: [1.0, 0.0, 0.0, 0.0],
                normal,
                distance: normal.dot(points[0]) - plane.d,
                is_planar: true,
            };
        }
        let at = stencil.proximity(points);
        if clearance.is_bare() {
            stencil.flattened(at, points, NEARLY_OVER)
        } else {
            at
        }
    }

    /// Cells that began the step too near are parted gradually, since a push at once would launch them.
    fn row(&self, model: &Model, stencil: Stencil, clearance: Clearance, at: Proximity) -> Row {
        let at_start = Self::locate(model, &stencil, &clearance, &stencil.gather(&self.start));
        let (mut first, mut sunk) = (at_start.distance, 0.0);
        if clearance.bulge > 0.0 {
            let mut began = Row {
                stencil,
                clearance,
                at: at_start,
                ..Row::default()
            };
            let bulge = self.rims.measure(model, &mut began, &self.start);
            sunk = (clearance.core - began.distance).clamp(0.0, bulge);
            first = began.distance + sunk;
        }
        let target =
            clearance.contact() - (1.0 - self.recovery) * (clearance.contact() - first).max(0.0);
        Row {
            key: stencil.key(&at),
            stencil,
            at,
            clearance,
            target: target.max(clearance.least_target()),
            sunk,
            ..Row::default()
        }
    }

    /// Begins a step at `nodes`, with the rows that acted in the last. It is this `share` of a whole step.
    pub(crate) fn begin_step(
        &mut self,
        model: &Model,
        contacts: &Contacts,
        nodes: &[DVec3],
        rows: &[Row],
        share: f64,
    ) {
        self.start = contacts.gather(nodes);
        self.safe.clone_from(&self.start);
        (self.recovery, self.progress) = (share / 2.0, Progress::default());
        self.springs.clear();
        let again = |old: &Row| {
            let clearance = self.clearance_from_rest(contacts, &old.stencil);
            let at = Self::locate(
                model,
                &old.stencil,
                &clearance,
                &old.stencil.gather(&self.start),
            );
            Row {
                multiplier: Multiplier {
                    doublings: (old.multiplier.doublings - 1.0).max(0.0),
                    age: old.multiplier.age.min(1) + 1,
                    ..old.multiplier
                },
                trend: Trend {
                    dual: old.multiplier.tangential,
                    ..Trend::default()
                },
                ..self.row(model, old.stencil, clearance, at)
            }
        };
        self.rows = rows.iter().map(again).collect();
        self.rows.sort_by_key(|row| row.key);
        self.rows.dedup_by_key(|row| row.key);
    }

    fn examine(
        &self,
        model: &Model,
        contacts: &Contacts,
        cells: [&[u32]; 2],
        bounds: GapBounds,
        end: &[[f64; 3]],
    ) -> Option<Found> {
        let stencil = Stencil::of_cells(cells);
        let widest = self.clearance(contacts, &stencil);
        let separation = widest.core + widest.thickness;
        let may_hit = separation + bounds.throughout < widest.hit_band(f64::INFINITY)[0];
        if !may_hit && separation + bounds.last >= widest.reach() {
            return None;
        }
        let (from, to) = (stencil.gather(&self.safe), stencil.gather(end));
        let clearance = self.clearance_from_rest(contacts, &stencil);
        let hit = may_hit.then(|| stencil.proximity(&from)).and_then(|first| {
            stencil.first_hit([&from, &to], first, clearance.hit_band(first.distance))
        });
        if hit.is_none() && separation + bounds.last >= clearance.reach() {
            return None;
        }
        let last = Self::locate(model, &stencil, &clearance, &to);
        let at_end = |vertex: u32| DVec3::from(end[vertex as usize]);
        let Some((time, _)) = hit else {
            let is_near =
                last.distance < clearance.reach() && (last.is_planar || !clearance.is_bare());
            let row = is_near.then(|| self.row(model, stencil, clearance, last));
            return row
                .filter(|row| !row.is_shadowed(&contacts.mesh, at_end))
                .map(|row| (None, row, false));
        };
        let then = std::array::from_fn(|k| from[k].lerp(to[k], time));
        let hit = Self::locate(model, &stencil, &clearance, &then);
        // If the iterate itself is at fault, its own normal serves best. If only the way is, that of the hit.
        let cosine = last.normal.dot(hit.normal);
        let signed = Proximity {
            normal: last.normal * cosine.signum(),
            distance: last.distance * cosine.signum(),
            ..last
        };
        let is_at_fault = hit.is_planar
            && last.is_planar
            && cosine.abs() > 0.5
            && signed.distance < clearance.contact() - 2.0 * clearance.tolerance();
        let own = is_at_fault.then(|| self.row(model, stencil, clearance, signed));
        if let Some(row) = own.filter(|row| !row.is_shadowed(&contacts.mesh, at_end)) {
            return Some((Some(time), row, false));
        }
        let row = Row {
            detours: 1,
            ..self.row(model, stencil, clearance, hit)
        };
        let is_shadowed = row.is_shadowed(&contacts.mesh, |vertex| {
            DVec3::from(self.safe[vertex as usize]).lerp(at_end(vertex), time)
        });
        Some((Some(time), row, is_shadowed))
    }

    fn rows_on_planes(&self, model: &Model, contacts: &Contacts, end: &[[f64; 3]]) -> Vec<Row> {
        let moving =
            (0..end.len() as u32).filter(|&vertex| !contacts.mesh.obstacles()[vertex as usize]);
        let stencils = moving.flat_map(|vertex| {
            (0..model.planes().len()).map(move |plane| Stencil::on_plane(vertex, plane))
        });
        let near = stencils.filter_map(|stencil| {
            let clearance = self.clearance(contacts, &stencil);
            let at = Self::locate(model, &stencil, &clearance, &stencil.gather(end));
            (at.distance < clearance.reach()).then(|| self.row(model, stencil, clearance, at))
        });
        near.collect()
    }

    /// Makes the rows afresh for the iterate `end`, and moves the safe state towards it.
    pub(super) fn search(
        &mut self,
        model: &Model,
        contacts: &Contacts,
        end: &[[f64; 3]],
    ) -> Result<(), Failure> {
        let watch = self
            .watch
            .as_mut()
            .ok_or_else(|| Failure::Fatal("the mesh is too large to measure".into()))?;
        let near = watch.search(&contacts.mesh, &self.safe, end)?;
        let examined = near.par_iter().with_min_len(GRAIN);
        let mut found: Vec<Found> = examined
            .flat_map_iter(|&(pair, bounds)| {
                let [a, b] = pair.vertices(&contacts.mesh);
                let examine = |cells| self.examine(model, contacts, cells, bounds, end);
                let (mut whole, mut ends) = (examine([a, b]), Vec::new());
                // Capsules side by side touch at both ends, and the closest points of their axes are ill-defined.
                if [a, b]
                    .iter()
                    .all(|cell| cell.len() == 2 && self.surface_at(contacts, cell[0]).core > 0.0)
                {
                    ends.extend(
                        [[a, &b[..1]], [a, &b[1..]], [b, &a[..1]], [b, &a[1..]]]
                            .into_iter()
                            .filter_map(examine),
                    );
                    let is_covered = |(time, row, _): &Found| {
                        time.is_none()
                            && ends.iter().any(|end: &Found| {
                                end.1.at.distance < row.at.distance + row.clearance.tolerance()
                            })
                    };
                    whole = whole.filter(|whole| !is_covered(whole));
                }
                whole.into_iter().chain(ends)
            })
            .collect();
        let first_hit = found
            .iter()
            .filter_map(|found| found.0)
            .fold(f64::INFINITY, f64::min);
        self.progress.has_arrived = first_hit.is_infinite();
        // A shadowed hit gets a row only if nothing else blocks the way.
        if found
            .iter()
            .any(|(time, _, is_shadowed)| time.is_some() && !is_shadowed)
        {
            found.retain(|found| !found.2);
        }
        let mut first_between = BTreeMap::new();
        let bodies = |row: &Row| {
            let [a, b] = [0, 3]
                .map(|place| contacts.mesh.bodies()[row.stencil.vertices[place] as usize] as usize);
            [a.min(b), a.max(b)]
        };
        let mut earliest = vec![f64::INFINITY; end.len()];
        for (time, row) in found
            .iter()
            .filter_map(|(time, row, _)| Some(((*time)?, row)))
        {
            let first = first_between.entry(bodies(row)).or_insert(time);
            *first = time.min(*first);
            for vertex in row.stencil.vertices {
                earliest[vertex as usize] = time.min(earliest[vertex as usize]);
            }
        }
        let times = |row: &Row| row.stencil.vertices.map(|vertex| earliest[vertex as usize]);
        let is_beyond_hit =
            |row: &Row| row.stencil.plane.is_none() && times(row) != [f64::INFINITY; 4];

        // What cells meet after another hit, they meet from the wrong side. Of rows with one key, the first counts.
        let old_rows = std::mem::take(&mut self.rows);
        let old = |row: &Row| {
            old_rows
                .binary_search_by_key(&row.key, |old| old.key)
                .ok()
                .map(|index| &old_rows[index])
        };
        let is_shallow = |row: &Row, time: f64| {
            let [from, to] = [&self.safe[..], end]
                .map(|points| between(&row.at.weights, &row.stencil.gather(points)));
            let [a, b] = bodies(row).map(|body| model.bodies()[body].size);
            let (size, travel, first) = (a.min(b), from.distance(to), first_between[&bodies(row)]);
            let window = if (1.0 - first) * travel > DEEP * size {
                SHALLOW[1]
            } else {
                SHALLOW[0]
            };
            row.clearance.thickness > 0.0 || (time - first) * travel <= window * size
        };
        let hits = found.iter().filter(|(time, row, _)| {
            time.is_some_and(|time| {
                old(row).is_some()
                    || is_shallow(row, time)
                        && times(row).iter().any(|&first| time <= first * 1.001)
            })
        });
        let mut rows: Vec<Row> = hits
            .map(|&(_, row, _)| Self::after_hit(row, old(&row)))
            .collect();
        for row in old_rows
            .iter()
            .filter(|row| row.is_loaded() || row.detours > 0)
        {
            if is_beyond_hit(row) || row.detours > 0 && !self.progress.has_arrived {
                rows.push(*row);
                continue;
            }
            let at = Self::locate(
                model,
                &row.stencil,
                &row.clearance,
                &row.stencil.gather(end),
            );
            if row.is_loaded() && row.stencil.key(&at) == row.key {
                let row = Some(self.row(model, row.stencil, row.clearance, at));
                rows.extend(row.filter(|row| {
                    !row.is_shadowed(&contacts.mesh, |vertex| end[vertex as usize].into())
                }));
            }
        }
        rows.extend(
            found
                .iter()
                .filter(|(_, row, _)| !is_beyond_hit(row))
                .map(|found| found.1),
        );
        rows.extend(self.rows_on_planes(model, contacts, end));
        rows.sort_by_cached_key(|row| row.key);
        rows.dedup_by_key(|row| row.key);
        for row in &mut rows {
            if let Some(old) = old(row) {
                (row.multiplier, row.trend) = (old.multiplier, old.trend);
                // The cells may have changed places.
                row.multiplier.tangential *= old.at.normal.dot(row.at.normal).signum();
            }
        }
        hand_over(&old_rows, &mut rows, end);
        self.rows = rows;

        let mut share = 0.0;
        if self.progress.has_arrived {
            share = 1.0;
            end.clone_into(&mut self.safe);
        } else if first_hit > EARLY {
            share = SHORT_OF_HIT * first_hit;
            let coordinates = self
                .safe
                .as_flattened_mut()
                .iter_mut()
                .zip(end.as_flattened());
            coordinates.for_each(|(safe, end)| *safe += share * (end - *safe));
        }
        self.watch.iter_mut().for_each(|watch| watch.advance(share));
        Ok(())
    }

    /// A row whose way is blocked again and again keeps an ever wider berth, until the way is free.
    fn after_hit(mut row: Row, old: Option<&Row>) -> Row {
        row.detours = old.map_or(0, |old| old.detours + row.detours);
        if row.detours > 2 {
            row.target += row.clearance.tolerance() * 2_f64.powi(row.detours.min(20));
        }
        row
    }
}

/// Whether a path of edges leads from one vertex ever nearer to the other, at rest.
fn are_neighbours(mesh: &CollisionMesh, mut from: u32, to: u32) -> bool {
    let place = |vertex: u32| DVec3::from(mesh.rest_positions()[vertex as usize]);
    let distance = |vertex: u32| place(vertex).distance_squared(place(to));
    while from != to {
        let around = mesh
            .edges_at_vertex(from)
            .iter()
            .flat_map(|&edge| mesh.edges()[edge as usize]);
        match around.min_by(|&a, &b| distance(a).total_cmp(&distance(b))) {
            Some(next) if distance(next) < distance(from) => from = next,
            _ => return false,
        }
    }
    true
}
