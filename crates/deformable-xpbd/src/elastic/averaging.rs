//! The part of Lamé's `λ` that acts on the mean volume change around each particle, so that nearly
//! incompressible solids do not lock.
//!
//! A row is `C = Σ (V_T/4) θ_T / V`, with compliance `1/(λ V)`, where `θ` is the law's [`Dilation`].
//! Rows overlap too widely to colour, so all take one Jacobi step together.

use deformable_model::laws::Dilation;
use glam::DVec3;

use super::element::Block;
use super::elements::{deformation_gradient, nodal_forces};
use super::family::{Family, Table, pull, skip_non_finite};
use super::rotation::{cofactors_of, rotation};
use super::{Blocks, Fields, Iteration, Kind, Pass, Scratch, Spectrum};
use crate::lanes::*;
use crate::shared::Shared;

/// Below this `J`, `ln J` gives way to the trace, which lets an inverted element recover.
const CRUSHED: f64 = 0.05;
/// A Jacobi step is stable while its diagonal covers `J W Jᵀ`. This allows for power iteration
/// that has not settled.
const MARGIN: f64 = 1.3;

/// The coefficients are `b₁`, `b₂`, `b₃` and `V_T/4`.
#[derive(Debug)]
pub(super) struct Averaging {
    table: Table<4, 10>,
    law: VolumeLaw,
    /// For each particle, `V` and a diagonal that covers `J W Jᵀ`.
    rows: Vec<[f64; 2]>,
    /// Where those rows start in [`Scratch::sums`].
    first_row: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct VolumeLaw {
    /// In Pa.
    pub(super) lambda: f64,
    pub(super) dilation: Dilation,
    pub(super) damping: f64,
    pub(super) rigid: bool,
}

/// A tetrahedron's nodes, shape gradients and quarter volume.
type Cell = ([usize; 4], [DVec3; 4], f64);

impl Averaging {
    /// `particles` are the rest nodes without the edge rotations.
    pub(super) fn new(
        table: Table<4, 10>,
        law: VolumeLaw,
        particles: &[Node],
        first_row: usize,
    ) -> Self {
        let cell = |batch: usize, lane: usize| -> Cell {
            let value = |k: usize| table.coefficients[batch][k].0[lane];
            let [a, b, c] = three!(|k| DVec3::from(three!(|axis| value(3 * k + axis))));
            (
                table.indices[batch].map(|lanes| lanes[lane] as usize),
                [-(a + b + c), a, b, c],
                value(9),
            )
        };
        let lanes =
            (0..table.indices.len()).flat_map(|b| table.packing.live(b).map(move |l| (b, l)));
        let cells: Vec<Cell> = lanes.map(|(batch, lane)| cell(batch, lane)).collect();
        let rows = diagonal(&cells, particles);
        Self {
            table,
            law,
            rows,
            first_row,
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn dilation<S: Simd>(&self, block: &Block<'_, S, 4, 10>) -> (F<S>, [V<S>; 3]) {
        dilation(block.simd, self.law.dilation, deformation_gradient(block))
    }

    /// Sums `V_T/4` times `θ`, `θⁿ` and `|∂θ/∂F|²/3` at each corner, or applies the mean pressure.
    ///
    /// # Safety
    /// As [`Family::run`].
    #[cfg_attr(optimized, inline(always))]
    unsafe fn exchange<S: Simd>(
        &self,
        simd: S,
        task: usize,
        pass: Pass,
        iteration: &Iteration,
        (fields, scratch): (Fields<'_>, Shared<Packed>),
    ) {
        let batches = self.table.packing.of_task(task);
        let sums = fields
            .sums
            .slice(self.first_row..self.first_row + self.rows.len());
        // SAFETY: these rows belong to this task alone.
        let kept = unsafe { scratch.part(9 * batches.start..9 * batches.end) }
            .as_chunks_mut::<9>()
            .0;
        for (batch, kept) in batches.zip(kept) {
            // SAFETY: the schedule keeps a task's nodes, which are particles, in range and to itself.
            unsafe {
                let block = self.table.block(simd, batch, fields.nodes, fields.rest);
                let (weight, zero) = (block.coefficient(9), block.splat(0.0));
                if pass == Pass::Press {
                    let mut pressure = zero;
                    unrolled!(4, |k| pressure +=
                        gather(simd, sums, &block.indices[k]).weight * weight);
                    let stress =
                        three!(|k| vector(three!(|axis| kept[3 * k + axis].load(simd))) * pressure);
                    let mut pulls = nodal_forces(&block, stress);
                    skip_non_finite(&mut [pressure], &mut pulls);
                    pull(&block, pulls, fields);
                    continue;
                }
                let (change, g) = self.dilation(&block);
                unrolled!(9, |k| kept[k].store(components(g[k / 3])[k % 3]));
                let mut start = zero;
                if iteration.first && self.gamma(iteration) > 0.0 {
                    start = self
                        .dilation(&self.table.block(simd, batch, fields.previous, fields.rest))
                        .0;
                }
                let hardening = (dot(g[0], g[0]) + dot(g[1], g[1]) + dot(g[2], g[2])) * (1.0 / 3.0);
                let terms = choose(
                    (change + start).is_finite(),
                    vector([change, start, hardening]),
                    vector([zero; 3]),
                );
                unrolled!(4, |k| {
                    let mut sum = gather(simd, sums, &block.indices[k]);
                    sum.position = scale_add(terms, weight, sum.position);
                    scatter(sums, &block.indices[k], sum);
                });
            }
        }
    }

    fn gamma(&self, iteration: &Iteration) -> f64 {
        if self.law.rigid {
            0.0
        } else {
            self.law.damping / iteration.substep
        }
    }
}

/// `θ` and the columns of `∂θ/∂F`.
#[cfg_attr(optimized, inline(always))]
pub(super) fn dilation<S: Simd>(simd: S, measure: Dilation, f: [V<S>; 3]) -> (F<S>, [V<S>; 3]) {
    let cofactors = cofactors_of(f);
    let volume = dot(f[0], cofactors[0]);
    if measure == Dilation::Volume {
        return (volume - 1.0, cofactors);
    }
    let intact = volume.simd_gt(if measure == Dilation::Logarithm {
        CRUSHED
    } else {
        f64::INFINITY
    });
    let (mut change, mut gradient) = (volume, f);
    if !intact.all_true() {
        gradient = rotation(simd, f);
        change = dot(gradient[0], f[0]) + dot(gradient[1], f[1]) + dot(gradient[2], f[2]) - 3.0;
    }
    if intact.any_true() {
        change = intact.select(F::load_array(simd, volume.to_array().map(f64::ln)), change);
        gradient = three!(|k| choose(intact, cofactors[k] * volume.recip(), gradient[k]));
    }
    (change, gradient)
}

/// Each row's `V` and diagonal: the bound that Cauchy's inequality gives, which has the right
/// proportions, scaled down by power iteration.
fn diagonal(cells: &[Cell], particles: &[Node]) -> Vec<[f64; 2]> {
    let count = particles.len();
    let (mut rows, mut reach) = (vec![[0.0; 2]; count], vec![0.0; count]);
    for (nodes, gradients, weight) in cells {
        for (&node, gradient) in nodes.iter().zip(gradients) {
            rows[node][0] += weight;
            reach[node] += weight * gradient.length() * particles[node].weight;
        }
    }
    for (nodes, gradients, weight) in cells {
        let bound: f64 = (0..4)
            .map(|k| 4.0 * weight * gradients[k].length() * reach[nodes[k]])
            .sum();
        nodes
            .iter()
            .for_each(|&node| rows[node][1] += bound / rows[node][0].powi(2));
    }
    let mut pressures: Vec<f64> = (0..count).map(|k| (k * k % 17) as f64 - 7.7).collect();
    let mut growth = 1.0;
    for round in 0..24 {
        let (mut moves, mut changes) = (vec![DVec3::ZERO; count], vec![0.0; count]);
        for (nodes, gradients, weight) in cells {
            let pressure = weight * nodes.iter().map(|&node| pressures[node]).sum::<f64>();
            (0..4).for_each(|k| {
                moves[nodes[k]] += gradients[k] * pressure * particles[nodes[k]].weight
            });
        }
        for (nodes, gradients, weight) in cells {
            let change = weight
                * (0..4)
                    .map(|k| gradients[k].dot(moves[nodes[k]]))
                    .sum::<f64>();
            nodes.iter().for_each(|&node| changes[node] += change);
        }
        for (change, &[volume, bound]) in changes.iter_mut().zip(&rows) {
            *change = if bound > 0.0 {
                *change / (volume * volume * bound)
            } else {
                0.0
            };
        }
        let size = changes
            .iter()
            .map(|change| change * change)
            .sum::<f64>()
            .sqrt();
        pressures = changes.into_iter().map(|change| change / size).collect();
        if round > 0 {
            growth = size;
        }
    }
    let scale = (MARGIN * growth).min(1.0);
    rows.into_iter()
        .map(|[volume, bound]| [volume, bound * scale])
        .collect()
}

impl Family for Averaging {
    /// `∂θ/∂F` for every batch.
    fn scratch_len(&self) -> usize {
        9 * self.table.indices.len()
    }

    unsafe fn run(
        &self,
        task: usize,
        pass: Pass,
        iteration: &Iteration,
        fields: Fields<'_>,
        scratch: Shared<Packed>,
    ) {
        if matches!(pass, Pass::Dilate | Pass::Press) {
            // SAFETY: passed on to the caller.
            vectorize!(simd => unsafe { self.exchange(simd, task, pass, iteration, (fields, scratch)) });
        }
    }

    fn update_pressures(&self, iteration: &Iteration, scratch: &mut Scratch) {
        let gamma = self.gamma(iteration);
        let factors = iteration.factors(gamma, self.law.rigid);
        let kept = scratch
            .sums
            .iter_mut()
            .zip(&mut scratch.history)
            .skip(self.first_row);
        for ((sum, [lambda, start]), &[volume, diagonal]) in kept.zip(&self.rows) {
            if diagonal > 0.0 {
                let [change, at_start, hardening] = (sum.position / volume).to_array();
                if iteration.first {
                    (*lambda, *start) = (0.0, at_start);
                }
                let slack = factors.compliant / (self.law.lambda * volume);
                let mobility =
                    factors.inertial * factors.drag * diagonal * hardening.max(1.0).powi(2);
                let step =
                    (change + gamma * (change - *start) + slack * *lambda) / (mobility + slack);
                (*lambda, sum.weight) = (*lambda - step, step / volume);
            }
        }
    }

    fn energy(&self, nodes: &[Node], rest: &[Node]) -> f64 {
        let mut sums = vec![0.0; self.rows.len()];
        for (block, live) in self.table.blocks(nodes, rest) {
            let weights = (self.dilation(&block).0 * block.coefficient(9)).to_array();
            for lane in live {
                block
                    .indices
                    .iter()
                    .for_each(|lanes| sums[lanes[lane] as usize] += weights[lane]);
            }
        }
        let energies = sums
            .iter()
            .zip(&self.rows)
            .map(|(sum, row)| self.law.lambda * sum * sum / (2.0 * row[0]));
        energies.filter(|energy| energy.is_finite()).sum()
    }

    fn spectrum(&self, _: &[Node]) -> Spectrum {
        let used = self.rows.iter().filter(|row| row[1] > 0.0);
        let squares = used.map(|[volume, diagonal]| (self.law.lambda * volume * diagonal) as f32);
        Spectrum::new(squares.collect(), self.law.damping)
    }

    fn damping(&self) -> f64 {
        self.law.damping
    }

    fn is_rigid(&self) -> bool {
        self.law.rigid
    }

    fn export(&self) -> Option<Blocks> {
        let VolumeLaw {
            lambda, dilation, ..
        } = self.law;
        let rows = self.rows.clone();
        Some(Blocks::new(
            Kind::Volume {
                lambda,
                dilation,
                rows,
            },
            &self.table,
        ))
    }

    fn is_averaging(&self) -> bool {
        true
    }
}
