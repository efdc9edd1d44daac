//! Blocks as explicit forces. Those have their whole stiffness at any stable substep, which is about
//! five times as long as one in which a projection would reach it.

use glam::DVec3;

use super::analysis::{self, Lag, STABLE_RATIO};
use super::element::{Block, Element, Factors};
use super::family::{Batches, Family, pull, skip_non_finite};
use super::lagged::Lagging;
use super::{Blocks, Fields, Iteration, Pass, Spectrum};
use crate::lanes::*;
use crate::layout::Packing;
use crate::shared::Shared;

/// A block's `ω²` bounds that of the mesh from above, so it needs less of the margin that an estimate does.
const TIGHTNESS: f64 = 0.85;
/// A block that is this many times as stiff as all but a hundredth of its family is a sliver. It gives
/// what is stable, which is still more than its neighbours do, and asks for no shorter substeps.
const SLIVER: f64 = 2.0;

/// In substeps that are too long all blocks give what is stable, so each role may take only this share of that.
pub(crate) const RATIONED: f64 = 0.4;

#[derive(Debug)]
pub(super) struct Forces<E, const N: usize, const R: usize, const C: usize> {
    batches: Batches<E, N, R, C>,
    /// Each block's `ω²` over its [`Element::leverage`].
    frequencies: Vec<Packed>,
    /// The highest `ω²` at rest, but for slivers.
    highest: f64,
}

impl<E: Element<N, R, C>, const N: usize, const R: usize, const C: usize> Forces<E, N, R, C> {
    /// In `shares`, each node has the weight of one block's share of its mass. No mode of the mesh is
    /// then faster than its fastest block (Irons 1970).
    pub(super) fn new(batches: Batches<E, N, R, C>, shares: &[Node], rest: &[Node]) -> Self {
        let (mut frequencies, mut blocks) = (Vec::new(), Vec::new());
        for (block, live) in batches.table.blocks(shares, rest) {
            let own = analysis::frequency_squared(&batches.element, &block) * TIGHTNESS;
            let (_, jacobian) = batches.element.linearize(&block);
            // A sewn shell is strained even at rest, and `own` holds nothing of a law's stiffening.
            let leverage = match batches.element.is_nonlinear() {
                true => block.splat(1.0),
                false => batches.element.leverage(&block, &jacobian),
            };
            frequencies.push(Packed((own / leverage).to_array()));
            for lane in live.filter(|&lane| own[lane].is_finite()) {
                let weight = block.w.iter().take(3).map(|w| w[lane]).fold(0.0, f64::max);
                blocks.push((own[lane] / weight, own[lane]));
            }
        }
        blocks.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let most = blocks
            .get(blocks.len() / 100)
            .map_or(0.0, |usual| SLIVER * usual.0);
        let needed = |&(stiffness, own): &(f64, f64)| own * (most / stiffness).min(1.0);
        Self {
            highest: blocks.iter().map(needed).fold(0.0, f64::max),
            batches,
            frequencies,
        }
    }

    /// The `ω²` that blocks with this leverage ask the substep to allow for.
    #[cfg_attr(optimized, inline(always))]
    fn demand<S: Simd>(&self, batch: usize, leverage: F<S>) -> F<S> {
        let one = F::splat(leverage.token(), 1.0);
        let bounded = leverage.is_finite().select(leverage, one);
        let own = self.frequencies[batch].load(one.token());
        bounded.min(one * E::MOST_STIFFENING) * own.min(one * self.highest)
    }

