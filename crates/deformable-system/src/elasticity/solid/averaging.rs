//! The part of `λ` that acts on a mean change of volume, so that nearly incompressible solids do not
//! lock: `λ′ V C²/2` for each row, where `C = Σ (V_T/4) θ_T / V`.
//!
//! Linear tetrahedra have a row at each vertex. Its Hessian joins neighbours of neighbours, so it is
//! applied and never assembled. A quadratic one is a row of its own.

use std::collections::BTreeMap;

use contact_math::lists::Lists;
use deformable_model::Material;
use fearless_simd::{Level, dispatch};
use glam::DVec3;

use super::batch::{PackedVector, lane_of};
use super::patch::Patch;
use super::point::Point;
use crate::elasticity::elements::Stored;
use crate::hessian::Hessian;
use contact_math::separation::outer;

/// The points of one material in one pool.
#[derive(Clone, Default)]
struct Row {
    volume: f64,
    lambda: f64,
    damping: f64,
    change: f64,
    anchor: f64,
    /// `∂²E/∂(V C)²`.
    stiffness: f64,
}

#[derive(Default)]
pub(super) struct Averaging {
    rows: Vec<Row>,
    /// For each point that takes part, the rows of its pools.
    corner_rows: Vec<Option<[u32; 4]>>,
    /// The vertices that each row depends on, in rising order.
    stencils: Lists,
    /// `∂(V C)/∂x`, laid out like `stencils`.
    gradients: Vec<DVec3>,
}

/// A list by point, cut into the batches of `patches`.
fn by_batch<'a, T, const N: usize>(mut list: &'a [T], patches: &[Patch<N>]) -> Vec<&'a [T]> {
    let lengths = patches.iter().flat_map(Patch::batch_lengths);
    lengths
        .map_while(|length| list.split_off(..length))
        .collect()
}

impl Averaging {
    /// `points` are in the order of the patches.
    pub(super) fn new<const N: usize>(points: &[Point<N>], materials: &[Material]) -> Option<Self> {
        let mut averaging = Self::default();
        let (mut numbers, mut members) = (BTreeMap::new(), Vec::new());
        for point in points {
            let material = &materials[point.material as usize];
            let (lambda, damping) = (Point::<N>::split_lambda(material).1, material.damping);
            let row_of = |pool| {
                let row = *numbers.entry((pool, point.material)).or_insert_with(|| {
                    averaging.rows.push(Row {
                        lambda,
                        damping,
                        ..Row::default()
                    });
                    averaging.rows.len() as u32 - 1
                });
                averaging.rows[row as usize].volume += point.volume / 4.0;
                members.extend(point.vertices().map(|vertex| (row, vertex)));
                row
            };
            let rows = (lambda > 0.0).then(|| point.pools.map(row_of));
            averaging.corner_rows.push(rows);
        }
        members.sort_unstable();
        members.dedup();
        averaging.stencils = Lists::grouped(averaging.rows.len(), members.iter().copied());
        averaging.gradients = vec![DVec3::ZERO; members.len()];
        (!members.is_empty()).then_some(averaging)
    }

    /// Returns the rows' energy, and hands their pressure back to the points.
    pub(super) fn evaluate<const N: usize>(
        &mut self,
        patches: &mut [Patch<N>],
        rate: f64,
    ) -> Stored {
        self.rows.iter_mut().for_each(|row| row.change = 0.0);
        for ((batch, lane), rows) in patches.iter().flat_map(Patch::lanes).zip(&self.corner_rows) {
            let part = batch.volume.0[lane] / 4.0 * batch.dilation.0[lane];
            rows.iter()
                .flatten()
                .for_each(|&row| self.rows[row as usize].change += part);
        }
        self.rows
            .iter_mut()
            .for_each(|row| row.change /= row.volume);
        let pressure = |&row: &u32| {
            let row = &self.rows[row as usize];
            row.lambda * (row.change + row.damping * rate * (row.change - row.anchor))
        };
        let lanes = by_batch(&self.corner_rows, patches);
        for (batch, lanes) in patches
            .iter_mut()
            .flat_map(|patch| &mut patch.batches)
            .zip(lanes)
        {
            for (mean, rows) in batch.averaged_pressure.0.iter_mut().zip(lanes) {
                *mean = rows.iter().flatten().map(pressure).sum::<f64>() / 4.0;
            }
        }
        let energy = |row: &Row| Stored {
            stored: row.lambda * row.volume * row.change.powi(2) / 2.0,
            viscous: row.lambda
                * row.volume
                * row.damping
                * rate
                * (row.change - row.anchor).powi(2)
                / 2.0,
        };
        self.rows.iter().map(energy).sum()
    }

    pub(super) fn anchor(&mut self, keep: f64, weight: f64) {
        self.rows
            .iter_mut()
            .for_each(|row| row.anchor = keep * row.anchor + weight * row.change);
    }

    /// Prepares [`Self::add_product`] and [`Self::assemble`].
    pub(super) fn linearize<const N: usize>(&mut self, patches: &[Patch<N>], rate: f64) {
        for row in &mut self.rows {
            row.stiffness = row.lambda * (1.0 + row.damping * rate) / row.volume;
        }
        self.gradients.fill(DVec3::ZERO);
        let (level, mut gradient) = (Level::new(), [PackedVector::default(); N]);
        let batches = patches
            .iter()
            .flat_map(|patch| patch.batches.iter().zip(&patch.nodes));
        for ((batch, nodes), lanes) in batches.zip(by_batch(&self.corner_rows, patches)) {
            dispatch!(level, simd => batch.dilation_gradient(simd, nodes, &mut gradient));
            for (lane, rows) in lanes.iter().enumerate() {
                for &row in rows.iter().flatten() {
                    let mut entry = self.stencils.starts()[row as usize];
                    for (vertices, packed) in nodes.vertices.iter().zip(&gradient) {
                        while self.stencils.items()[entry] != vertices[lane] {
                            entry += 1;
                        }
                        self.gradients[entry] += lane_of(packed, lane);
                    }
                }
            }
        }
    }

    pub(super) fn assemble(&self, hessian: &mut Hessian) {
        for (index, row) in self.rows.iter().enumerate() {
            let (vertices, gradients) = (
                &self.stencils[index],
                &self.gradients[self.stencils.span(index)],
            );
            for (a, b) in (0..vertices.len()).flat_map(|a| (a..vertices.len()).map(move |b| (a, b)))
            {
                hessian.add(
                    vertices[a],
                    vertices[b],
                    outer(gradients[a] * row.stiffness, gradients[b]),
                );
            }
        }
    }

    pub(super) fn add_product(&self, vector: &[DVec3], product: &mut [DVec3]) {
        for (index, row) in self.rows.iter().enumerate() {
            let entries = || {
                self.stencils[index]
                    .iter()
                    .zip(&self.gradients[self.stencils.span(index)])
            };
            let change: DVec3 = entries()
                .map(|(&vertex, gradient)| gradient * vector[vertex as usize])
                .sum();
            let pressure = row.stiffness * change.element_sum();
            entries()
                .for_each(|(&vertex, gradient)| product[vertex as usize] += gradient * pressure);
        }
    }
}
