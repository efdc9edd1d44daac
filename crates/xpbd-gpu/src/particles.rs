//! The state of all particles on the device, and its way there and back.

use bytemuck::{Pod, Zeroable};
use deformable_model::{Model, State};
use deformable_xpbd::backend::{EDGE_ROTATIONS, LAGGED_STRAINS};
use glam::{DVec3, Vec3};
use wgpu::Buffer;

use crate::device::{Device, Result};
use crate::grid::Grid;
use crate::numbering::{Numbering, Object};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Node {
    cell: [i32; 3],
    dirichlet: u32,
    offset: [f32; 3],
    weight: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Start {
    offset: [f32; 3],
    radius: f32,
}

/// The grid, and the substep whose displacements stand for the velocities.
pub(crate) type Scales = (Grid, f64);

/// Positions and velocities at one instant, on the device.
pub(crate) struct Instant {
    pub(crate) nodes: Buffer,
    pub(crate) starts: Buffer,
    /// For each object.
    pub(crate) edge_rotations: Vec<Buffer>,
    pub(crate) lagged: Buffer,
}

/// The same on the host, bit for bit.
pub(crate) struct Snapshot {
    pub(crate) scales: Scales,
    nodes: Vec<Node>,
    starts: Vec<Start>,
    /// Object by object.
    edge_rotations: Vec<[f32; 2]>,
    lagged: Vec<f32>,
}

fn narrow(vector: DVec3) -> [f32; 3] {
    vector.as_vec3().into()
}

pub(crate) fn widen(vector: [f32; 3]) -> DVec3 {
    Vec3::from(vector).as_dvec3()
}

pub(crate) fn axis_bits(axes: [bool; 3]) -> u32 {
    let [x, y, z] = axes.map(u32::from);
    x | y << 1 | z << 2
}

impl Instant {
    pub(crate) fn new(device: &Device, numbering: &Numbering) -> Result<Self> {
        let edge_rotations =
            |object: &Object| device.zeros::<[f32; 2]>(object.source.edge_rotation_count());
        Ok(Self {
            nodes: device.zeros::<Node>(numbering.count())?,
            starts: device.zeros::<Start>(numbering.count())?,
            lagged: device.zeros::<f32>(numbering.lagged)?,
            edge_rotations: numbering
                .objects
                .iter()
                .map(edge_rotations)
                .collect::<Result<_>>()?,
        })
    }

    pub(crate) fn copy_to(&self, other: &Self, encoder: &mut wgpu::CommandEncoder) {
        let [from, to] = [self, other].map(|own| {
            own.edge_rotations
                .iter()
                .chain([&own.nodes, &own.starts, &own.lagged])
        });
        for (from, to) in from.zip(to) {
            encoder.copy_buffer_to_buffer(from, 0, to, 0, None);
        }
    }

    pub(crate) fn upload(&self, device: &Device, numbering: &Numbering, snapshot: &Snapshot) {
        let mut done = 0;
        for (object, buffer) in numbering.objects.iter().zip(&self.edge_rotations) {
            let count = object.source.edge_rotation_count();
            device.write(buffer, &snapshot.edge_rotations[done..done + count]);
            done += count;
        }
        device.write(&self.nodes, &snapshot.nodes);
        device.write(&self.starts, &snapshot.starts);
        device.write(&self.lagged, &snapshot.lagged);
    }

    pub(crate) fn download(
        &self,
        device: &Device,
        numbering: &Numbering,
        scales: Scales,
    ) -> Result<Snapshot> {
        let mut edge_rotations = Vec::new();
        for (object, buffer) in numbering.objects.iter().zip(&self.edge_rotations) {
            edge_rotations
                .extend(device.read::<[f32; 2]>(buffer, object.source.edge_rotation_count())?);
        }
        Ok(Snapshot {
            scales,
            nodes: device.read(&self.nodes, numbering.count())?,
            starts: device.read(&self.starts, numbering.count())?,
            lagged: device.read(&self.lagged, numbering.lagged)?,
            edge_rotations,
        })
    }
}

impl Snapshot {
    /// Velocities become the displacements of a substep that ends at `state`.
    pub(crate) fn new(model: &Model, numbering: &Numbering, scales: Scales, state: &State) -> Self {
        let (grid, substep) = scales;
        let (mut nodes, mut starts) = (Vec::new(), Vec::new());
        for object in &numbering.objects {
            let (source, factor) = (&object.source, object.drag_factor(substep));
            for (own, vertex) in numbering.vertices(object).enumerate() {
                let (cell, offset) = grid.split(state.positions[vertex].into());
                nodes.push(Node {
                    cell,
                    dirichlet: axis_bits(model.held_axes()[vertex]),
                    offset: narrow(offset),
                    weight: (source.inverse_masses[own] * factor) as f32,
                });
                starts.push(Start {
                    offset: narrow(offset - DVec3::from(state.velocities[vertex]) * substep),
                    radius: source.radii[own] as f32,
                });
            }
        }
        let edge_rotations = (state.extra[EDGE_ROTATIONS].as_chunks().0.iter())
            .map(|&[angle, rate]| [angle - rate * substep, rate * substep].map(|x| x as f32))
            .collect();
        Self {
            scales,
            nodes,
            starts,
            lagged: state.extra[LAGGED_STRAINS]
                .iter()
                .map(|&strain| strain as f32)
                .collect(),
            edge_rotations,
        }
    }

    /// Obstacles are left at zero.
    pub(crate) fn state(&self, numbering: &Numbering, time: f64) -> State {
        let (grid, substep) = self.scales;
        let mut state = State::default();
        state.time = time;
        state.positions = vec![[0.0; 3]; numbering.node_of.len()];
        state.velocities.clone_from(&state.positions);
        let particles = self.nodes.iter().zip(&self.starts);
        for (&vertex, (node, start)) in numbering.vertex_of.iter().zip(particles) {
            let offset = widen(node.offset);
            state.positions[vertex] = grid.join(node.cell, offset).into();
            state.velocities[vertex] = ((offset - widen(start.offset)) / substep).into();
        }
        let edge_rotations = (self
            .edge_rotations
            .iter()
            .map(|edge_rotation| edge_rotation.map(f64::from)))
        .flat_map(|[start, change]| [start + change, change / substep]);
        state
            .extra
            .insert(EDGE_ROTATIONS.into(), edge_rotations.collect());
        state.extra.insert(
            LAGGED_STRAINS.into(),
            self.lagged.iter().copied().map(f64::from).collect(),
        );
        state
    }

    /// For a checkpoint: the scales, nine numbers for each node, and two for each edge rotation.
    pub(crate) fn numbers(&self) -> Vec<f64> {
        let (Grid { origin, quantum }, substep) = self.scales;
        let mut numbers = vec![origin.x, origin.y, origin.z, quantum, substep];
        for (node, start) in self.nodes.iter().zip(&self.starts) {
            numbers.extend(node.cell.map(f64::from));
            numbers.extend(
                [node.offset, start.offset]
                    .as_flattened()
                    .iter()
                    .copied()
                    .map(f64::from),
            );
        }
        numbers.extend(
            self.edge_rotations
                .as_flattened()
                .iter()
                .copied()
                .map(f64::from),
        );
        numbers
    }

    /// What gave those [`numbers`](Self::numbers), unless `state` has been changed since.
    pub(crate) fn recover(
        model: &Model,
        numbering: &Numbering,
        numbers: &[f64],
        state: &State,
    ) -> Option<Self> {
        let (&[x, y, z, quantum, substep], rest) = numbers.split_first_chunk()?;
        let (particles, edge_rotations) = rest.split_at_checked(9 * numbering.count())?;
        let origin = DVec3::new(x, y, z);
        let mut snapshot = Self::new(model, numbering, (Grid { origin, quantum }, substep), state);
        let slots = snapshot.nodes.iter_mut().zip(&mut snapshot.starts);
        for ((node, start), &[cell, now, before]) in
            slots.zip(particles.as_chunks::<3>().0.as_chunks().0)
        {
            node.cell = cell.map(|whole| whole as i32);
            (node.offset, start.offset) = (narrow(now.into()), narrow(before.into()));
        }
        snapshot.edge_rotations = (edge_rotations.as_chunks().0.iter())
            .map(|edge_rotation| edge_rotation.map(|x| x as f32))
            .collect();
        let found = snapshot.state(numbering, state.time);
        let same = |vertex: usize, axis: usize| {
            let of = |state: &State| {
                [
                    state.positions[vertex][axis],
                    state.velocities[vertex][axis],
                ]
            };
            model.held_axes()[vertex][axis] || of(&found) == of(state)
        };
        let unchanged =
            (numbering.vertex_of.iter()).all(|&vertex| (0..3).all(|axis| same(vertex, axis)));
        (unchanged && found.extra[EDGE_ROTATIONS] == state.extra[EDGE_ROTATIONS])
            .then_some(snapshot)
    }
}
