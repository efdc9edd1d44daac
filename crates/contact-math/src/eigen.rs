//! The negative eigenpairs of eight symmetric matrices at once, one per SIMD lane.
//!
//! Householder reflections make each matrix tridiagonal, and QL sweeps with explicit Wilkinson shifts
//! make it diagonal. Explicit shifts pass through zeros off the diagonal, so all lanes can share one
//! control flow. The rotations are recorded, and replayed only for the eigenvectors wanted.

use fearless_simd::{f64x8, prelude::*};

use crate::lanes::{LANES, Packed};
use crate::local_hessian::triangle;

/// Eigenvectors transformed together: enough independent work to hide the latency of a rotation.
pub(crate) const STRIP: usize = 4;
/// Entries below this count as zero, in a matrix whose largest entry is one. It is above the
/// rounding of the reduction, so that no sweeps are spent on the null space of a low-rank matrix.
const NEGLIGIBLE: f64 = 64.0 * f64::EPSILON;
/// Convergence is cubic and takes two or three sweeps; only NaN gets this far.
const MAX_SWEEPS: usize = 40;

#[derive(Clone, Debug, Default)]
pub(crate) struct Eigen {
    /// On entry the lower triangle by rows, with entries of at most one. Reduction leaves in each
    /// row the vector `v` of its reflection `I − v vᵀ`.
    pub(crate) matrix: Vec<Packed>,
    diagonal: Vec<Packed>,
    /// Entry `i` couples `i` and `i + 1`.
    coupling: Vec<Packed>,
    products: [Vec<Packed>; 2],
    /// `(cos, sin)` of every rotation, in the order applied.
    rotations: Vec<[Packed; 2]>,
    /// The rows that each sweep spanned.
    sweeps: Vec<std::ops::Range<usize>>,
    /// `√|λ| v`, `STRIP` vectors side by side and strip after strip.
    vectors: Vec<[Packed; STRIP]>,
}

impl Eigen {
    /// `√|λ| v` for each negative eigenpair, in strips of `stride ≥ size` rows padded with zeros.
    #[inline(always)]
    pub(crate) fn negative_part<S: Simd>(
        &mut self,
        simd: S,
        size: usize,
        stride: usize,
    ) -> &mut [[Packed; STRIP]] {
        self.tridiagonalize(simd, size);
        self.diagonalize(simd, size);
        self.seed_vectors(size, stride);
        for strip in self.vectors.chunks_exact_mut(stride) {
            undo_rotations(simd, &self.sweeps, &self.rotations, strip);
            undo_reflections(simd, &self.matrix, &mut strip[..size]);
        }
        &mut self.vectors
    }

    /// From the last row up. Each pass over the matrix both finishes the previous reflection,
    /// `A −= v wᵀ + w vᵀ`, and forms the product `A v` of the next.
    #[inline(always)]
    fn tridiagonalize<S: Simd>(&mut self, simd: S, size: usize) {
        let zero = f64x8::splat(simd, 0.0);
        self.diagonal.resize(size, Packed::default());
        self.coupling.resize(size, Packed::default());
        // A row of zeros stands for the reflection before the first.
        self.matrix.truncate(triangle(size));
        self.matrix.resize(triangle(size + 1), Packed::default());
        self.products.iter_mut().for_each(|product| {
            product.clear();
            product.resize(size, Packed::default());
        });
        self.coupling[size - 1].store(zero);
        for last in (0..size).rev() {
            self.products.swap(0, 1);
            let [old_w, w] = &mut self.products;
            let (leading, rest) = self.matrix.split_at_mut(triangle(last));
            let (v, old_v) = rest.split_at_mut(last + 1);
            let (v_last, w_last) = (old_v[last].load(simd), old_w[last].load(simd));
            for ((entry, old_v), old_w) in v.iter_mut().zip(&*old_v).zip(&*old_w) {
                entry.store(
                    entry.load(simd) - v_last * old_w.load(simd) - w_last * old_v.load(simd),
                );
            }
            self.diagonal[last] = v[last];
            if last == 0 {
                break;
            }
            let v = &mut v[..last];
            self.coupling[last - 1].store(into_reflection(simd, v));
            update_and_multiply(simd, leading, [old_v, old_w], v, w);
            let mut half = zero;
            for (v, w) in v.iter().zip(&*w) {
                half = v.load(simd).mul_add(w.load(simd), half);
            }
            for (v, w) in v.iter().zip(w) {
                w.store(v.load(simd).mul_add(half * -0.5, w.load(simd)));
            }
        }
    }

