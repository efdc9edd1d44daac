//! Eigenvalues and singular values of eight 3×3 matrices at once, by Jacobi's method.

use contact_math::lanes::Vector;
use contact_math::three;
use fearless_simd::{f64x8, prelude::*};

/// The columns of a 3×3 matrix in each lane.
pub type Columns<S> = [Vector<f64x8<S>>; 3];

/// Jacobi's method converges quadratically, in four or five sweeps.
const MOST_SWEEPS: usize = 10;

/// `matrix · vector`.
#[cfg_attr(optimized, inline(always))]
pub fn apply<S: Simd>(matrix: &Columns<S>, vector: Vector<f64x8<S>>) -> Vector<f64x8<S>> {
    matrix[0] * vector.x + matrix[1] * vector.y + matrix[2] * vector.z
}

/// `matrixᵀ · vector`.
#[cfg_attr(optimized, inline(always))]
pub fn project<S: Simd>(matrix: &Columns<S>, vector: Vector<f64x8<S>>) -> [f64x8<S>; 3] {
    [
        matrix[0].dot(vector),
        matrix[1].dot(vector),
        matrix[2].dot(vector),
    ]
}

/// `(U, σ, V)` with `F = U diag(σ) Vᵀ`, in no particular order, for `det F > 0`.
#[cfg_attr(optimized, inline(always))]
pub fn singular_values<S: Simd>(f: &Columns<S>) -> (Columns<S>, [f64x8<S>; 3], Columns<S>) {
    let diagonal = three!(|k| f[k].dot(f[k]));
    let off = three!(|k| f[(k + 1) % 3].dot(f[(k + 2) % 3]));
    let (_, v) = symmetric_eigen(diagonal, off, 2e-17);
    let images = three!(|k| apply(f, v[k]));
    let stretch = three!(|k| images[k].dot(images[k]).sqrt());
    (three!(|k| images[k] * stretch[k].recip()), stretch, v)
}

/// The diagonal and the off-diagonal entries of `Σ values[k] axes[k] axes[k]ᵀ`.
#[cfg_attr(optimized, inline(always))]
pub fn recomposed<S: Simd>(values: [f64x8<S>; 3], axes: &Columns<S>) -> [[f64x8<S>; 3]; 2] {
    let rows = three!(|i| Vector {
        x: [axes[0].x, axes[0].y, axes[0].z][i],
        y: [axes[1].x, axes[1].y, axes[1].z][i],
        z: [axes[2].x, axes[2].y, axes[2].z][i],
    });
    let scaled = three!(|i| Vector {
        x: rows[i].x * values[0],
        y: rows[i].y * values[1],
        z: rows[i].z * values[2]
    });
    [
        three!(|i| scaled[i].dot(rows[i])),
        three!(|k| scaled[(k + 1) % 3].dot(rows[(k + 2) % 3])),
    ]
}

/// Eigenvalues and eigenvectors, in no particular order. Entry `k` of `off` is the one outside row and
/// column `k`. What is left of those is at most `tolerance` times the size of the matrix.
#[cfg_attr(optimized, inline(always))]
pub fn symmetric_eigen<S: Simd>(
    mut diagonal: [f64x8<S>; 3],
    mut off: [f64x8<S>; 3],
    tolerance: f64,
) -> ([f64x8<S>; 3], Columns<S>) {
    let (zero, one) = (
        f64x8::splat(off[0].token(), 0.0),
        f64x8::splat(off[0].token(), 1.0),
    );
    let mut v = [Vector {
        x: zero,
        y: zero,
        z: zero,
    }; 3];
    (v[0].x, v[1].y, v[2].z) = (one, one, one);
    let sizes = three!(|k| diagonal[k].abs() + off[k].abs());
    let negligible = (sizes[0] + sizes[1] + sizes[2]) * tolerance + 1e-150;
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
    (diagonal, v)
}

/// Zeroes the entry between axes `P` and `Q`.
#[cfg_attr(optimized, inline(always))]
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
