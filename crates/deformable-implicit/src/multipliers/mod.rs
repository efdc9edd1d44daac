//! Contact and friction by multipliers: forces at the true surfaces, whatever the load.
//!
//! Within one Newton iteration the rows and their normals are fixed, and each acts on a linear
//! function of the DOFs. So a penalty, however stiff, never resists a body's turning.

mod handover;
mod jacobian;
mod law;
mod rims;
mod row;
mod search;
mod shadow;
mod spring;
mod stencil;
mod term;
mod update;

use std::collections::BTreeMap;

use contact_detect::Watch;
use deformable_model::{BodyKind, ForceTable, Model, Source};
use deformable_system::{Failure, Gradient};
use glam::DVec3;

use crate::contact::Contacts;
use crate::lagrangian::stiffness_at;
use jacobian::Jacobian;
use rims::Rims;
pub(crate) use row::Row;
use row::{Clearance, REACH};
use spring::Spring;

/// The update of the multipliers, and the search for hits, wait at most so many iterations.
const MOST_DELAYS: u32 = 6;
/// The search waits less between bare surfaces, whose rows take several iterations to meet their narrow tolerance.
const BARE_DELAYS: u32 = 2;
/// A row this share of a body's size short of its target lies deep.
const DEEP: f64 = 0.25;
/// In an impact, cells may pass each other by this share of a body's size along a face, and by this
/// angle round a corner or a sphere.
const GLANCE: [f64; 2] = [0.1, 0.02];
/// A body is round if its normal forces pass its centre within this share of their arm.
const ROUND: f64 = 0.06;
/// Of a mean edge: how far a vertex may stray before pairs are sought round it again.
const MARGIN: f64 = 0.1;
/// A step may end while stuck contacts have slipped this many tolerances. That does not add up over steps.
const CREEP: f64 = 10.0;
/// The mean square, in tolerances, by which the contacts of shells and rods may miss their tolerance.
/// Among hundreds a few always come or go, and the next step mends those.
const OUTLIERS: f64 = 0.03;

const UNMET: &str = "the prescribed motion cannot be met";

/// It has no rows where barriers act instead.
#[derive(Default)]
pub(crate) struct Multipliers {
    /// What each body brings to a contact.
    surfaces: Vec<Clearance>,
    rims: Rims,
    /// For each vertex of the collision mesh: its node, the mass that moves with it, and the stiffness behind it.
    vertices: Vec<(usize, f64, f64)>,
    /// The collision mesh at the start of the step, and as far as it has been proved free of hits.
    start: Vec<[f64; 3]>,
    safe: Vec<[f64; 3]>,
    /// The same at the iterate.
    points: Vec<[f64; 3]>,
    progress: Progress,
    watch: Option<Watch>,
    /// The share of an earlier overlap that this step removes.
    recovery: f64,
    /// In the order of their keys.
    rows: Vec<Row>,
    springs: Vec<Spring>,
    /// The nodes where the springs were made.
    reference: Vec<DVec3>,
    last_update: Vec<DVec3>,
    /// The largest ratio of a penalty to the stiffness of its vertices.
    contrast: f64,
}

/// Where a step stands.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// Whether the safe state is the iterate.
    has_arrived: bool,
    moves: u32,
    damping: f64,
    /// Moves since the multipliers were updated, and since the last search.
    since_update: u32,
    since_search: u32,
    /// Iterations that met every row.
    refreshes: i32,
}

impl Multipliers {
    /// `gaps` has one for each body.
    pub(crate) fn new(model: &Model, contacts: &Contacts, gaps: &[f64]) -> Self {
        let surface = |(body, &gap): (usize, &f64)| Clearance {
            core: model.core(body).map_or(0.0, |core| core.radius),
            thickness: model.bodies()[body].half_thickness,
            gap,
            bulge: match model.scene().bodies[body].kind {
                BodyKind::Rigid | BodyKind::Obstacle => {
                    model.round(body).map_or(0.0, |round| round.sagitta)
                }
                _ => f64::NEG_INFINITY,
            },
        };
        let vertex = |(&node, &body): (&u32, &u32)| {
            let (node, body) = (node as usize, body as usize);
            match model.scene().bodies[body].kind {
                BodyKind::Rigid | BodyKind::Obstacle => (node, model.bodies()[body].mass, 0.0),
                BodyKind::Particles => (node, model.masses()[node], 0.0),
                _ => (node, model.masses()[node], stiffness_at(model, node)),
            }
        };
        let moving = model
            .bodies()
            .iter()
            .zip(gaps)
            .filter(|(body, _)| body.mass > 0.0);
        let widest_gap = moving.fold(f64::MIN_POSITIVE, |most, (_, &gap)| most.max(gap));
        let surfaces: Vec<_> = gaps.iter().enumerate().map(surface).collect();
        let widest_bulge = surfaces.iter().fold(0.0, |most, own| own.bulge.max(most));
        Self {
            surfaces,
            rims: Rims::new(model, contacts),
            vertices: contacts
                .vertices
                .iter()
                .zip(contacts.mesh.bodies())
                .map(vertex)
                .collect(),
            watch: Watch::new(
                (1.0 + REACH) * widest_gap + 2.0 * widest_bulge,
                MARGIN * contacts.mean_edge(),
            )
            .and_then(|watch| watch.padded(REACH))
            .ok(),
            ..Self::default()
        }
    }

