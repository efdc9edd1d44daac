//! The state of all particles on the card, and its way there and back.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use deformable_model::internal::Details;
use deformable_model::{Model, State};
use deformable_xpbd::internal::{Deformable, TILTS, drag_factor};
use glam::{DVec3, Vec3};
use wgpu::Buffer;

use crate::card::{Card, Result};
use crate::grid::Grid;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Node {
    cell: [i32; 3],
    held: u32,
    offset: [f32; 3],
    weight: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Start {
    offset: [f32; 3],
    radius: f32,
}

/// A deformable body among the nodes.
pub(crate) struct Object {
    pub(crate) source: Deformable,
    pub(crate) nodes: Range<usize>,
}

impl Object {
    /// `φ`.
    pub(crate) fn drag_factor(&self, substep: f64) -> f64 {
        drag_factor(self.source.drag, substep)
    }
}

/// Between the model's vertices and the card's nodes, which lie body by body in patches.
pub(crate) struct Numbering {
    pub(crate) objects: Vec<Object>,
    pub(crate) vertex_of: Vec<usize>,
    /// Meaningless for obstacles.
    pub(crate) node_of: Vec<u32>,
}

impl Numbering {
    pub(crate) fn new(model: &Model, bodies: Vec<Deformable>) -> Self {
        let (mut objects, mut vertex_of) = (Vec::new(), Vec::new());
        for source in bodies {
            let (first, vertices) = (vertex_of.len(), &model.bodies()[source.body].vertices);
            vertex_of.extend((source.particle_of.iter()).map(|&own| vertices.start + own as usize));
            objects.push(Object {
                source,
                nodes: first..vertex_of.len(),
            });
        }
        let mut node_of = vec![0; model.masses().len()];
        (0..)
            .zip(&vertex_of)
            .for_each(|(node, &vertex)| node_of[vertex] = node);
        Self {
            objects,
            vertex_of,
            node_of,
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.vertex_of.len()
    }

    /// Each vertex of an object, in the order of its nodes.
    pub(crate) fn vertices(&self, object: &Object) -> impl Iterator<Item = usize> {
        self.vertex_of[object.nodes.clone()].iter().copied()
    }
}

/// Positions and velocities at one instant.
pub(crate) struct Instant {
    pub(crate) nodes: Buffer,
    pub(crate) starts: Buffer,
    /// For each object.
    pub(crate) tilts: Vec<Buffer>,
}

fn narrow(vector: DVec3) -> [f32; 3] {
    vector.as_vec3().into()
}

pub(crate) fn widen(vector: [f32; 3]) -> DVec3 {
    Vec3::from(vector).as_dvec3()
}

impl Instant {
    pub(crate) fn new(card: &Card, numbering: &Numbering) -> Result<Self> {
        let tilts = |object: &Object| card.zeros::<[f32; 2]>(object.source.tilt_count());
        Ok(Self {
            nodes: card.zeros::<Node>(numbering.count())?,
            starts: card.zeros::<Start>(numbering.count())?,
            tilts: numbering.objects.iter().map(tilts).collect::<Result<_>>()?,
        })
    }

    pub(crate) fn copy_to(&self, other: &Self, encoder: &mut wgpu::CommandEncoder) {
        let [from, to] = [self, other].map(|own| own.tilts.iter().chain([&own.nodes, &own.starts]));
        for (from, to) in from.zip(to) {
            encoder.copy_buffer_to_buffer(from, 0, to, 0, None);
        }
    }

    /// Velocities become the displacements of a substep that ends at `state`.
    pub(crate) fn upload(
        &self,
        card: &Card,
        (model, numbering): (&Model, &Numbering),
        (grid, substep): (Grid, f64),
        state: &State,
    ) {
        let (mut nodes, mut starts) = (Vec::new(), Vec::new());
        let mut tilts = state.extra[TILTS].as_chunks::<2>().0.iter();
        for (object, buffer) in numbering.objects.iter().zip(&self.tilts) {
            let (source, factor) = (&object.source, object.drag_factor(substep));
            for (own, vertex) in numbering.vertices(object).enumerate() {
                let (cell, offset) = grid.split(state.positions[vertex].into());
                let [x, y, z] = model.held_axes()[vertex].map(u32::from);
                nodes.push(Node {
                    cell,
                    held: x | y << 1 | z << 2,
                    offset: narrow(offset),
                    weight: (source.inverse_masses[own] * factor) as f32,
                });
                starts.push(Start {
                    offset: narrow(offset - DVec3::from(state.velocities[vertex]) * substep),
                    radius: source.radii[own] as f32,
                });
            }
            let own: Vec<_> = (tilts.by_ref().take(source.tilt_count()))
                .map(|&[angle, rate]| [angle - rate * substep, rate * substep].map(|x| x as f32))
                .collect();
            card.write(buffer, &own);
        }
        card.write(&self.nodes, &nodes);
        card.write(&self.starts, &starts);
    }

    /// Obstacles are left at zero.
    pub(crate) fn download(
        &self,
        card: &Card,
        numbering: &Numbering,
        (grid, substep): (Grid, f64),
        time: f64,
    ) -> Result<State> {
        let mut state = State::default();
        state.time = time;
        state.positions = vec![[0.0; 3]; numbering.node_of.len()];
        state.velocities.clone_from(&state.positions);
        let nodes = card.read::<Node>(&self.nodes, numbering.count())?;
        let starts = card.read::<Start>(&self.starts, numbering.count())?;
        for ((&vertex, node), start) in numbering.vertex_of.iter().zip(nodes).zip(starts) {
            let offset = widen(node.offset);
            state.positions[vertex] = grid.join(node.cell, offset).into();
            state.velocities[vertex] = ((offset - widen(start.offset)) / substep).into();
        }
        let tilts = state.extra.entry(TILTS.into()).or_default();
        for (object, buffer) in numbering.objects.iter().zip(&self.tilts) {
            for tilt in card.read::<[f32; 2]>(buffer, object.source.tilt_count())? {
                let [start, change] = tilt.map(f64::from);
                tilts.extend([start + change, change / substep]);
            }
        }
        Ok(state)
    }
}
