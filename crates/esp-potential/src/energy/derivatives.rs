//! The derivatives of a batch of samples, over the vertices that each involves, which are its *slots*.
//!
//! An edge-edge sample's point `q` slides along its edge `e`. So wherever a term's derivatives have `c ⊗ w`
//! for some vector `w`, they gain `(w · e) ∇s`, and the second derivatives of `q` are added once for all terms.

use contact_math::lanes::{LANES, Packed, Points};
use fearless_simd::{f64x8, prelude::*, u64x8};
use glam::DVec3;

use super::batch::{ABSENT, Batch, Features, widened};
use super::distance::{Distance, Share};
use super::products::Products;
use super::slide::Slide;
use super::{Mix, TermValue};

/// What a lane differentiates.
#[derive(Clone, Copy)]
pub(super) struct Summand<'a> {
    pub(super) terms: &'a [TermValue],
    /// The place among them of the term against the other edge, or one past them.
    pub(super) across: usize,
    pub(super) mix: Mix,
}

/// The terms of one rank in all lanes.
#[derive(Clone, Debug, Default)]
struct Rank {
    features: Features,
    /// The first two derivatives of the mix in the distance, and the first of `Φ_near`.
    slopes: [Packed; 3],
    /// The slots that this rank and those before it span.
    extent: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Derivatives {
    /// The vertex in each lane of each slot, or [`ABSENT`].
    pub(super) slots: Vec<[u64; LANES]>,
    pub(super) gradient: Vec<[Packed; 3]>,
    pub(super) products: Products,
    ranks: Vec<Rank>,
    /// As [`Rank::slopes`], of the term against the other edge, whose distance is that between the lines.
    across: [Packed; 3],
    /// The derivative of the mix in `m`.
    in_weight: Packed,
}

impl TermValue {
    #[cfg_attr(optimized, inline(always))]
    fn store_slopes(&self, mix: Mix, lane: usize, slopes: &mut [Packed; 3]) {
        [slopes[0].0[lane], slopes[1].0[lane]] = self.derivatives(mix);
        slopes[2].0[lane] = self.near.first;
    }
}

impl Derivatives {
    /// Sorts the terms into ranks, and gives each new vertex the next slot of its lane.
    #[cfg_attr(optimized, inline(always))]
    fn arrange<'a, S: Simd>(
        &mut self,
        batch: &Batch<'_, S>,
        summands: impl Iterator<Item = Summand<'a>>,
    ) {
        self.ranks.clear();
        (self.across, self.in_weight) = Default::default();
        for (lane, Summand { terms, across, mix }) in summands.enumerate() {
            self.in_weight.0[lane] = mix.weight;
            terms
                .get(across)
                .unwrap_or(&TermValue::ZERO)
                .store_slopes(mix, lane, &mut self.across);
            let count = terms.len() - usize::from(across < terms.len());
            let idle = Rank {
                features: [[ABSENT; LANES]; 3],
                ..Rank::default()
            };
            if self.ranks.len() < count {
                self.ranks.resize(count, idle);
            }
            for (index, rank) in self.ranks[..count].iter_mut().enumerate() {
                let term = &terms[index + usize::from(index >= across)];
                if term.counts(batch.crosses) {
                    term.store_slopes(mix, lane, &mut rank.slopes);
                    for corner in 0..3 {
                        rank.features[corner][lane] = term.corners[corner];
                    }
                }
            }
        }

        let simd = batch.simd;
        let (absent, mut filled) = (u64x8::splat(simd, ABSENT.into()), u64x8::splat(simd, 0));
        self.slots.clear();
        for vertices in batch.vertices {
            let vertices = widened(simd, vertices);
            if vertices.simd_ne(absent).any_true() {
                filled = vertices.simd_ne(absent).select(filled + 1, filled);
                self.slots.push(vertices.to_array());
            }
        }
        for rank in &mut self.ranks {
            for vertices in rank.features {
                let vertices = widened(simd, vertices);
                let mut is_new = vertices.simd_ne(absent);
                for slot in &self.slots {
                    is_new &= u64x8::load_array_ref(simd, slot).simd_ne(vertices);
                }
                if (is_new & filled.simd_eq(self.slots.len() as u64)).any_true() {
                    self.slots.push(absent.to_array());
                }
                for (slot, index) in self.slots.iter_mut().zip(0..) {
                    (is_new & filled.simd_eq(index))
                        .select(vertices, u64x8::load_array_ref(simd, slot))
                        .store_array(slot);
                }
                filled = is_new.select(filled + 1, filled);
            }
            rank.extent = self.slots.len();
        }
        self.gradient.clear();
        self.gradient.resize(self.slots.len(), Default::default());
    }

