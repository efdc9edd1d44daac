//! A validated scene, with all bodies in one numbering.

mod anchor;
mod attachments;
mod build;
mod cavity;
mod instant;
mod joints;
mod loads;
mod pairs;
mod pins;
mod rigid;
mod round;
mod surface;
mod tetrahedron;

use std::collections::BTreeMap;
use std::ops::Range;

use glam::DVec3;

pub use anchor::Anchor;
pub use attachments::{Attachment, Binding};
pub use cavity::{Cavity, Rim};
pub use joints::Overlap;
pub use loads::AppliedLoad;
pub use pins::HeldPin;
pub use rigid::{RigidBody, RigidState};
pub use round::Round;
pub use surface::{Core, Surface};
pub use tetrahedron::{Tetrahedron, measure};

use crate::frame::Source;
use crate::kind::BodyKind;
use crate::material::Material;
use crate::quadratic::QuadraticTetrahedron;
use crate::rest::RodFrames;
use crate::scene::{Plane, Scene};
use crate::state::State;

/// Where one body lies in the lists of a [`Model`], and its totals at rest.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BodyLayout {
    /// Its vertices, in the order of its mesh.
    pub vertices: Range<usize>,
    /// Into [`Model::tetrahedra`].
    pub tetrahedra: Range<usize>,
    /// Into [`Model::quadratic_tetrahedra`].
    pub quadratic: Range<usize>,
    /// Into [`Model::quadratic_faces`].
    pub quadratic_faces: Range<usize>,
    /// Into [`Model::triangles`].
    pub triangles: Range<usize>,
    /// Into [`Model::segments`].
    pub segments: Range<usize>,
    /// Into [`Model::materials`]: its own, then those of its parts.
    pub materials: Range<usize>,
    /// For each element of its kind (tetrahedron, shell triangle, rod segment or particle), an
    /// index into [`Model::materials`].
    pub element_materials: Vec<u32>,
    /// In kilograms; 0 for an obstacle.
    pub mass: f64,
    /// The diagonal of its bounding box, thickness included, in metres.
    pub size: f64,
    /// How far its surface lies from its mesh, in metres: the largest over its materials.
    pub half_thickness: f64,
}

/// A checked [`Scene`] with its rest data. Bodies follow each other in every list, and all indices
/// are into these lists.
#[derive(Clone, Debug, Default)]
pub struct Model {
    scene: Scene,
    bodies: Vec<BodyLayout>,
    rest: Vec<[f64; 3]>,
    start: Vec<[f64; 3]>,
    masses: Vec<f64>,
    air_drag: Vec<f64>,
    vertex_bodies: Vec<u32>,
    used: Vec<bool>,
    held: Vec<[bool; 3]>,
    materials: Vec<Material>,
    tetrahedra: Vec<Tetrahedron>,
    quadratic: Vec<QuadraticTetrahedron>,
    quadratic_faces: Vec<[u32; 6]>,
    triangles: Vec<[u32; 3]>,
    segments: Vec<[u32; 2]>,
    pins: Vec<HeldPin>,
    attachments: Vec<Attachment>,
    rigid_bodies: Vec<RigidBody>,
    loads: Vec<AppliedLoad>,
    /// The friction and the restitution of each [`Pair`](crate::Pair).
    pairs: BTreeMap<(usize, Source), [Option<f64>; 2]>,
    overlaps: Vec<Overlap>,
    twisting_rods: Vec<(usize, RodFrames)>,
    notes: Vec<String>,
}

impl Model {
    /// The description, for names, kinds, gravity and each body's own mesh.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// One for each body of the scene.
    pub fn bodies(&self) -> &[BodyLayout] {
        &self.bodies
    }

    /// The stress-free positions, in metres.
    pub fn rest_positions(&self) -> &[[f64; 3]] {
        &self.rest
    }

    /// Those at time 0.
    pub fn start_positions(&self) -> &[[f64; 3]] {
        &self.start
    }

    /// Lumped masses in kilograms; 0 for obstacles and for vertices that no element uses.
    pub fn masses(&self) -> &[f64] {
        &self.masses
    }

    /// The body of each vertex.
    pub fn vertex_bodies(&self) -> &[u32] {
        &self.vertex_bodies
    }

    /// The materials of all bodies and parts.
    pub fn materials(&self) -> &[Material] {
        &self.materials
    }

    /// The elements of the solids that are quadratic.
    pub fn quadratic_tetrahedra(&self) -> &[QuadraticTetrahedron] {
        &self.quadratic
    }

    /// Their outer faces: three corners, then the middles of the sides that leave each.
    pub fn quadratic_faces(&self) -> &[[u32; 6]] {
        &self.quadratic_faces
    }

    /// If `body` was made quadratic, the mass that each of its earlier vertices stands for. A field whose
    /// constants are per vertex acts on those alone.
    pub fn field_masses(&self, body: usize) -> Option<Vec<f64>> {
        let (layout, added) = (&self.bodies[body], self.scene.bodies[body].edge_nodes);
        (added > 0).then(|| {
            let mut masses = vec![0.0; layout.vertices.len() - added];
            for element in &self.quadratic[layout.quadratic.clone()] {
                let volume: f64 = element.nodal_volumes(&self.rest).iter().sum();
                for &corner in &element.nodes[..4] {
                    masses[corner as usize - layout.vertices.start] +=
                        self.materials[element.material as usize].density * volume / 4.0;
                }
            }
            masses
        })
    }

    /// The elements of all solids, upright; of a quadratic one, their linear pieces.
    pub fn tetrahedra(&self) -> &[Tetrahedron] {
        &self.tetrahedra
    }

