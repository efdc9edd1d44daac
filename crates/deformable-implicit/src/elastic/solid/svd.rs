//! Singular value decompositions of eight deformation gradients at once.

use contact_math::internal::lanes::Vector;
use fearless_simd::{f64x8, prelude::*};

/// The columns of a 3×3 matrix in each lane.
pub(super) type Columns<S> = [Vector<f64x8<S>>; 3];

/// Jacobi's method converges quadratically, in four or five sweeps.
const MOST_SWEEPS: usize = 10;

/// `matrix · vector`.
#[inline(always)]
pub(super) fn apply<S: Simd>(matrix: &Columns<S>, vector: Vector<f64x8<S>>) -> Vector<f64x8<S>> {
    matrix[0] * vector.x + matrix[1] * vector.y + matrix[2] * vector.z
}

/// `matrixᵀ · vector`.
#[inline(always)]
pub(super) fn project<S: Simd>(matrix: &Columns<S>, vector: Vector<f64x8<S>>) -> [f64x8<S>; 3] {
    [
        matrix[0].dot(vector),
        matrix[1].dot(vector),
        matrix[2].dot(vector),
    ]
}

/// `(U, σ, V)` with `F = U diag(σ) Vᵀ`, in no particular order, for `det F > 0`.
#[inline(always)]
pub(super) fn decompose<S: Simd>(
    simd: S,
    f: &Columns<S>,
) -> (Columns<S>, [f64x8<S>; 3], Columns<S>) {
    let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
    let mut v = [Vector {
        x: zero,
        y: zero,
        z: zero,
    }; 3];
    (v[0].x, v[1].y, v[2].z) = (one, one, one);
    // Of FᵀF. Off-diagonal entry k is the one outside row and column k.
    let mut diagonal = [f[0].dot(f[0]), f[1].dot(f[1]), f[2].dot(f[2])];
    let mut off = [f[1].dot(f[2]), f[2].dot(f[0]), f[0].dot(f[1])];
    let negligible = (diagonal[0] + diagonal[1] + diagonal[2]) * 2e-17;
    for _ in 0..MOST_SWEEPS {
        if off[0]
            .abs()
            .max(off[1].abs())
            .max(off[2].abs())
            .simd_le(negligible)
            .all_true()
        {
            break;
        }
        rotate::<S, 0, 1, 2>(&mut diagonal, &mut off, &mut v, negligible);
        rotate::<S, 1, 2, 0>(&mut diagonal, &mut off, &mut v, negligible);
        rotate::<S, 2, 0, 1>(&mut diagonal, &mut off, &mut v, negligible);
    }
    let (mut u, mut stretch) = (v, [zero; 3]);
    for k in 0..3 {
        let image = apply(f, v[k]);
        stretch[k] = image.dot(image).sqrt();
        u[k] = image * (one / stretch[k]);
    }
    (u, stretch, v)
}

/// Zeroes the entry between axes `P` and `Q`.
#[inline(always)]
fn rotate<S: Simd, const P: usize, const Q: usize, const R: usize>(
    diagonal: &mut [f64x8<S>; 3],
    off: &mut [f64x8<S>; 3],
    v: &mut Columns<S>,
    negligible: f64x8<S>,
) {
    let (zero, one) = (
        f64x8::splat(negligible.token(), 0.0),
        f64x8::splat(negligible.token(), 1.0),
    );
    // Flushing keeps finished lanes away from subnormal numbers, which are slow.
    let entry = off[R].abs().simd_gt(negligible).select(off[R], zero);
    let half = (diagonal[Q] - diagonal[P]) * 0.5;
    let tangent = entry
        / (half.abs() + (half * half + entry * entry).sqrt())
            .max(negligible)
            .copysign(half);
    let cosine = one / (tangent * tangent + 1.0).sqrt();
    let sine = tangent * cosine;
    diagonal[P] -= tangent * entry;
    diagonal[Q] += tangent * entry;
    (off[Q], off[P], off[R]) = (
        cosine * off[Q] - sine * off[P],
        sine * off[Q] + cosine * off[P],
        zero,
    );
    (v[P], v[Q]) = (v[P] * cosine - v[Q] * sine, v[P] * sine + v[Q] * cosine);
}
