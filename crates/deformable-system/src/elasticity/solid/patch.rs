//! A few hundred neighbouring points of one law, which one task sums into buffers of its own.

use contact_math::lanes::LANES;
use deformable_model::{ElasticModel, Material};
use fearless_simd::{Level, dispatch, prelude::*};
use glam::{DMat3, DVec3};

use super::batch::{Anchor, Batch, Nodes, PackedVector, lane_of};
use super::point::Point;
use crate::elasticity::elements::Stored;

pub(super) struct Patch<const N: usize> {
    law: ElasticModel,
    pub(super) batches: Vec<Batch>,
    pub(super) nodes: Vec<Nodes<N>>,
    /// One for each batch, or none if nothing here is damped.
    anchors: Vec<Anchor>,
    pub(super) vertices: Vec<u32>,
    pub(super) gradient: Vec<DVec3>,
    pub(super) pairs: Vec<[u32; 2]>,
    pub(super) blocks: Vec<DMat3>,
    /// Where each of `pairs` lies in the hessian.
    pub(super) slots: Vec<u32>,
    /// For one point after another, indices into `vertices` and into `pairs`.
    corners: Vec<u16>,
    corner_pairs: Vec<u16>,
}

/// The distinct items in rising order, and each item as an index into them.
fn numbered<T: Copy + Ord>(list: &[T]) -> (Vec<T>, Vec<u16>) {
    let mut items = list.to_vec();
    items.sort_unstable();
    items.dedup();
    items.shrink_to_fit();
    let indices = list
        .iter()
        .map(|item| items.partition_point(|other| other < item) as u16)
        .collect();
    (items, indices)
}

/// Fills the derivatives of the law, and returns the stored energy. It is compiled once for all orders.
fn respond(level: Level, law: &ElasticModel, batches: &mut [Batch]) -> f64 {
    dispatch!(level, simd => {
        let mut sum = 0.0;
        for batch in batches {
            let stored = batch.respond(simd, law) * batch.volume.load(simd);
            for lane in 0..LANES {
                sum += stored[lane];
            }
        }
        sum
    })
}

impl<const N: usize> Patch<N> {
    /// Blocks on and above the diagonal of a point's Hessian.
    const BLOCKS: usize = N * (N + 1) / 2;

    pub(super) fn new(points: &[Point<N>], materials: &[Material]) -> Self {
        let cells: Vec<_> = points.iter().map(Point::vertices).collect();
        let (vertices, corners) = numbered(cells.as_flattened());

        let (batches, nodes): (Vec<_>, _) = points
            .chunks(LANES)
            .map(|lanes| pack(lanes, materials))
            .unzip();
        let damped = batches.iter().any(|batch| batch.damping.0 != [0.0; LANES]);
        Self {
            law: materials[points[0].material as usize].model,
            anchors: vec![Anchor::default(); if damped { batches.len() } else { 0 }],
            gradient: vec![DVec3::ZERO; vertices.len()],
            blocks: Vec::new(),
            slots: Vec::new(),
            batches,
            nodes,
            vertices,
            pairs: Vec::new(),
            corners,
            corner_pairs: Vec::new(),
        }
    }

    /// Makes room for the Hessian.
    pub(super) fn list_pairs(&mut self) {
        let cells = self
            .corners
            .as_chunks::<N>()
            .0
            .iter()
            .map(|cell| cell.map(|corner| self.vertices[corner as usize]));
        let upper = cells
            .flat_map(|cell| (0..N).flat_map(move |a| (a..N).map(move |b| [cell[a], cell[b]])));
        (self.pairs, self.corner_pairs) = numbered(&upper.collect::<Vec<_>>());
        self.blocks = vec![DMat3::ZERO; self.pairs.len()];
    }

    /// Each point's batch and lane.
    pub(super) fn lanes(&self) -> impl Iterator<Item = (&Batch, usize)> {
        (0..self.corners.len() / N).map(|index| (&self.batches[index / LANES], index % LANES))
    }

    /// How many lanes of each batch are in use.
    pub(super) fn batch_lengths(&self) -> impl Iterator<Item = usize> + use<N> {
        let count = self.corners.len() / N;
        (0..count)
            .step_by(LANES)
            .map(move |first| LANES.min(count - first))
    }

    #[cfg_attr(optimized, inline(always))]
    pub(super) fn deform<S: Simd>(&mut self, simd: S, positions: &[DVec3], is_averaged: bool) {
        for (batch, nodes) in self.batches.iter_mut().zip(&self.nodes) {
            batch.deform(simd, nodes, positions);
            if is_averaged {
                batch.dilate(simd, self.law.dilation());
            }
        }
    }

    /// Fills `gradient`.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn differentiate<S: Simd>(&mut self, simd: S, rate: f64) -> Stored {
        self.gradient.fill(DVec3::ZERO);
        let stored = respond(simd.level(), &self.law, &mut self.batches);
        let (mut energy, mut gradient) = (
            Stored {
                stored,
                viscous: 0.0,
            },
            [PackedVector::default(); N],
        );
        for (index, corners) in self.corners.chunks(N * LANES).enumerate() {
            let anchor = self
                .anchors
                .get(index)
                .filter(|_| rate > 0.0)
                .map(|anchor| (anchor, rate));
            let batch = &self.batches[index];
            let viscous = batch.gradient(simd, &self.nodes[index], anchor, &mut gradient)
                * batch.volume.load(simd);
            for (lane, corners) in (0..LANES).zip(corners.chunks_exact(N)) {
                energy.viscous += viscous[lane];
                for (&corner, packed) in corners.iter().zip(&gradient) {
                    self.gradient[corner as usize] += lane_of(packed, lane);
                }
            }
        }
        energy
    }

    /// Fills `blocks`.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn stiffen<S: Simd>(&mut self, simd: S, rate: f64, projected: bool) {
        self.blocks.fill(DMat3::ZERO);
        let mut blocks = vec![[PackedVector::default(); 3]; Self::BLOCKS];
        for ((batch, nodes), pairs) in self
            .batches
            .iter()
            .zip(&self.nodes)
            .zip(self.corner_pairs.chunks(Self::BLOCKS * LANES))
        {
            batch.hessian(simd, nodes, rate, projected, &mut blocks);
            for (lane, pairs) in (0..LANES).zip(pairs.chunks_exact(Self::BLOCKS)) {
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

fn pack<const N: usize>(points: &[Point<N>], materials: &[Material]) -> (Batch, Nodes<N>) {
    let mut batch = Batch::default();
    let mut nodes = Nodes {
        vertices: [[0; LANES]; N],
        gradients: [PackedVector::default(); N],
    };
    for lane in 0..LANES {
        let point = points.get(lane).unwrap_or(&points[0]);
        for (node, (vertex, gradient)) in point.nodes.into_iter().enumerate() {
            nodes.vertices[node][lane] = vertex;
            (0..3).for_each(|k| nodes.gradients[node][k].0[lane] = gradient[k]);
        }
        let material = &materials[point.material as usize];
        batch.volume.0[lane] = if lane < points.len() {
            point.volume
        } else {
            0.0
        };
        batch.mu.0[lane] = material.lame().0;
        batch.lambda.0[lane] = Point::<N>::split_lambda(material).0;
        batch.damping.0[lane] = material.damping;
    }
    (batch, nodes)
}
