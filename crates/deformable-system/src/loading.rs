//! Gravity and all loads, as one term.

use contact_math::{FieldError, FieldPoints, Projection};
use deformable_model::{CavityRow, ForceTable, Source};
use glam::{DMat3, DVec3};

use crate::dofs::Dofs;
use crate::hessian::Hessian;
use crate::loads::{Applied, Chamber, Response};
use crate::system::System;
use crate::term::{Energy, Failure, Gradient, Instant, Term};

/// The weight of a [`System`]'s bodies, and its loads.
#[derive(Debug)]
pub struct Loading {
    loads: Vec<Placed>,
    /// Where the gradient was last taken, and the lagged force on each node there.
    reference: Vec<DVec3>,
    lagged: Vec<DVec3>,
}

/// A load among the DOFs.
#[derive(Debug)]
struct Placed {
    body: usize,
    applied: Applied,
    nodes: Vec<usize>,
    masses: Vec<f64>,
    response: Response,
    fluid: Option<Fluid>,
}

/// A sealed liquid or gas, where the gradient was last taken. Its pressure is a further unknown.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Fluid {
    /// The body that holds it.
    pub body: usize,
    /// That which acts, in pascals.
    pub pressure: f64,
    /// What that should be.
    pub chamber: Chamber,
    /// The gradient of its volume, at each node of its wall.
    pub gradient: Vec<(usize, DVec3)>,
}

impl Placed {
    /// Calls `work` on the load's points. It says whether its results are finite.
    fn with_points(
        &mut self,
        at: &Instant,
        work: impl FnOnce(&Applied, &FieldPoints, &mut Response) -> Result<bool, FieldError>,
    ) -> Result<(), Failure> {
        let motion = |&node: &usize| {
            let velocity = (at.positions[node] - at.origin[node]) * at.damping_rate();
            (at.positions[node].to_array(), velocity.to_array())
        };
        let (positions, velocities): (Vec<_>, Vec<_>) = self.nodes.iter().map(motion).unzip();
        let points = FieldPoints::new(at.time, &positions, &velocities, &self.masses);
        let cause = match points.and_then(|points| work(&self.applied, &points, &mut self.response))
        {
            Ok(true) => return Ok(()),
            Ok(false) => "it returned a value that is not finite".into(),
            Err(error) => error.to_string(),
        };
        let (source, body) = (
            self.applied.source,
            &at.model.scene().bodies[self.body].name,
        );
        let (kind, name) = (source.kind(), at.model.source_name(source));
        Err(Failure::Fatal(format!(
            "{kind} {name:?} failed on body {body:?}: {cause}"
        )))
    }

    /// The factor on the load's own response.
    fn scale(&self) -> f64 {
        self.fluid.as_ref().map_or(1.0, |fluid| fluid.pressure)
    }

    fn is_follower(&self, dofs: &Dofs) -> bool {
        self.applied.load.is_follower() && self.nodes.iter().all(|&node| !dofs.is_carried(node))
    }

    /// The work on the straight way from `reference`, beyond that of the forces there. Simpson's
    /// rule is exact for a pressure.
    fn work_of_turning(&mut self, at: &Instant, reference: &[DVec3]) -> Result<f64, Failure> {
        let (mut work, mut there) = (0.0, Response::default());
        let halfway: Vec<_> = at
            .positions
            .iter()
            .zip(reference)
            .map(|(to, from)| to.midpoint(*from))
            .collect();
        for (positions, weight) in [(&halfway[..], 4.0 / 6.0), (at.positions, 1.0 / 6.0)] {
            self.with_points(&Instant { positions, ..*at }, |applied, points, _| {
                there
                    .take(&*applied.load, points, at.controls)
                    .map(|()| true)
            })?;
            for (point, &node) in self.nodes.iter().enumerate() {
                work += weight
                    * (there.lagged[point] * self.scale() - self.response.lagged[point])
                        .dot(at.positions[node] - reference[node]);
            }
        }
        Ok(work)
    }

    fn forces(&self) -> impl Iterator<Item = (usize, DVec3)> + '_ {
        (self.nodes.iter().enumerate()).map(|(point, &node)| (node, self.response.force(point)))
    }
}

