//! Between whole particles in memory and one particle per lane. Shuffles beat hardware gathers.

use fearless_simd::f64x4;
use glam::DVec3;

use super::*;
use crate::shared::Shared;

/// A particle, or a hinge's edge rotation held in `position.x`.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
pub(crate) struct Node {
    pub(crate) position: DVec3,
    /// `W`: the inverse mass times the drag factor `φ`; zero when pinned.
    pub(crate) weight: f64,
}

/// One node for each lane.
pub(crate) type Indices = [u32; LANES];

/// The nodes of all lanes.
#[derive(Clone, Copy)]
pub(crate) struct Gathered<S: Simd> {
    pub(crate) position: V<S>,
    pub(crate) weight: F<S>,
}

/// # Safety
/// The indices must be in range, and no other thread may write those nodes meanwhile.
#[cfg_attr(optimized, inline(always))]
pub(crate) unsafe fn gather<S: Simd>(simd: S, nodes: Shared<Node>, at: &Indices) -> Gathered<S> {
    #[cfg(target_arch = "x86_64")]
    if halves::suit(simd) {
        // SAFETY: the CPU has AVX2; the rest is passed on to the caller.
        return unsafe { halves::gather(simd, nodes, at) };
    }
    let mut pairs = [F::splat(simd, 0.0); 4];
    for k in 0..4 {
        // SAFETY: passed on to the caller.
        let [first, second] = unsafe { [nodes.read(at[2 * k]), nodes.read(at[2 * k + 1])] };
        let first = f64x4::load_array(simd, bytemuck::cast(first));
        pairs[k] = first.combine(f64x4::load_array(simd, bytemuck::cast(second)));
    }
    let (xz_low, yw_low) = pairs[0].deinterleave(pairs[1]);
    let (xz_high, yw_high) = pairs[2].deinterleave(pairs[3]);
    let ((x, z), (y, weight)) = (xz_low.deinterleave(xz_high), yw_low.deinterleave(yw_high));
    Gathered {
        position: Vector { x, y, z },
        weight,
    }
}

/// [`gather`], with a check of the indices.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn read<S: Simd>(simd: S, nodes: &[Node], at: &Indices) -> Gathered<S> {
    let mut highest = 0;
    unrolled!(8, |lane| highest = at[lane].max(highest));
    assert!((highest as usize) < nodes.len());
    // SAFETY: the indices were just checked, and `gather` only reads.
    unsafe { gather(simd, Shared::reading(nodes), at) }
}

/// # Safety
/// The indices must be in range, and no other thread may use those nodes meanwhile.
#[cfg_attr(optimized, inline(always))]
pub(crate) unsafe fn scatter<S: Simd>(nodes: Shared<Node>, at: &Indices, values: Gathered<S>) {
    #[cfg(target_arch = "x86_64")]
    if halves::suit(values.weight.token()) {
        // SAFETY: the CPU has AVX2; the rest is passed on to the caller.
        return unsafe { halves::scatter(nodes, at, values) };
    }
    let (xz_low, xz_high) = values.position.x.interleave(values.position.z);
    let (yw_low, yw_high) = values.position.y.interleave(values.weight);
    let ((a, b), (c, d)) = (xz_low.interleave(yw_low), xz_high.interleave(yw_high));
    let pairs = [a, b, c, d];
    for k in 0..4 {
        let (first, second) = pairs[k].split();
        // SAFETY: passed on to the caller.
        unsafe {
            nodes.write(at[2 * k], bytemuck::cast(first.to_array()));
            nodes.write(at[2 * k + 1], bytemuck::cast(second.to_array()));
        }
    }
}
