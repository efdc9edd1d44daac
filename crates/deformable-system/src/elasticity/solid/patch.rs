//! A few hundred neighbouring tetrahedra of one law, which one task sums into buffers of its own.

use contact_math::lanes::LANES;
use deformable_model::{ElasticModel, Material, Tetrahedron};
use fearless_simd::prelude::*;
use glam::{DMat3, DVec3};

use super::batch::{Anchor, Batch, lane_of};
use crate::elasticity::elements::Stored;

/// A tetrahedron's corners in rising order, each with its shape function's gradient.
pub(super) fn sorted_corners(tetrahedron: &Tetrahedron) -> [(u32, DVec3); 4] {
    let [b, c, d] = tetrahedron.gradients.map(DVec3::from);
    let mut corners = std::array::from_fn(|k| (tetrahedron.vertices[k], [-b - c - d, b, c, d][k]));
    corners.sort_unstable_by_key(|corner| corner.0);
    corners
}

#[derive(Default)]
pub(super) struct Patch {
    law: ElasticModel,
    pub(super) batches: Vec<Batch>,
    /// One for each batch, or none if nothing here is damped.
    anchors: Vec<Anchor>,
    pub(super) vertices: Vec<u32>,
    pub(super) gradient: Vec<DVec3>,
    pub(super) pairs: Vec<[u32; 2]>,
    pub(super) blocks: Vec<DMat3>,
    /// Where each of `pairs` lies in the hessian.
    pub(super) slots: Vec<u32>,
    /// For each tetrahedron, indices into `vertices` and into `pairs`.
    corners: Vec<[u16; 4]>,
    corner_pairs: Vec<[u16; 10]>,
}

/// The distinct items in rising order, and each row as indices into them.
fn numbered<T: Copy + Ord, const N: usize>(rows: &[[T; N]]) -> (Vec<T>, Vec<[u16; N]>) {
    let mut items = rows.as_flattened().to_vec();
    items.sort_unstable();
    items.dedup();
    items.shrink_to_fit();
    let index = |item: T| items.partition_point(|&other| other < item) as u16;
    let rows = rows.iter().map(|row| row.map(index)).collect();
    (items, rows)
}

impl Patch {
    pub(super) fn new(tetrahedra: &[Tetrahedron], materials: &[Material]) -> Self {
        let cells: Vec<_> = tetrahedra
            .iter()
            .map(|t| sorted_corners(t).map(|corner| corner.0))
            .collect();
        let upper = |&[a, b, c, d]: &[u32; 4]| {
            [
                [a, a],
                [a, b],
                [a, c],
                [a, d],
                [b, b],
                [b, c],
                [b, d],
                [c, c],
                [c, d],
                [d, d],
            ]
        };
        let (vertices, corners) = numbered(&cells);
        let (pairs, corner_pairs) = numbered(&cells.iter().map(upper).collect::<Vec<_>>());
        let batches: Vec<_> = tetrahedra
            .chunks(LANES)
            .map(|lanes| pack(lanes, materials))
            .collect();
        let damped = batches.iter().any(|batch| batch.damping.0 != [0.0; LANES]);
        Self {
            law: materials[tetrahedra[0].material as usize].model,
            anchors: vec![Anchor::default(); if damped { batches.len() } else { 0 }],
            gradient: vec![DVec3::ZERO; vertices.len()],
            blocks: vec![DMat3::ZERO; pairs.len()],
            slots: Vec::new(),
            batches,
            vertices,
            pairs,
            corners,
            corner_pairs,
        }
    }

    /// Each tetrahedron's batch and lane.
    pub(super) fn lanes(&self) -> impl Iterator<Item = (&Batch, usize)> {
        (0..self.corners.len()).map(|index| (&self.batches[index / LANES], index % LANES))
    }

    /// How many lanes of each batch are in use.
    pub(super) fn batch_lengths(&self) -> impl Iterator<Item = usize> + use<> {
        let count = self.corners.len();
        (0..count)
            .step_by(LANES)
            .map(move |first| LANES.min(count - first))
    }

    #[inline(always)]
    pub(super) fn deform<S: Simd>(&mut self, simd: S, positions: &[DVec3], is_averaged: bool) {
        for batch in &mut self.batches {
            batch.deform(simd, positions);
            if is_averaged {
                batch.dilate(simd, self.law.dilation());
            }
        }
    }

    /// Fills `gradient`.
    #[inline(always)]
    pub(super) fn differentiate<S: Simd>(&mut self, simd: S, rate: f64) -> Stored {
        self.gradient.fill(DVec3::ZERO);
        let (mut energy, mut gradient) = (Stored::default(), Default::default());
        for (index, corners) in self.corners.chunks(LANES).enumerate() {
            let anchor = self
                .anchors
                .get(index)
                .filter(|_| rate > 0.0)
                .map(|anchor| (anchor, rate));
            let batch = &mut self.batches[index];
            let stored = batch.respond(simd, &self.law) * batch.volume.load(simd);
            let viscous = batch.gradient(simd, anchor, &mut gradient) * batch.volume.load(simd);
            for (lane, corners) in corners.iter().enumerate() {
                energy.stored += stored[lane];
                energy.viscous += viscous[lane];
                for (&corner, packed) in corners.iter().zip(&gradient) {
                    self.gradient[corner as usize] += lane_of(packed, lane);
                }
            }
        }
        energy
    }

    /// Fills `blocks`.
    #[inline(always)]
    pub(super) fn stiffen<S: Simd>(&mut self, simd: S, rate: f64, projected: bool) {
        self.blocks.fill(DMat3::ZERO);
        let mut blocks = Default::default();
        for (batch, pairs) in self.batches.iter().zip(self.corner_pairs.chunks(LANES)) {
            batch.hessian(simd, rate, projected, &mut blocks);
            for (lane, pairs) in (0..LANES).zip(pairs) {
                for (&pair, [x, y, z]) in pairs.iter().zip(&blocks) {
                    self.blocks[pair as usize] +=
                        DMat3::from_cols(lane_of(x, lane), lane_of(y, lane), lane_of(z, lane));
                }
            }
        }
    }

    pub(super) fn anchor(&mut self, keep: f64, weight: f64) {
        for (batch, anchor) in self.batches.iter().zip(&mut self.anchors) {
            batch.anchor(anchor, keep, weight);
        }
    }
}

fn pack(tetrahedra: &[Tetrahedron], materials: &[Material]) -> Batch {
    let mut batch = Batch::default();
    for lane in 0..LANES {
        let tetrahedron = tetrahedra.get(lane).unwrap_or(&tetrahedra[0]);
        for (corner, (vertex, gradient)) in sorted_corners(tetrahedron).into_iter().enumerate() {
            batch.vertices[corner][lane] = vertex;
            if corner > 0 {
                (0..3).for_each(|k| batch.gradients[corner - 1][k].0[lane] = gradient[k]);
            }
        }
        let material = &materials[tetrahedron.material as usize];
        batch.volume.0[lane] = if lane < tetrahedra.len() {
            tetrahedron.volume
        } else {
            0.0
        };
        batch.mu.0[lane] = material.lame().0;
        batch.lambda.0[lane] = material.split_lambda().0;
        batch.damping.0[lane] = material.damping;
    }
    batch
}