impl Loading {
    /// On the DOFs of the system's model.
    pub fn new(system: &System, dofs: &Dofs) -> Self {
        let place = |body: usize, applied: &Applied| {
            let first = system.model.bodies()[body].vertices.start;
            let nodes: Vec<_> = match &applied.vertices {
                Some(vertices) => vertices
                    .iter()
                    .map(|&vertex| first + vertex as usize)
                    .collect(),
                None => dofs.mass_points(&system.model, body).collect(),
            };
            let own = || nodes.iter().map(|&node| dofs.masses[node]).collect();
            let masses = applied.masses.as_deref().map_or_else(own, <[_]>::to_vec);
            Placed {
                body,
                applied: applied.clone(),
                nodes,
                masses,
                response: Response::default(),
                fluid: applied.load.is_sealed().then(|| Fluid {
                    body,
                    ..Fluid::default()
                }),
            }
        };
        let bodies = system.loads.iter().enumerate();
        let loads =
            bodies.flat_map(|(body, loads)| loads.iter().map(move |applied| place(body, applied)));
        Self {
            loads: loads.collect(),
            reference: Vec::new(),
            lagged: Vec::new(),
        }
    }

    /// The sealed ones among the loads.
    pub fn fluids(&self) -> impl Iterator<Item = &Fluid> + Clone {
        self.loads.iter().filter_map(|placed| placed.fluid.as_ref())
    }

    /// Sets their pressures, for the next gradient.
    pub fn set_pressures(&mut self, pressures: &[f64]) {
        let fluids = self
            .loads
            .iter_mut()
            .filter_map(|placed| placed.fluid.as_mut());
        fluids
            .zip(pressures)
            .for_each(|(fluid, &pressure)| fluid.pressure = pressure);
    }

    /// Raises them, and with them the forces in `gradient`, which was the last to be taken.
    pub fn raise_pressures(&mut self, rises: &[f64], gradient: &mut Gradient) {
        let sealed = self
            .loads
            .iter_mut()
            .filter_map(|placed| Some((placed.fluid.as_mut()?, &mut placed.response)));
        for ((fluid, response), &rise) in sealed.zip(rises) {
            fluid.pressure += rise;
            for (&(node, area), force) in fluid.gradient.iter().zip(&mut response.lagged) {
                *force += area * rise;
                self.lagged[node] += area * rise;
                gradient.values[node] -= area * rise;
            }
        }
    }

    /// For a frame `at` an instant.
    pub fn cavity_rows(&self, at: &Instant) -> Vec<CavityRow> {
        let row = |placed: &Placed| {
            let own = &at.positions[at.model.bodies()[placed.body].vertices.clone()];
            placed.applied.cavity_row(
                bytemuck::cast_slice(own),
                at.controls,
                at.time,
                placed.scale(),
            )
        };
        self.loads.iter().filter_map(row).collect()
    }

    /// Whether [`Term::add_hessian`] has more to add without a projection.
    pub fn has_followers(&self, dofs: &Dofs) -> bool {
        self.loads.iter().any(|placed| placed.is_follower(dofs))
    }
}

impl Term for Loading {
    fn energy(&mut self, at: &Instant) -> Result<Energy, Failure> {
        let moves = at
            .positions
            .iter()
            .zip(&self.reference)
            .map(|(to, from)| to - from);
        let mut energy = Energy {
            work: moves
                .zip(&self.lagged)
                .map(|(shift, &force)| shift.dot(force))
                .sum(),
            ..Energy::default()
        };
        for placed in &mut self.loads {
            placed.with_points(at, |applied, points, _| {
                energy.field += applied.load.energy(points, at.controls)?;
                Ok(!energy.field.is_nan())
            })?;
            if placed.is_follower(at.dofs) && !self.reference.is_empty() {
                energy.work += placed.work_of_turning(at, &self.reference)?;
            }
            // Dissipation grows along the way.
            for (&node, damping) in placed.nodes.iter().zip(&placed.response.damping) {
                let shift = at.positions[node] - self.reference[node];
                energy.work -= shift.dot(*damping * shift) * at.damping_rate() / 2.0;
            }
        }
        Ok(energy)
    }

