//! Every constraint as one term: the augmented Lagrangian (Hestenes 1969; Rockafellar 1973).
//!
//! A row with the multiplier `λ`, the penalty `1/s` and the compliance `α` has the energy
//! `max (−f C − α f²/2 − s (f − λ)²/2)` over the forces `f` within its bounds. A compliant row needs
//! no penalty. For the others, setting `λ ← f` between solves drives `C` to zero.

use contact_math::Projection;
use contact_math::separation::outer;
use deformable_model::{BodyKind, DriveRow, ForceTable, Model, Source};
use deformable_system::constraints::{Block, Row, Rows};
use deformable_system::{Energy, Failure, Gradient, Hessian, Instant, System, Term};
use glam::DVec3;
use smallvec::SmallVec;

/// A penalty is this many times as stiff as the points that it holds. Each update of the multipliers
/// divides the error by about as much, so the value changes the cost and not the result.
const PENALTY: f64 = 1e3;

/// In Pa: for that purpose, the modulus of what has no elements.
const NOMINAL_MODULUS: f64 = 1e6;
/// Constraints hold to this fraction of the size of the smallest body that they are on.
const TOLERANCE: f64 = 1e-8;

/// A speed holds to that in so many seconds. Or else short enough steps would meet any.
const RATE_SPAN: f64 = 1e-3;

struct Entry {
    source: Option<Source>,
    block: Block,
    /// Roughly, of the elements at each point, in N/m.
    stiffnesses: Vec<f64>,
    /// In metres.
    tolerance: f64,
    rows: Rows,
    /// Those at the integrator's origin, if any is damped.
    anchors: Rows,
    /// Its position at the start of the step.
    recalled: f64,
    first_row: usize,
    /// Of a joint or a cable: the mass of all that joints and cables connect it to.
    mechanism: Option<f64>,
}

/// What a row does where it was last evaluated.
#[derive(Clone, Copy, Default)]
struct Response {
    /// `s`, as of the start of the step.
    softness: f64,
    force: f64,
    /// `−∂f/∂C`.
    stiffness: f64,
    /// The change of `C` for a move of its points by one.
    reach: f64,
    /// What the penalty leaves of `C`, over the tolerance.
    error: f64,
}

pub(crate) struct AugmentedLagrangian {
    entries: Vec<Entry>,
    /// One for each row.
    pub(crate) multipliers: Vec<f64>,
    responses: Vec<Response>,
    /// For each row, whether it had no load at the start of the step.
    were_slack: Vec<bool>,
}

impl AugmentedLagrangian {
    pub(crate) fn new(system: &System) -> Self {
        let (model, controls, mut row_count) = (&system.model, system.model.controls(), 0);
        let blocks = system
            .constraints
            .iter()
            .flat_map(|set| set.blocks.iter().map(move |block| (set, block)));
        let masses = connected_masses(system);
        let entries = blocks.map(|(set, block)| {
            let (vertices, mut rows) = (
                || block.points.iter().map(|&vertex| vertex as usize),
                Rows::default(),
            );
            let start: Vec<_> = vertices()
                .map(|vertex| model.start_positions()[vertex].into())
                .collect();
            rows.take(&*block.constraint, &start, &controls, 0.0);
            let sizes = vertices()
                .map(|vertex| model.bodies()[model.vertex_bodies()[vertex] as usize].size);
            let first_row = row_count;
            row_count += rows.iter().len();
            Entry {
                source: set.source,
                mechanism: set.is_mechanism().then(|| {
                    vertices()
                        .map(|vertex| masses[model.vertex_bodies()[vertex] as usize])
                        .fold(0.0, f64::max)
                }),
                block: block.clone(),
                stiffnesses: vertices()
                    .map(|vertex| stiffness_at(model, vertex))
                    .collect(),
                tolerance: TOLERANCE * sizes.fold(f64::INFINITY, f64::min),
                rows,
                anchors: Rows::default(),
                recalled: 0.0,
                first_row,
            }
        });
        Self {
            entries: entries.collect(),
            multipliers: vec![0.0; row_count],
            responses: vec![Response::default(); row_count],
            were_slack: Vec::new(),
        }
    }

