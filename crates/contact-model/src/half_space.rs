use std::sync::Arc;

use barrier_core::{Barrier, Derivatives, NormalizedClampedLog};
use contact_detect::Candidates;
use contact_math::assembly::Assembler;
use contact_math::checks::{check_length, check_points};
use contact_math::separation::outer;
use contact_math::space::{accumulate, lift};
use contact_math::{BlockMatrix, Projection};
use contact_mesh::CollisionMesh;
use glam::DVec3;

use crate::cells::contact_area;
use crate::sums::evaluate_barrier;
use crate::validation::{check_differentiable, not_negative, positive, require};
use crate::{BodyForces, ContactError, ContactModel, NormalLoads};

/// The share of its gap that one step may take from a vertex.
const STEP_SHARE: f64 = 0.9;

/// A hard, fixed obstacle that keeps every vertex in `x · normal ≥ d`, by its half thickness.
///
/// The energy is `Σ area × b(gap)` over the vertices that are not obstacles, so with the default
/// barrier the stiffness is in J/m². It needs no candidates, and limits steps itself through
/// [`ContactModel::safe_step`].
#[derive(Clone, Debug)]
pub struct HalfSpace<const D: usize = 3> {
    normal: DVec3,
    offset: f64,
    range: f64,
    barrier: Arc<dyn Barrier>,
    /// Whether it acts on each body; it does on those beyond the list.
    bodies: Arc<[bool]>,
    found_on: Option<u64>,
    contacts: Vec<Contact>,
    assembler: Assembler,
}

#[derive(Clone, Copy, Debug)]
struct Contact {
    vertex: u32,
    position: DVec3,
    gap: f64,
    energy: Derivatives,
}

impl<const D: usize> HalfSpace<D> {
    /// The half-space `x · normal ≥ d`, which acts within `range`. The normal need not be unit.
    ///
    /// # Errors
    /// Fails unless all are finite, the normal is not zero and the range is positive.
    pub fn new(normal: impl Into<[f64; D]>, d: f64, range: f64) -> Result<Self, ContactError> {
        let normal = lift(normal.into());
        let length = positive("the length of the normal", normal.length())?;
        Ok(Self {
            normal: normal / length,
            offset: require(d.is_finite(), "d", "finite", d)? / length,
            range: positive("range", range)?,
            barrier: Arc::new(NormalizedClampedLog),
            bodies: Arc::default(),
            found_on: None,
            contacts: Vec::new(),
            assembler: Assembler::default(),
        })
    }

    /// Replaces the normalised clamped log. The barrier is called with the gap, not its square.
    #[must_use]
    pub fn with_barrier(self, barrier: Arc<dyn Barrier>) -> Self {
        Self { barrier, ..self }
    }

    /// Lets the bodies whose entry is false pass.
    #[must_use]
    pub fn with_bodies(self, bodies: Vec<bool>) -> Self {
        Self {
            bodies: bodies.into(),
            ..self
        }
    }

    /// `(vertex, gap)` for each vertex on which it acts.
    fn gaps<'a>(
        &self,
        mesh: &'a CollisionMesh<D>,
        positions: &'a [[f64; D]],
    ) -> impl Iterator<Item = (u32, f64)> + use<'a, D> {
        let (normal, offset, bodies) = (self.normal, self.offset, Arc::clone(&self.bodies));
        (0..positions.len())
            .filter(move |&vertex| {
                !mesh.obstacles()[vertex]
                    && bodies.get(mesh.bodies()[vertex] as usize) != Some(&false)
            })
            .map(move |vertex| {
                let half_thickness = mesh.half_thicknesses()[mesh.bodies()[vertex] as usize];
                (
                    vertex as u32,
                    lift(positions[vertex]).dot(normal) - offset - half_thickness,
                )
            })
    }

    /// Each contact with the force on it along the normal.
    fn forces(
        &self,
        mesh: &CollisionMesh<D>,
        stiffness: f64,
    ) -> Result<impl Iterator<Item = (&Contact, f64)>, ContactError> {
        let touching = self.contacts.iter().find(|contact| contact.gap <= 0.0);
        check_differentiable(mesh, self.found_on, touching.map(|contact| contact.vertex))?;
        not_negative("stiffness", stiffness)?;
        Ok(self
            .contacts
            .iter()
            .map(move |contact| (contact, -stiffness * contact.energy.first)))
    }
}