    /// All that a slot's vertex has in a term, as part of the feature and as a carrier of the point.
    #[cfg_attr(optimized, inline(always))]
    fn share<S: Simd>(
        &self,
        batch: &Batch<'_, S>,
        slot: usize,
        rank: &Rank,
        distance: &Distance<S>,
    ) -> Share<S> {
        let simd = batch.simd;
        let mut share = Share::new(
            batch
                .coordinates
                .get(slot)
                .copied()
                .unwrap_or(f64x8::splat(simd, 0.0)),
            [0.0; 2],
        );
        for (&vertices, part) in rank.features.iter().zip(&distance.shares) {
            share.add_where(
                u64x8::load_array_ref(simd, &self.slots[slot]).simd_eq(widened(simd, vertices)),
                part,
            );
        }
        share
    }

    /// Makes [`Self::gradient`] that of the mix.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn find_gradient<'a, S: Simd>(
        &mut self,
        batch: &Batch<'_, S>,
        summands: impl Iterator<Item = Summand<'a>>,
    ) {
        self.arrange(batch, summands);
        let simd = batch.simd;
        let mut on_point = Points::splat(simd, DVec3::ZERO);
        for rank in &self.ranks {
            let distance = batch.distance(&rank.features);
            let force = distance.normal * rank.slopes[0].load(simd);
            on_point = on_point + force;
            for slot in 0..rank.extent {
                let weight = self.share(batch, slot, rank, &distance).weight;
                add(&mut self.gradient[slot], force, weight);
            }
        }
        if batch.crosses {
            let (lines, slide) = (
                batch.weight.lines(),
                Slide::new(batch.weight.lines(), batch.ends),
            );
            for (slot, part) in self.gradient[..4].iter_mut().enumerate() {
                add(
                    part,
                    lines.normal,
                    lines.shares[slot].weight * self.across[0].load(simd),
                );
                add(part, batch.weight.gradient(slot), self.in_weight.load(simd));
                add(part, slide.gradients[0][slot], on_point.dot(slide.edges[0]));
            }
        }
    }

    /// Makes [`Self::products`] the Hessian of the mix, plus `∇m ∇Mᵀ + ∇M ∇mᵀ` for
    /// `M = coupling[0] Φ_near + coupling[1] m`, and makes [`Self::gradient`] that of `Φ_near`.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn find_hessian<'a, S: Simd>(
        &mut self,
        batch: &Batch<'_, S>,
        summands: impl Iterator<Item = Summand<'a>>,
        coupling: [f64x8<S>; 2],
    ) {
        self.arrange(batch, summands);
        let (simd, size) = (batch.simd, self.slots.len());
        let none = Points::splat(simd, DVec3::ZERO);
        self.products.reset(size);
        let slide = if batch.crosses {
            Some(Slide::new(batch.weight.lines(), batch.ends))
        } else {
            None
        };
        if batch.crosses {
            // Room for the coupling, which spans all slots and is known last.
            for slot in 0..size {
                self.products.push(slot, [none; 2]);
            }
        }
        let mut on_point = none;
        for rank in self.ranks.iter().rev() {
            let distance = batch.distance(&rank.features);
            let [first, second, near] = [
                rank.slopes[0].load(simd),
                rank.slopes[1].load(simd),
                rank.slopes[2].load(simd),
            ];
            on_point = distance.normal.mul_add(first, on_point);
            let vectors = [
                distance.normal,
                distance.directions[0],
                distance.directions[1],
            ];
            for slot in 0..rank.extent {
                let (share, mut parts) = (self.share(batch, slot, rank, &distance), vectors);
                for (part, vector) in parts.iter_mut().zip(vectors) {
                    *part = vector * share.weight;
                    if let (Some(slide), ..4) = (&slide, slot) {
                        *part = slide.gradients[0][slot].mul_add(vector.dot(slide.edges[0]), *part);
                    }
                }
                add(&mut self.gradient[slot], parts[0], near);
                self.products
                    .push(slot, [parts[0], parts[0] * (second * 0.5)]);
                for k in 0..2 {
                    self.products
                        .push(slot, distance.pair(k, &share, parts[k + 1], first));
                }
            }
        }
        let Some(slide) = &slide else { return };
        let (weight, lines) = (&batch.weight, batch.weight.lines());
        if !self.ranks.is_empty() {
            slide.add_hessian(lines, on_point, &mut self.products);
        }
        weight.add_hessian(
            self.in_weight.load(simd),
            [self.across[0].load(simd), self.across[1].load(simd)],
            &mut self.products,
        );
        for (slot, of_near) in self.gradient.iter_mut().enumerate() {
            let mut of_weight = none;
            if let Some(share) = lines.shares.get(slot) {
                add(
                    of_near,
                    lines.normal,
                    share.weight * self.across[2].load(simd),
                );
                of_weight = weight.gradient(slot);
            }
            let of_mix = Points::load(simd, of_near).mul_add(coupling[0], of_weight * coupling[1]);
            self.products.slots[slot][0] = [of_weight.packed(), of_mix.packed()];
        }
    }
}

/// `sum += vector × factor`.
#[cfg_attr(optimized, inline(always))]
fn add<S: Simd>(sum: &mut [Packed; 3], vector: Points<S>, factor: f64x8<S>) {
    *sum = vector
        .mul_add(factor, Points::load(factor.token(), sum))
        .packed();
}
