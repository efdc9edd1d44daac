//! Contact between particles, and the search for it.

use bytemuck::{Pod, Zeroable};
use deformable_model::Source;
use glam::DVec3;
use wgpu::Buffer;

use crate::builder::Builder;
use crate::device::{Device, Result, saturate};
use crate::kernel::Binding::{Read, Uniform, Write};
use crate::kernel::{Kernels, Launch};
use crate::ledger::Ledger;
use crate::numbering::Object;
use crate::shaders;

/// The neighbours of each sphere that there is room for at first.
const FIRST_CAPACITY: usize = 16;
/// Spheres that touch at rest must come out exempt whatever the rounding.
const EXEMPT_MARGIN: f64 = 1.0 + 1e-4;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Sphere {
    rest: [f32; 3],
    radius: f32,
    exempt: f32,
    owner: u32,
    padding: [u32; 2],
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Search {
    skin: f32,
    pitch: u32,
    leader: u32,
    owners: u32,
}

pub(crate) struct Spheres {
    count: usize,
    /// The smallest radius, and the largest.
    radii: [f64; 2],
    leader: u32,
    /// Between each object and each.
    frictions: Vec<f32>,
    search: Buffer,
    /// The spheres, their marks, the buckets, their moves, and their ledger.
    buffers: [Buffer; 5],
    /// One iteration, with a search if one is due.
    pub(crate) launches: Vec<Launch>,
}

impl Builder<'_> {
    /// `None` if no two particles can touch.
    pub(crate) fn spheres(&mut self) -> Result<Option<Spheres>> {
        let (device, model, objects) = (self.device, self.model, &self.numbering.objects);
        let mut spheres = Vec::new();
        for (owner, object) in (0..).zip(objects) {
            let (source, layout) = (&object.source, &model.bodies()[object.source.body]);
            let centre = DVec3::from(model.rest_positions()[layout.vertices.start]);
            let on_own = source.spheres.map_or(-1.0, |spheres| spheres.radius);
            for (vertex, &radius) in self.numbering.vertices(object).zip(&source.radii) {
                // Only loose particles meet other bodies, and each has a radius of its own.
                let is_loose = source.skin == 0.0 && (objects.len() > 1 || on_own > 0.0);
                spheres.push(Sphere {
                    rest: (DVec3::from(model.rest_positions()[vertex]) - centre)
                        .as_vec3()
                        .into(),
                    radius: match (radius, is_loose) {
                        (..=0.0, true) | (..0.0, false) => -1.0,
                        (_, true) => radius as f32,
                        (_, false) => on_own as f32,
                    },
                    exempt: source
                        .spheres
                        .map_or(f32::MAX, |spheres| (spheres.exempt * EXEMPT_MARGIN) as f32),
                    owner,
                    padding: [0; 2],
                });
            }
        }
        let Some(leader) = spheres.iter().position(|sphere| sphere.radius > 0.0) else {
            return Ok(None);
        };
        let radii = || {
            (spheres.iter().map(|sphere| f64::from(sphere.radius))).filter(|&radius| radius > 0.0)
        };
        let sources = objects
            .iter()
            .map(|object| Source::Body(object.source.body));
        let ledger = Ledger::new(
            device,
            sources.clone().collect(),
            self.numbering.vertex_of.clone(),
        )?;
        let against_each = |object: &Object| {
            let body = object.source.body;
            (sources.clone()).map(move |other| saturate(model.friction(body, other)))
        };
        let count = spheres.len();
        let mut made = Spheres {
            count,
            radii: [
                radii().fold(f64::INFINITY, f64::min),
                radii().fold(0.0, f64::max),
            ],
            leader: leader as u32,
            frictions: objects.iter().flat_map(against_each).collect(),
            search: device.uniform(&[Search::default()])?,
            buffers: [
                device.array(&spheres)?,
                device.zeros::<[u32; 4]>(count)?,
                device.zeros::<u32>((2 * count).next_power_of_two())?,
                device.zeros::<[f32; 8]>(count)?,
                ledger.entries.clone(),
            ],
            launches: Vec::new(),
        };
        made.make_room(device, self.kernels, FIRST_CAPACITY)?;
        self.ledgers.push(ledger);
        Ok(Some(made))
    }
}

impl Spheres {
    /// For `capacity` neighbours of each sphere.
    pub(crate) fn make_room(
        &mut self,
        device: &Device,
        kernels: &mut Kernels,
        capacity: usize,
    ) -> Result {
        let words = (1 + 2 * capacity) * self.count;
        let lists = device.zeros::<u32>(words + self.frictions.len())?;
        (device.queue).write_buffer(
            &lists,
            4 * words as u64,
            bytemuck::cast_slice(&self.frictions),
        );
        let [spheres, marks, heads, moves, ledger] = &self.buffers;
        let [search, spheres, lists] =
            [Uniform(0, &self.search), Read(1, spheres), Write(2, &lists)];
        let searching = [search, spheres, lists, Write(3, marks), Write(4, heads)];
        let colliding = [search, spheres, lists, Write(3, moves), Write(4, ledger)];
        // The bytes are those of a substep without a search, in which nothing is near.
        let searches = [("survey", 64), ("file", 0), ("list", 0), ("unfile", 0)]
            .map(|(entry, bytes)| ((shaders::SEARCH, entry), &searching, bytes));
        let collisions =
            ["count", "collide", "apply"].map(|entry| ((shaders::COLLIDE, entry), &colliding, 4));
        self.launches = (searches.into_iter().chain(collisions))
            .map(|(kernel, bindings, bytes)| {
                kernels.launch(device, kernel, bindings, [self.count, bytes])
            })
            .collect();
        device.check()
    }

    /// The skin is the smallest radius.
    pub(crate) fn regrid(&self, device: &Device, quantum: f64) {
        let [skin, largest] = self.radii;
        let search = Search {
            skin: skin as f32,
            pitch: ((2.0 * largest + skin) / quantum + 5.0).min(1e9) as u32,
            leader: self.leader,
            owners: self.frictions.len().isqrt() as u32,
        };
        device.write(&self.search, &[search]);
    }
}
