mod dual;
mod law;

use contact_math::assembly::Assembler;
use contact_math::checks::{check_index, check_length, check_points};
use contact_math::lists::Lists;
use contact_math::separation::outer;
use contact_math::space::{accumulate, lift};
use contact_math::{BlockMatrix, Projection};
use contact_mesh::CollisionMesh;
use dual::Dual;
use glam::{DMat3, DVec3};
pub use law::Coefficient;
use law::Response;

use crate::cells::sort_distinct;
use crate::validation::{not_negative, positive};
use crate::{BodyForces, ContactError, NormalLoad, NormalLoads};

/// Where coefficients of friction come from. Each side of a contact interpolates its own, and the
/// contact takes the mean of the two.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Coefficients<'a> {
    /// The same everywhere.
    Uniform(Coefficient),
    /// One for each body of the mesh.
    PerBody(&'a [Coefficient]),
    /// One for each vertex of the mesh.
    PerVertex(&'a [Coefficient]),
}

/// Smooth Coulomb friction with lagged normal forces and directions (Li et al. 2020).
///
/// It is a dissipation `D(v)` in watts, of the vertices' velocities, and the friction force is
/// `−∂D/∂v`. Implicit Euler with `v = (x − x₀) / h` adds the energy `h D`, whose gradient is that of `D`
/// and whose Hessian is that of `D` over `h`. Lag afresh between solves, never within a line search.
///
/// A contact that sticks creeps slower than the sticking speed. The force reaches the static
/// coefficient at that speed, and the kinetic one at twice that.
///
/// # Errors
/// Methods fail on arrays that do not have one finite entry per vertex of the mesh lagged on.
#[derive(Clone, Debug)]
pub struct Friction<const D: usize = 3> {
    sticking_speed: f64,
    vertex_count: Option<usize>,
    stencils: Lists<(u32, f64)>,
    /// The normal, and the coefficients times the normal force.
    contacts: Vec<(DVec3, Coefficient)>,
    /// For each contact, once [`Self::newton_matrix`] has seen it.
    duals: Vec<Dual>,
    assembler: Assembler,
}

impl<const D: usize> Friction<D> {
    /// Friction with no contacts yet, and a sticking speed in m/s.
    ///
    /// # Errors
    /// Fails unless the speed is finite and positive.
    pub fn new(sticking_speed: f64) -> Result<Self, ContactError> {
        Ok(Self {
            sticking_speed: positive("sticking_speed", sticking_speed)?,
            vertex_count: None,
            stencils: Lists::default(),
            contacts: Vec::new(),
            duals: Vec::new(),
            assembler: Assembler::default(),
        })
    }

    /// Replaces the contacts by `loads`. A side that is not in the mesh, such as a half-space, has the
    /// coefficient `outside`, or by default that of the side it meets.
    pub fn lag(
        &mut self,
        mesh: &CollisionMesh<D>,
        loads: &NormalLoads,
        coefficients: Coefficients<'_>,
        outside: Option<Coefficient>,
    ) -> Result<(), ContactError> {
        match coefficients {
            Coefficients::Uniform(_) => {}
            Coefficients::PerBody(list) => {
                check_length("coefficients", list.len(), mesh.half_thicknesses().len())?
            }
            Coefficients::PerVertex(list) => {
                check_length("coefficients", list.len(), mesh.vertex_count())?
            }
        }
        let of_vertex = |vertex: u32| match coefficients {
            Coefficients::Uniform(coefficient) => coefficient,
            Coefficients::PerBody(list) => list[mesh.bodies()[vertex as usize] as usize],
            Coefficients::PerVertex(list) => list[vertex as usize],
        };
        self.lag_with(mesh, loads, |stencil| {
            let zero = Coefficient::default();
            let mut sides = stencil.iter().fold(zero, |sum, &(vertex, weight)| {
                sum.plus(of_vertex(vertex), weight.abs())
            });
            if other_side(stencil, 1.0).is_none() {
                sides = sides.plus(outside.unwrap_or(sides), 1.0);
            }
            Ok(zero.plus(sides, 0.5))
        })
    }

    /// Like [`Self::lag`], with the coefficient that `of_pair` gives for the two bodies of each
    /// contact. The second is `None` if it is not in the mesh.
    pub fn lag_by_pair(
        &mut self,
        mesh: &CollisionMesh<D>,
        loads: &NormalLoads,
        of_pair: impl Fn(u32, Option<u32>) -> f64,
    ) -> Result<(), ContactError> {
        self.lag_with(mesh, loads, |stencil| {
            let body =
                |side| other_side(stencil, side).map(|vertex| mesh.bodies()[vertex as usize]);
            let mut bodies = [-1.0, 1.0].into_iter().filter_map(body);
            Coefficient::new(
                bodies
                    .next()
                    .map_or(0.0, |first| of_pair(first, bodies.next())),
            )
        })
    }

    fn lag_with(
        &mut self,
        mesh: &CollisionMesh<D>,
        loads: &NormalLoads,
        coefficient: impl Fn(&[(u32, f64)]) -> Result<Coefficient, ContactError>,
    ) -> Result<(), ContactError> {
        loads
            .iter()
            .try_for_each(|load| check_load(&load, mesh.vertex_count()))?;
        self.vertex_count = Some(mesh.vertex_count());
        self.stencils.clear();
        self.contacts.clear();
        self.duals.clear();
        for load in loads.iter() {
            let (zero, coefficient) = (Coefficient::default(), coefficient(load.stencil)?);
            if coefficient != zero {
                self.stencils.push(load.stencil.iter().copied());
                self.contacts
                    .push((load.normal.into(), zero.plus(coefficient, load.force)));
            }
        }
        Ok(())
    }

    /// The number of contacts that carry friction.
    pub fn len(&self) -> usize {
        self.contacts.len()
    }

    /// Whether no contact carries friction.
    pub fn is_empty(&self) -> bool {
        self.contacts.is_empty()
    }

    /// `D`, in W.
    pub fn dissipation(&self, velocities: &[[f64; D]]) -> Result<f64, ContactError> {
        self.check(velocities)?;
        Ok((0..self.len()).fold(0.0, |sum, index| {
            sum + self.slip(index, velocities).1.dissipation
        }))
    }

    /// Adds `∂D/∂v`, in N: minus the friction force on each vertex.
    pub fn add_gradient(
        &self,
        velocities: &[[f64; D]],
        gradient: &mut [[f64; D]],
    ) -> Result<(), ContactError> {
        self.check(velocities)?;
        check_length("gradient", gradient.len(), velocities.len())?;
        for (stencil, drag) in self.drags(velocities) {
            stencil.iter().for_each(|&(vertex, weight)| {
                accumulate(&mut gradient[vertex as usize], drag * weight)
            });
        }
        Ok(())
    }

    /// Replaces `hessian` by `scale × ∂²D/∂v²`, in N·s/m times the unit of `scale`. It is indefinite
    /// only where the force falls from its static to its kinetic value.
    pub fn hessian(
        &mut self,
        velocities: &[[f64; D]],
        scale: f64,
        projection: Projection,
        hessian: &mut BlockMatrix<D>,
    ) -> Result<(), ContactError> {
        self.check(velocities)?;
        not_negative("scale", scale)?;
        self.assemble(velocities.len(), hessian, &|friction, index| {
            let (slip, response) = friction.slip(index, velocities);
            let direction = slip.normalize_or_zero();
            let along = outer(direction, direction);
            let across = friction.tangent_plane(index) - along;
            (across * response.force_per_speed + along * projection.apply(response.slope)) * scale
        });
        Ok(())
    }

    /// Like the clamped [`hessian`](Self::hessian), for Newton's method: call it once for each iterate.
    ///
    /// The Hessian of a sliding contact has no stiffness along the slip, so Newton's method overshoots
    /// wherever one comes to rest. This matrix keeps an estimate of each force from call to call, and is
    /// stiffer where that estimate and the slip disagree (Chan, Golub and Mulet 1999). It tends to the
    /// Hessian as the iterates converge.
    pub fn newton_matrix(
        &mut self,
        velocities: &[[f64; D]],
        scale: f64,
        matrix: &mut BlockMatrix<D>,
    ) -> Result<(), ContactError> {
        self.check(velocities)?;
        not_negative("scale", scale)?;
        let duals = (0..self.len()).map(|index| {
            let (slip, response) = self.slip(index, velocities);
            Dual::after(self.duals.get(index), slip, &response)
        });
        self.duals = duals.collect();
        self.assemble(velocities.len(), matrix, &|friction, index| {
            friction.duals[index].stiffness(friction.tangent_plane(index)) * scale
        });
        Ok(())
    }

    fn tangent_plane(&self, index: usize) -> DMat3 {
        let normal = self.contacts[index].0;
        DMat3::IDENTITY - outer(normal, normal)
    }

    /// `block` is a contact's derivative of its force in its slip.
    fn assemble(
        &mut self,
        vertex_count: usize,
        matrix: &mut BlockMatrix<D>,
        block: &(dyn Fn(&Self, usize) -> DMat3 + Sync),
    ) {
        let (mut assembler, mut vertices) = (std::mem::take(&mut self.assembler), Vec::new());
        assembler.stencils.clear();
        for stencil in self.stencils.iter() {
            vertices.extend(stencil.iter().map(|share| share.0));
            sort_distinct(&mut vertices);
            assembler.stencils.push(vertices.drain(..));
        }
        assembler.assemble(
            vertex_count,
            Projection::None,
            &|index, local| local.add_weighted(&self.stencils[index], block(self, index)),
            matrix,
        );
        self.assembler = assembler;
    }

    /// Adds the friction force and torque on each body, from each other one.
    pub fn add_body_forces(
        &self,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
        velocities: &[[f64; D]],
        forces: &mut BodyForces,
    ) -> Result<(), ContactError> {
        self.check(velocities)?;
        check_length("velocities", velocities.len(), mesh.vertex_count())?;
        check_points("positions", positions, mesh.vertex_count())?;
        let body = |vertex: u32| mesh.bodies()[vertex as usize];
        for (stencil, drag) in self.drags(velocities) {
            for &(vertex, weight) in stencil.iter().filter(|share| share.1 != 0.0) {
                let point = lift(positions[vertex as usize]).to_array();
                forces.add(
                    body(vertex),
                    other_side(stencil, weight).map(body),
                    point,
                    (drag * -weight).to_array(),
                );
            }
        }
        Ok(())
    }

    fn check(&self, velocities: &[[f64; D]]) -> Result<(), ContactError> {
        Ok(check_points(
            "velocities",
            velocities,
            self.vertex_count.unwrap_or(velocities.len()),
        )?)
    }

    /// The tangential relative velocity of a contact, and its response to it.
    fn slip(&self, index: usize, velocities: &[[f64; D]]) -> (DVec3, Response) {
        let (normal, limit) = self.contacts[index];
        let relative: DVec3 = self.stencils[index]
            .iter()
            .map(|&(vertex, weight)| lift(velocities[vertex as usize]) * weight)
            .sum();
        let slip = relative.reject_from_normalized(normal);
        (slip, limit.at(slip.length(), self.sticking_speed))
    }

    /// Each stencil, with the friction force on its second side.
    fn drags<'a>(
        &'a self,
        velocities: &'a [[f64; D]],
    ) -> impl Iterator<Item = (&'a [(u32, f64)], DVec3)> {
        self.stencils.iter().enumerate().map(|(index, stencil)| {
            let (slip, response) = self.slip(index, velocities);
            (stencil, slip * response.force_per_speed)
        })
    }
}

/// The weightiest vertex on the side opposite to `weight`.
fn other_side(stencil: &[(u32, f64)], weight: f64) -> Option<u32> {
    let opposite = stencil.iter().filter(|share| share.1 * weight < 0.0);
    opposite
        .max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))
        .map(|share| share.0)
}

fn check_load(load: &NormalLoad<'_>, vertex_count: usize) -> Result<(), ContactError> {
    positive("a normal force", load.force)?;
    positive(
        "the length of a load's normal",
        DVec3::from(load.normal).length(),
    )?;
    load.stencil.iter().try_for_each(|&(vertex, weight)| {
        check_index("a load's stencil", vertex, vertex_count)?;
        not_negative("the size of a load's weight", weight.abs()).map(drop)
    })
}
