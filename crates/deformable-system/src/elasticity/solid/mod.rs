//! Linear and quadratic tetrahedra, vectorised across quadrature points and threaded across patches.

mod averaging;
mod batch;
mod inversion;
mod patch;
mod point;
mod recovery;

use deformable_model::{Material, MeshError, Model};
use fearless_simd::{Level, dispatch};
use glam::DVec3;
use rayon::prelude::*;

use super::elements::{Elements, Stored, Stressed};
use crate::hessian::Hessian;
use averaging::Averaging;
use patch::Patch;
use point::Point;
use recovery::{Recovery, Sample};

/// Points in a patch: a multiple of the lane count.
const PATCH_SIZE: usize = 512;

/// The solids whose elements have `N` nodes.
pub(super) struct Solids<const N: usize> {
    /// The linear tetrahedra that must not be crushed.
    cells: Vec<[u32; 4]>,
    patches: Vec<Patch<N>>,
    /// The [`Point::number`] of each lane.
    numbers: Vec<u32>,
    recovery: Recovery<N>,
    averaging: Option<Averaging>,
    level: Level,
}

impl Solids<4> {
    pub(super) fn linear(model: &Model) -> Option<Self> {
        let elements = point::linear_cells(model).map(|cell| (cell.vertices, cell.material));
        Self::new(
            model,
            point::of_linear(model),
            Recovery::new(elements.collect()),
        )
    }
}

impl Solids<10> {
    pub(super) fn quadratic(model: &Model) -> Option<Self> {
        let elements = model
            .quadratic_tetrahedra()
            .iter()
            .map(|element| (element.nodes, element.material));
        Self::new(
            model,
            point::of_quadratic(model),
            Recovery::new(elements.collect()),
        )
    }
}

impl<const N: usize> Solids<N> {
    const IS_LINEAR: bool = N == 4;

    fn samples(&self) -> Vec<Sample> {
        let mut samples = vec![Sample::default(); self.numbers.len()];
        for ((batch, lane), &number) in self
            .patches
            .iter()
            .flat_map(Patch::lanes)
            .zip(&self.numbers)
        {
            samples[number as usize] = (batch.volume.0[lane], batch.stress_and_strain(lane));
        }
        samples
    }

    fn new(model: &Model, mut points: Vec<Point<N>>, recovery: Recovery<N>) -> Option<Self> {
        let bodies = model.scene().bodies.iter().zip(model.bodies());
        let own =
            bodies.filter(|(body, _)| body.quadratic_elements().is_empty() == Self::IS_LINEAR);
        let cells = own.flat_map(|(_, layout)| &model.tetrahedra()[layout.tetrahedra.clone()]);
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
        let law = |point: &Point<N>| law_of[point.material as usize];
        points.sort_by_key(law);
        for alike in points.chunk_by_mut(|a, b| law(a) == law(b)) {
            gather_neighbours(alike, model.rest_positions());
        }
        let alike = points.chunk_by(|a, b| law(a) == law(b));
        let parts: Vec<_> = alike.flat_map(|alike| alike.chunks(PATCH_SIZE)).collect();
        (!points.is_empty()).then(|| Self {
            cells: cells.map(|cell| cell.vertices).collect(),
            numbers: points.iter().map(|point| point.number).collect(),
            recovery,
            patches: parts
                .par_iter()
                .map(|part| Patch::new(part, materials))
                .collect(),
            averaging: Averaging::new(&points, materials),
            level: Level::new(),
        })
    }
}

/// Halves along the longest axis until each run of [`PATCH_SIZE`] is compact.
fn gather_neighbours<const N: usize>(points: &mut [Point<N>], rest: &[[f64; 3]]) {
    if points.len() <= PATCH_SIZE {
        return;
    }
    let place = |point: &Point<N>| DVec3::from(rest[point.nodes[0].0 as usize]);
    let places = || points.iter().map(place);
    let extent =
        places().fold(DVec3::NEG_INFINITY, DVec3::max) - places().fold(DVec3::INFINITY, DVec3::min);
    let (axis, middle) = (
        extent.max_position(),
        (points.len() / 2).next_multiple_of(PATCH_SIZE),
    );
    points.select_nth_unstable_by(middle, |a, b| place(a)[axis].total_cmp(&place(b)[axis]));
    let (low, high) = points.split_at_mut(middle);
    rayon::join(
        || gather_neighbours(low, rest),
        || gather_neighbours(high, rest),
    );
}

impl<const N: usize> Elements for Solids<N> {
    fn pairs(&mut self, _inertia: f64, pairs: &mut Vec<[u32; 2]>) {
        self.patches.par_iter_mut().for_each(Patch::list_pairs);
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
        let deform = |patch: &mut Patch<N>| dispatch!(level, simd => patch.deform(simd, positions, is_averaged));
        let averaged = self.averaging.as_mut().map(|averaging| {
            self.patches.par_iter_mut().for_each(deform);
            averaging.evaluate(&mut self.patches, rate)
        });
        let differentiate = |patch: &mut Patch<N>| {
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
        self.averaging
            .iter()
            .filter(|_| !Self::IS_LINEAR)
            .for_each(|averaging| averaging.assemble(hessian));
    }

    fn is_assembled(&self) -> bool {
        self.averaging.is_none() || !Self::IS_LINEAR
    }

    fn add_remainder(&self, vector: &[DVec3], product: &mut [DVec3]) {
        self.averaging
            .iter()
            .filter(|_| Self::IS_LINEAR)
            .for_each(|averaging| averaging.add_product(vector, product));
    }

    fn visit_stresses(&self, visit: &mut dyn FnMut(Stressed<'_>)) {
        self.recovery.visit(&self.samples(), visit);
    }

    fn mesh_errors(&self, model: &Model) -> Vec<MeshError> {
        self.recovery.errors(model, &self.samples())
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
