//! What acts on the predicted positions: pins that move, loads, and plane force fields.

use bytemuck::{Pod, Zeroable};
use deformable_model::{Controls, LoadKind, Model, Path, Source};
use deformable_system::loads::area_terms;
use glam::{DAffine3, DQuat, DVec3};
use plane_forcefield::{DampingLaw, PlaneForceField};

use crate::builder::Builder;
use crate::device::{Device, Result, saturate};
use crate::grid::{Chunk, Track};
use crate::kernel::Binding::{Read, Uniform, Write};
use crate::kernel::Launch;
use crate::ledger::Ledger;
use crate::shaders::{self, CHUNK};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Prescribed {
    place: [f32; 3],
    node: u32,
    axes: [u32; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Loaded {
    node: u32,
    weight: f32,
    fans: [u32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Plane {
    normal: [f32; 3],
    stiffness: f32,
    damping: [f32; 2],
    limit: f32,
    bilateral: u32,
}

/// A load's size, which the device is told chunk by chunk.
pub(crate) struct Amounts {
    source: Source,
    is_pressure: bool,
    buffer: wgpu::Buffer,
}

impl Amounts {
    pub(crate) fn send(&self, device: &Device, chunk: Chunk<'_>) {
        let at = |&time| {
            let [x, y, z] = chunk.controls.value(self.source, time);
            let amount = if self.is_pressure {
                [0.0, 0.0, 0.0, x]
            } else {
                [x, y, z, 0.0]
            };
            amount.map(|number| saturate(number * chunk.substep.powi(2)))
        };
        let amounts: Vec<_> = chunk.times[1..].iter().map(at).collect();
        device.write(&self.buffer, &amounts);
    }
}

/// What moves a pin's vertices.
pub(crate) struct PrescribedMotion {
    source: Source,
    /// Whether some are free along an axis, so that iterations move them.
    pub(crate) has_rollers: bool,
    pub(crate) track: Track,
    pub(crate) launch: Launch,
}

impl PrescribedMotion {
    /// Whether it has work in the step that `controls` have laid out.
    pub(crate) fn is_needed(&self, controls: &Controls) -> bool {
        self.has_rollers || !controls.path(self.source).is_none_or(Path::is_still)
    }
}

impl Builder<'_> {
    /// For the model's pin of this index, if it holds a vertex.
    pub(crate) fn prescribed_motion(&mut self, index: usize) -> Result<Option<PrescribedMotion>> {
        let (pin, source) = (&self.model.pins()[index], Source::Pin(index));
        let start = self.model.start_positions();
        let is_roller =
            |&(vertex, _): &(u32, _)| self.model.held_axes()[vertex as usize] != [true; 3];
        let Some(&(first, _)) = pin.vertices.first() else {
            return Ok(None);
        };
        let centre = start[first as usize];
        let track = Track::new(self.device, move |controls, time, _| {
            let pose = controls.pose(source, time);
            let rotation = DQuat::from_scaled_axis(pose.rotation_vector().into());
            DAffine3::from_rotation_translation(rotation, pose.apply(centre).into())
        })?;
        let prescribed = |&(vertex, [x, y, z]): &(u32, [bool; 3])| Prescribed {
            place: (DVec3::from(start[vertex as usize]) - DVec3::from(centre))
                .as_vec3()
                .into(),
            node: self.numbering.node_of[vertex as usize],
            axes: [x, y, z, false].map(u32::from),
        };
        let prescribed: Vec<_> = pin.vertices.iter().map(prescribed).collect();
        let launch = self.kernels.launch(
            self.device,
            (shaders::PRESCRIBED, "follow"),
            &[
                Uniform(0, &track.moments),
                Read(1, &self.device.array(&prescribed)?),
            ],
            [prescribed.len(), 96],
        );
        Ok(Some(PrescribedMotion {
            source,
            has_rollers: pin.vertices.iter().any(is_roller),
            track,
            launch,
        }))
    }

    pub(crate) fn load(&mut self, index: usize) -> Result<(Vec<Launch>, Amounts)> {
        let (load, source) = (&self.model.loads()[index], Source::Load(index));
        let is_pressure = matches!(load.kind, LoadKind::Pressure(_));
        let (device, node) = (self.device, |vertex: u32| {
            self.numbering.node_of[vertex as usize]
        });
        let mut corners = if is_pressure {
            area_terms(load)
        } else {
            Vec::new()
        };
        corners.sort_by_key(|corner| corner.0);
        let loaded = |&(vertex, weight): &(u32, f64)| Loaded {
            node: node(vertex),
            weight: weight as f32,
            fans: [vertex, vertex + 1]
                .map(|end| corners.partition_point(|corner| corner.0[0] < end) as u32),
        };
        let loaded: Vec<_> = load.weights.iter().map(loaded).collect();
        let fans: Vec<_> = corners
            .iter()
            .map(|&([_, b, c], weight)| [node(b), node(c), (weight as f32).to_bits()])
            .collect();
        let vertices = load.weights.iter().map(|entry| entry.0 as usize).collect();
        let ledger = Ledger::new(device, vec![source], vertices)?;
        let amounts = Amounts {
            source,
            is_pressure,
            buffer: device.uniform(&[[0.0_f32; 4]; CHUNK])?,
        };
        let bindings = [
            Uniform(0, &amounts.buffer),
            Read(1, &device.array(&loaded)?),
            Read(2, &device.array(&fans)?),
            Write(3, &ledger.entries),
            Write(4, &device.zeros::<[f32; 4]>(loaded.len())?),
        ];
        let entries = is_pressure
            .then_some("measure")
            .into_iter()
            .chain(["press"]);
        let launch = |entry| {
            (self.kernels).launch(
                device,
                (shaders::LOAD, entry),
                &bindings,
                [loaded.len(), 96],
            )
        };
        let launches = entries.map(launch).collect();
        self.ledgers.push(ledger);
        Ok((launches, amounts))
    }

    pub(crate) fn field(&mut self, index: usize, body: usize) -> Result<Launch> {
        let (device, field) = (self.device, plane_of(self.model, index)?);
        let all = self.model.bodies()[body].vertices.clone();
        let mut vertices: Vec<_> = (field
            .local_range(
                self.model
                    .field_masses(body)
                    .map_or(all.len(), |masses| masses.len()),
            )
            .map(|own| all.start + own))
        .filter(|&vertex| self.model.masses()[vertex] > 0.0)
        .collect();
        vertices.sort_unstable_by_key(|&vertex| self.numbering.node_of[vertex]);
        let felt: Vec<_> = vertices
            .iter()
            .map(|&vertex| self.numbering.node_of[vertex])
            .collect();
        let in_front = if field.damping_law() == DampingLaw::Dissipative {
            -1.0
        } else {
            1.0
        };
        let plane = Plane {
            normal: field.normal().map(|x| x as f32),
            stiffness: saturate(field.stiffness()),
            damping: [1.0, in_front].map(|sign| saturate(sign * field.damping())),
            limit: saturate(field.max_force().unwrap_or(f64::INFINITY)),
            bilateral: field.bilateral().into(),
        };
        let track = Track::on_plane(device, field.normal().into(), field.d())?;
        let ledger = Ledger::new(device, vec![Source::Field(index)], vertices)?;
        let bindings = [
            Uniform(0, &device.uniform(&[plane])?),
            Uniform(1, &track.moments),
            Read(2, &device.array(&felt)?),
            Write(3, &ledger.entries),
        ];
        let launch = (self.kernels).launch(
            device,
            (shaders::FIELD, "feel"),
            &bindings,
            [felt.len(), 36],
        );
        self.tracks.push(track);
        self.ledgers.push(ledger);
        Ok(launch)
    }
}

/// The scene's field of this index, if the device knows its kind.
pub(crate) fn plane_of(model: &Model, index: usize) -> Result<&PlaneForceField> {
    let field = &model.scene().fields[index];
    let plane = field.force.as_any().and_then(|force| force.downcast_ref());
    plane.ok_or_else(|| {
        format!(
            "force {:?} is not of the kind `plane`, and so needs the CPU",
            field.name
        )
    })
}
