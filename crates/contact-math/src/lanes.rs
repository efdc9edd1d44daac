//! Vectors whose coordinates are SIMD registers, one problem per lane.
//!
//! Everything is `#[inline(always)]` so that it inherits the dispatching caller's CPU features.

use std::ops::{Add, Mul, Neg, Sub};

use fearless_simd::{f64x8, mask64x8, prelude::*};
use glam::DVec3;

/// Lanes per batch. Fixed, so that batches do not depend on the instruction set.
pub const LANES: usize = 8;

/// One number per lane, at rest in memory and aligned to a cache line.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub struct Packed(pub [f64; LANES]);

impl Packed {
    /// Into a register.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }

    /// From a register.
    #[inline(always)]
    pub fn store<S: Simd>(&mut self, value: f64x8<S>) {
        value.store_array(&mut self.0);
    }
}

/// A 3D vector over any number type: a scalar, a SIMD register or an exact expansion.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Vector<V> {
    pub x: V,
    pub y: V,
    pub z: V,
}

impl<V: Clone + Add<Output = V> + Sub<Output = V> + Mul<Output = V>> Vector<V> {
    /// `self · other`.
    #[inline(always)]
    pub fn dot(self, other: Self) -> V {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    /// `self × other`.
    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y.clone() * other.z.clone() - self.z.clone() * other.y.clone(),
            y: self.z * other.x.clone() - self.x.clone() * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    /// `self · self`.
    #[inline(always)]
    pub fn length_squared(self) -> V {
        self.clone().dot(self)
    }
}

/// One point per lane.
pub type Points<S> = Vector<f64x8<S>>;

impl<S: Simd> Points<S> {
    /// The same point in every lane.
    #[inline(always)]
    pub fn splat(simd: S, point: DVec3) -> Self {
        Self {
            x: f64x8::splat(simd, point.x),
            y: f64x8::splat(simd, point.y),
            z: f64x8::splat(simd, point.z),
        }
    }

    /// `positions[indices[lane]]` in each lane.
    #[inline(always)]
    pub fn gather(simd: S, positions: &[DVec3], indices: [u32; LANES]) -> Self {
        let mut axes = [[0.0; LANES]; 3];
        for (lane, index) in indices.into_iter().enumerate() {
            [axes[0][lane], axes[1][lane], axes[2][lane]] = positions[index as usize].to_array();
        }
        Self {
            x: f64x8::load_array(simd, axes[0]),
            y: f64x8::load_array(simd, axes[1]),
            z: f64x8::load_array(simd, axes[2]),
        }
    }

    /// From its three coordinates in memory.
    #[inline(always)]
    pub fn load(simd: S, axes: &[Packed]) -> Self {
        Self {
            x: axes[0].load(simd),
            y: axes[1].load(simd),
            z: axes[2].load(simd),
        }
    }

    /// For keeping in memory.
    #[inline(always)]
    pub fn packed(self) -> [Packed; 3] {
        [
            Packed(self.x.to_array()),
            Packed(self.y.to_array()),
            Packed(self.z.to_array()),
        ]
    }

    /// `yes` in the lanes of the mask, and `no` in the others.
    #[inline(always)]
    pub fn choose(mask: mask64x8<S>, yes: Self, no: Self) -> Self {
        Self {
            x: mask.select(yes.x, no.x),
            y: mask.select(yes.y, no.y),
            z: mask.select(yes.z, no.z),
        }
    }

    /// The size of each coordinate.
    #[inline(always)]
    pub fn abs(self) -> Self {
        Self {
            x: self.x.abs(),
            y: self.y.abs(),
            z: self.z.abs(),
        }
    }

    /// `self × factor + other`, fused where the CPU can.
    #[inline(always)]
    pub fn mul_add(self, factor: f64x8<S>, other: Self) -> Self {
        Self {
            x: self.x.mul_add(factor, other.x),
            y: self.y.mul_add(factor, other.y),
            z: self.z.mul_add(factor, other.z),
        }
    }

    /// The point in one lane.
    #[inline(always)]
    pub fn lane(self, lane: usize) -> DVec3 {
        DVec3::new(self.x[lane], self.y[lane], self.z[lane])
    }
}

impl<V: Add<Output = V>> Add for Vector<V> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self {
            x: self.x + other.x,
            y: self.y + other.y,
            z: self.z + other.z,
        }
    }
}

impl<V: Sub<Output = V>> Sub for Vector<V> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self {
            x: self.x - other.x,
            y: self.y - other.y,
            z: self.z - other.z,
        }
    }
}

impl<V: Neg<Output = V>> Neg for Vector<V> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self {
            x: -self.x,
            y: -self.y,
            z: -self.z,
        }
    }
}

impl<V: Copy + Mul<Output = V>> Mul<V> for Vector<V> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: V) -> Self {
        Self {
            x: self.x * factor,
            y: self.y * factor,
            z: self.z * factor,
        }
    }
}

/// A 3×3 block in each lane, by columns as in `DMat3`.
pub type Blocks<S> = [f64x8<S>; 9];

/// Exchanges rows and columns.
#[inline(always)]
fn transposed<S: Simd>(mut rows: [f64x8<S>; LANES]) -> [f64x8<S>; LANES] {
    for _ in 0..LANES.ilog2() {
        let before = rows;
        for row in 0..LANES / 2 {
            (rows[2 * row], rows[2 * row + 1]) = before[row].interleave(before[row + LANES / 2]);
        }
    }
    rows
}

/// One block from memory into each lane.
#[inline(always)]
pub(crate) fn gather_blocks<S: Simd>(simd: S, blocks: [&[f64; 9]; LANES]) -> Blocks<S> {
    let (mut rows, mut lasts) = ([f64x8::splat(simd, 0.0); LANES], [0.0; LANES]);
    for lane in 0..LANES {
        (rows[lane], lasts[lane]) = (f64x8::from_slice(simd, &blocks[lane][..8]), blocks[lane][8]);
    }
    let [a, b, c, d, e, f, g, h] = transposed(rows);
    [a, b, c, d, e, f, g, h, f64x8::load_array(simd, lasts)]
}

/// Adds each lane's block to `sums[places[lane]]`, if there is one.
#[inline(always)]
pub(crate) fn add_blocks<S: Simd>(
    simd: S,
    blocks: Blocks<S>,
    places: [usize; LANES],
    sums: &mut [[f64; 9]],
) {
    let [firsts @ .., lasts] = blocks;
    let (rows, lasts) = (transposed(firsts), lasts.to_array());
    for lane in 0..LANES {
        if let Some([firsts @ .., last]) = sums.get_mut(places[lane]) {
            (f64x8::load_array_ref(simd, firsts) + rows[lane]).store_array(firsts);
            *last += lasts[lane];
        }
    }
}