    /// All surfaces: the outward boundary of solids, and the triangles of other bodies.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The segments of rods and obstacles.
    pub fn segments(&self) -> &[[u32; 2]] {
        &self.segments
    }

    /// The half-spaces, with unit normals.
    pub fn planes(&self) -> &[Plane] {
        &self.scene.planes
    }

    /// Each vertex's air drag in 1/s: the mean by mass over its elements.
    pub fn air_drag(&self) -> &[f64] {
        &self.air_drag
    }

    /// Whether each vertex is a particle or part of a cell. The others take no part in contact.
    pub fn used_vertices(&self) -> &[bool] {
        &self.used
    }

    /// The Dirichlet coordinates, which [`Self::prescribe`] sets: those of pins, obstacles and unused
    /// vertices.
    pub fn held_axes(&self) -> &[[bool; 3]] {
        &self.held
    }

    /// The pins of all bodies.
    pub fn pins(&self) -> &[HeldPin] {
        &self.pins
    }

    /// The pins that bind to another body.
    pub fn attachments(&self) -> &[Attachment] {
        &self.attachments
    }

    /// Where joined bodies have no contact.
    pub fn overlaps(&self) -> &[Overlap] {
        &self.overlaps
    }

    /// The rods whose twist matters, each with its frames in its own numbering.
    pub fn twisting_rods(&self) -> &[(usize, RodFrames)] {
        &self.twisting_rods
    }

    /// The free rigid bodies, in the order of the scene.
    pub fn rigid_bodies(&self) -> &[RigidBody] {
        &self.rigid_bodies
    }

    /// Body number `body`, if it is a free rigid one.
    pub fn rigid_body(&self, body: usize) -> Option<&RigidBody> {
        let place = self
            .rigid_bodies
            .binary_search_by_key(&body, |rigid| rigid.body);
        place.ok().map(|place| &self.rigid_bodies[place])
    }

    /// The loads of all bodies.
    pub fn loads(&self) -> &[AppliedLoad] {
        &self.loads
    }

    /// Each force field's index, once with each body that it acts on.
    pub fn field_targets(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        let fields = self.scene.fields.iter().enumerate();
        fields.flat_map(move |(index, field)| {
            let acts_on = move |body: &usize| match &field.bodies {
                Some(bodies) => bodies.contains(body),
                None => self.scene.bodies[*body].kind != BodyKind::Obstacle,
            };
            (0..self.bodies.len())
                .filter(acts_on)
                .map(move |body| (index, body))
        })
    }

    /// The repairs made while building, in words.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The name of `source`, or nothing if the model has none for it.
    pub fn source_name(&self, source: Source) -> &str {
        let name = match source {
            Source::Body(body) => self.scene.bodies.get(body).map(|body| &body.name),
            Source::Plane(plane) => self.scene.planes.get(plane).map(|plane| &plane.name),
            Source::Pin(pin) => self.pins.get(pin).map(|pin| &pin.name),
            Source::Field(field) => self.scene.fields.get(field).map(|field| &field.name),
            Source::Joint(joint) => self.scene.joints.get(joint).map(|joint| &joint.name),
            Source::Cable(cable) => self.scene.cables.get(cable).map(|cable| &cable.name),
            Source::Load(load) => self.loads.get(load).map(|load| &load.name),
            _ => None,
        };
        name.map_or("", String::as_str)
    }

    /// One warning for all bodies that were moved by `shifts` to open gaps, if any was.
    pub fn describe_shifts(&self, shifts: &[[f64; 3]], when: &str) -> Option<String> {
        let moved = || (self.scene.bodies.iter().zip(shifts)).filter(|entry| *entry.1 != [0.0; 3]);
        let length = |shift: &[f64; 3]| DVec3::from(*shift).length();
        let (body, [x, y, z]) = moved().max_by(|a, b| length(a.1).total_cmp(&length(b.1)))?;
        let farthest = format!(
            "body {:?} was moved by [{x:.2e}, {y:.2e}, {z:.2e}] m",
            body.name
        );
        Some(match moved().count() {
            1 => format!("{farthest} {when}, to open a gap for contact"),
            count => format!(
                "{count} bodies were moved {when}, to open gaps for contact; {farthest}, and none farther"
            ),
        })
    }

    /// The state at time 0. Held coordinates start at rest.
    pub fn start_state(&self) -> State {
        let mut velocities = Vec::with_capacity(self.start.len());
        for (index, (body, layout)) in self.scene.bodies.iter().zip(&self.bodies).enumerate() {
            let centre = self.start_centre(index);
            velocities.extend(layout.vertices.clone().map(|vertex| {
                let arm = DVec3::from(self.start[vertex]) - centre;
                let velocity = DVec3::from(body.velocity) + DVec3::from(body.spin).cross(arm);
                let held = self.held[vertex].map(|held| held && body.kind != BodyKind::Rigid);
                std::array::from_fn(|k| if held[k] { 0.0 } else { velocity[k] })
            }));
        }
        State {
            positions: self.start.clone(),
            velocities,
            ..State::default()
        }
    }

    /// A body's centre of mass at the start.
    fn start_centre(&self, body: usize) -> DVec3 {
        if let Some(rigid) = self.rigid_body(body) {
            return rigid.centre.into();
        }
        let layout = &self.bodies[body];
        let moment = |vertex: usize| DVec3::from(self.start[vertex]) * self.masses[vertex];
        layout.vertices.clone().map(moment).sum::<DVec3>() / layout.mass.max(f64::MIN_POSITIVE)
    }
}
