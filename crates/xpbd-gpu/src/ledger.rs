//! The forces that one source puts on particles during a step.

use bytemuck::{Pod, Zeroable};
use deformable_model::Source;
use glam::DVec3;

use crate::device::{Device, Result};
use crate::particles::widen;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Entry {
    total: [f32; 3],
    normal_multiplier: f32,
    friction: [f32; 3],
    serial: u32,
    friction_multiplier: [f32; 4],
}

/// An entry for each of `vertices`, for each of `sources` in turn.
pub(crate) struct Ledger {
    pub(crate) entries: wgpu::Buffer,
    pub(crate) sources: Vec<Source>,
    pub(crate) vertices: Vec<usize>,
}

impl Ledger {
    pub(crate) fn new(device: &Device, sources: Vec<Source>, vertices: Vec<usize>) -> Result<Self> {
        Ok(Self {
            entries: device.zeros::<Entry>(sources.len() * vertices.len())?,
            sources,
            vertices,
        })
    }

    /// Adds its contacts, times `scale`, to the `forces` on each vertex.
    pub(crate) fn add_contacts(
        &self,
        device: &Device,
        scale: f64,
        forces: &mut [[f64; 3]],
    ) -> Result {
        if !matches!(self.sources[0], Source::Body(_) | Source::Plane(_)) {
            return Ok(());
        }
        let count = self.sources.len() * self.vertices.len();
        let entries = device.read::<Entry>(&self.entries, count)?;
        for (entry, &vertex) in entries.iter().zip(self.vertices.iter().cycle()) {
            forces[vertex] = (DVec3::from(forces[vertex]) + widen(entry.total) * scale).into();
        }
        Ok(())
    }
}
