//! Linear tetrahedra, vectorised across elements and threaded across patches.

mod averaging;
mod batch;
mod inversion;
mod patch;

use deformable_model::{Material, Model, Tetrahedron};
use fearless_simd::{Level, dispatch};
use glam::DVec3;
use rayon::prelude::*;

use super::elements::{Elements, Stored, Stressed};
use crate::hessian::Hessian;
use averaging::Averaging;
use patch::Patch;

/// Tetrahedra in a patch: a multiple of the lane count.
const PATCH_SIZE: usize = 512;

pub(super) struct Solids {
    cells: Vec<[u32; 4]>,
    patches: Vec<Patch>,
    averaging: Option<Averaging>,
    level: Level,
}

impl Solids {
    pub(super) fn new(model: &Model) -> Option<Self> {
        let mut tetrahedra = model.tetrahedra().to_vec();
        let (materials, mut laws) = (model.materials(), Vec::new());
        let number = |material: &Material| {
            laws.iter()
                .position(|&law| law == material.model)
                .unwrap_or_else(|| {
                    laws.push(material.model);
                    laws.len() - 1
                })
        };
        let law_of: Vec<_> = materials.iter().map(number).collect();
        let law = |tetrahedron: &Tetrahedron| law_of[tetrahedron.material as usize];
        tetrahedra.sort_by_key(law);
        for alike in tetrahedra.chunk_by_mut(|a, b| law(a) == law(b)) {
            gather_neighbours(alike, model.rest_positions());
        }
        let alike = tetrahedra.chunk_by(|a, b| law(a) == law(b));
        let parts: Vec<_> = alike.flat_map(|alike| alike.chunks(PATCH_SIZE)).collect();
        (!tetrahedra.is_empty()).then(|| Self {
            cells: tetrahedra
                .iter()
                .map(|tetrahedron| tetrahedron.vertices)
                .collect(),
            patches: parts
                .par_iter()
                .map(|part| Patch::new(part, materials))
                .collect(),
            averaging: Averaging::new(&tetrahedra, materials),
            level: Level::new(),
        })
    }
}

/// Halves along the longest axis until each run of [`PATCH_SIZE`] is compact.
fn gather_neighbours(tetrahedra: &mut [Tetrahedron], rest: &[[f64; 3]]) {
    if tetrahedra.len() <= PATCH_SIZE {
        return;
    }
    let place = |tetrahedron: &Tetrahedron| DVec3::from(rest[tetrahedron.vertices[0] as usize]);
    let places = || tetrahedra.iter().map(place);
    let extent =
        places().fold(DVec3::NEG_INFINITY, DVec3::max) - places().fold(DVec3::INFINITY, DVec3::min);
    let (axis, middle) = (
        extent.max_position(),
        (tetrahedra.len() / 2).next_multiple_of(PATCH_SIZE),
    );
    tetrahedra.select_nth_unstable_by(middle, |a, b| place(a)[axis].total_cmp(&place(b)[axis]));
    let (low, high) = tetrahedra.split_at_mut(middle);
    rayon::join(
        || gather_neighbours(low, rest),
        || gather_neighbours(high, rest),
    );
}

impl Elements for Solids {
    fn pairs(&mut self, _inertia: f64, pairs: &mut Vec<[u32; 2]>) {
        pairs.extend(self.patches.iter().flat_map(|patch| &patch.pairs));
    }

    fn bind(&mut self, hessian: &Hessian) {
        for patch in &mut self.patches {
            patch.slots = patch
                .pairs
                .iter()
                .filter_map(|&[a, b]| hessian.slot(a, b))
                .collect();
        }
    }

    fn evaluate(&mut self, positions: &[DVec3], rate: f64, gradient: &mut [DVec3]) -> Stored {
        let (level, is_averaged) = (self.level, self.averaging.is_some());
        let deform = |patch: &mut Patch| dispatch!(level, simd => patch.deform(simd, positions, is_averaged));
        let averaged = self.averaging.as_mut().map(|averaging| {
            self.patches.par_iter_mut().for_each(deform);
            averaging.evaluate(&mut self.patches, rate)
        });
        let differentiate = |patch: &mut Patch| {
            if averaged.is_none() {
                deform(patch);
            }
            dispatch!(level, simd => patch.differentiate(simd, rate))
        };
        let energies: Vec<Stored> = self.patches.par_iter_mut().map(differentiate).collect();
        for patch in &self.patches {
            for (&vertex, part) in patch.vertices.iter().zip(&patch.gradient) {
                gradient[vertex as usize] += part;
            }
        }
        energies.into_iter().chain(averaged).sum()
    }

    fn anchor(&mut self, keep: f64, weight: f64) {
        self.patches
            .par_iter_mut()
            .for_each(|patch| patch.anchor(keep, weight));
        self.averaging
            .iter_mut()
            .for_each(|averaging| averaging.anchor(keep, weight));
    }

    fn add_hessian(&mut self, rate: f64, projected: bool, hessian: &mut Hessian) {
        let level = self.level;
        self.patches
            .par_iter_mut()
            .for_each(|patch| dispatch!(level, simd => patch.stiffen(simd, rate, projected)));
        let merge = || {
            for patch in &self.patches {
                patch
                    .slots
                    .iter()
                    .zip(&patch.blocks)
                    .for_each(|(&slot, block)| hessian.add_to_slot(slot, block));
            }
        };
        rayon::join(merge, || {
            self.averaging
                .as_mut()
                .map(|rows| rows.linearize(&self.patches, rate))
        });
    }

    fn is_assembled(&self) -> bool {
        self.averaging.is_none()
    }

    fn add_remainder(&self, vector: &[DVec3], product: &mut [DVec3]) {
        self.averaging
            .iter()
            .for_each(|averaging| averaging.add_product(vector, product));
    }

    fn visit_stresses(&self, visit: &mut dyn FnMut(Stressed<'_>)) {
        for (batch, lane) in self.patches.iter().flat_map(Patch::lanes) {
            let (vertices, [stress, strain]) = (
                &batch.vertices.map(|corner| corner[lane]),
                batch.stress_and_strain(lane),
            );
            visit(Stressed {
                vertices,
                volume: batch.volume.0[lane],
                stress,
                strain,
            });
        }
    }

    fn max_step(&self, positions: &[DVec3], direction: &[DVec3]) -> f64 {
        let sides = |list: &[DVec3], cell: &[u32; 4]| {
            let side = |corner: usize| list[cell[corner] as usize] - list[cell[0] as usize];
            [side(1), side(2), side(3)]
        };
        let step =
            |cell: &[u32; 4]| inversion::max_step(sides(positions, cell), sides(direction, cell));
        self.cells
            .par_iter()
            .with_min_len(PATCH_SIZE)
            .map(step)
            .reduce(|| 1.0, f64::min)
    }
}