    /// Chooses the penalties for the step that begins `at` this instant, with the joints and cables at `positions`.
    pub(crate) fn begin_step(&mut self, at: &Instant, multipliers: &[f64], positions: &[f64]) {
        self.multipliers.copy_from_slice(multipliers);
        self.were_slack = multipliers
            .iter()
            .map(|&multiplier| multiplier == 0.0)
            .collect();
        self.recall(positions);
        for entry in &mut self.entries {
            entry.evaluate(at, at.positions, false);
            for ((_, gradient), response) in entry
                .rows
                .iter()
                .zip(&mut self.responses[entry.first_row..])
            {
                (response.softness, response.reach) = entry.softness(at, gradient);
            }
        }
    }

    fn mechanisms(&self) -> impl Iterator<Item = &Entry> {
        self.entries
            .iter()
            .filter(|entry| entry.mechanism.is_some())
    }

    /// Makes hinges count their turns from these positions of the joints and cables.
    pub(crate) fn recall(&mut self, positions: &[f64]) {
        let mechanisms = self
            .entries
            .iter_mut()
            .filter(|entry| entry.mechanism.is_some());
        for (entry, &position) in mechanisms.zip(positions.iter().chain(std::iter::repeat(&0.0))) {
            entry.recalled = position;
        }
    }

    pub(crate) fn positions(&self) -> Vec<f64> {
        self.mechanisms().map(|entry| entry.rows.position).collect()
    }

    /// Of each motor or cable.
    pub(crate) fn efforts(&self) -> Vec<f64> {
        self.mechanisms()
            .map(|entry| self.responses[entry.first_row + entry.rows.iter().len() - 1].force)
            .collect()
    }

    /// For a frame in which the vertices have these velocities.
    pub(crate) fn drive_rows(&self, velocities: &[[f64; 3]], efforts: &[f64]) -> Vec<DriveRow> {
        let row = |(entry, &effort): (&Entry, &f64)| {
            let speed = entry.rows.speed(
                entry
                    .block
                    .points
                    .iter()
                    .map(|&vertex| velocities[vertex as usize].into()),
            );
            Some(DriveRow::new(
                entry.source?,
                [entry.rows.position, speed, effort],
            ))
        };
        self.mechanisms()
            .zip(efforts.iter().chain(std::iter::repeat(&0.0)))
            .filter_map(row)
            .collect()
    }

    /// Whether a limit has been hit in this step, or a cable has come taut.
    pub(crate) fn has_impact(&self) -> bool {
        self.mechanisms().any(|entry| {
            let mut rows = (entry.first_row..).zip(entry.rows.iter());
            rows.any(|(index, (row, _))| {
                row.bounds == [0.0, f64::INFINITY]
                    && self.were_slack[index]
                    && self.responses[index].force > 0.0
            })
        })
    }

    /// The largest violation over its tolerance, and whose it is.
    pub(crate) fn worst(&self) -> (f64, Option<Source>) {
        let of_entry = |entry: &Entry| {
            let own = &self.responses[entry.first_row..][..entry.rows.iter().len()];
            (
                own.iter().map(|row| row.error).fold(0.0, f64::max),
                entry.source,
            )
        };
        let worst = self
            .entries
            .iter()
            .map(of_entry)
            .max_by(|a, b| a.0.total_cmp(&b.0));
        worst.unwrap_or_default()
    }

    /// `λ ← f`.
    pub(crate) fn update_multipliers(&mut self) {
        let rows = self.multipliers.iter_mut().zip(&self.responses);
        rows.for_each(|(multiplier, row)| *multiplier = row.force);
    }

    /// Each force on a vertex; if asked, those that the multipliers of joints and cables stand for.
    fn forces(
        &self,
        of_multipliers: bool,
    ) -> impl Iterator<Item = (Option<Source>, usize, DVec3)> + '_ {
        self.entries.iter().flat_map(move |entry| {
            entry
                .block
                .points
                .iter()
                .enumerate()
                .map(move |(point, &vertex)| {
                    let force = |index: usize| {
                        if of_multipliers && entry.mechanism.is_some() {
                            self.multipliers[index]
                        } else {
                            self.responses[index].force
                        }
                    };
                    let rows = (entry.first_row..).zip(entry.rows.iter());
                    let force = rows
                        .map(|(index, (_, gradient))| gradient[point] * force(index))
                        .sum();
                    (entry.source, vertex as usize, force)
                })
        })
    }
}

impl Entry {
    /// Fills `rows`, or else `anchors`, with the vertices at `positions`.
    fn evaluate(&mut self, at: &Instant, positions: &[DVec3], are_anchors: bool) {
        let points: SmallVec<[DVec3; 8]> = self
            .block
            .points
            .iter()
            .map(|&vertex| positions[vertex as usize])
            .collect();
        let rows = if are_anchors {
            &mut self.anchors
        } else {
            &mut self.rows
        };
        rows.position = self.recalled;
        rows.take(&*self.block.constraint, &points, at.controls, at.time);
    }

