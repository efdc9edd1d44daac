//! Contact as Newton's method sees it: the chosen model and the planes, each with its own stiffness.

mod friction;
mod start;
mod stiffness;
mod swept;
mod term;

use contact_math::{BlockMatrix, Projection};
use contact_mesh::CollisionMesh;
use contact_model::{BodyForces, ContactModel, HalfSpace};
use deformable_model::{ForceTable, Model, Source};
use glam::{DMat3, DVec3};

pub(crate) use friction::Frictions;
pub use start::default_range;
pub(crate) use start::{place, shift};
use swept::Nearby;
pub(crate) use term::Contact;

use deformable_system::Dofs;
use deformable_system::Failure;
use deformable_system::Hessian;

struct Barrier {
    model: Box<dyn ContactModel<3>>,
    /// Its index, if it is a plane.
    plane: Option<usize>,
    stiffness: f64,
    /// At unit stiffness.
    energy: f64,
    /// The least fraction of the range when the stiffness was last raised in this step, and the stiffness before.
    raised: Option<(f64, f64)>,
}

pub(crate) struct Contacts {
    pub(crate) mesh: CollisionMesh,
    /// The node of each vertex of the mesh.
    pub(crate) vertices: Vec<u32>,
    /// The model between surfaces, then the planes.
    barriers: Vec<Barrier>,
    /// Stiffness rises to keep gaps above this fraction of the range; 0 if the stiffness is given.
    wanted_gap: f64,
    nearby: Nearby,
    /// Of the mesh's vertices at the last update.
    points: Vec<[f64; 3]>,
    pub(crate) gradient: Vec<[f64; 3]>,
    hessian: BlockMatrix,
}

impl Contacts {
    pub(crate) fn new(
        model: &Model,
        contact: Box<dyn ContactModel<3>>,
        stiffness: Option<f64>,
    ) -> Result<Self, Failure> {
        let (surface, range) = (model.surface(), contact.range());
        let nearby = Nearby::new(&surface.mesh, contact.search(&surface.mesh));
        let mut models = vec![(contact, None)];
        for (index, plane) in model.planes().iter().enumerate() {
            models.push((
                Box::new(HalfSpace::new(plane.normal, plane.d, range)?),
                Some(index),
            ));
        }
        let pressure = stiffness::first_pressure(model, range);
        let barrier = |(model, plane): (Box<dyn ContactModel<3>>, Option<usize>)| {
            let suggested = model.suggested_stiffness(&surface.mesh, pressure)?;
            let stiffness = stiffness.filter(|_| plane.is_none()).unwrap_or(suggested);
            Ok(Barrier {
                model,
                plane,
                stiffness,
                energy: 0.0,
                raised: None,
            })
        };
        Ok(Self {
            barriers: models
                .into_iter()
                .map(barrier)
                .collect::<Result<_, Failure>>()?,
            wanted_gap: if stiffness.is_some() {
                0.0
            } else {
                stiffness::WANTED_GAP
            },
            mesh: surface.mesh,
            vertices: surface.vertices,
            nearby,
            points: Vec::new(),
            gradient: Vec::new(),
            hessian: BlockMatrix::default(),
        })
    }

    pub(crate) fn range(&self) -> f64 {
        self.barriers[0].model.range()
    }

    pub(crate) fn has_candidates(&self) -> bool {
        !self.nearby.boxes.is_empty()
    }

    /// Drops whatever depends on earlier positions.
    pub(crate) fn forget(&mut self) {
        self.nearby.forget();
    }

    /// The mesh's part of a list over nodes.
    pub(crate) fn gather(&self, list: &[DVec3]) -> Vec<[f64; 3]> {
        self.vertices
            .iter()
            .map(|&vertex| list[vertex as usize].into())
            .collect()
    }