    /// Leaves the eigenvalues in `diagonal`.
    #[inline(always)]
    fn diagonalize<S: Simd>(&mut self, simd: S, size: usize) {
        self.rotations.clear();
        self.sweeps.clear();
        for top in 0..size {
            for _ in 0..MAX_SWEEPS {
                let mut bottom = top;
                while self.coupling[bottom]
                    .load(simd)
                    .abs()
                    .simd_gt(NEGLIGIBLE)
                    .any_true()
                {
                    bottom += 1;
                }
                if bottom == top {
                    break;
                }
                self.sweep(simd, top, bottom);
            }
        }
    }

    /// One QL step on rows `top..=bottom`.
    #[inline(always)]
    fn sweep<S: Simd>(&mut self, simd: S, top: usize, bottom: usize) {
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let (diagonal, coupling) = (
            &mut self.diagonal[top..=bottom],
            &mut self.coupling[top..=bottom],
        );
        let shift = {
            let (first, off) = (diagonal[0].load(simd), flush(coupling[0].load(simd)));
            let half_gap = (diagonal[1].load(simd) - first) * 0.5;
            let root = (half_gap.mul_add(half_gap, off * off) + f64::MIN_POSITIVE).sqrt();
            first - off * off / (half_gap + root.copysign(half_gap))
        };
        let (mut cos, mut sin) = (one, zero);
        let mut pivot = diagonal[bottom - top].load(simd) - shift;
        for row in (0..bottom - top).rev() {
            let (entry, off) = (
                diagonal[row].load(simd) - shift,
                flush(coupling[row].load(simd)),
            );
            let (turned_off, turned_pivot) = (cos * off, cos * pivot);
            // Where the matrix splits the rotation is the identity, even if the pivot is zero.
            let split = off.simd_eq(zero);
            let length = split.select(pivot, pivot.mul_add(pivot, off * off).sqrt());
            coupling[row + 1].store(sin * length);
            let inverse = one / split.select(one, length);
            (cos, sin) = (split.select(one, pivot * inverse), off * inverse);
            pivot = cos * entry - sin * turned_off;
            diagonal[row + 1]
                .store(sin.mul_add(cos.mul_add(turned_off, sin * entry), turned_pivot) + shift);
            self.rotations
                .push([Packed(cos.to_array()), Packed(sin.to_array())]);
        }
        coupling[0].store(sin * pivot);
        diagonal[0].store(cos.mul_add(pivot, shift));
        self.sweeps.push(top..bottom);
    }

    /// Starts each lane's `k`-th vector as `√|λ|` on the axis of its `k`-th negative eigenvalue.
    fn seed_vectors(&mut self, size: usize, stride: usize) {
        self.vectors.clear();
        for lane in 0..LANES {
            let values = self.diagonal[..size]
                .iter()
                .map(|value| value.0[lane])
                .enumerate();
            for (k, (axis, value)) in values.filter(|(_, value)| *value < -NEGLIGIBLE).enumerate() {
                let start = k / STRIP * stride;
                if start == self.vectors.len() {
                    self.vectors
                        .resize(start + stride, [Packed::default(); STRIP]);
                }
                self.vectors[start + axis][k % STRIP].0[lane] = (-value).sqrt();
            }
        }
    }
}

/// Zero for what is negligible, which also keeps subnormal numbers out.
#[inline(always)]
fn flush<S: Simd>(value: f64x8<S>) -> f64x8<S> {
    value
        .abs()
        .simd_gt(NEGLIGIBLE)
        .select(value, f64x8::splat(value.token(), 0.0))
}