    /// A row's gradient by the nodes that carry its points.
    fn on_nodes(&self, at: &Instant, gradient: &[DVec3]) -> SmallVec<[(u32, DVec3); 8]> {
        let mut terms = SmallVec::<[(u32, DVec3); 8]>::new();
        for (&vertex, &part) in self.block.points.iter().zip(gradient) {
            for (node, slope) in at.dofs.jacobian(at.positions, vertex as usize) {
                match terms.iter_mut().find(|term| term.0 == node) {
                    Some(term) => term.1 += slope.transpose_mul_vec3(part),
                    None => terms.push((node, slope.transpose_mul_vec3(part))),
                }
            }
        }
        terms
    }

    /// `s`, which is zero if no point can move along the row, and its reach.
    fn softness(&self, at: &Instant, gradient: &[DVec3]) -> (f64, f64) {
        if let Some(mass) = self.mechanism {
            // A light link has the weight of the whole mechanism behind it, and the error of a chain adds up over its links.
            let terms = self.on_nodes(at, gradient).into_iter();
            let reach = terms
                .map(|(node, part)| {
                    at.dofs
                        .as_force(node as usize, part * at.dofs.free[node as usize])
                })
                .fold(0.0, f64::max);
            let stiffness = self.stiffnesses.iter().copied().fold(0.0, f64::max)
                + mass * at.damping_rate().powi(2);
            return (
                reach * reach / (stiffness * PENALTY),
                reach.max(f64::MIN_POSITIVE),
            );
        }
        let points = self
            .block
            .points
            .iter()
            .zip(&self.stiffnesses)
            .zip(gradient);
        let yielding = points.map(|((&vertex, stiffness), gradient)| {
            let (dofs, vertex) = (at.dofs, vertex as usize);
            let free = if dofs.is_carried(vertex) {
                DVec3::ONE
            } else {
                dofs.free[vertex]
            };
            let inertia = at.model.masses()[vertex] * at.damping_rate().powi(2);
            (gradient * free).length_squared() / (stiffness + inertia)
        });
        (
            yielding.sum::<f64>() / PENALTY,
            gradient
                .iter()
                .map(|part| part.length())
                .fold(f64::MIN_POSITIVE, f64::max),
        )
    }
}

impl Term for AugmentedLagrangian {
    fn energy(&mut self, at: &Instant) -> Result<Energy, Failure> {
        let mut energy = Energy::default();
        for entry in &mut self.entries {
            entry.evaluate(at, at.positions, false);
            if entry
                .rows
                .iter()
                .any(|(row, _)| row.damping > 0.0 || row.is_on_rate)
            {
                entry.evaluate(at, at.origin, true);
            }
            let mut anchors = entry.anchors.iter();
            for (index, (row, gradient)) in (entry.first_row..).zip(entry.rows.iter()) {
                let Row {
                    value,
                    compliance,
                    bounds: [least, most],
                    ..
                } = row;
                if !(value.is_finite() && gradient.iter().all(|part| part.is_finite())) {
                    return Err(Failure::Fatal(format!(
                        "`{}` gave a value that is not finite",
                        entry.block.constraint.name()
                    )));
                }
                let (multiplier, anchor) = (
                    self.multipliers[index],
                    anchors.next().map_or(value, |(row, _)| row.value),
                );
                let softness = if compliance > 0.0 {
                    0.0
                } else {
                    self.responses[index].softness
                };
                let [start, slack] = row.in_step(anchor, at.effective_step, at.damping_rate());
                let offset = start + (value - anchor);
                // A static step has no damper.

                let stiffness = if softness + slack > 0.0
                    && !(at.is_static && row.is_on_rate && compliance > 0.0)
                {
                    (softness + slack).recip()
                } else {
                    0.0
                };
                let unbounded = (softness * multiplier - offset) * stiffness;
                let force = unbounded.max(least).min(most);
                let total = -force * offset
                    - (slack * force * force + softness * (force - multiplier).powi(2)) / 2.0;
                *(if compliance > 0.0 && !row.is_on_rate {
                    &mut energy.elastic
                } else {
                    &mut energy.incremental
                }) += total;
                let response = &mut self.responses[index];
                (response.force, response.stiffness) = (
                    force,
                    stiffness * f64::from(force == unbounded && least < most),
                );
                let share = if row.is_on_rate {
                    (at.effective_step / RATE_SPAN).min(1.0)
                } else {
                    1.0
                };
                response.error = softness * (force - multiplier).abs()
                    / (response.reach * entry.tolerance * share).max(f64::MIN_POSITIVE);
            }
        }
        Ok(energy)
    }

