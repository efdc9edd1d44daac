//! Nodes of sixteen boxes, stored axis by axis, and the one overlap test.

use fearless_simd::{f32x16, mask32x16, prelude::*};

/// Children of a node, and boxes of a leaf.
pub(crate) const WIDTH: usize = 16;

/// A box in the tree's own coordinates.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds<const D: usize> {
    pub min: [f32; D],
    pub max: [f32; D],
}

impl<const D: usize> Bounds<D> {
    /// Overlaps nothing, since real bounds are finite.
    pub(crate) const EMPTY: Self = Self {
        min: [f32::INFINITY; D],
        max: [f32::NEG_INFINITY; D],
    };

    pub(crate) fn union(&self, other: &Self) -> Self {
        Self {
            min: std::array::from_fn(|k| self.min[k].min(other.min[k])),
            max: std::array::from_fn(|k| self.max[k].max(other.max[k])),
        }
    }
}

/// One `u32` per lane, on one cache line.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(crate) struct Labels(pub [u32; WIDTH]);

/// Up to [`WIDTH`] boxes. Unused lanes hold [`Bounds::EMPTY`] and repeat the last id.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(64))]
pub(crate) struct Node<const D: usize> {
    pub min: [[f32; WIDTH]; D],
    pub max: [[f32; WIDTH]; D],
    /// In a leaf the caller's indices; elsewhere nodes of the tier below.
    pub ids: [u32; WIDTH],
}

impl<const D: usize> Node<D> {
    pub(crate) const EMPTY: Self = Self {
        min: [[f32::INFINITY; WIDTH]; D],
        max: [[f32::NEG_INFINITY; WIDTH]; D],
        ids: [0; WIDTH],
    };

    #[inline(always)]
    pub(crate) fn lane(&self, lane: usize) -> Bounds<D> {
        let mut bounds = Bounds::EMPTY;
        for k in 0..D {
            bounds.min[k] = self.min[k][lane];
            bounds.max[k] = self.max[k][lane];
        }
        bounds
    }

    /// The lanes that overlap `bounds`.
    #[inline(always)]
    pub(crate) fn overlaps<S: Simd>(&self, simd: S, bounds: &Bounds<D>) -> mask32x16<S> {
        let mut hits = mask32x16::splat(simd, true);
        for k in 0..D {
            hits &= f32x16::simd_from(simd, self.min[k]).simd_le(bounds.max[k]);
            hits &= f32x16::simd_from(simd, self.max[k]).simd_ge(bounds.min[k]);
        }
        hits
    }

    /// The box around all lanes.
    #[inline(always)]
    pub(crate) fn hull<S: Simd>(&self, simd: S) -> Bounds<D> {
        let mut hull = Bounds::EMPTY;
        for k in 0..D {
            hull.min[k] = f32x16::simd_from(simd, self.min[k]).reduce_min();
            hull.max[k] = f32x16::simd_from(simd, self.max[k]).reduce_max();
        }
        hull
    }
}

/// All nodes at one height. Every leaf is at height 0.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tier<const D: usize> {
    pub nodes: Vec<Node<D>>,
    /// The box around each node.
    pub hulls: Vec<Bounds<D>>,
    /// Node `n` holds entries `starts[n]..starts[n + 1]` of the tier below, or of the sorted boxes.
    pub starts: Vec<u32>,
}

/// The positions of the set bits, lowest first.
pub(crate) struct SetBits(pub u64);

impl Iterator for SetBits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        let lane = self.0.trailing_zeros() as usize;
        self.0 &= self.0 - 1;
        Some(lane % WIDTH) // Spares callers a bounds check.
    }
}