    /// # Safety
    /// As [`Family::run`].
    #[cfg_attr(optimized, inline(always))]
    unsafe fn exert<S: Simd>(
        &self,
        simd: S,
        task: usize,
        iteration: &Iteration,
        fields: Fields<'_>,
        scratch: Shared<Packed>,
    ) {
        let Batches { element, table, .. } = &self.batches;
        let lag = Lag::new(self.batches.damping, iteration.span * iteration.substep);
        let share = if iteration.is_rationed { RATIONED } else { 1.0 };
        let (whole, stable) = (
            F::splat(simd, lag.substep * iteration.substep),
            F::splat(
                simd,
                share * STABLE_RATIO / (1.0 + lag.gain) / iteration.span,
            ),
        );
        let batches = table.packing.of_task(task);
        // SAFETY: these rows belong to this task alone.
        let kept = unsafe { scratch.part((R + 1) * batches.start..(R + 1) * batches.end) };
        for (batch, kept) in batches.zip(kept.chunks_exact_mut(R + 1)) {
            // SAFETY: the schedule keeps a task's nodes in range and to itself.
            let block = unsafe { table.block(simd, batch, fields.previous, fields.rest) };
            let (mut values, jacobian) = element.linearize(&block);
            let leverage = element.leverage(&block, &jacobian);
            if element.is_nonlinear() {
                kept[R].store(kept[R].load(simd).max(self.demand(batch, leverage)));
            }
            let (load, mut scale) = (leverage * self.frequencies[batch].load(simd), whole);
            if (load * whole).simd_gt(stable).any_true() {
                scale = whole.min(stable / load);
            }
            unrolled!(R, |row| {
                let lagged = kept[row].load(simd);
                let ahead = values[row] - lagged;
                let ahead = ahead.is_finite().select(ahead, block.splat(0.0));
                kept[row].store(ahead.mul_add(lag.catching_up, lagged));
                values[row] = ahead.mul_add(lag.gamma, values[row]) * scale;
            });
            let stresses = element.solve(&block, &jacobian, Factors::STIFFNESS, values);
            let mut pulls = element.impulses(&block, &jacobian, stresses);
            skip_non_finite(&mut [], &mut pulls);
            // SAFETY: as above.
            unsafe {
                pull(
                    &table.block(simd, batch, fields.nodes, fields.rest),
                    pulls,
                    fields,
                )
            };
        }
    }
}

impl<E: Element<N, R, C>, const N: usize, const R: usize, const C: usize> Lagging
    for Forces<E, N, R, C>
{
    fn layout(&self) -> (&Packing, usize) {
        (&self.batches.table.packing, R)
    }

    fn highest(&self) -> f64 {
        self.highest
    }

    fn measure(&self, nodes: &[Node], scratch: &mut [Packed]) {
        let blocks = self.batches.table.blocks(nodes, nodes);
        for ((block, _), kept) in blocks.zip(scratch.chunks_exact_mut(R + 1)) {
            let (values, _) = self.batches.element.linearize(&block);
            for (kept, value) in kept.iter_mut().zip(values) {
                kept.store(value.is_finite().select(value, block.splat(0.0)));
            }
        }
    }
}

impl<E: Element<N, R, C>, const N: usize, const R: usize, const C: usize> Family
    for Forces<E, N, R, C>
{
    fn scratch_len(&self) -> usize {
        (R + 1) * self.frequencies.len()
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
            // SAFETY: passed on to the caller.
            vectorize!(simd => unsafe { self.exert(simd, task, iteration, fields, scratch) });
        }
    }

    fn energy(&self, nodes: &[Node], rest: &[Node]) -> f64 {
        self.batches.energy(nodes, rest)
    }

    fn spectrum(&self, _: &[Node]) -> Spectrum {
        Spectrum::explicit(self.highest, self.batches.damping).with_stiffening_viscosity()
    }

    fn stiffening(&self, position: &dyn Fn(u32) -> DVec3) -> f64 {
        let Batches { element, table, .. } = &self.batches;
        let demand = |batch: usize| {
            let block: Block<'_, _, N, C> = table.block_at(batch, position);
            let leverage = element.leverage(&block, &element.linearize(&block).1);
            self.demand(batch, leverage).to_array()
        };
        let batches = (0..self.frequencies.len()).take_while(|_| element.is_nonlinear());
        self.over_rest(&mut batches.flat_map(demand))
    }

    fn damping(&self) -> f64 {
        self.batches.damping
    }

    fn may_skip(&self) -> bool {
        self.batches.may_skip()
    }

    fn tensions(&self, nodes: &[Node], _: &[Packed], _: f64, found: &mut Vec<([u32; 2], f64)>) {
        let Batches { element, table, .. } = &self.batches;
        for (block, live) in table.blocks(nodes, nodes).filter(|_| element.has_spring()) {
            let (values, jacobian) = element.linearize(&block);
            let stresses = element.solve(&block, &jacobian, Factors::STIFFNESS, values);
            let ends = |lane: usize| [0, 1].map(|end| block.indices[end][lane]);
            found.extend(live.map(|lane| (ends(lane), stresses[0][lane])));
        }
    }

    fn export(&self) -> Option<Blocks> {
        let (mut blocks, packing) = (self.batches.export()?, &self.batches.table.packing);
        blocks.frequencies = vec![0.0; packing.len()];
        for (lanes, frequencies) in packing.batches.iter().zip(&self.frequencies) {
            for (&block, frequency) in lanes.iter().zip(frequencies.0) {
                blocks.frequencies[block as usize] = frequency;
            }
        }
        Some(blocks)
    }

    fn as_explicit(&self) -> Option<&dyn Lagging> {
        Some(self)
    }
}