    /// Drops whatever depends on earlier positions.
    pub(crate) fn forget(&mut self) {
        self.watch.iter_mut().for_each(Watch::forget);
    }

    /// Whether two cells without thickness are in contact.
    pub(crate) fn has_bare_rows(&self) -> bool {
        (self.rows.iter()).any(|row| row.clearance.thickness == 0.0 && row.stencil.plane.is_none())
    }

    /// Those to begin the next step with.
    pub(crate) fn active_rows(&self) -> Vec<Row> {
        self.rows
            .iter()
            .filter(|row| row.is_loaded())
            .copied()
            .collect()
    }

    fn measure(&mut self, model: &Model, points: &[[f64; 3]]) {
        for row in &mut self.rows {
            self.rims.measure(model, row, points);
        }
    }

    /// Brings the rows up to date at the iterate `nodes`.
    pub(crate) fn select(
        &mut self,
        model: &Model,
        contacts: &Contacts,
        nodes: &[DVec3],
    ) -> Result<(), Failure> {
        let points = contacts.gather(nodes);
        self.measure(model, &points);
        // An iterate that has sunk into a surface would hit the seams in it.
        let has_sunk = |row: &Row| {
            row.clearance.thickness == 0.0 && row.distance < row.target - row.clearance.gap / 2.0
        };
        let is_unsettled = self.progress.since_update > 0 || self.rows.iter().any(has_sunk);
        let delays = if self.has_bare_rows() {
            BARE_DELAYS
        } else {
            MOST_DELAYS
        };
        if self.progress.moves > 0 && is_unsettled && self.progress.since_search < delays {
            self.progress.since_search += 1;
            self.progress.has_arrived = false;
        } else {
            self.progress.since_search = 0;
            self.search(model, contacts, &points)?;
            self.measure(model, &points);
        }
        self.points = points;
        Ok(())
    }

    /// Whether a body has gone so far into another that the rows' normals say little about the way out.
    pub(crate) fn is_deep(&self, model: &Model) -> bool {
        self.springs.iter().any(|spring| {
            let (row, size) = (&self.rows[spring.row], |body: usize| {
                model.bodies()[body].size
            });
            let other = if let Source::Body(other) = spring.other {
                other
            } else {
                spring.body
            };
            row.clearance.thickness == 0.0
                && row.target - row.distance > DEEP * size(spring.body).min(size(other))
        })
    }

    /// The most that a rigid body moves past what it has just met, in the step, over what it may
    /// if the force is to keep the direction and the arm that it had at the impact.
    pub(crate) fn glance(&self, model: &Model) -> f64 {
        let of_spring = |spring: &Spring| {
            let (row, Source::Body(other)) = (&self.rows[spring.row], spring.other) else {
                return 0.0;
            };
            if !row.is_loaded()
                || row.multiplier.age > 0
                || row.clearance.thickness > 0.0
                || spring.jacobian.turnings.is_empty()
            {
                return 0.0;
            }
            let [from, to] = [&self.start, &self.points]
                .map(|points| stencil::between(&row.at.weights, &row.stencil.gather(points)));
            let size = model.bodies()[spring.body]
                .size
                .min(model.bodies()[other].size);
            let allowed = if row.at.is_planar {
                GLANCE[0] * size
            } else {
                GLANCE[1] * row.clearance.core.max(size / 4.0)
            };
            (to - from).reject_from_normalized(row.at.normal).length() / allowed
        };
        self.springs.iter().map(of_spring).fold(0.0, f64::max)
    }

