//! The forces that one source puts on particles during a step, and their rows in a frame.

use bytemuck::{Pod, Zeroable};
use deformable_model::{Frame, Model, Source, State};
use glam::DVec3;

use crate::card::{Card, Result};
use crate::particles::widen;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Entry {
    total: [f32; 3],
    pressure: f32,
    friction: [f32; 3],
    serial: u32,
    grip: [f32; 4],
}

/// An entry for each of `vertices`, for each of `sources` in turn.
pub(crate) struct Ledger {
    pub(crate) entries: wgpu::Buffer,
    sources: Vec<Source>,
    vertices: Vec<usize>,
}

/// The mean force on one vertex over a step, at the middle of its path.
pub(crate) struct Booking {
    source: Source,
    vertex: usize,
    point: [f64; 3],
    total: DVec3,
    friction: DVec3,
}

impl Ledger {
    pub(crate) fn new(card: &Card, sources: Vec<Source>, vertices: Vec<usize>) -> Result<Self> {
        Ok(Self {
            entries: card.zeros::<Entry>(sources.len() * vertices.len())?,
            sources,
            vertices,
        })
    }

    /// For the step between two states, taken in substeps of `substep` seconds.
    pub(crate) fn read(
        &self,
        card: &Card,
        [before, after]: [&State; 2],
        substep: f64,
    ) -> Result<Vec<Booking>> {
        let scale = (substep * (after.time - before.time)).recip();
        let entries =
            card.read::<Entry>(&self.entries, self.sources.len() * self.vertices.len())?;
        let places = (self.sources.iter())
            .flat_map(|&source| self.vertices.iter().map(move |&vertex| (source, vertex)));
        let used = places
            .zip(entries)
            .filter(|(_, entry)| entry.total != [0.0; 3]);
        let booking = |((source, vertex), entry): ((_, usize), Entry)| Booking {
            source,
            vertex,
            point: DVec3::from(before.positions[vertex])
                .midpoint(after.positions[vertex].into())
                .into(),
            total: widen(entry.total) * scale,
            friction: widen(entry.friction) * scale,
        };
        Ok(used.map(booking).collect())
    }
}

impl Booking {
    pub(crate) fn enter(&self, model: &Model, frame: &mut Frame) {
        let body = model.vertex_bodies()[self.vertex] as usize;
        if matches!(self.source, Source::Body(_) | Source::Plane(_)) {
            let force = &mut frame.contact_forces[self.vertex];
            *force = (DVec3::from(*force) + self.total).into();
        }
        for (table, force) in [
            (&mut frame.forces, self.total),
            (&mut frame.friction, self.friction),
        ] {
            if force == DVec3::ZERO || self.source == Source::Body(body) {
                continue;
            }
            table.add_at_points(body, self.source, [(self.point, force.into())]);
            // Particles have entries of their own, and obstacles do not.
            if let Source::Body(other) = self.source
                && model.bodies()[other].mass == 0.0
            {
                table.add_at_points(other, Source::Body(body), [(self.point, (-force).into())]);
            }
        }
    }
}
