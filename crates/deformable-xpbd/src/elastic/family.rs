//! All constraints of one kind and material, and the Gauss-Seidel iteration over them.

use std::fmt::Debug;

use glam::DVec3;

use super::element::{Block, Element};
use super::lagged::Lagging;
use super::{Blocks, Fields, Iteration, Pass, Scratch, Spectrum, analysis};
use crate::lanes::*;
use crate::layout::Packing;
use crate::shared::Shared;

/// What the Gauss-Seidel iteration sees of a [`Batches`]. It is called once per task.
pub(super) trait Family: Debug + Send + Sync {
    /// The length of the scratch array that the other methods expect.
    fn scratch_len(&self) -> usize;

    /// # Safety
    /// Each of `fields` must have an entry for every node of the layout. Only other tasks of the
    /// same phase may use `fields` and `scratch` meanwhile.
    unsafe fn run(
        &self,
        task: usize,
        pass: Pass,
        iteration: &Iteration,
        fields: Fields<'_>,
        scratch: Shared<Packed>,
    );

    /// The elastic energy at `nodes`, in joules.
    fn energy(&self, nodes: &[Node], rest: &[Node]) -> f64;

    /// How stiff its blocks are at rest.
    fn spectrum(&self, rest: &[Node]) -> Spectrum;

    /// The factor on the shortfall of stiffness, with the nodes at these positions.
    fn stiffening(&self, _position: &dyn Fn(u32) -> DVec3) -> f64 {
        1.0
    }

    /// `β`, in seconds.
    fn damping(&self) -> f64;

    /// Whether the blocks have no compliance.
    fn is_rigid(&self) -> bool {
        false
    }

    /// See [`Element::may_skip`].
    fn may_skip(&self) -> bool {
        false
    }

    /// Adds the nodes of each spring, and its tension.
    fn tensions(
        &self,
        _nodes: &[Node],
        _scratch: &[Packed],
        _substep: f64,
        _found: &mut Vec<([u32; 2], f64)>,
    ) {
    }

    /// Its blocks as plain lists, if they are of a kind that scenes have.
    fn export(&self) -> Option<Blocks> {
        None
    }

    /// Whether it runs after all others, in [`Pass::Dilate`] and [`Pass::Press`].
    fn is_averaging(&self) -> bool {
        false
    }

    /// Itself, if it acts in [`Pass::Exert`].
    fn as_explicit(&self) -> Option<&dyn Lagging> {
        None
    }

    /// Runs between [`Pass::Dilate`] and [`Pass::Press`].
    fn update_pressures(&self, _iteration: &Iteration, _scratch: &mut Scratch) {}
}

/// Node indices and coefficients, stored lane by lane.
#[derive(Debug)]
pub(super) struct Table<const N: usize, const C: usize> {
    pub(super) packing: Packing,
    pub(super) indices: Vec<[Indices; N]>,
    pub(super) coefficients: Vec<[Packed; C]>,
}

impl<const N: usize, const C: usize> Table<N, C> {
    pub(super) fn new(
        packing: Packing,
        stencils: &[[u32; N]],
        coefficients: impl Fn(usize) -> [f64; C],
    ) -> Self {
        let indices = packing
            .batches
            .iter()
            .map(|lanes| std::array::from_fn(|k| lanes.map(|block| stencils[block as usize][k])));
        let coefficients = packing.batches.iter().map(|lanes| {
            let rows = lanes.map(|block| coefficients(block as usize));
            std::array::from_fn(|k| Packed(std::array::from_fn(|lane| rows[lane][k])))
        });
        Self {
            indices: indices.collect(),
            coefficients: coefficients.collect(),
            packing,
        }
    }

