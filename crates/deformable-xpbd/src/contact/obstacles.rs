//! Contacts of particles with the shapes of obstacles, eight at a time.
//!
//! An obstacle does not yield, so each particle's contact has a closed form.

use glam::{DMat3, DVec3};

use super::cells::Cells;
use super::ledger::Ledger;
use super::motion_bound::MotionTracker;
use super::shapes::{hit, least_radius, meetings, nearness};
use crate::arrays::Arrays;
use crate::body::{Geometry, RoundedBox, Solid};
use crate::lanes::*;
use crate::shared::Shared;
use crate::wrench::Wrench;

#[derive(Debug, Default)]
pub(super) struct Obstacles {
    meetings: Vec<Meeting>,
}

/// An object and an obstacle's shape.
#[derive(Debug)]
struct Meeting {
    ends: [u32; 2],
    rigid_body: usize,
    batches: Vec<Batch>,
    /// For each batch, the motion tracker's reading up to which it does not touch.
    due: Vec<f64>,
    /// The least of those.
    next: f64,
    /// `h²` times the torque, the friction and its torque, summed over the step.
    sums: [Vectors; 3],
    overlap: Option<DVec3>,
}

#[derive(Debug, Default)]
struct Batch {
    /// Spare lanes repeat the first.
    nodes: Indices,
    len: usize,
    radii: Packed,
    /// The substep in which it last touched, and `h²` times the force and the friction there.
    serial: u64,
    forces: [Vectors; 2],
    /// Of the forces over the step.
    sum: Vectors,
}

/// `R x + t`, or `R x` with no `t`.
#[cfg_attr(optimized, inline(always))]
fn turn<S: Simd>(matrix: &DMat3, x: V<S>) -> V<S> {
    combine(
        three!(|k| V::splat(x.x.token(), matrix.col(k))),
        components(x),
    )
}

/// The signed distances and the outward normals of a shape. Those of `far` lanes are only lower bounds.
#[cfg_attr(optimized, inline(always))]
fn distances<S: Simd>(
    geometry: &Geometry,
    solid: &Solid,
    point: V<S>,
    reach: F<S>,
) -> (F<S>, V<S>) {
    let simd = reach.token();
    let (mut distance, mut normal, open) = match (solid, geometry.rounded_box) {
        (Solid::HalfSpace(half_space), _) => {
            let normal = V::splat(simd, half_space.normal().into());
            return (dot(normal, point) - half_space.offset(), normal);
        }
        (
            _,
            Some(RoundedBox {
                bounds: [low, high],
                rounding,
            }),
        ) => {
            let x = components(point);
            let away = vector(three!(|k| x[k] - x[k].max(low[k]).min(high[k])));
            let length = dot(away, away).sqrt();
            (
                length - rounding,
                away * length.recip(),
                length.simd_eq(0.0),
            )
        }
        _ => {
            let away = point - V::splat(simd, geometry.centre);
            let beyond = dot(away, away).sqrt() - geometry.radius;
            (
                beyond,
                V::splat(simd, DVec3::ZERO),
                beyond.simd_le(reach + 0.1 * geometry.radius),
            )
        }
    };
    if open.any_true() {
        let (mut values, mut normals) = (distance.to_array(), unpack(normal));
        for lane in set_lanes(open.to_bitmask()) {
            (values[lane], normals[lane]) = solid.distance(point.lane(lane));
        }
        (distance, normal) = (F::load_array(simd, values), pack(simd, normals));
    }
    (distance, normal)
}

impl Obstacles {
    pub(super) fn any(&self) -> bool {
        !self.meetings.is_empty()
    }

