//! Places as a whole number of quanta and a small remainder, which keeps f32 accurate anywhere.

use bytemuck::{Pod, Zeroable};
use deformable_model::Controls;
use glam::{DAffine3, DVec3};

use crate::device::{Device, Result};
use crate::shaders::CHUNK;

/// The particles' extent in quanta. They can then move a thousand extents before leaving the grid.
const QUANTA_ACROSS: f64 = (1 << 20) as f64;
/// As in `prediction.wgsl`.
const FARTHEST: f64 = 1e9;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Grid {
    pub(crate) origin: DVec3,
    /// A power of two, in metres.
    pub(crate) quantum: f64,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Moment {
    anchor: [i32; 3],
    serial: u32,
    to_local: [[f32; 4]; 3],
    motion: [[f32; 4]; 3],
}

impl Grid {
    /// Around `points`, for an extent of at least `least` metres, times `coarsening`.
    pub(crate) fn around(points: impl Iterator<Item = DVec3>, least: f64, coarsening: f64) -> Self {
        let everywhere = (DVec3::INFINITY, DVec3::NEG_INFINITY);
        let (low, high) = points.fold(everywhere, |(low, high), p| (low.min(p), high.max(p)));
        let extent = low.distance(high).max(least);
        let quantum = (extent * coarsening / QUANTA_ACROSS).log2().ceil().exp2();
        Self {
            origin: (low.midpoint(high) / quantum).round() * quantum,
            quantum,
        }
    }

    /// The nearest cell, and what remains.
    pub(crate) fn split(self, point: DVec3) -> ([i32; 3], DVec3) {
        let cell = ((point - self.origin) / self.quantum)
            .round()
            .clamp(DVec3::splat(-FARTHEST), DVec3::splat(FARTHEST));
        (
            cell.to_array().map(|whole| whole as i32),
            (point - self.origin) - cell * self.quantum,
        )
    }

    pub(crate) fn join(self, cell: [i32; 3], offset: DVec3) -> DVec3 {
        self.origin + (DVec3::from(cell.map(f64::from)) * self.quantum + offset)
    }

    fn moment(self, serial: u32, from: DAffine3, to: DAffine3) -> Moment {
        let (anchor, remainder) = self.split(from.translation);
        let (turning, moving) = (to.matrix3 - from.matrix3, to.translation - from.translation);
        let column = |axis: DVec3, last: f64| axis.extend(last).as_vec4().to_array();
        Moment {
            anchor,
            serial,
            to_local: [0, 1, 2]
                .map(|k| column(from.matrix3.col(k), -from.matrix3.col(k).dot(remainder))),
            motion: [0, 1, 2].map(|k| column(turning.row(k), moving[k])),
        }
    }
}

/// Some substeps of a step.
#[derive(Clone, Copy)]
pub(crate) struct Chunk<'a> {
    pub(crate) grid: Grid,
    /// `h`, in seconds.
    pub(crate) substep: f64,
    /// The substeps before it.
    pub(crate) done: u32,
    /// At its start, and at the end of each substep.
    pub(crate) times: &'a [f64],
    /// With the paths of this step.
    pub(crate) controls: &'a Controls,
}

/// A frame at a time, given the grid's origin.
type Path = dyn Fn(&Controls, f64, DVec3) -> DAffine3 + Send;

/// A frame whose motion the device is told chunk by chunk.
pub(crate) struct Track {
    path: Box<Path>,
    pub(crate) moments: wgpu::Buffer,
}

impl Track {
    pub(crate) fn new(
        device: &Device,
        path: impl Fn(&Controls, f64, DVec3) -> DAffine3 + Send + 'static,
    ) -> Result<Self> {
        Ok(Self {
            path: Box::new(path),
            moments: device.uniform(&[Moment::default(); CHUNK])?,
        })
    }

    /// At the point of the plane `x · normal = d` that is nearest to the particles.
    pub(crate) fn on_plane(device: &Device, normal: DVec3, d: f64) -> Result<Self> {
        Self::new(device, move |_, _, origin| {
            let height = (origin.dot(normal) - d) / normal.length_squared();
            DAffine3::from_translation(origin - normal * height)
        })
    }

    pub(crate) fn send(&self, device: &Device, chunk: Chunk<'_>) {
        let at = |&time| (self.path)(chunk.controls, time, chunk.grid.origin);
        let frames: Vec<_> = chunk.times.iter().map(at).collect();
        let moments: Vec<_> = (chunk.done + 1..)
            .zip(frames.windows(2))
            .map(|(serial, ends)| chunk.grid.moment(serial, ends[0], ends[1]))
            .collect();
        device.write(&self.moments, &moments);
    }
}
