//! The Hessian, as a sum of blocks over elements or over samples.

use contact_math::assembly::{Assembler, Locals, Places};
use contact_math::lanes::{LANES, Points};
use contact_math::lists::Lists;
use contact_math::{BlockMatrix, Projection};
use contact_model::cells::drop_repeats;
use contact_model::sums::Chunks;
use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use glam::DVec3;

use super::batch::{ABSENT, Batch, batches, padded};
use super::derivatives::Derivatives;
use super::products::Products;
use super::{CHUNK, Context, Energy, Mix, SampleValue};
use crate::Blocks;

#[derive(Clone, Debug, Default)]
pub(crate) struct HessianScratch {
    assembler: Assembler<Filler>,
    parts: Chunks<Stencils>,
    /// The element or sample of each stencil.
    owners: Vec<u32>,
}

#[derive(Clone, Debug, Default)]
struct Stencils {
    lists: Lists,
    owners: Vec<u32>,
    vertices: Vec<u32>,
}

/// What one sample adds to one local Hessian.
#[derive(Clone, Copy, Debug, Default)]
struct Job {
    shape: u32,
    member: u32,
    sample: u32,
    mix: Mix,
    /// The factors on `∇Φ_near` and on `∇m` in the vector that is paired with `∇m`.
    coupling: [f64; 2],
    /// Likewise in the vector that is paired with the element's `∇Z`.
    dilution: [f64; 2],
}

/// Fills a chunk of local Hessians.
#[derive(Clone, Debug, Default)]
struct Filler {
    jobs: Vec<Job>,
    /// By shape.
    sorted: Lists<Job>,
    derivatives: Derivatives,
    /// `−a ∇F / Z` and `∇Z` of elements, a lane for each member and a slot for each of its vertices.
    dilutions: Vec<Products>,
    places: Vec<Places>,
}

impl Energy {
    pub(crate) fn hessian<const D: usize>(
        &self,
        context: &Context<'_>,
        stiffness: f64,
        projection: Projection,
        scratch: &mut HessianScratch,
        hessian: &mut BlockMatrix<D>,
    ) {
        let (mesh, parameters) = (context.mesh, context.parameters);
        let by_element = parameters.splits(mesh)
            && (projection == Projection::None || parameters.blocks() == Blocks::Elements);
        self.list_stencils(context, by_element, scratch);
        let HessianScratch {
            assembler, owners, ..
        } = scratch;
        assembler.tied_to_origin = parameters.face_rule().warnings().next().is_some();
        let fill = |locals: &mut Locals<'_>, filler: &mut Filler| {
            filler.jobs.clear();
            for (&stencil, member) in locals.indices().iter().zip(0..) {
                let owner = owners[stencil as usize];
                if by_element {
                    filler.jobs.extend(self.element_jobs(
                        context,
                        owner as usize,
                        member,
                        stiffness,
                    ));
                } else {
                    filler.jobs.push(self.sample_job(owner, member, stiffness));
                }
            }
            filler.fill(self, context, by_element, locals);
        };
        assembler.assemble_many(mesh.vertex_count(), projection, &fill, hessian);
    }

    fn list_stencils(&self, context: &Context<'_>, by_element: bool, scratch: &mut HessianScratch) {
        let set = context.set;
        let count = if by_element {
            set.elements.len()
        } else {
            set.samples.len()
        };
        let parts = scratch.parts.run(count, CHUNK, |span, part| {
            part.lists.clear();
            part.owners.clear();
            for owner in span.start as u32..span.end as u32 {
                let members = if by_element {
                    &set.members[owner as usize]
                } else {
                    &[owner]
                };
                if members
                    .iter()
                    .any(|&index| self.has_energy(context, index as usize))
                {
                    members.iter().for_each(|&index| {
                        self.list_vertices(context, index as usize, &mut part.vertices)
                    });
                    drop_repeats(&mut part.vertices);
                    part.vertices.sort_unstable();
                    part.lists.push(part.vertices.drain(..));
                    part.owners.push(owner);
                }
            }
        });
        scratch.assembler.stencils.clear();
        scratch.owners.clear();
        for part in parts {
            scratch.assembler.stencils.append(&part.lists);
            scratch.owners.extend_from_slice(&part.owners);
        }
    }

    fn has_energy(&self, context: &Context<'_>, index: usize) -> bool {
        !context.set.samples[index].terms().is_empty() || self.samples[index].mix.weight != 0.0
    }

    fn list_vertices(&self, context: &Context<'_>, index: usize, vertices: &mut Vec<u32>) {
        let (mesh, site) = (context.mesh, context.set.samples[index].site);
        match site.other_edge() {
            Some(other) => vertices.extend(
                [site.host().vertices(mesh), other.vertices(mesh)]
                    .into_iter()
                    .flatten(),
            ),
            None => vertices.extend(
                site.anchor(mesh, context.positions, context.parameters)
                    .vertices,
            ),
        }
        for term in self.terms(context, index) {
            if term.counts(site.other_edge().is_some()) {
                vertices.extend(term.corners);
            }
        }
    }

    /// `a ∇²F = a (∇²(Σ w Φ) − F ∇²Z − ∇F ∇Zᵀ − ∇Z ∇Fᵀ) / Z`, and the far part.
    fn element_jobs(
        &self,
        context: &Context<'_>,
        place: usize,
        member: u32,
        stiffness: f64,
    ) -> impl Iterator<Item = Job> {
        let element = self.elements[place];
        context.set.members[place].iter().map(move |&sample| {
            let value = &self.samples[sample as usize];
            Job {
                shape: value.shape(),
                member,
                sample,
                mix: element.mix(value).times(stiffness),
                coupling: [stiffness * element.near, 0.0],
                dilution: [value.weight, value.near - element.mean]
                    .map(|factor| -stiffness * element.dilution * factor),
            }
        })
    }

    /// The Hessian of the whole energy, were this the only sample that moves.
    fn sample_job(&self, sample: u32, member: u32, stiffness: f64) -> Job {
        let value = &self.samples[sample as usize];
        let [dilution, of_mean, share] = value.dilution;
        Job {
            shape: value.shape(),
            member,
            sample,
            mix: value.mix.times(stiffness),
            coupling: [share - value.weight * dilution, -of_mean].map(|factor| factor * stiffness),
            dilution: [0.0; 2],
        }
    }
}

