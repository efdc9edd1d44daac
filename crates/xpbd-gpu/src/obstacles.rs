//! Half-spaces and convex obstacles, as the device meets them.

use bytemuck::{Pod, Zeroable};
use deformable_xpbd::backend::{Obstacle, Shape};
use glam::DVec3;

use crate::builder::Builder;
use crate::device::Result;
use crate::grid::Track;
use crate::kernel::Binding::{Read, Uniform, Write};
use crate::kernel::Launch;
use crate::ledger::Ledger;
use crate::shaders;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Meeting {
    centre: [f32; 3],
    kind: u32,
    half_size: [f32; 3],
    rounding: f32,
    first_node: u32,
    least_radius: f32,
    friction: f32,
    padding: u32,
}

/// The normal and the corners.
type Facet = [[f32; 4]; 4];

impl Builder<'_> {
    /// Its contact with each object.
    pub(crate) fn obstacle(&mut self, obstacle: Obstacle) -> Result<Vec<Launch>> {
        let (device, source) = (self.device, obstacle.source);
        let boxed = |kind, [low, high]: [DVec3; 2], rounding: f64| Meeting {
            centre: low.midpoint(high).as_vec3().into(),
            kind,
            half_size: ((high - low) / 2.0).as_vec3().into(),
            rounding: rounding as f32,
            ..Meeting::default()
        };
        let facet = |&[a, b, c]: &[DVec3; 3]| -> Option<Facet> {
            let normal = (b - a).cross(c - a).try_normalize()?;
            Some([normal, a, b, c].map(|vector| vector.extend(0.0).as_vec4().into()))
        };
        let (shape, facets) = match &obstacle.shape {
            &Shape::HalfSpace { normal, .. } => (boxed(0, [normal; 2], 0.0), Vec::new()),
            &Shape::RoundedBox { bounds, rounding } => (boxed(1, bounds, rounding), Vec::new()),
            Shape::Hull { bounds, facets } => (
                boxed(2, *bounds, 0.0),
                facets.iter().filter_map(facet).collect(),
            ),
        };
        let facets = device.array(&facets)?;
        let (track, has_skin) = match obstacle.shape {
            Shape::HalfSpace { normal, offset } => {
                (Track::on_plane(device, normal, offset)?, false)
            }
            _ => (
                Track::new(device, move |controls, time, _| {
                    obstacle.frame(controls, time)
                })?,
                true,
            ),
        };
        let mut launches = Vec::new();
        for object in &self.numbering.objects {
            let meeting = Meeting {
                first_node: object.nodes.start as u32,
                least_radius: if has_skin {
                    object.source.skin as f32
                } else {
                    0.0
                },
                friction: self.model.friction(object.source.body, source) as f32,
                ..shape
            };
            let ledger = Ledger::new(
                device,
                vec![source],
                self.numbering.vertices(object).collect(),
            )?;
            let bindings = [
                Uniform(0, &device.uniform(&[meeting])?),
                Uniform(1, &track.moments),
                Read(2, &facets),
                Write(3, &ledger.entries),
            ];
            let work = [object.nodes.len(), 48];
            launches.push((self.kernels).launch(
                device,
                (shaders::OBSTACLE, "touch"),
                &bindings,
                work,
            ));
            self.ledgers.push(ledger);
        }
        self.tracks.push(track);
        Ok(launches)
    }
}
