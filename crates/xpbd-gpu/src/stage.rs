//! A scene on the card, and one step of it.

use bytemuck::{Pod, Zeroable};
use deformable_model::internal::Details;
use deformable_model::{Model, State, StepForces};
use deformable_xpbd::internal::{Offload, Parts};
use wgpu::Buffer;

use crate::card::{Card, Result, saturate};
use crate::drive::Amounts;
use crate::elastic::Family;
use crate::grid::{Chunk, Grid, Track};
use crate::kernel::Binding::{Read, Uniform, Write};
use crate::kernel::{CHUNK, Kernels, Launch, Pass, Tick, Work};
use crate::ledger::Ledger;
use crate::numbering::Numbering;
use crate::particles::{Instant, Scales, Snapshot};
use crate::shaders;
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

/// What the parts of a stage are made with, and what they leave to it.
pub(crate) struct Builder<'a> {
    pub(crate) card: &'a Card,
    pub(crate) kernels: &'a mut Kernels,
    pub(crate) model: &'a Model,
    pub(crate) numbering: &'a Numbering,
    pub(crate) tracks: Vec<Track>,
    pub(crate) ledgers: Vec<Ledger>,
}

pub(crate) struct Stage {
    pub(crate) card: Card,
    pub(crate) numbering: Numbering,
    /// Of the last step.
    pub(crate) work: Work,
    pub(crate) scales: Scales,
    kernels: Kernels,
    now: Instant,
    /// At the start of the last step.
    before: Instant,
    clock: Buffer,
    reactions: Buffer,
    status: Buffer,
    drags: Buffer,
    /// For each object, `φ c h` of its tilts, and its constraints.
    objects: Vec<(Buffer, Vec<Family>)>,
    tracks: Vec<Track>,
    amounts: Vec<Amounts>,
    ledgers: Vec<Ledger>,
    flight: Vec<Launch>,
    /// Each with whether it has rollers, which sweeps move.
    guides: Vec<(Launch, bool)>,
    forces: Vec<Launch>,
    spheres: Option<Spheres>,
    obstacles: Vec<Launch>,
    inspect: Launch,
    tally: Tally,
}

impl Stage {
    pub(crate) fn new(card: Card, host: &Offload, parts: Parts) -> Result<Self> {
        let model = host.model();
        let numbering = Numbering::new(model, parts.deformables);
        let count = numbering.count();
        let (now, before) = (
            Instant::new(&card, &numbering)?,
            Instant::new(&card, &numbering)?,
        );
        let (clock, drags) = (card.uniform(&[0.0_f32; 8])?, card.zeros::<[f32; 2]>(count)?);
        let (reactions, status) = (card.zeros::<[f32; 4]>(count)?, card.zeros::<Status>(1)?);
        let mut kernels = Kernels::new(
            &card,
            &clock,
            [&now.nodes, &now.starts, &reactions, &status],
        )?;
        let [predict, inspect] = [("predict", 104), ("inspect", 32)].map(|(entry, bytes)| {
            kernels.launch(
                &card,
                (shaders::FLIGHT, entry),
                &[Read(0, &drags)],
                [count, bytes],
            )
        });
        let (mut flight, mut objects) = (vec![predict], Vec::new());
        for (object, tilts) in numbering.objects.iter().zip(&now.tilts) {
            let (loss, work) = (
                card.uniform(&[0.0_f32; 4])?,
                [object.source.tilt_count(), 16],
            );
            flight.push(kernels.launch(
                &card,
                (shaders::TILTS, "coast"),
                &[Uniform(0, &loss), Write(1, tilts)],
                work,
            ));
            let families = (host.blocks(object.source.body))
                .map(|blocks| Family::new((&card, &mut kernels), object, tilts, &blocks));
            objects.push((loss, families.collect::<Result<_>>()?));
        }

        let mut builder = Builder {
            card: &card,
            kernels: &mut kernels,
            model,
            numbering: &numbering,
            tracks: Vec::new(),
            ledgers: Vec::new(),
        };
        let (mut guides, mut forces, mut amounts, mut obstacles) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let start = model.start_state().positions;
        for pin in model.pins() {
            guides.extend(builder.guide(pin, &start)?);
        }
        for (index, load) in model.loads().iter().enumerate() {
            let (launch, own) = builder.load(index, load)?;
            forces.push(launch);
            amounts.push(own);
        }
        for (field, body) in model.field_targets() {
            forces.push(builder.field(field, body)?);
        }
        for obstacle in parts.obstacles {
            obstacles.extend(builder.obstacle(obstacle)?);
        }
        let spheres = builder.spheres()?;
        let tally = builder.tally(&before)?;
        let Builder {
            tracks, ledgers, ..
        } = builder;
        card.check()?;
        Ok(Self {
            card,
            numbering,
            work: Work::default(),
            scales: Default::default(),
            kernels,
            now,
            before,
            clock,
            reactions,
            status,
            drags,
            objects,
            tracks,
            amounts,
            ledgers,
            flight,
            guides,
            forces,
            spheres,
            obstacles,
            inspect,
            tally,
        })
    }