    /// # Safety
    /// As [`gather`], for the nodes of this batch.
    #[cfg_attr(optimized, inline(always))]
    pub(super) unsafe fn block<'a, S: Simd>(
        &'a self,
        simd: S,
        batch: usize,
        nodes: Shared<Node>,
        rest: &'a [Node],
    ) -> Block<'a, S, N, C> {
        let (indices, zero) = (&self.indices[batch], F::splat(simd, 0.0));
        let (mut x, mut w) = ([vector([zero; 3]); N], [zero; N]);
        unrolled!(N, |k| {
            // SAFETY: passed on to the caller.
            let node = unsafe { gather(simd, nodes, &indices[k]) };
            (x[k], w[k]) = (node.position, node.weight);
        });
        Block {
            simd,
            indices,
            coefficients: &self.coefficients[batch],
            rest,
            x,
            w,
        }
    }

    /// A batch with its nodes at these positions, and without weights.
    pub(super) fn block_at(
        &self,
        batch: usize,
        position: &dyn Fn(u32) -> DVec3,
    ) -> Block<'_, Baseline, N, C> {
        let (simd, indices) = (baseline(), &self.indices[batch]);
        Block {
            simd,
            indices,
            coefficients: &self.coefficients[batch],
            rest: &[],
            x: indices.map(|lanes| pack(simd, lanes.map(position))),
            w: [F::splat(simd, 0.0); N],
        }
    }

    /// Every batch with its live lanes, for work outside the Gauss-Seidel iteration.
    pub(super) fn blocks<'a>(
        &'a self,
        nodes: &'a [Node],
        rest: &'a [Node],
    ) -> impl Iterator<Item = (Block<'a, Baseline, N, C>, std::ops::Range<usize>)> {
        let simd = baseline();
        self.indices.iter().zip(&self.coefficients).enumerate().map(
            move |(batch, (indices, coefficients))| {
                let corners = indices.map(|lanes| lanes.map(|node| nodes[node as usize]));
                let x = corners.map(|lanes| pack(simd, lanes.map(|node| node.position)));
                let w = corners.map(|lanes| F::load_array(simd, lanes.map(|node| node.weight)));
                (
                    Block {
                        simd,
                        indices,
                        coefficients,
                        rest,
                        x,
                        w,
                    },
                    self.packing.live(batch),
                )
            },
        )
    }
}

/// Blocks of one element.
#[derive(Debug)]
pub(super) struct Batches<E, const N: usize, const R: usize, const C: usize> {
    pub(super) element: E,
    pub(super) table: Table<N, C>,
    pub(super) damping: f64,
    pub(super) rigid: bool,
}

impl<E: Element<N, R, C>, const N: usize, const R: usize, const C: usize> Batches<E, N, R, C> {
    fn is_damped(&self) -> bool {
        self.damping > 0.0 && !self.rigid
    }

