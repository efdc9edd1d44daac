//! The force tables of a step, added up on the device so that little has to come back.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use deformable_model::{Source, StepForces};
use glam::DVec3;
use wgpu::Buffer;

use crate::builder::Builder;
use crate::device::{Device, Result, saturate};
use crate::grid::Grid;
use crate::kernel::Binding::{Read, Uniform, Write};
use crate::kernel::Launch;
use crate::numbering::Numbering;
use crate::particles::{Instant, axis_bits, widen};
use crate::shaders;

/// The particles whose forces one thread adds in f32.
const BATCH: usize = 128;

/// See `booked.wgsl` and `balance.wgsl`.
#[derive(Clone, Copy)]
enum Kind {
    Total,
    Friction,
    Weight,
    Drag,
    Inertia,
    Pin,
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Batch {
    anchor: [i32; 3],
    kind: u32,
    force: [f32; 3],
    first: u32,
    torque: [f32; 3],
    end: u32,
    shift: u32,
    excess: f32,
    padding: [u32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Member {
    node: u32,
    mass: f32,
    drag: f32,
    axes: u32,
}

/// Where a batch belongs in the tables.
#[derive(Clone, Copy)]
struct Row {
    object: usize,
    source: Source,
    kind: Kind,
}

#[derive(Default)]
struct Batches(Vec<(Row, Batch)>);

impl Batches {
    fn add(&mut self, row: Row, members: Range<usize>, shift: usize) {
        for first in members.clone().step_by(BATCH) {
            let batch = Batch {
                kind: row.kind as u32,
                first: first as u32,
                end: members.end.min(first + BATCH) as u32,
                shift: shift as u32,
                ..Batch::default()
            };
            self.0.push((row, batch));
        }
    }
}

pub(crate) struct Tally {
    batches: Batches,
    on_device: Buffer,
    /// Of the step, in seconds.
    pub(crate) duration: Buffer,
    pub(crate) launches: Vec<Launch>,
}

impl Builder<'_> {
    /// For the step that starts at `before`, once all ledgers are made.
    pub(crate) fn tally(&mut self, before: &Instant) -> Result<Tally> {
        let (device, numbering, mut batches) = (self.device, self.numbering, Batches::default());
        let members = device.array(&self.balance(&mut batches))?;
        let mut kernels = vec![(
            shaders::BALANCE,
            members,
            &before.starts,
            0..batches.0.len(),
        )];
        for ledger in &self.ledgers {
            let node = |&vertex: &usize| numbering.node_of[vertex];
            let nodes: Vec<_> = ledger.vertices.iter().map(node).collect();
            let (first, mut done) = (batches.0.len(), 0);
            for own in nodes.chunk_by(|&a, &b| numbering.object_of(a) == numbering.object_of(b)) {
                let object = numbering.object_of(own[0]);
                for (place, &source) in ledger.sources.iter().enumerate() {
                    let kinds: &[_] = match source {
                        Source::Body(body) if body == numbering.objects[object].source.body => &[],
                        Source::Body(_) | Source::Plane(_) => &[Kind::Total, Kind::Friction],
                        _ => &[Kind::Total],
                    };
                    for &kind in kinds {
                        let row = Row {
                            object,
                            source,
                            kind,
                        };
                        batches.add(row, done..done + own.len(), place * nodes.len());
                    }
                }
                done += own.len();
            }
            let chosen = first..batches.0.len();
            kernels.push((
                shaders::BOOKED,
                device.array(&nodes)?,
                &ledger.entries,
                chosen,
            ));
        }
        let on_device = device.zeros::<Batch>(batches.0.len())?;
        let (duration, mut launches) = (device.uniform(&[0.0_f32; 4])?, Vec::new());
        for (shader, members, source, chosen) in kernels {
            let bindings = [
                Uniform(
                    0,
                    &device.uniform(&[chosen.start, chosen.len(), 0, 0].map(|n| n as u32))?,
                ),
                Uniform(1, &duration),
                Write(2, &on_device),
                Read(3, &before.nodes),
                Read(4, &members),
                Read(5, source),
            ];
            let work = [chosen.len(), size_of::<Batch>()];
            launches.push((self.kernels).launch(device, (shader, "add_up"), &bindings, work));
        }
        Ok(Tally {
            batches,
            on_device,
            duration,
            launches,
        })
    }

    /// Every node, and then those of each pin.
    fn balance(&self, batches: &mut Batches) -> Vec<Member> {
        let (model, numbering) = (self.model, self.numbering);
        let member = |vertex: usize, axes| Member {
            node: numbering.node_of[vertex],
            mass: saturate(model.masses()[vertex]),
            drag: saturate(model.air_drag()[vertex]),
            axes: axis_bits(axes),
        };
        let free = |&vertex| member(vertex, [false; 3]);
        let mut members: Vec<_> = numbering.vertex_of.iter().map(free).collect();
        for (object, own) in numbering.objects.iter().enumerate() {
            for (source, kind) in [
                (Source::Gravity, Kind::Weight),
                (Source::Drag, Kind::Drag),
                (Source::Inertia, Kind::Inertia),
            ] {
                batches.add(
                    Row {
                        object,
                        source,
                        kind,
                    },
                    own.nodes.clone(),
                    0,
                );
            }
            let pins = model.pins().iter().enumerate();
            for (number, pin) in pins.filter(|(_, pin)| pin.body == own.source.body) {
                let (first, source) = (members.len(), Source::Pin(number));
                let held = |&(vertex, axes): &(u32, _)| member(vertex as usize, axes);
                members.extend(pin.vertices.iter().map(held));
                batches.add(
                    Row {
                        object,
                        source,
                        kind: Kind::Pin,
                    },
                    first..members.len(),
                    0,
                );
            }
        }
        members
    }
}

impl Tally {
    pub(crate) fn retime(&self, device: &Device, numbering: &Numbering, substep: f64) {
        let timed = |&(row, batch): &(Row, Batch)| Batch {
            excess: saturate(1.0 - numbering.objects[row.object].drag_factor(substep).recip()),
            ..batch
        };
        let batches: Vec<_> = self.batches.0.iter().map(timed).collect();
        device.write(&self.on_device, &batches);
    }

    pub(crate) fn read(
        &self,
        device: &Device,
        numbering: &Numbering,
        grid: Grid,
    ) -> Result<StepForces> {
        let mut tables = StepForces::default();
        let sums = device.read::<Batch>(&self.on_device, self.batches.0.len())?;
        for ((row, _), sum) in self.batches.0.iter().zip(sums) {
            if [sum.force, sum.torque] == [[0.0; 3]; 2] {
                continue;
            }
            let (body, force) = (numbering.objects[row.object].source.body, widen(sum.force));
            let torque = grid.join(sum.anchor, DVec3::ZERO).cross(force) + widen(sum.torque);
            let table = match row.kind {
                Kind::Friction => &mut tables.friction,
                _ => &mut tables.all,
            };
            table.add(body, row.source, force.into(), torque.into());
            // Particles have batches of their own, and obstacles do not.
            if let Source::Body(other) = row.source
                && !numbering.is_object(other)
            {
                table.add(other, Source::Body(body), (-force).into(), (-torque).into());
            }
        }
        Ok(tables)
    }
}
