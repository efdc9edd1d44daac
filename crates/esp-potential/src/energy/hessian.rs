//! The Hessian, as a sum of blocks over elements or over samples.

use contact_math::assembly::Assembler;
use contact_math::lists::Lists;
use contact_math::local_hessian::LocalHessian;
use contact_math::{BlockMatrix, Projection};
use contact_model::cells::sort_distinct;
use contact_model::sums::Chunks;

use super::sample::{Placed, Sparse};
use super::{CHUNK, Context, Energy, Mix};
use crate::Blocks;

#[derive(Clone, Debug, Default)]
pub(crate) struct HessianScratch {
    assembler: Assembler,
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
        let add = if by_element {
            Self::add_element
        } else {
            Self::add_sample
        };
        let fill = |index: usize, local: &mut LocalHessian<'_>| {
            add(self, context, owners[index] as usize, stiffness, local)
        };
        assembler.assemble(mesh.vertex_count(), projection, &fill, hessian);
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
                    sort_distinct(&mut part.vertices);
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
        let (mesh, sample) = (context.mesh, &context.set.samples[index]);
        match sample.site.other_edge() {
            Some(other) => vertices.extend(
                [sample.site.host().vertices(mesh), other.vertices(mesh)]
                    .into_iter()
                    .flatten(),
            ),
            None => vertices.extend(
                sample
                    .site
                    .anchor(mesh, context.positions, context.parameters)
                    .vertices,
            ),
        }
        for (term, value) in context.set.terms[sample.terms()]
            .iter()
            .zip(&self.terms[sample.terms()])
        {
            // The far part of an edge-edge sample is dropped.
            if sample.site.other_edge().is_none() || value.near != Default::default() {
                vertices.extend(term.feature.vertices(mesh));
            }
        }
    }

    /// `a ∇²F = a (∇²(Σ w Φ) − F ∇²Z − ∇F ∇Zᵀ − ∇Z ∇Fᵀ) / Z`, and the far part.
    fn add_element(
        &self,
        context: &Context<'_>,
        place: usize,
        stiffness: f64,
        local: &mut LocalHessian<'_>,
    ) {
        let (element, members) = (&self.elements[place], &context.set.members[place]);
        let is_diluted = members
            .iter()
            .any(|&index| self.samples[index as usize].is_crossing);
        let (mut of_mean, mut of_total) = (Sparse::default(), Sparse::default());
        for &index in members {
            let (sample, value) = (
                Placed::new(context, &self.terms, index as usize),
                &self.samples[index as usize],
            );
            sample.add_hessian(element.mix(value).times(stiffness), local);
            if is_diluted {
                let mix = Mix {
                    near: value.weight,
                    far: 0.0,
                    weight: value.near - element.mean,
                };
                sample.add_gradient(
                    mix.times(-stiffness * element.dilution),
                    local,
                    &mut of_mean,
                );
            }
            if let Some(weight) = &sample.weight {
                let of_weight = local.placed(weight.gradient());
                of_weight
                    .iter()
                    .for_each(|&(place, part)| of_total.add(place, part));
                add_coupling(
                    &sample,
                    Mix {
                        near: stiffness * element.near,
                        ..Mix::default()
                    },
                    &of_weight,
                    local,
                );
            }
        }
        local.add_product(&of_mean.0, &of_total.0);
    }

    /// The Hessian of the whole energy, were this the only sample that moves.
    fn add_sample(
        &self,
        context: &Context<'_>,
        index: usize,
        stiffness: f64,
        local: &mut LocalHessian<'_>,
    ) {
        let (sample, value) = (
            Placed::new(context, &self.terms, index),
            &self.samples[index],
        );
        sample.add_hessian(value.mix.times(stiffness), local);
        if let Some(weight) = &sample.weight {
            let [dilution, of_mean, share] = value.dilution;
            let mix = Mix {
                near: share - value.weight * dilution,
                far: 0.0,
                weight: -of_mean,
            };
            add_coupling(
                &sample,
                mix.times(stiffness),
                &local.placed(weight.gradient()),
                local,
            );
        }
    }
}

/// Adds `∇m ∇Mᵀ + ∇M ∇mᵀ` for a mix `M`.
fn add_coupling(
    sample: &Placed<'_>,
    mix: Mix,
    of_weight: &[(usize, glam::DVec3)],
    local: &mut LocalHessian<'_>,
) {
    let mut of_mix = Sparse::default();
    sample.add_gradient(mix, local, &mut of_mix);
    local.add_product(&of_mix.0, of_weight);
}