/// Turns `x` into the `v` for which `(I − v vᵀ) x` is zero but for its last entry, and returns that.
#[inline(always)]
fn into_reflection<S: Simd>(simd: S, x: &mut [Packed]) -> f64x8<S> {
    let zero = f64x8::splat(simd, 0.0);
    let mut length_squared = zero;
    for entry in x.iter() {
        length_squared = entry.load(simd).mul_add(entry.load(simd), length_squared);
    }
    let end = x.len() - 1;
    let last = x[end].load(simd);
    let length = length_squared.sqrt().copysign(last);
    let needed = length.abs().simd_gt(NEGLIGIBLE);
    let scale = needed.select(
        f64x8::splat(simd, 1.0) / length.mul_add(last, length_squared).sqrt(),
        zero,
    );
    x[end].store(last + length);
    for entry in x.iter_mut() {
        entry.store(entry.load(simd) * scale);
    }
    needed.select(-length, zero)
}

/// `A −= a bᵀ + b aᵀ`, then `product = A v`, on a lower triangle.
#[inline(always)]
fn update_and_multiply<S: Simd>(
    simd: S,
    matrix: &mut [Packed],
    [a, b]: [&[Packed]; 2],
    v: &[Packed],
    product: &mut [Packed],
) {
    for row in 0..v.len() {
        let (a_row, b_row, v_row) = (-a[row].load(simd), -b[row].load(simd), v[row].load(simd));
        let (entries, corner) = matrix[triangle(row)..=triangle(row) + row].split_at_mut(row);
        let (a, b, v, above) = (&a[..row], &b[..row], &v[..row], &mut product[..row]);
        // Two partial sums, so that the additions do not wait for each other.
        let mut sums = [f64x8::splat(simd, 0.0); 2];
        for column in 0..row {
            let entry = a_row.mul_add(b[column].load(simd), entries[column].load(simd));
            let entry = b_row.mul_add(a[column].load(simd), entry);
            entries[column].store(entry);
            above[column].store(entry.mul_add(v_row, above[column].load(simd)));
            sums = [sums[1], entry.mul_add(v[column].load(simd), sums[0])];
        }
        let entry = corner[0].load(simd) - a_row * b_row * 2.0;
        corner[0].store(entry);
        product[row].store(entry.mul_add(v_row, sums[0] + sums[1]));
    }
}

#[inline(always)]
pub(crate) fn load_strip<S: Simd>(simd: S, row: &[Packed; STRIP]) -> [f64x8<S>; STRIP] {
    [
        row[0].load(simd),
        row[1].load(simd),
        row[2].load(simd),
        row[3].load(simd),
    ]
}

#[inline(always)]
fn undo_rotations<S: Simd>(
    simd: S,
    sweeps: &[std::ops::Range<usize>],
    mut rotations: &[[Packed; 2]],
    strip: &mut [[Packed; STRIP]],
) {
    for rows in sweeps.iter().rev() {
        let own;
        (rotations, own) = rotations.split_at(rotations.len() - rows.len());
        let strip = &mut strip[rows.start..=rows.end];
        let mut upper = load_strip(simd, &strip[0]);
        for (row, [cos, sin]) in own.iter().rev().enumerate() {
            let (cos, sin) = (cos.load(simd), sin.load(simd));
            let lower = load_strip(simd, &strip[row + 1]);
            for k in 0..STRIP {
                strip[row][k].store(cos.mul_add(upper[k], sin * lower[k]));
                upper[k] = (-sin).mul_add(upper[k], cos * lower[k]);
            }
        }
        for k in 0..STRIP {
            strip[rows.len()][k].store(upper[k]);
        }
    }
}

#[inline(always)]
fn undo_reflections<S: Simd>(simd: S, reflections: &[Packed], strip: &mut [[Packed; STRIP]]) {
    for row in 1..strip.len() {
        let v = &reflections[triangle(row)..triangle(row) + row];
        let mut along = [f64x8::splat(simd, 0.0); STRIP];
        for (v, entries) in v.iter().zip(strip.iter()) {
            for k in 0..STRIP {
                along[k] = (-v.load(simd)).mul_add(entries[k].load(simd), along[k]);
            }
        }
        for (v, entries) in v.iter().zip(strip.iter_mut()) {
            for k in 0..STRIP {
                entries[k].store(v.load(simd).mul_add(along[k], entries[k].load(simd)));
            }
        }
    }
}
