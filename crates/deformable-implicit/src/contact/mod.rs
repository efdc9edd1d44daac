//! Contact as Newton's method sees it: the chosen model and the planes, each with its own stiffness.

mod friction;
mod ranges;
mod start;
mod stiffness;
mod swept;
mod term;

use contact_detect::{Candidates, Pair, Search};
use contact_math::{BlockMatrix, Projection};
use contact_mesh::CollisionMesh;
use contact_model::{BodyForces, ContactModel, HalfSpace};
use deformable_model::{ForceTable, Model, Source, Surface};
use glam::{DMat3, DVec3};

pub(crate) use friction::Frictions;
use ranges::Classes;
pub use ranges::default_range;
pub(crate) use start::{overlapping_attachments, place, shift};
use swept::Nearby;
pub(crate) use term::Contact;

use deformable_system::Dofs;
use deformable_system::Failure;
use deformable_system::Hessian;

/// Makes a contact model for a range in metres, or says why it cannot.
pub type ModelFactory<'a> = &'a dyn Fn(f64) -> Result<Box<dyn ContactModel<3>>, String>;

/// What keeps surfaces apart.
pub enum ContactMethod<'a> {
    /// Forces at the true surfaces, and friction that sticks without creep.
    Multipliers,
    /// A barrier, whose range is also that of the planes.
    Barrier(Box<dyn ContactModel<3>>),
    /// Barriers whose range and stiffness suit each pair of bodies.
    BarrierByPair(ModelFactory<'a>),
}

impl std::fmt::Debug for ContactMethod<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("ContactMethod")
            .finish_non_exhaustive()
    }
}

struct Barrier {
    model: Box<dyn ContactModel<3>>,
    /// That of the pairs on which it acts.
    class: usize,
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
    /// The node of each vertex of the mesh. That of an exact sphere is its centre.
    pub(crate) vertices: Vec<u32>,
    /// The ends of capsules lie only this share of the way from the node of their centre to their own: `(vertex, centre, share)`.
    insets: Vec<(usize, usize, f64)>,
    /// For each class, the model between surfaces and then the planes; none where multipliers act.
    barriers: Vec<Barrier>,
    classes: Classes,
    /// Whether one barrier was given for all pairs.
    pub(crate) has_one_range: bool,
    /// The widest.
    range: f64,
    /// What bodies placed flush are moved apart by.
    first_gap: f64,
    /// Stiffness rises to keep gaps above this fraction of the range; 0 if the stiffness is given.
    wanted_gap: f64,
    nearby: Nearby,
    /// Of the mesh's vertices at the last update.
    points: Vec<[f64; 3]>,
    pub(crate) gradient: Vec<[f64; 3]>,
    hessian: BlockMatrix,
}

impl Contacts {
    /// With one barrier for all pairs.
    pub(crate) fn new(
        model: &Model,
        contact: Box<dyn ContactModel<3>>,
        stiffness: Option<f64>,
    ) -> Result<Self, Failure> {
        let classes = Classes::single(model, contact.range());
        let contacts = Self::of_classes(model, model.surface(), classes, vec![contact], stiffness)?;
        Ok(Self {
            has_one_range: true,
            ..contacts
        })
    }

    pub(crate) fn by_pair(
        model: &Model,
        factory: ModelFactory,
        stiffness: Option<f64>,
    ) -> Result<Self, Failure> {
        let surface = model.surface();
        let start: Vec<_> = surface
            .vertices
            .iter()
            .map(|&vertex| model.start_positions()[vertex as usize])
            .collect();
        let classes = Classes::by_pair(model, &surface.mesh, &start);
        let models = classes
            .ranges
            .iter()
            .map(|&range| factory(range).map_err(Failure::Fatal))
            .collect::<Result<_, _>>()?;
        Self::of_classes(model, surface, classes, models, stiffness)
    }