impl<const D: usize> ContactModel<D> for HalfSpace<D> {
    fn name(&self) -> &str {
        "half-space"
    }

    fn range(&self) -> f64 {
        self.range
    }

    fn update(
        &mut self,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
        _: &Candidates,
    ) -> Result<f64, ContactError> {
        check_points("positions", positions, mesh.vertex_count())?;
        self.found_on = None;
        self.contacts.clear();
        for (vertex, gap) in self
            .gaps(mesh, positions)
            .filter(|&(_, gap)| gap < self.range)
        {
            self.contacts.push(Contact {
                vertex,
                position: lift(positions[vertex as usize]),
                gap,
                energy: Derivatives::default(),
            });
        }
        evaluate_barrier(
            &*self.barrier,
            self.range,
            &mut self.contacts,
            |contact| contact.gap,
            |contact, b| {
                let area = contact_area(mesh, contact.vertex, self.range);
                contact.energy = Derivatives::new(area * b.value, area * b.first, area * b.second);
            },
        )?;
        self.found_on = Some(mesh.id());
        Ok(self.contacts.iter().fold(0.0, |sum, contact| {
            sum + if contact.gap > 0.0 {
                contact.energy.value
            } else {
                f64::INFINITY
            }
        }))
    }

    fn least_gap(&self) -> f64 {
        self.contacts
            .iter()
            .fold(f64::INFINITY, |least, contact| least.min(contact.gap))
    }

    fn add_gradient(
        &mut self,
        mesh: &CollisionMesh<D>,
        stiffness: f64,
        gradient: &mut [[f64; D]],
    ) -> Result<(), ContactError> {
        check_length("gradient", gradient.len(), mesh.vertex_count())?;
        self.forces(mesh, stiffness)?.for_each(|(contact, force)| {
            accumulate(&mut gradient[contact.vertex as usize], self.normal * -force)
        });
        Ok(())
    }

    fn hessian(
        &mut self,
        mesh: &CollisionMesh<D>,
        stiffness: f64,
        projection: Projection,
        hessian: &mut BlockMatrix<D>,
    ) -> Result<(), ContactError> {
        drop(self.forces(mesh, stiffness)?);
        self.assembler.stencils.clear();
        self.contacts
            .iter()
            .for_each(|contact| self.assembler.stencils.push([contact.vertex]));
        let (contacts, along_normal) = (&self.contacts, outer(self.normal, self.normal));
        self.assembler.assemble(
            mesh.vertex_count(),
            Projection::None,
            &|index, local| {
                let contact = &contacts[index];
                local.add_weighted(
                    &[(contact.vertex, 1.0)],
                    along_normal * (stiffness * projection.apply(contact.energy.second)),
                );
            },
            hessian,
        );
        Ok(())
    }

    fn add_body_forces(
        &mut self,
        mesh: &CollisionMesh<D>,
        stiffness: f64,
        forces: &mut BodyForces,
    ) -> Result<(), ContactError> {
        for (contact, force) in self.forces(mesh, stiffness)? {
            forces.add(
                mesh.bodies()[contact.vertex as usize],
                None,
                contact.position.to_array(),
                (self.normal * force).to_array(),
            );
        }
        Ok(())
    }

    fn add_normal_loads(
        &mut self,
        mesh: &CollisionMesh<D>,
        stiffness: f64,
        loads: &mut NormalLoads,
    ) -> Result<(), ContactError> {
        self.forces(mesh, stiffness)?.for_each(|(contact, force)| {
            loads.push([(contact.vertex, 1.0)], self.normal.to_array(), force)
        });
        Ok(())
    }

    fn flat_pressure(&self, gap: f64, _vertex_area: f64) -> f64 {
        -self.barrier.first_derivative(gap, self.range)
    }

    fn safe_step(
        &self,
        mesh: &CollisionMesh<D>,
        start: &[[f64; D]],
        end: &[[f64; D]],
    ) -> Result<f64, ContactError> {
        check_points("start", start, mesh.vertex_count())?;
        check_points("end", end, mesh.vertex_count())?;
        self.gaps(mesh, start).zip(self.gaps(mesh, end)).try_fold(
            1.0,
            |step: f64, ((vertex, before), (_, after))| {
                if before <= 0.0 {
                    return Err(ContactError::Touching { vertex });
                }
                Ok(if after < before {
                    step.min(STEP_SHARE * before / (before - after))
                } else {
                    step
                })
            },
        )
    }
}