    pub(super) fn reset(&mut self, cells: &Cells, arrays: &Arrays) {
        self.meetings.clear();
        for (ends, rigid_body, nodes) in meetings(cells, false) {
            let [object, body] = ends.map(|end| &cells.participants[end as usize]);
            // A triangle whose corners are `√(R² + r²)` from a convex core is itself `R` from it.
            let radius = |node: u32| match cells.nodes[node as usize].radius {
                own if body.is_smooth_to(object) && arrays.nodes[node as usize].weight > 0.0 => {
                    (body.rounding + own).hypot(object.mesh_size) - body.rounding
                }
                own => own,
            };
            let batch = |chunk: &[u32]| {
                let nodes = std::array::from_fn(|lane| *chunk.get(lane).unwrap_or(&chunk[0]));
                Batch {
                    nodes,
                    len: chunk.len(),
                    radii: Packed(nodes.map(radius)),
                    ..Batch::default()
                }
            };
            self.meetings.push(Meeting {
                ends,
                rigid_body,
                batches: nodes.chunks(LANES).map(batch).collect(),
                due: vec![0.0; nodes.len().div_ceil(LANES)],
                next: 0.0,
                sums: Default::default(),
                overlap: None,
            });
        }
    }

    pub(super) fn forget(&mut self) {
        for meeting in &mut self.meetings {
            meeting.due.fill(f64::NEG_INFINITY);
            meeting.next = f64::NEG_INFINITY;
        }
    }

    pub(super) fn solve(&mut self, cells: &Cells, tracker: &MotionTracker, arrays: &mut Arrays) {
        for meeting in &mut self.meetings {
            if tracker.reach().against_shapes >= meeting.next {
                vectorize!(simd => meeting.solve(simd, cells, tracker, arrays));
            }
        }
    }

    /// Ends a step.
    pub(super) fn book(&mut self, cells: &Cells, arrays: &mut Arrays, ledger: &mut Ledger) {
        let rate = arrays.substep.recip();
        let lane =
            |vectors: &Vectors, lane: usize| DVec3::from(vectors.map(|axis| axis.0[lane] * rate));
        for meeting in &mut self.meetings {
            let mut force = DVec3::ZERO;
            for batch in &mut meeting.batches {
                let sum = std::mem::take(&mut batch.sum);
                for (k, &node) in batch.nodes[..batch.len].iter().enumerate() {
                    arrays.impulses[node as usize] += lane(&sum, k);
                    force += lane(&sum, k);
                }
            }
            let sums = std::mem::take(&mut meeting.sums);
            let [torque, friction, its_torque] =
                sums.map(|sum| (0..LANES).map(|k| lane(&sum, k)).sum());
            let parties = cells.parties(meeting.ends);
            ledger.add(
                parties,
                Wrench { force, torque },
                Wrench {
                    force: friction,
                    torque: its_torque,
                },
            );
            if let Some(place) = meeting.overlap.take() {
                ledger.note_overlap(parties, place + arrays.origin);
            }
        }
    }
}