impl Filler {
    fn fill(
        &mut self,
        energy: &Energy,
        context: &Context<'_>,
        by_element: bool,
        locals: &mut Locals<'_>,
    ) {
        let mut sorted = std::mem::take(&mut self.sorted);
        let shapes = self
            .jobs
            .iter()
            .map(|job| job.shape)
            .max()
            .map_or(0, |shape| shape as usize + 1);
        sorted.regroup(shapes, self.jobs.iter().map(|&job| (job.shape, job)));
        let jobs = sorted.items();
        let members = locals.indices().len();
        let groups = if by_element
            && jobs
                .last()
                .is_some_and(|job| job.shape >= SampleValue::SHAPES)
        {
            members.div_ceil(LANES)
        } else {
            0
        };
        self.dilutions
            .resize_with(self.dilutions.len().max(groups), Products::default);
        let group = |index: usize| index * LANES..members.min((index + 1) * LANES);
        for (index, products) in self.dilutions[..groups].iter_mut().enumerate() {
            let size = group(index)
                .map(|member| locals.member(member).size())
                .max()
                .unwrap_or(0);
            products.reset(size);
            products.slots[..size]
                .iter_mut()
                .for_each(|slot| slot.push(Default::default()));
        }
        dispatch!(Level::new(), simd => self.add_jobs(simd, jobs, energy, context, groups > 0, locals));
        for (index, products) in self.dilutions[..groups].iter().enumerate() {
            self.places.clear();
            for (lane, member) in group(index).enumerate() {
                let size = locals.member(member).size();
                self.places
                    .resize(self.places.len().max(size), Places::default());
                (0..size)
                    .for_each(|place| locals.locate(member, place, lane, &mut self.places[place]));
            }
            products.add_to(&self.places, locals);
        }
        self.sorted = sorted;
    }

    #[cfg_attr(optimized, inline(always))]
    fn add_jobs<S: Simd>(
        &mut self,
        simd: S,
        jobs: &[Job],
        energy: &Energy,
        context: &Context<'_>,
        dilutes: bool,
        locals: &mut Locals<'_>,
    ) {
        let (mut batch, derivatives) = (Batch::new(simd, context), &mut self.derivatives);
        for jobs in batches(jobs, |job| job.shape >= SampleValue::SHAPES) {
            batch.place(padded(jobs, |job| {
                context.set.samples[job.sample as usize].site
            }));
            let summands = jobs
                .iter()
                .map(|job| energy.summand(context, job.sample as usize, job.mix));
            let coupling = [
                f64x8::load_array(simd, padded(jobs, |job| job.coupling[0])),
                f64x8::load_array(simd, padded(jobs, |job| job.coupling[1])),
            ];
            derivatives.find_hessian(&batch, summands, coupling);

            self.places.clear();
            self.places
                .resize(derivatives.slots.len(), Places::default());
            let dilution = [
                f64x8::load_array(simd, padded(jobs, |job| job.dilution[0])),
                f64x8::load_array(simd, padded(jobs, |job| job.dilution[1])),
            ];
            for (slot, (vertices, places)) in
                derivatives.slots.iter().zip(&mut self.places).enumerate()
            {
                let of_weight = if batch.crosses {
                    Points::load(simd, &derivatives.products.slots[slot][0][0])
                } else {
                    Points::splat(simd, DVec3::ZERO)
                };
                let of_mean = Points::load(simd, &derivatives.gradient[slot])
                    .mul_add(dilution[0], of_weight * dilution[1]);
                let parts = [of_mean.packed(), of_weight.packed()];
                for (lane, (job, &vertex)) in jobs.iter().zip(vertices).enumerate() {
                    if vertex as u32 == ABSENT {
                        continue;
                    }
                    let member = job.member as usize;
                    let place = locals.member(member).place(vertex as u32);
                    locals.locate(member, place, lane, places);
                    if dilutes {
                        let sums = &mut self.dilutions[member / LANES].slots[place][0];
                        for (sum, part) in
                            sums.as_flattened_mut().iter_mut().zip(parts.as_flattened())
                        {
                            sum.0[member % LANES] += part.0[lane];
                        }
                    }
                }
            }
            derivatives.products.add_to(&self.places, locals);
        }
    }
}