    /// Solves `[(1 + γ) J W Jᵀ + A/h²] Δλ = −(C + γ (C − Cⁿ) + A λ/h²)` for each block in turn
    /// (Macklin et al. 2016, with the exact rate of `C`). With `measuring`, stores `Cⁿ` instead.
    ///
    /// # Safety
    /// As [`Family::run`].
    #[cfg_attr(optimized, inline(always))]
    unsafe fn project<S: Simd>(
        &self,
        simd: S,
        task: usize,
        iteration: &Iteration,
        measuring: bool,
        (fields, scratch): (Fields<'_>, Shared<Packed>),
    ) {
        let (batches, damped) = (self.table.packing.of_task(task), self.is_damped());
        let gamma = if damped {
            self.damping / iteration.substep
        } else {
            0.0
        };
        let factors = iteration.factors(gamma, self.rigid);
        let keep = !iteration.last || iteration.readable && self.element.has_spring();
        let rows_at = |first: usize| (first + batches.start) * R..(first + batches.end) * R;
        // SAFETY: these rows belong to this task alone.
        let (multipliers, starts) = unsafe {
            let starts = if damped {
                rows_at(self.table.indices.len())
            } else {
                0..0
            };
            (
                scratch.part(rows_at(0)).as_chunks_mut::<R>().0,
                scratch.part(starts).as_chunks_mut::<R>().0,
            )
        };
        let source = if measuring {
            fields.previous
        } else {
            fields.nodes
        };
        for (place, batch) in batches.enumerate() {
            // SAFETY: the schedule keeps a task's nodes in range and to itself.
            let block = unsafe { self.table.block(simd, batch, source, fields.rest) };
            let (mut residual, jacobian) = self.element.linearize(&block);
            if self.element.is_slack(residual) {
                continue;
            }
            if measuring {
                unrolled!(R, |row| starts[place][row].store(residual[row]));
                continue;
            }
            if damped {
                unrolled!(R, |row| {
                    let change = residual[row] - starts[place][row].load(simd);
                    residual[row] = change.mul_add(gamma, residual[row]);
                });
            }
            let mut lambda = [block.splat(0.0); R];
            if !iteration.first {
                unrolled!(R, |row| lambda[row] = multipliers[place][row].load(simd));
                let slack = self.element.comply(&block, lambda);
                unrolled!(R, |row| residual[row] =
                    slack[row].mul_add(factors.compliant, residual[row]));
            }
            // The step is −Δλ, which spares a negation of every row.
            let mut step = self.element.solve(&block, &jacobian, factors, residual);
            let mut pulls = self.element.impulses(&block, &jacobian, step);
            skip_non_finite(&mut step, &mut pulls);
            if keep {
                unrolled!(R, |row| multipliers[place][row]
                    .store(lambda[row] - step[row]));
            }
            // SAFETY: as above.
            unsafe { pull(&block, pulls, fields) };
        }
    }

    /// `v ← v − W Jᵀ (J W Jᵀ)⁻¹ J v`, where `h v = x − xⁿ`.
    ///
    /// # Safety
    /// As [`Family::run`].
    unsafe fn remove_rates(&self, task: usize, iteration: &Iteration, fields: Fields<'_>) {
        let simd = baseline();
        for batch in self.table.packing.of_task(task) {
            // SAFETY: the schedule keeps a task's nodes in range and to itself.
            let [block, before] = [fields.nodes, fields.previous]
                .map(|nodes| unsafe { self.table.block(simd, batch, nodes, fields.rest) });
            let (_, jacobian) = self.element.linearize(&block);
            let rates = analysis::rows(&self.element, &block, &jacobian).map(|row| {
                (0..N).fold(block.splat(0.0), |sum, k| {
                    sum + dot(row[k], block.x[k] - before.x[k])
                })
            });
            let factors = iteration.factors(0.0, true);
            let mut step = self.element.solve(&block, &jacobian, factors, rates);
            let mut pulls = self.element.impulses(&block, &jacobian, step);
            skip_non_finite(&mut step, &mut pulls);
            for k in (0..N).rev() {
                let position = scale_add(pulls[k], block.w[k], before.x[k]);
                let node = Gathered {
                    position,
                    weight: block.w[k],
                };
                // SAFETY: as above.
                unsafe { scatter(fields.previous, &block.indices[k], node) };
            }
            // SAFETY: as above.
            unsafe { react(&block, &pulls, fields) };
        }
    }
}

/// Zeroes the lanes of blocks that are collapsed, rigid between pins, or touch a non-finite node.
#[cfg_attr(optimized, inline(always))]
pub(super) fn skip_non_finite<S: Simd, const N: usize, const R: usize>(
    step: &mut [F<S>; R],
    pulls: &mut [V<S>; N],
) {
    let finite = (pulls[0].x + pulls[0].y + pulls[0].z).is_finite();
    if !finite.all_true() {
        std::hint::cold_path();
        let zero = F::splat(finite.token(), 0.0);
        unrolled!(R, |row| step[row] = finite.select(step[row], zero));
        unrolled!(N, |k| pulls[k] =
            choose(finite, pulls[k], vector([zero; 3])));
    }
}

/// `x ← x − W · pull`. The first nodes are written last, so that they win over their repeats.
///
/// # Safety
/// As [`scatter`], for the block's nodes in every one of `fields`.
#[cfg_attr(optimized, inline(always))]
pub(super) unsafe fn pull<S: Simd, const N: usize, const C: usize>(
    block: &Block<'_, S, N, C>,
    pulls: [V<S>; N],
    fields: Fields<'_>,
) {
    unrolled!(N, |place| {
        let k = N - 1 - place;
        let position = scale_add(pulls[k], -block.w[k], block.x[k]);
        // SAFETY: passed on to the caller.
        unsafe {
            scatter(
                fields.nodes,
                &block.indices[k],
                Gathered {
                    position,
                    weight: block.w[k],
                },
            )
        };
    });
    // SAFETY: passed on to the caller.
    unsafe { react(block, &pulls, fields) };
}

/// Adds to the reactions of pinned nodes.
///
/// # Safety
/// As [`pull`].
#[cfg_attr(optimized, inline(always))]
unsafe fn react<S: Simd, const N: usize, const C: usize>(
    block: &Block<'_, S, N, C>,
    pulls: &[V<S>; N],
    fields: Fields<'_>,
) {
    let Some(reactions) = fields.reactions else {
        return;
    };
    let mut lightest = block.w[0];
    unrolled!(N, |k| lightest = lightest.min(block.w[k]));
    if lightest.simd_eq(0.0).any_true() {
        std::hint::cold_path();
        unrolled!(N, |k| {
            // SAFETY: passed on to the caller.
            unsafe {
                let mut sum = gather(block.simd, reactions, &block.indices[k]);
                sum.position = sum.position + pulls[k];
                scatter(reactions, &block.indices[k], sum);
            }
        });
    }
}

impl<E: Element<N, R, C>, const N: usize, const R: usize, const C: usize> Family
    for Batches<E, N, R, C>
{
    /// `λ` for every batch, and then `Cⁿ` if damped.
    fn scratch_len(&self) -> usize {
        self.table.indices.len() * R * (1 + usize::from(self.is_damped()))
    }

    unsafe fn run(
        &self,
        task: usize,
        pass: Pass,
        iteration: &Iteration,
        fields: Fields<'_>,
        scratch: Shared<Packed>,
    ) {
        match pass {
            Pass::Project => {
                let measure_first = iteration.first && self.is_damped();
                for &measuring in &[true, false][usize::from(!measure_first)..] {
                    // SAFETY: passed on to the caller.
                    vectorize!(simd => unsafe { self.project(simd, task, iteration, measuring, (fields, scratch)) });
                }
            }
            // SAFETY: passed on to the caller.
            Pass::RemoveRates if self.rigid && self.damping > 0.0 => unsafe {
                self.remove_rates(task, iteration, fields);
            },
            _ => {}
        }
    }

    fn energy(&self, nodes: &[Node], rest: &[Node]) -> f64 {
        let energies = self.table.blocks(nodes, rest).flat_map(|(block, live)| {
            self.element
                .energy(&block)
                .to_array()
                .into_iter()
                .take(live.end)
        });
        energies.filter(|energy| energy.is_finite()).sum()
    }

    fn spectrum(&self, rest: &[Node]) -> Spectrum {
        let of_batch = |(block, live): (Block<'_, _, N, C>, std::ops::Range<usize>)| {
            analysis::frequency_squared(&self.element, &block)
                .to_array()
                .into_iter()
                .take(live.end)
        };
        let squares = self.table.blocks(rest, rest).flat_map(of_batch);
        Spectrum::new(squares.map(|value| value as f32).collect(), self.damping)
    }

    /// One projection sees its nodes displaced by its neighbours' forces, and so errs by up to
    /// `(1 + 3 n) q / 4` at the nonlinearity `n`. Blocks count by their energy.
    fn stiffening(&self, position: &dyn Fn(u32) -> DVec3) -> f64 {
        /// So many, evenly spread, keep the cost far below that of a step.
        const SAMPLED_BATCHES: usize = 128;
        if !self.element.is_nonlinear() || self.rigid {
            return 1.0;
        }
        let (table, mut sums) = (&self.table, [0.0, f64::MIN_POSITIVE]);
        for batch in (0..table.indices.len()).step_by(table.indices.len().div_ceil(SAMPLED_BATCHES))
        {
            let block = table.block_at(batch, position);
            let (energies, measures) = (
                self.element.energy(&block),
                self.element.nonlinearity(&block),
            );
            for lane in table
                .packing
                .live(batch)
                .filter(|&lane| (energies[lane] * measures[lane]).is_finite())
            {
                sums = [
                    sums[0] + energies[lane].abs() * measures[lane],
                    sums[1] + energies[lane].abs(),
                ];
            }
        }
        1.0 + 3.0 * sums[0] / sums[1]
    }

    fn damping(&self) -> f64 {
        self.damping
    }

    fn is_rigid(&self) -> bool {
        self.rigid
    }

    fn export(&self) -> Option<Blocks> {
        Some(Blocks::new(self.element.kind()?, &self.table))
    }

    fn may_skip(&self) -> bool {
        !self.rigid && self.element.may_skip()
    }

    fn tensions(
        &self,
        _: &[Node],
        scratch: &[Packed],
        substep: f64,
        found: &mut Vec<([u32; 2], f64)>,
    ) {
        let springs = self
            .table
            .indices
            .iter()
            .filter(|_| self.element.has_spring());
        for (batch, indices) in springs.enumerate() {
            for lane in self.table.packing.live(batch) {
                let lambda = |row| {
                    scratch
                        .get(batch * R + row)
                        .map_or(0.0, |p: &Packed| p.0[lane])
                };
                let tension = self.element.tension(std::array::from_fn(lambda));
                let tension = if tension == 0.0 {
                    0.0
                } else {
                    tension / substep.powi(2)
                };
                found.push(([indices[0][lane], indices[1][lane]], tension));
            }
        }
    }
}
