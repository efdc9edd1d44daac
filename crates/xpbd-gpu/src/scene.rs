//! A scene on the device, and one step of it.

use bytemuck::{Pod, Zeroable};
use deformable_model::{Controls, Model, Source, State, StepForces};
use deformable_xpbd::backend::{Offload, Parts};
use wgpu::Buffer;

use crate::builder::Builder;
use crate::device::{Device, Result, saturate};
use crate::drive::{Amounts, PrescribedMotion};
use crate::elastic::Family;
use crate::grid::{Chunk, Grid, Track};
use crate::kernel::Binding::{Read, Uniform, Write};
use crate::kernel::{Kernels, Launch, Pass, Tick, Work};
use crate::ledger::Ledger;
use crate::numbering::Numbering;
use crate::particles::{Instant, Scales, Snapshot};
use crate::quadratic::Lagged;
use crate::shaders::{self, CHUNK};
use crate::spheres::Spheres;
use crate::tally::Tally;

/// What a step met with. See `common.wgsl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Status {
    pub(crate) broken: u32,
    pub(crate) astray: u32,
    pub(crate) crowd: u32,
    stale: u32,
}

pub(crate) struct DeviceScene {
    pub(crate) device: Device,
    pub(crate) numbering: Numbering,
    /// Of the last step.
    pub(crate) work: Work,
    pub(crate) scales: Scales,
    kernels: Kernels,
    now: Instant,
    /// At the start of the last step.
    before: Instant,
    parameters: Buffer,
    reactions: Buffer,
    status: Buffer,
    drags: Buffer,
    /// For each object, `φ c h` of its edge rotations, and its constraints.
    objects: Vec<(Buffer, Vec<Family>)>,
    tracks: Vec<Track>,
    amounts: Vec<Amounts>,
    ledgers: Vec<Ledger>,
    prediction: Vec<Launch>,
    motions: Vec<PrescribedMotion>,
    forces: Vec<Launch>,
    spheres: Option<Spheres>,
    obstacles: Vec<Launch>,
    inspect: Launch,
    tally: Tally,
}

impl DeviceScene {
    pub(crate) fn new(device: Device, host: &Offload, parts: Parts) -> Result<Self> {
        let model = host.model();
        let numbering = Numbering::new(model, parts.deformables);
        let count = numbering.count();
        let (now, before) = (
            Instant::new(&device, &numbering)?,
            Instant::new(&device, &numbering)?,
        );
        let (parameters, drags) = (
            device.uniform(&[0.0_f32; 8])?,
            device.zeros::<[f32; 2]>(count)?,
        );
        let (reactions, status) = (device.zeros::<[f32; 4]>(count)?, device.zeros::<Status>(1)?);
        let mut kernels = Kernels::new(
            &device,
            &parameters,
            [&now.nodes, &now.starts, &reactions, &status],
        )?;
        let [predict, inspect] = [("predict", 104), ("inspect", 32)].map(|(entry, bytes)| {
            kernels.launch(
                &device,
                (shaders::PREDICTION, entry),
                &[Read(0, &drags)],
                [count, bytes],
            )
        });
        let (mut prediction, mut objects) = (vec![predict], Vec::new());
        let mut lagged = Lagged(&now.lagged, 0);
        for (object, edge_rotations) in numbering.objects.iter().zip(&now.edge_rotations) {
            let (loss, work) = (
                device.uniform(&[0.0_f32; 4])?,
                [object.source.edge_rotation_count(), 16],
            );
            prediction.push(kernels.launch(
                &device,
                (shaders::EDGE_ROTATIONS, "predict"),
                &[Uniform(0, &loss), Write(1, edge_rotations)],
                work,
            ));
            let families = (host.blocks(object.source.body)).map(|blocks| {
                Family::new(
                    (&device, &mut kernels),
                    object,
                    (edge_rotations, &mut lagged),
                    &blocks,
                )
            });
            objects.push((loss, families.collect::<Result<_>>()?));
        }

        let mut builder = Builder {
            device: &device,
            kernels: &mut kernels,
            model,
            numbering: &numbering,
            tracks: Vec::new(),
            ledgers: Vec::new(),
        };
        let (mut motions, mut forces, mut amounts, mut obstacles) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for pin in 0..model.pins().len() {
            motions.extend(builder.prescribed_motion(pin)?);
        }
        for (body, source) in parts.loads {
            match source {
                Source::Load(index) => {
                    let (launches, own) = builder.load(index)?;
                    forces.extend(launches);
                    amounts.push(own);
                }
                Source::Field(index) => forces.push(builder.field(index, body)?),
                _ => return Err(format!("{source:?} has no shader, and so needs the CPU")),
            }
        }
        for obstacle in parts.obstacles {
            obstacles.extend(builder.obstacle(obstacle)?);
        }
        let spheres = builder.spheres()?;
        let tally = builder.tally(&before)?;
        let Builder {
            tracks, ledgers, ..
        } = builder;
        device.check()?;
        Ok(Self {
            device,
            numbering,
            work: Work::default(),
            scales: Default::default(),
            kernels,
            now,
            before,
            parameters,
            reactions,
            status,
            drags,
            objects,
            tracks,
            amounts,
            ledgers,
            prediction,
            motions,
            forces,
            spheres,
            obstacles,
            inspect,
            tally,
        })
    }