    fn add_gradient(&mut self, at: &Instant, gradient: &mut Gradient) -> Result<(), Failure> {
        let gravity = DVec3::from(at.model.scene().gravity);
        at.positions.clone_into(&mut self.reference);
        self.lagged.clear();
        self.lagged
            .extend(at.dofs.masses.iter().map(|&mass| gravity * mass));
        for placed in &mut self.loads {
            let mut chamber = None;
            placed.with_points(at, |applied, points, response| {
                if applied.load.is_sealed() {
                    chamber = applied.load.chamber(points, at.controls);
                }
                response.take(&*applied.load, points, at.controls)?;
                let Response {
                    gradient,
                    lagged,
                    stiffness,
                    damping,
                } = &*response;
                Ok(gradient.iter().chain(lagged).all(|x| x.is_finite())
                    && stiffness.iter().chain(damping).all(DMat3::is_finite))
            })?;
            if let Some((fluid, chamber)) = placed.fluid.as_mut().zip(chamber) {
                let forces = &mut placed.response.lagged;
                (fluid.chamber, fluid.gradient) = (
                    chamber,
                    placed
                        .nodes
                        .iter()
                        .copied()
                        .zip(forces.iter().copied())
                        .collect(),
                );
                forces.iter_mut().for_each(|force| *force *= fluid.pressure);
            }
            for (point, &node) in placed.nodes.iter().enumerate() {
                at.dofs.add_force(
                    at.positions,
                    node,
                    placed.response.lagged[point],
                    &mut self.lagged,
                );
                gradient.add_force(
                    at.dofs,
                    at.positions,
                    node,
                    -placed.response.gradient[point],
                );
            }
        }
        gradient.add_forces(at.dofs, &self.lagged);
        Ok(())
    }

    fn add_hessian(
        &mut self,
        at: &Instant,
        projection: Projection,
        hessian: &mut Hessian,
    ) -> Result<(), Failure> {
        // A follower's stiffness is indefinite, and has no part to keep.
        for placed in self
            .loads
            .iter_mut()
            .filter(|placed| projection == Projection::None && placed.is_follower(at.dofs))
        {
            let (nodes, scale) = (placed.nodes.clone(), placed.scale());
            placed.with_points(at, |applied, points, _| {
                applied
                    .load
                    .visit_stiffness(points, at.controls, &mut |[a, b], block| {
                        hessian.add(nodes[a] as u32, nodes[b] as u32, block * scale)
                    });
                Ok(true)
            })?;
        }
        for Placed {
            nodes, response, ..
        } in &self.loads
        {
            for ((&node, &stiffness), &damping) in
                nodes.iter().zip(&response.stiffness).zip(&response.damping)
            {
                let block = semi_definite(stiffness) + damping * at.damping_rate();
                at.dofs
                    .add_block(at.positions, [node as u32; 2], block, hessian);
            }
        }
        (at.dofs).add_geometric_stiffness(
            at.positions,
            self.loads.iter().flat_map(Placed::forces),
            hessian,
        );
        Ok(())
    }

    fn add_rows(&mut self, at: &Instant, ledger: &mut ForceTable) -> Result<(), Failure> {
        let gravity = DVec3::from(at.model.scene().gravity);
        let at_point = |(node, force): (usize, DVec3)| (at.positions[node].into(), force.into());
        for (body, layout) in at.model.bodies().iter().enumerate() {
            if layout.mass > 0.0 && gravity != DVec3::ZERO {
                let weights = at
                    .dofs
                    .mass_points(at.model, body)
                    .map(|node| (node, gravity * at.dofs.masses[node]));
                ledger.add_at_points(body, Source::Gravity, weights.map(at_point));
            }
        }
        for placed in &self.loads {
            ledger.add_at_points(
                placed.body,
                placed.applied.source,
                placed.forces().map(at_point),
            );
        }
        Ok(())
    }
}

/// `block` if it is positive semi-definite, and otherwise with its diagonal raised until it is
/// (by Gershgorin's bound).
fn semi_definite(block: DMat3) -> DMat3 {
    let size = block.abs().to_cols_array().into_iter().fold(0.0, f64::max);
    let shifted = block + DMat3::IDENTITY * (1e-6 * size);
    let minor = shifted.x_axis.x * shifted.y_axis.y - shifted.x_axis.y * shifted.y_axis.x;
    if size == 0.0 || shifted.x_axis.x > 0.0 && minor > 0.0 && shifted.determinant() > 0.0 {
        return block;
    }
    let others = block.abs() * DVec3::ONE - block.diagonal().abs();
    block + DMat3::from_diagonal((others - block.diagonal()).max(DVec3::ZERO))
}