    /// Finds the contacts at `nodes`.
    pub(crate) fn update(&mut self, nodes: &[DVec3]) -> Result<(), Failure> {
        self.points = self.gather(nodes);
        self.nearby.cover(&self.mesh, &self.points, &self.points)?;
        for barrier in &mut self.barriers {
            barrier.energy =
                barrier
                    .model
                    .update(&self.mesh, &self.points, &self.nearby.candidates)?;
            if barrier.energy.is_nan() {
                return Err(not_finite(barrier));
            }
        }
        Ok(())
    }

    /// In joules.
    pub(crate) fn energy(&self) -> f64 {
        self.barriers
            .iter()
            .map(|barrier| barrier.stiffness * barrier.energy)
            .sum()
    }

    /// In metres; infinite if nothing is in range.
    pub(crate) fn least_gap(&self) -> f64 {
        self.barriers
            .iter()
            .map(|barrier| barrier.model.least_gap())
            .fold(f64::INFINITY, f64::min)
    }

    /// The same as a fraction of the range.
    pub(crate) fn relative_gap(&self) -> f64 {
        self.barriers
            .iter()
            .map(|barrier| barrier.model.least_share())
            .fold(f64::INFINITY, f64::min)
    }

    /// Fills `gradient`.
    pub(crate) fn differentiate(&mut self) -> Result<(), Failure> {
        self.gradient.clear();
        self.gradient.resize(self.vertices.len(), [0.0; 3]);
        for barrier in &mut self.barriers {
            barrier
                .model
                .add_gradient(&self.mesh, barrier.stiffness, &mut self.gradient)?;
            if !self.gradient.as_flattened().iter().all(|x| x.is_finite()) {
                return Err(not_finite(barrier));
            }
        }
        Ok(())
    }

    pub(crate) fn add_hessian(
        &mut self,
        dofs: &Dofs,
        at: &[DVec3],
        hessian: &mut Hessian,
    ) -> Result<(), Failure> {
        for barrier in &mut self.barriers {
            if barrier.model.least_gap().is_finite() {
                barrier.model.hessian(
                    &self.mesh,
                    barrier.stiffness,
                    Projection::Clamp,
                    &mut self.hessian,
                )?;
                add_blocks(&self.hessian, &self.vertices, dofs, at, hessian);
            }
        }
        Ok(())
    }

    pub(crate) fn add_rows(
        &mut self,
        model: &Model,
        table: &mut ForceTable,
    ) -> Result<(), Failure> {
        for barrier in &mut self.barriers {
            if barrier.plane.is_some() || model.bodies().len() > 1 {
                let mut forces = BodyForces::default();
                barrier
                    .model
                    .add_body_forces(&self.mesh, barrier.stiffness, &mut forces)?;
                add_body_rows(&forces, barrier.plane, table);
            }
        }
        Ok(())
    }
}

fn not_finite(barrier: &Barrier) -> Failure {
    Failure::Fatal(format!(
        "the contact model {} returned a value that is not finite",
        barrier.model.name()
    ))
}

fn add_blocks(
    blocks: &BlockMatrix,
    vertices: &[u32],
    dofs: &Dofs,
    at: &[DVec3],
    hessian: &mut Hessian,
) {
    for (row, column, block) in blocks.blocks() {
        let pair = [vertices[row as usize], vertices[column as usize]];
        dofs.add_block(
            at,
            pair,
            DMat3::from_cols_array_2d(&block).transpose(),
            hessian,
        );
    }
}

/// What lies outside the mesh is `plane`, or else part of a plugin's model and counted as the body's own.
fn source_of(body: u32, other: Option<u32>, plane: Option<usize>) -> Source {
    plane.map_or(Source::Body(other.unwrap_or(body) as usize), Source::Plane)
}

fn add_body_rows(forces: &BodyForces, plane: Option<usize>, table: &mut ForceTable) {
    for row in forces.iter() {
        let source = source_of(row.body, row.source, plane);
        table.add(row.body as usize, source, row.force, row.torque);
    }
}
