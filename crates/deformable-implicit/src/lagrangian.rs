//! Every constraint as one term: the augmented Lagrangian (Hestenes 1969; Rockafellar 1973).
//!
//! A row with the multiplier `λ`, the penalty `1/s` and the compliance `α` has the energy
//! `max (−f C − α f²/2 − s (f − λ)²/2)` over the forces `f` within its bounds. A compliant row needs
//! no penalty. For the others, setting `λ ← f` between solves drives `C` to zero.

use contact_math::Projection;
use contact_math::separation::outer;
use deformable_model::{BodyKind, ForceTable, Model, Source};
use deformable_system::constraints::{Block, Row, Rows};
use deformable_system::{Energy, Failure, Gradient, Hessian, Instant, System, Term};
use glam::DVec3;

/// A penalty is this many times as stiff as the points that it holds. Each update of the multipliers
/// divides the error by about as much, so the value changes the cost and not the result.
const PENALTY: f64 = 1e3;
/// In Pa: for that purpose, the modulus of what has no elements.
const NOMINAL_MODULUS: f64 = 1e6;
/// Constraints hold to this fraction of the size of the smallest body that they are on.
const TOLERANCE: f64 = 1e-8;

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
    first_row: usize,
}

/// What a row does where it was last evaluated.
#[derive(Clone, Copy, Default)]
struct Response {
    /// `s`, as of the start of the step.
    softness: f64,
    force: f64,
    /// `−∂f/∂C`.
    stiffness: f64,
    /// What the penalty leaves of `C`, over the tolerance.
    error: f64,
}

pub(crate) struct AugmentedLagrangian {
    entries: Vec<Entry>,
    /// One for each row.
    pub(crate) multipliers: Vec<f64>,
    responses: Vec<Response>,
}

impl AugmentedLagrangian {
    pub(crate) fn new(system: &System) -> Self {
        let (model, controls, mut row_count) = (&system.model, system.model.controls(), 0);
        let blocks = system
            .constraints
            .iter()
            .flat_map(|set| set.blocks.iter().map(|block| (set.source, block)));
        let entries = blocks.map(|(source, block)| {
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
                source,
                block: block.clone(),
                stiffnesses: vertices()
                    .map(|vertex| stiffness_at(model, vertex))
                    .collect(),
                tolerance: TOLERANCE * sizes.fold(f64::INFINITY, f64::min),
                rows,
                anchors: Rows::default(),
                first_row,
            }
        });
        Self {
            entries: entries.collect(),
            multipliers: vec![0.0; row_count],
            responses: vec![Response::default(); row_count],
        }
    }

    /// Chooses the penalties for the step that begins `at` this instant.
    pub(crate) fn begin_step(&mut self, at: &Instant, multipliers: &[f64]) {
        self.multipliers.copy_from_slice(multipliers);
        for entry in &mut self.entries {
            let points: Vec<_> = entry
                .block
                .points
                .iter()
                .map(|&vertex| at.positions[vertex as usize])
                .collect();
            entry
                .rows
                .take(&*entry.block.constraint, &points, at.controls, at.time);
            for ((_, gradient), response) in entry
                .rows
                .iter()
                .zip(&mut self.responses[entry.first_row..])
            {
                response.softness = entry.softness(at, gradient);
            }
        }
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

    /// Each force on a vertex.
    fn forces(&self) -> impl Iterator<Item = (Option<Source>, usize, DVec3)> + '_ {
        self.entries.iter().flat_map(move |entry| {
            entry
                .block
                .points
                .iter()
                .enumerate()
                .map(move |(point, &vertex)| {
                    let rows = entry.rows.iter().zip(&self.responses[entry.first_row..]);
                    let force = rows
                        .map(|((_, gradient), row)| gradient[point] * row.force)
                        .sum();
                    (entry.source, vertex as usize, force)
                })
        })
    }
}

impl Entry {
    /// `s`; zero if no point can move along the row.
    fn softness(&self, at: &Instant, gradient: &[DVec3]) -> f64 {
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
        yielding.sum::<f64>() / PENALTY
    }
}

impl Term for AugmentedLagrangian {
    fn energy(&mut self, at: &Instant) -> Result<Energy, Failure> {
        let (mut energy, mut points) = (Energy::default(), Vec::new());
        for entry in &mut self.entries {
            let mut evaluate = |list: &[DVec3], rows: &mut Rows| {
                points.clear();
                points.extend(
                    entry
                        .block
                        .points
                        .iter()
                        .map(|&vertex| list[vertex as usize]),
                );
                rows.take(&*entry.block.constraint, &points, at.controls, at.time);
            };
            evaluate(at.positions, &mut entry.rows);
            if entry.rows.iter().any(|(row, _)| row.damping > 0.0) {
                evaluate(at.origin, &mut entry.anchors);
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
                    anchors.next().map_or(0.0, |(row, _)| row.value),
                );
                let (softness, gamma) = match compliance > 0.0 {
                    true => (0.0, row.damping * at.damping_rate()),
                    false => (self.responses[index].softness, 0.0),
                };
                // Damping makes a stiffer spring, whose rest is nearer to the anchor.
                let (slack, offset) = (
                    compliance / (1.0 + gamma),
                    value - anchor * gamma / (1.0 + gamma),
                );
                let stiffness = if softness + slack > 0.0 {
                    (softness + slack).recip()
                } else {
                    0.0
                };
                let unbounded = (softness * multiplier - offset) * stiffness;
                let force = unbounded.max(least).min(most);
                let total = -force * offset
                    - (slack * force * force + softness * (force - multiplier).powi(2)) / 2.0;
                *(if compliance > 0.0 {
                    &mut energy.elastic
                } else {
                    &mut energy.incremental
                }) += total;
                let reach = gradient
                    .iter()
                    .map(|part| part.length())
                    .fold(f64::MIN_POSITIVE, f64::max);
                let response = &mut self.responses[index];
                (response.force, response.stiffness) =
                    (force, stiffness * f64::from(force == unbounded));
                response.error = softness * (force - multiplier).abs() / (reach * entry.tolerance);
            }
        }
        Ok(energy)
    }

    fn add_gradient(&mut self, at: &Instant, gradient: &mut Gradient) -> Result<(), Failure> {
        (self.forces()).for_each(|(_, vertex, force)| {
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
        for Entry {
            block,
            rows,
            first_row,
            ..
        } in &self.entries
        {
            for (a, &row) in block.points.iter().enumerate() {
                for (b, &column) in block.points.iter().enumerate() {
                    let parts = rows.iter().zip(&self.responses[*first_row..]);
                    let sum = parts.map(|((_, gradient), row)| {
                        outer(gradient[a] * row.stiffness, gradient[b])
                    });
                    at.dofs
                        .add_block(at.positions, [row, column], sum.sum(), hessian);
                }
            }
        }
        let forces = self.forces().map(|(_, vertex, force)| (vertex, force));
        at.dofs
            .add_geometric_stiffness(at.positions, forces, hessian);
        Ok(())
    }

    fn add_rows(&mut self, at: &Instant, ledger: &mut ForceTable) -> Result<(), Failure> {
        for (source, vertex, force) in self.forces() {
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