    fn of_classes(
        model: &Model,
        surface: Surface,
        classes: Classes,
        models: Vec<Box<dyn ContactModel<3>>>,
        stiffness: Option<f64>,
    ) -> Result<Self, Failure> {
        let widest = models.last().expect("there is a class");
        let (nearby, range) = (
            Nearby::new(&surface.mesh, widest.search(&surface.mesh)),
            widest.range(),
        );
        let mut barriers = Vec::new();
        for (class, contact) in models.into_iter().enumerate() {
            let range = contact.range();
            let mut parts = vec![(contact, None)];
            for (index, plane) in model.planes().iter().enumerate() {
                let bodies = (0..model.bodies().len())
                    .map(|body| classes.of(body, Source::Plane(index)) == class);
                let half_space =
                    HalfSpace::new(plane.normal, plane.d, range)?.with_bodies(bodies.collect());
                parts.push((Box::new(half_space), Some(index)));
            }
            let pressure = stiffness::first_pressure(model, range);
            for (model, plane) in parts {
                let suggested = model.suggested_stiffness(&surface.mesh, pressure)?;
                let stiffness = stiffness.filter(|_| plane.is_none()).unwrap_or(suggested);
                barriers.push(Barrier {
                    model,
                    class,
                    plane,
                    stiffness,
                    energy: 0.0,
                    raised: None,
                });
            }
        }
        Ok(Self {
            barriers,
            first_gap: start::FIRST_GAP * classes.flush,
            classes,
            has_one_range: false,
            insets: Vec::new(),
            wanted_gap: if stiffness.is_some() {
                0.0
            } else {
                stiffness::WANTED_GAP
            },
            mesh: surface.mesh,
            vertices: surface.vertices,
            range,
            nearby,
            points: Vec::new(),
            gradient: Vec::new(),
            hessian: BlockMatrix::default(),
        })
    }

    /// The surfaces alone, for multipliers that hold each body's `gaps`. Spheres and capsules are exact.
    pub(crate) fn without_barriers(
        model: &Model,
        dofs: &Dofs,
        gaps: &[f64],
        overlapping: &[bool],
    ) -> Self {
        let (
            Surface {
                mesh, mut vertices, ..
            },
            mut insets,
        ) = (model.surface_with_cores(overlapping), Vec::new());
        for core in (0..model.bodies().len()).filter_map(|body| model.core(body)) {
            let centre = dofs.rigid(model, core.body).expect("it is rigid").centre;
            let first = mesh
                .bodies()
                .partition_point(|&body| (body as usize) < core.body);
            if core.reach == 0.0 {
                vertices[first] = centre as u32;
            } else {
                insets.extend([first, first + 1].map(|vertex| (vertex, centre, core.reach)));
            }
        }
        let moving = model
            .bodies()
            .iter()
            .zip(gaps)
            .filter(|(body, _)| body.mass > 0.0);
        let thickest = model
            .bodies()
            .iter()
            .fold(0.0, |most, body| body.half_thickness.max(most));
        let range = moving.fold(f64::MIN_POSITIVE, |most, (body, gap)| {
            most.max(1.25 * gap + 0.25 * (body.half_thickness + thickest))
        });
        Self {
            nearby: Nearby::new(&mesh, Search::new(range)),
            mesh,
            vertices,
            barriers: Vec::new(),
            insets,
            classes: Classes::single(model, range),
            has_one_range: false,
            range,
            first_gap: gaps.iter().copied().fold(f64::INFINITY, f64::min),
            wanted_gap: 0.0,
            points: Vec::new(),
            gradient: Vec::new(),
            hessian: BlockMatrix::default(),
        }
    }

    pub(crate) fn has_barriers(&self) -> bool {
        !self.barriers.is_empty()
    }

    pub(crate) fn range(&self) -> f64 {
        self.range
    }

    pub(crate) fn narrowest_range(&self) -> f64 {
        self.classes.ranges[0]
    }

    pub(crate) fn mean_edge(&self) -> f64 {
        self.nearby.mean_edge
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
        let mut points: Vec<DVec3> = self
            .vertices
            .iter()
            .map(|&vertex| list[vertex as usize])
            .collect();
        for &(vertex, centre, share) in &self.insets {
            points[vertex] = list[centre].lerp(points[vertex], share);
        }
        bytemuck::cast_vec(points)
    }

    /// Finds the contacts at `nodes`.
    pub(crate) fn update(&mut self, nodes: &[DVec3]) -> Result<(), Failure> {
        if !self.has_barriers() {
            return Ok(());
        }
        self.points = self.gather(nodes);
        self.nearby.cover(&self.mesh, &self.points, &self.points)?;
        let mut own = Candidates::default();
        for barrier in &mut self.barriers {
            let mut candidates = &self.nearby.candidates;
            if self.classes.ranges.len() > 1 && barrier.plane.is_none() {
                own.clone_from(candidates);
                own.retain(|pair: Pair| {
                    let [a, b] = pair
                        .vertices(&self.mesh)
                        .map(|cell| self.mesh.bodies()[cell[0] as usize] as usize);
                    self.classes.of(a, Source::Body(b)) == barrier.class
                });
                candidates = &own;
            }
            barrier.energy = barrier.model.update(&self.mesh, &self.points, candidates)?;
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
