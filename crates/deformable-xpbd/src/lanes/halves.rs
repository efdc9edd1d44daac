//! The transposes for AVX2, where shuffles across the halves of a register are slow. Each node
//! moves as `xy` and `zw`, so that loads and stores do the crossing.

use std::arch::x86_64::*;

use fearless_simd::{SimdFrom, f64x4};

use super::*;
use crate::shared::Shared;

/// Whether `simd` is AVX2 and no more. It folds to a constant.
#[cfg_attr(optimized, inline(always))]
pub(super) fn suit<S: Simd>(simd: S) -> bool {
    matches!(simd.level(), fearless_simd::Level::Avx2(_))
}

/// # Safety
/// As [`super::gather`], on a CPU with AVX2.
#[cfg_attr(optimized, inline(always))]
pub(super) unsafe fn gather<S: Simd>(simd: S, nodes: Shared<Node>, at: &Indices) -> Gathered<S> {
    let mut columns = [[f64x4::splat(simd, 0.0); 2]; 4];
    unrolled!(4, |k| {
        let (side, part) = (k / 2, k % 2 * 2);
        let at = &at[4 * side..];
        // SAFETY: `part + 1` is within a node; the rest is passed on to the caller.
        unsafe {
            let even = _mm256_loadu2_m128d(half(nodes, at[2], part), half(nodes, at[0], part));
            let odd = _mm256_loadu2_m128d(half(nodes, at[3], part), half(nodes, at[1], part));
            columns[part][side] = f64x4::simd_from(simd, _mm256_unpacklo_pd(even, odd));
            columns[part + 1][side] = f64x4::simd_from(simd, _mm256_unpackhi_pd(even, odd));
        }
    });
    Gathered {
        position: vector(three!(|axis| columns[axis][0].combine(columns[axis][1]))),
        weight: columns[3][0].combine(columns[3][1]),
    }
}

/// # Safety
/// As [`super::scatter`], on a CPU with AVX2.
#[cfg_attr(optimized, inline(always))]
pub(super) unsafe fn scatter<S: Simd>(nodes: Shared<Node>, at: &Indices, values: Gathered<S>) {
    let Vector { x, y, z } = values.position;
    let columns: [[f64x4<S>; 2]; 4] = [
        x.split().into(),
        y.split().into(),
        z.split().into(),
        values.weight.split().into(),
    ];
    unrolled!(4, |k| {
        let (side, part) = (k / 2, k % 2 * 2);
        let (first, second) = (columns[part][side].into(), columns[part + 1][side].into());
        let at = [
            at[4 * side],
            at[4 * side + 1],
            at[4 * side + 2],
            at[4 * side + 3],
        ];
        // SAFETY: `part + 1` is within a node; the rest is passed on to the caller.
        unsafe {
            let (even, odd) = (
                _mm256_unpacklo_pd(first, second),
                _mm256_unpackhi_pd(first, second),
            );
            _mm_storeu_pd(half(nodes, at[0], part), _mm256_castpd256_pd128(even));
            _mm_storeu_pd(half(nodes, at[1], part), _mm256_castpd256_pd128(odd));
            _mm_storeu_pd(half(nodes, at[2], part), _mm256_extractf128_pd::<1>(even));
            _mm_storeu_pd(half(nodes, at[3], part), _mm256_extractf128_pd::<1>(odd));
        }
    });
}

/// The address of a node's number `part`.
#[cfg_attr(optimized, inline(always))]
fn half(nodes: Shared<Node>, node: u32, part: usize) -> *mut f64 {
    nodes.address(node).cast::<f64>().wrapping_add(part)
}