    /// `state` as the device would hold it for substeps of `substep` seconds.
    pub(crate) fn quantize(
        &self,
        model: &Model,
        state: &State,
        substep: f64,
        coarsening: f64,
    ) -> Snapshot {
        let numbering = &self.numbering;
        let points = (numbering.vertex_of.iter()).map(|&vertex| state.positions[vertex].into());
        let sizes =
            (numbering.objects.iter()).map(|object| model.bodies()[object.source.body].size);
        // A lone point has no size, and then any will do.
        let size = Some(sizes.fold(0.0, f64::max)).filter(|&size| size > 0.0);
        let grid = Grid::around(points, size.unwrap_or(1.0), coarsening);
        Snapshot::new(model, numbering, (grid, substep), state)
    }

    pub(crate) fn upload(&mut self, model: &Model, snapshot: &Snapshot) {
        let (device, numbering, (grid, substep)) = (&self.device, &self.numbering, snapshot.scales);
        self.scales = snapshot.scales;
        self.now.upload(device, numbering, snapshot);

        let [x, y, z] = model.scene().gravity;
        device.write(
            &self.parameters,
            &[x, y, z, substep, grid.quantum].map(saturate),
        );
        let mut drags = Vec::with_capacity(numbering.count());
        for (object, (loss, families)) in numbering.objects.iter().zip(&self.objects) {
            let factor = object.drag_factor(substep);
            let rates = |drag: f64| [drag, substep].map(|rate| (rate * factor * substep) as f32);
            drags.extend(
                numbering
                    .vertices(object)
                    .map(|vertex| rates(model.air_drag()[vertex])),
            );
            device.write(loss, &rates(object.source.drag));
            families
                .iter()
                .for_each(|family| family.retime(device, substep, factor));
        }
        device.write(&self.drags, &drags);
        self.tally.retime(device, numbering, substep);
        if let Some(spheres) = &self.spheres {
            spheres.regrid(device, grid.quantum);
        }
    }

    pub(crate) fn download(&self) -> Result<Snapshot> {
        self.now
            .download(&self.device, &self.numbering, self.scales)
    }

    /// The mean over the last step, which took `duration` seconds, on each of the model's vertices.
    pub(crate) fn contact_forces(&self, duration: f64) -> Result<Vec<[f64; 3]>> {
        let mut forces = vec![[0.0; 3]; self.numbering.node_of.len()];
        for ledger in &self.ledgers {
            ledger.add_contacts(
                &self.device,
                (self.scales.1 * duration).recip(),
                &mut forces,
            )?;
        }
        Ok(forces)
    }

    /// Of the last step.
    pub(crate) fn tables(&self) -> Result<StepForces> {
        (self.tally).read(&self.device, &self.numbering, self.scales.0)
    }

    /// Whether some stiffness, and with it the number of substeps, depends on the strain.
    pub(crate) fn is_nonlinear(&self) -> bool {
        let mut families = self.objects.iter().flat_map(|object| &object.1);
        families.any(|family| family.is_nonlinear)
    }