impl Meeting {
    #[cfg_attr(optimized, inline(always))]
    fn solve<S: Simd>(
        &mut self,
        simd: S,
        cells: &Cells,
        tracker: &MotionTracker,
        arrays: &mut Arrays,
    ) {
        let [object, obstacle] = self.ends.map(|end| &cells.participants[end as usize]);
        let body = &arrays.rigid_bodies[self.rigid_body];
        let Some(solid) = &body.geometry.solid else {
            return;
        };
        let (forth, coefficient) = (body.now.matrix(), object.friction(obstacle));
        let [from, to] = [body.start, body.now].map(|at| (at.matrix().transpose(), at.translation));
        let (reading, least) = (
            tracker.reach().against_shapes,
            least_radius(object, &body.geometry),
        );
        let (zero, none) = (F::splat(simd, 0.0), V::splat(simd, DVec3::ZERO));
        self.next = f64::INFINITY;
        for (batch, due) in self.batches.iter_mut().zip(&mut self.due) {
            if reading < *due {
                self.next = self.next.min(*due);
                continue;
            }
            let before = read(simd, &tracker.start, &batch.nodes).position;
            let Gathered {
                position: now,
                weight,
            } = read(simd, &arrays.nodes, &batch.nodes);
            let has_touched = batch.serial == tracker.serial;
            let (mut old, mut old_friction) = (none, none);
            if has_touched {
                (old, old_friction) = (load(simd, &batch.forces[0]), load(simd, &batch.forces[1]));
            }
            let mut free = scale_add(old, -weight, now);
            let start = turn(&from.0, before - V::splat(simd, from.1));
            let end = turn(&to.0, free - V::splat(simd, to.1));
            let (path, radius) = (end - start, batch.radii.load(simd).max(least));
            let length = dot(path, path);
            let reach = if body.geometry.rounded_box.is_none() {
                radius + length.sqrt()
            } else {
                zero
            };
            let (distance, mut normal) = distances(&body.geometry, solid, start, reach);
            let gap = distance - radius;
            let mut last = gap + dot(normal, path);
            *due = tracker.elapsed.against_shapes + least_of(gap);
            let touches = last.simd_lt(0.0) | gap.simd_lt(0.0);
            if has_touched || touches.any_true() {
                *due = f64::NEG_INFINITY;
            }
            self.next = self.next.min(*due);
            if *due > f64::NEG_INFINITY {
                continue;
            }

            let arrives = touches & gap.simd_gt(nearness(radius, length.sqrt()));
            if arrives.any_true() && !body.geometry.is_half_space() {
                let (mut gaps, mut normals) = (last.to_array(), unpack(normal));
                for k in set_lanes(arrives.to_bitmask()) {
                    let found = hit(
                        solid,
                        [start.lane(k), end.lane(k)],
                        (gap[k], normals[k]),
                        radius[k],
                    );
                    (gaps[k], normals[k]) = found.unwrap_or_default();
                }
                (last, normal) = (F::load_array(simd, gaps), pack(simd, normals));
            }
            let (normal, slide) = (turn(&forth, normal), turn(&forth, path));
            let is_free = weight.simd_gt(0.0) & last.is_finite();
            let mut previous = read(simd, &arrays.previous, &batch.nodes);
            let shifted = previous.position - before;
            let overlap = -(gap + dot(normal, shifted));
            // Pins that are driven in meet no resistance, so there a small overlap is only the start.
            let alarm = radius.max(cells.skin / 4.0);
            let alarmed = overlap.simd_gt(alarm)
                | (weight.simd_eq(0.0) & last.simd_lt(gap) & overlap.simd_gt(alarm * 0.1));
            if let (None, Some(lane)) = (self.overlap, set_lanes(alarmed.to_bitmask()).next()) {
                self.overlap = Some(now.lane(lane));
            }
            // An overlap is undone without giving velocity.
            let is_inside = is_free & overlap.simd_gt(0.0);
            if is_inside.any_true() {
                let shift = choose(is_inside, normal * overlap, none);
                (previous.position, free) = (previous.position + shift, free + shift);
                last = is_inside.select(last + overlap, last);
                // SAFETY: `read` has checked the indices.
                unsafe { scatter(Shared::new(&mut arrays.previous), &batch.nodes, previous) };
            }
            let (depth, slide) = ((-last).max(zero), slide - shifted);
            let slip = scale_add(normal, -dot(normal, slide), slide);
            let share =
                (depth * coefficient / (dot(slip, slip).sqrt() + f64::MIN_POSITIVE)).min(1.0);
            let held = choose(is_free, slip * -share, none);
            let push = choose(is_free, scale_add(normal, depth, held), none);
            let position = choose(is_free, free + push, now);
            // SAFETY: as above.
            unsafe {
                scatter(
                    Shared::new(&mut arrays.nodes),
                    &batch.nodes,
                    Gathered { position, weight },
                )
            };

            let mass = is_free.select(weight.recip(), zero);
            let (force, friction) = (push * mass, held * mass);
            batch.serial = tracker.serial;
            batch.forces = [store(force), store(friction)];
            let counts = is_free & first_lanes(simd, batch.len);
            let (more, more_friction) = (
                choose(counts, force - old, none),
                choose(counts, friction - old_friction, none),
            );
            let point = choose(counts, position, none);
            batch.sum = store(load(simd, &batch.sum) + more);
            let gains = [
                cross(point, more),
                more_friction,
                cross(point, more_friction),
            ];
            unrolled!(3, |k| self.sums[k] =
                store(load(simd, &self.sums[k]) + gains[k]));
        }
    }
}
