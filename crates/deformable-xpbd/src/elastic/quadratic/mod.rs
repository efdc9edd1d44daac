//! Quadratic tetrahedra, which are always [explicit forces](super::explicit).

mod frequency;
mod kernel;

use deformable_model::Material;
use deformable_model::quadratic::QuadraticTetrahedron;
use fearless_simd::f64x4;
use glam::DVec3;
use rayon::prelude::*;

use super::analysis::Lag;
use super::family::{Family, Table, skip_non_finite};
use super::lagged::Lagging;
use super::{Blocks, Fields, Iteration, Kind, Pass, Spectrum};
use crate::lanes::*;
use crate::layout::Packing;
use crate::shared::Shared;
use crate::structure::Structure;
use frequency::Stiffness;
pub use kernel::LAGGED;
use kernel::{COEFFICIENTS, Deformed, Law, frequency_squared};

/// A batch keeps its lagged strains, and the highest `ω²` that it has reached in the step.
const SCRATCH: usize = LAGGED + 1;

#[derive(Debug)]
pub(super) struct Quadratic {
    table: Table<10, COEFFICIENTS>,
    law: Law,
    damping: f64,
    /// At rest.
    frequency_squared: f64,
}

impl Quadratic {
    /// Of the `elements` that follow one section, whose nodes are `stencils`.
    pub(super) fn new(
        structure: &Structure,
        section: u32,
        material: &Material,
        elements: &[QuadraticTetrahedron],
        packing: Packing,
        stencils: &[[u32; 10]],
    ) -> Self {
        // Each section moves only its own share of a node's mass, so that the highest of their frequencies bounds the whole.
        let mass_of = |element: &QuadraticTetrahedron| {
            let density = structure.sections[element.material as usize]
                .continuum
                .map_or(0.0, |own| own.density);
            element
                .nodal_volumes(&structure.rest)
                .map(|volume| volume * if density > 0.0 { density } else { 1.0 })
        };
        let mut masses = vec![[0.0; 2]; structure.rest.len()];
        for element in &structure.quadratic {
            for (&node, mass) in element.nodes.iter().zip(mass_of(element)) {
                masses[node as usize][0] += mass;
                masses[node as usize][1] += mass * f64::from(element.material == section);
            }
        }
        let weight = |node: usize, own: f64| {
            if structure.pinned[node] || own == 0.0 {
                0.0
            } else {
                masses[node][0] / own / structure.masses[node]
            }
        };
        let weights: Vec<_> = masses
            .iter()
            .enumerate()
            .map(|(node, mass)| weight(node, mass[1]))
            .collect();
        let stiffnesses: Vec<_> = elements
            .iter()
            .map(|element| Stiffness::new(element, &structure.rest))
            .collect();
        let (law, highest) = (
            Law::new(material),
            frequency::frequency_squared(&stiffnesses, material, &weights),
        );
        let coefficients = |(element, stiffness): (&QuadraticTetrahedron, &Stiffness)| {
            let mut coefficients = [highest; COEFFICIENTS];
            for (own, (volume, frame)) in coefficients
                .chunks_mut(10)
                .zip(element.gauss_frames(&structure.rest))
            {
                own[..9].copy_from_slice(frame.as_flattened());
                own[9] = volume;
            }
            if law.solid.law.is_some() {
                let own = mass_of(element);
                let weights = std::array::from_fn(|k| weight(element.nodes[k] as usize, own[k]));
                coefficients[COEFFICIENTS - 1] =
                    highest.min(stiffness.own_frequency_squared(material, weights));
            }
            coefficients
        };
        let coefficients: Vec<_> = elements
            .par_iter()
            .zip(&stiffnesses)
            .map(coefficients)
            .collect();
        let damping = structure.sections[section as usize].damping;
        Self {
            table: Table::new(packing, stencils, |element| coefficients[element]),
            law,
            damping,
            frequency_squared: highest,
        }
    }