    fn add_gradient(&mut self, at: &Instant, gradient: &mut Gradient) -> Result<(), Failure> {
        (self.forces(false)).for_each(|(_, vertex, force)| {
            gradient.add_force(at.dofs, at.positions, vertex, force)
        });
        Ok(())
    }

    /// Gauss and Newton's approximation, which leaves out the curvature of `C`.
    fn add_hessian(
        &mut self,
        at: &Instant,
        _: Projection,
        hessian: &mut Hessian,
    ) -> Result<(), Failure> {
        for entry in &self.entries {
            let rows = entry
                .rows
                .iter()
                .zip(&self.responses[entry.first_row..])
                .filter(|row| row.1.stiffness > 0.0);
            let rows: SmallVec<[_; 8]> = rows
                .map(|((_, gradient), row)| (entry.on_nodes(at, gradient), row.stiffness))
                .collect();
            let nodes = rows.first().map_or(&[][..], |row| &row.0);
            for (a, b) in (0..nodes.len()).flat_map(|a| (a..nodes.len()).map(move |b| (a, b))) {
                let block = rows
                    .iter()
                    .map(|(terms, stiffness)| outer(terms[a].1 * *stiffness, terms[b].1))
                    .sum();
                hessian.add(nodes[a].0, nodes[b].0, block);
            }
        }
        // The penalties of a mechanism magnify the error of a straight move, so there the multipliers tell the load better.
        let forces = self.forces(true).map(|(_, vertex, force)| (vertex, force));
        at.dofs
            .add_geometric_stiffness(at.positions, forces, hessian);
        Ok(())
    }

    fn add_rows(&mut self, at: &Instant, ledger: &mut ForceTable) -> Result<(), Failure> {
        for (source, vertex, force) in self.forces(false) {
            let body = at.dofs.bodies[vertex] as usize;
            if let Some(source) =
                source.filter(|_| at.model.scene().bodies[body].kind != BodyKind::Obstacle)
            {
                ledger.add_at_points(body, source, [(at.positions[vertex].into(), force.into())]);
            }
        }
        Ok(())
    }
}

/// For each body, the mass of all that joints and cables connect it to.
fn connected_masses(system: &System) -> Vec<f64> {
    let model = &system.model;
    let mut groups: Vec<_> = (0..model.bodies().len()).collect();
    let root = |groups: &mut [usize], mut body: usize| {
        while groups[body] != body {
            groups[body] = groups[groups[body]];
            body = groups[body];
        }
        body
    };
    for block in system
        .constraints
        .iter()
        .filter(|set| set.is_mechanism())
        .flat_map(|set| &set.blocks)
    {
        let bodies = block
            .points
            .iter()
            .map(|&vertex| model.vertex_bodies()[vertex as usize] as usize);
        let bodies: Vec<_> = bodies
            .filter(|&body| model.bodies()[body].mass > 0.0)
            .collect();
        for pair in bodies.windows(2) {
            let [a, b] = [pair[0], pair[1]].map(|body| root(&mut groups, body));
            groups[a] = b;
        }
    }
    let mut masses = vec![0.0; groups.len()];
    (0..masses.len()).for_each(|body| masses[root(&mut groups, body)] += model.bodies()[body].mass);
    (0..masses.len())
        .map(|body| masses[root(&mut groups, body)])
        .collect()
}

/// Roughly the stiffness in N/m of what is behind a vertex.
pub(crate) fn stiffness_at(model: &Model, vertex: usize) -> f64 {
    let index = model.vertex_bodies()[vertex] as usize;
    let (body, layout) = (&model.scene().bodies[index], &model.bodies()[index]);
    let materials = model.materials()[layout.materials.clone()].iter();
    let material = materials
        .max_by(|a, b| a.young.total_cmp(&b.young))
        .unwrap_or(&body.material);
    let volume = model.masses()[vertex] / material.density;
    match body.kind {
        BodyKind::Solid => material.young * volume.cbrt(),
        BodyKind::Shell => material.young * 2.0 * material.half_thickness(body.kind),
        BodyKind::Rod => material.young * material.cross_section().powi(2) / volume,
        _ => NOMINAL_MODULUS * layout.size,
    }
}