    /// For the rotation node of each rigid body, the rate in watts at which normal forces work on it
    /// because of its spin; a negative one only if it is round. `rates` are the velocities of the nodes, and `nodes` their places.
    pub(crate) fn driving_powers(&self, nodes: &[DVec3], rates: &[DVec3]) -> BTreeMap<usize, f64> {
        let mut powers = BTreeMap::new();
        for spring in self
            .springs
            .iter()
            .filter(|spring| self.rows[spring.row].clearance.is_bare())
        {
            let (force, Jacobian { weights, turnings }) = (spring.carried[0], &spring.jacobian);
            let by_spin = turnings.iter().map(|&(node, _)| {
                let (centre, sign) = (
                    node - 1,
                    weights
                        .iter()
                        .find(|part| part.0 == node - 1)
                        .map_or(0.0, |part| part.1),
                );
                (
                    node,
                    sign * force.dot(rates[node].cross(spring.points[0] - nodes[centre])),
                )
            });
            let by_shift: f64 = weights
                .iter()
                .map(|&(node, weight)| weight * force.dot(rates[node]))
                .sum();
            let whole = by_shift + by_spin.clone().map(|part| part.1).sum::<f64>();
            if let Some((node, own)) = by_spin.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())) {
                let sums = powers.entry(node).or_insert(DVec3::ZERO);
                *sums += DVec3::new(
                    whole,
                    own,
                    force.length()
                        * rates[node].length()
                        * spring.points[0].distance(nodes[node - 1]),
                );
            }
        }
        let power = |[whole, own, most]: [f64; 3]| {
            if whole.min(own) > 0.0 {
                whole.min(own)
            } else {
                whole.max(own).min(0.0) * f64::from(-own < ROUND * most)
            }
        };
        powers
            .into_iter()
            .map(|(node, sums)| (node, power(sums.into())))
            .collect()
    }

    /// Whether the iterate is free of hits, and meets every row.
    pub(crate) fn is_met(&mut self) -> bool {
        let mut allowance = 0.0;
        let holds = |spring: &Spring| {
            let row = &self.rows[spring.row];
            let error = (row.distance - row.target) / row.clearance.tolerance();
            let excess = (if row.is_loaded() { error.abs() } else { -error } - 1.0).max(0.0);
            let is_padded = row.clearance.thickness > 0.0
                && row.distance > row.clearance.hit_band(f64::INFINITY)[1];
            if is_padded {
                allowance += OUTLIERS * f64::from(row.is_loaded()) - excess * excess;
            }
            let creeps = row.multiplier.is_stuck && spring.slip > CREEP * row.clearance.tolerance();
            (excess == 0.0 || is_padded) && !creeps
        };
        let is_met = self.progress.has_arrived
            && self.progress.since_update == 0
            && self.springs.iter().all(holds)
            && allowance >= 0.0;
        self.progress.refreshes += i32::from(is_met);
        is_met
    }

    /// The gradient holds the multipliers, so that it shows whether forces balance. This puts the
    /// tangents in their place, for the next solve.
    pub(crate) fn use_tangents(&self, gradient: &mut Gradient) {
        for spring in &self.springs {
            spring.jacobian.add_force(
                spring.tangent.force - spring.carried[0] - spring.carried[1],
                gradient,
            );
        }
    }

    /// The factor by which a linear solve must cut its error, or the penalties would magnify the rest into wrong forces.
    pub(crate) fn linear_tolerance(&self) -> f64 {
        (0.5 / self.contrast.sqrt()).max(1e-7)
    }

    /// On each vertex of the collision mesh: the normal force, the tangential force, and the normal force
    /// of contacts that closed in this step or the last. Also the table of friction.
    pub(crate) fn forces(&self) -> ([Vec<[f64; 3]>; 3], ForceTable) {
        let (mut sums, mut table) = (
            [(); 3].map(|()| vec![DVec3::ZERO; self.vertices.len()]),
            ForceTable::default(),
        );
        for spring in &self.springs {
            let row = &self.rows[spring.row];
            let [normal, tangential] = spring.carried;
            for (sums, force) in sums.iter_mut().zip([
                normal,
                tangential,
                normal * f64::from(row.multiplier.age < 2),
            ]) {
                for (vertex, weight) in row.stencil.vertices.into_iter().zip(row.at.weights) {
                    sums[vertex as usize] += force * weight;
                }
            }
            spring.add_rows(spring.carried[1], &mut table);
        }
        (sums.map(bytemuck::cast_vec), table)
    }

    /// The least gap of these rows at `points`, beyond the thickness.
    pub(crate) fn least_gap(
        &self,
        model: &Model,
        contacts: &Contacts,
        rows: &[Row],
        nodes: &[DVec3],
    ) -> f64 {
        let points = contacts.gather(nodes);
        let gap = |row: &Row| {
            let clearance = self.clearance_from_rest(contacts, &row.stencil);
            let at = Self::locate(
                model,
                &row.stencil,
                &clearance,
                &row.stencil.gather(&points),
            );
            let mut row = Row {
                at,
                clearance,
                ..*row
            };
            self.rims.measure(model, &mut row, &points);
            row.distance - clearance.core - clearance.thickness
        };
        rows.iter().map(gap).fold(f64::INFINITY, f64::min)
    }
}