    /// Takes `substeps` from the first of two times to the second, which `controls` have laid out.
    pub(crate) fn step(
        &mut self,
        controls: &Controls,
        [start, end]: [f64; 2],
        substeps: u32,
    ) -> Result<Status> {
        let (device, (grid, substep)) = (&self.device, self.scales);
        device.write(
            &self.status,
            &[Status {
                stale: 1,
                ..Status::default()
            }],
        );
        device.write(&self.tally.duration, &[saturate(end - start)]);
        let begin = |encoder: &mut wgpu::CommandEncoder| {
            self.now.copy_to(&self.before, encoder);
            let ledgers = self.ledgers.iter().map(|ledger| &ledger.entries);
            for sums in ledgers.chain([&self.reactions]) {
                encoder.clear_buffer(sums, 0, None);
            }
        };
        let mut earlier = device.submit(begin, |_| ());
        let mut work = Work::default();
        let is_needed = |motion: &&PrescribedMotion| motion.is_needed(controls);
        let motions: Vec<_> = self.motions.iter().filter(is_needed).collect();
        for done in (0..substeps).step_by(CHUNK) {
            let count = (substeps - done).min(CHUNK as u32);
            let time =
                |index: u32| end - (end - start) * (1.0 - f64::from(index) / f64::from(substeps));
            let times: Vec<_> = (done..=done + count).map(time).collect();
            let chunk = Chunk {
                grid,
                substep,
                done,
                times: &times,
                controls,
            };
            (self
                .tracks
                .iter()
                .chain(motions.iter().map(|motion| &motion.track)))
            .for_each(|track| track.send(device, chunk));
            self.amounts
                .iter()
                .for_each(|amounts| amounts.send(device, chunk));
            let launches = |pass: &mut wgpu::ComputePass<'_>| {
                let mut pass = self.kernels.record(pass);
                pass.work = work;
                for moment in 0..count {
                    self.substep(
                        &mut pass,
                        &motions,
                        Tick::at(moment),
                        [done + moment, substeps],
                    );
                }
                if done + count == substeps {
                    pass.run(
                        Tick::at(0),
                        self.tally.launches.iter().chain([&self.inspect]),
                    );
                }
                work = pass.work;
            };
            let latest = device.submit(|_| (), launches);
            // One chunk runs while the next is recorded, and no more pile up.
            device.wait_for(std::mem::replace(&mut earlier, latest))?;
        }
        self.work = work;
        Ok(device.read(&self.status, 1)?[0])
    }

    fn substep(
        &self,
        pass: &mut Pass<'_, '_>,
        motions: &[&PrescribedMotion],
        tick: Tick,
        pace: [u32; 2],
    ) {
        let prescribed = motions.iter().map(|motion| &motion.launch);
        pass.run(tick, &self.prediction);
        for family in self.objects.iter().flat_map(|object| &object.1) {
            family.run(pass, (tick, true), self.scales.1, pace);
        }
        pass.run(tick, prescribed.chain(&self.forces));
        let objects = || {
            let counts = (self.numbering.objects.iter()).map(|object| object.source.iterations);
            counts.zip(self.objects.iter().map(|object| &object.1))
        };
        for iteration in 0..objects().map(|object| object.0).max().unwrap_or(0) {
            let tick = Tick {
                first: iteration == 0,
                ..tick
            };
            for (iterations, families) in objects().filter(|object| iteration < object.0) {
                let tick = Tick {
                    last: iteration + 1 == iterations,
                    ..tick
                };
                families
                    .iter()
                    .for_each(|family| family.run(pass, (tick, false), self.scales.1, pace));
            }
            // Obstacles come after spheres, so that nothing ends up inside them.
            let spheres = self.spheres.iter().flat_map(|spheres| &spheres.launches);
            let rollers = motions.iter().filter(|motion| motion.has_rollers);
            let rollers = rollers.map(|motion| &motion.launch);
            pass.run(tick, spheres.chain(&self.obstacles).chain(rollers));
        }
        for (iterations, families) in objects() {
            for _ in 0..iterations {
                pass.run(
                    tick,
                    families.iter().flat_map(|family| &family.rate_removal),
                );
            }
        }
    }

    /// Goes back to the start of the last step.
    pub(crate) fn rewind(&self) {
        self.device
            .submit(|encoder| self.before.copy_to(&self.now, encoder), |_| ());
    }

    /// For `neighbours` of each sphere.
    pub(crate) fn make_room(&mut self, neighbours: usize) -> Result {
        let spheres = self.spheres.as_mut();
        spheres.map_or(Ok(()), |spheres| {
            spheres.make_room(&self.device, &mut self.kernels, neighbours)
        })
    }
}