    /// # Safety
    /// As [`Family::run`].
    #[cfg_attr(optimized, inline(always))]
    unsafe fn exert<S: Simd>(
        &self,
        simd: S,
        task: usize,
        lag: Lag,
        fields: Fields<'_>,
        scratch: Shared<Packed>,
    ) {
        let batches = self.table.packing.of_task(task);
        // SAFETY: these rows belong to this task alone.
        let kept = unsafe { scratch.part(SCRATCH * batches.start..SCRATCH * batches.end) };
        for (batch, kept) in batches.zip(kept.as_chunks_mut::<SCRATCH>().0) {
            // SAFETY: the schedule keeps a task's nodes in range and to itself.
            let block = unsafe { self.table.block(simd, batch, fields.previous, fields.rest) };
            let at = self.law.deform(simd, block.x, block.coefficients);
            kept[LAGGED].store(kept[LAGGED].load(simd).max(frequency_squared(
                simd,
                &at,
                block.coefficients,
            )));
            let mut pulls = self.law.pulls(simd, &at, block.coefficients, lag, kept);
            skip_non_finite(&mut [], &mut pulls);
            let live = self.table.packing.live(batch).end;
            // Lanes may share nodes, so each is added in turn.
            for (pull, indices) in pulls.into_iter().zip(block.indices) {
                let mut lanes = [Node::default(); LANES];
                let values = Gathered {
                    position: pull,
                    weight: block.splat(0.0),
                };
                // SAFETY: the first indices are those of `lanes`, and the others are as above.
                unsafe {
                    scatter(Shared::new(&mut lanes), &[0, 1, 2, 3, 4, 5, 6, 7], values);
                    for (&pull, &index) in lanes.iter().zip(&indices[..live]) {
                        let node = fields.nodes.read(index);
                        let moved = f64x4::load_array(simd, bytemuck::cast(pull))
                            .mul_add(-node.weight, f64x4::load_array(simd, bytemuck::cast(node)));
                        fields.nodes.write(index, bytemuck::cast(moved.to_array()));
                        if node.weight == 0.0
                            && let Some(reactions) = fields.reactions
                        {
                            (*reactions.address(index)).position += pull.position;
                        }
                    }
                }
            }
        }
    }

    /// Each batch's number and deformation, for work outside the substeps.
    fn deformed<'a>(
        &'a self,
        position: &'a dyn Fn(u32) -> DVec3,
    ) -> impl Iterator<Item = (usize, Deformed<Baseline>)> + 'a {
        let deform = move |(indices, coefficients): (&[Indices; 10], _)| {
            self.law.deform(
                baseline(),
                indices.map(|lanes| pack(baseline(), lanes.map(position))),
                coefficients,
            )
        };
        self.table
            .indices
            .iter()
            .zip(&self.table.coefficients)
            .map(deform)
            .enumerate()
    }
}

impl Lagging for Quadratic {
    fn layout(&self) -> (&Packing, usize) {
        (&self.table.packing, LAGGED)
    }

    fn highest(&self) -> f64 {
        self.frequency_squared
    }

    fn measure(&self, nodes: &[Node], scratch: &mut [Packed]) {
        for (batch, at) in self.deformed(&|node| nodes[node as usize].position) {
            let rows = scratch[SCRATCH * batch..].iter_mut().zip(at.strains);
            rows.for_each(|(kept, strain)| kept.store(strain));
        }
    }
}

impl Family for Quadratic {
    fn scratch_len(&self) -> usize {
        SCRATCH * self.table.indices.len()
    }

    unsafe fn run(
        &self,
        task: usize,
        pass: Pass,
        iteration: &Iteration,
        fields: Fields<'_>,
        scratch: Shared<Packed>,
    ) {
        if pass == Pass::Exert {
            let lag = Lag::new(self.damping, iteration.substep);
            // SAFETY: passed on to the caller.
            vectorize!(simd => unsafe { self.exert(simd, task, lag, fields, scratch) });
        }
    }

    fn energy(&self, nodes: &[Node], _: &[Node]) -> f64 {
        let position = |node: u32| nodes[node as usize].position;
        let energies = self.deformed(&position).flat_map(|(batch, at)| {
            let energies = self
                .law
                .energy(baseline(), &at, &self.table.coefficients[batch])
                .to_array();
            energies
                .into_iter()
                .take(self.table.packing.live(batch).end)
        });
        energies.filter(|energy| energy.is_finite()).sum()
    }

    fn spectrum(&self, _: &[Node]) -> Spectrum {
        Spectrum::explicit(self.frequency_squared, self.damping)
    }

    fn stiffening(&self, position: &dyn Fn(u32) -> DVec3) -> f64 {
        let deformed = self.deformed(position);
        match self.law.solid.law {
            Some(_) => self.over_rest(&mut deformed.flat_map(|(batch, at)| {
                frequency_squared(baseline(), &at, &self.table.coefficients[batch]).to_array()
            })),
            None => 1.0,
        }
    }

    fn damping(&self) -> f64 {
        self.damping
    }

    fn export(&self) -> Option<Blocks> {
        let Law {
            solid,
            averaged,
            dilation,
        } = &self.law;
        let kind = Kind::Quadratic {
            moduli: [solid.mu, solid.lambda, *averaged],
            dilation: *dilation,
            law: solid.law,
        };
        Some(Blocks::new(kind, &self.table))
    }

    fn as_explicit(&self) -> Option<&dyn Lagging> {
        Some(self)
    }
}