    /// `state` as the card would hold it for substeps of `substep` seconds.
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
        let (card, numbering, (grid, substep)) = (&self.card, &self.numbering, snapshot.scales);
        self.scales = snapshot.scales;
        self.now.upload(card, numbering, snapshot);

        let [x, y, z] = model.scene().gravity;
        card.write(&self.clock, &[x, y, z, substep, grid.quantum].map(saturate));
        let mut drags = Vec::with_capacity(numbering.count());
        for (object, (loss, families)) in numbering.objects.iter().zip(&self.objects) {
            let factor = object.drag_factor(substep);
            let rates = |drag: f64| [drag, substep].map(|rate| (rate * factor * substep) as f32);
            drags.extend(
                numbering
                    .vertices(object)
                    .map(|vertex| rates(model.air_drag()[vertex])),
            );
            card.write(loss, &rates(object.source.drag));
            families
                .iter()
                .for_each(|family| family.retime(card, substep, factor));
        }
        card.write(&self.drags, &drags);
        self.tally.retime(card, numbering, substep);
        if let Some(spheres) = &self.spheres {
            spheres.regrid(card, grid.quantum);
        }
    }

    pub(crate) fn download(&self) -> Result<Snapshot> {
        self.now.download(&self.card, &self.numbering, self.scales)
    }

    /// The mean over the last step, which took `duration` seconds, on each of the model's vertices.
    pub(crate) fn contact_forces(&self, duration: f64) -> Result<Vec<[f64; 3]>> {
        let mut forces = vec![[0.0; 3]; self.numbering.node_of.len()];
        for ledger in &self.ledgers {
            ledger.add_contacts(&self.card, (self.scales.1 * duration).recip(), &mut forces)?;
        }
        Ok(forces)
    }

    /// Of the last step.
    pub(crate) fn tables(&self) -> Result<StepForces> {
        (self.tally).read(&self.card, &self.numbering, self.scales.0)
    }

    /// Takes `substeps` from the first of two times to the second.
    pub(crate) fn step(&mut self, [start, end]: [f64; 2], substeps: u32) -> Result<Status> {
        let (card, (grid, substep)) = (&self.card, self.scales);
        card.write(
            &self.status,
            &[Status {
                stale: 1,
                ..Status::default()
            }],
        );
        card.write(&self.tally.duration, &[saturate(end - start)]);
        let begin = |encoder: &mut wgpu::CommandEncoder| {
            self.now.copy_to(&self.before, encoder);
            let ledgers = self.ledgers.iter().map(|ledger| &ledger.entries);
            for sums in ledgers.chain([&self.reactions]) {
                encoder.clear_buffer(sums, 0, None);
            }
        };
        let mut earlier = card.submit(begin, |_| ());
        let mut work = Work::default();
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
            };
            self.tracks.iter().for_each(|track| track.send(card, chunk));
            self.amounts
                .iter()
                .for_each(|amounts| amounts.send(card, chunk));
            let launches = |pass: &mut wgpu::ComputePass<'_>| {
                let mut pass = self.kernels.record(pass);
                pass.work = work;
                for moment in 0..count {
                    self.substep(&mut pass, Tick::at(moment), [done + moment, substeps]);
                }
                if done + count == substeps {
                    pass.run(
                        Tick::at(0),
                        self.tally.launches.iter().chain([&self.inspect]),
                    );
                }
                work = pass.work;
            };
            let latest = card.submit(|_| (), launches);
            // One chunk runs while the next is recorded, and no more pile up.
            card.wait_for(std::mem::replace(&mut earlier, latest))?;
        }
        self.work = work;
        Ok(card.read(&self.status, 1)?[0])
    }

    fn substep(&self, pass: &mut Pass<'_, '_>, tick: Tick, pace: [u32; 2]) {
        let guides = self.guides.iter().map(|guide| &guide.0);
        pass.run(tick, self.flight.iter().chain(guides).chain(&self.forces));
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
                    .for_each(|family| family.project(pass, tick, self.scales.1, pace));
            }
            // Obstacles come after spheres, so that nothing ends up inside them.
            let spheres = self.spheres.iter().flat_map(|spheres| &spheres.sweep);
            let rollers = self
                .guides
                .iter()
                .filter(|guide| guide.1)
                .map(|guide| &guide.0);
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
        self.card
            .submit(|encoder| self.before.copy_to(&self.now, encoder), |_| ());
    }

    /// For `neighbours` of each sphere.
    pub(crate) fn make_room(&mut self, neighbours: usize) -> Result {
        let spheres = self.spheres.as_mut();
        spheres.map_or(Ok(()), |spheres| {
            spheres.make_room(&self.card, &mut self.kernels, neighbours)
        })
    }
}
