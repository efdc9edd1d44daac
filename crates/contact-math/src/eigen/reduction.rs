//! Householder's reduction to a tridiagonal matrix, from the last row up.

use fearless_simd::{f64x8, prelude::*};

use super::{NEGLIGIBLE, Row, STRIP, Strip};
use crate::lanes::Packed;
use crate::local_hessian::triangle;

#[derive(Clone, Debug, Default)]
pub(super) struct Reduction {
    rows: Vec<Row>,
    products: [Vec<Packed>; 2],
}

impl Reduction {
    /// Returns the rows from the first that is not zero, and leaves in each row of `matrix` the `v` of its
    /// reflection `I − v vᵀ`. Each pass both finishes the previous reflection, `A −= v wᵀ + w vᵀ`, and
    /// forms the product `A v` of the next.
    #[inline(always)]
    pub(super) fn run<S: Simd>(
        &mut self,
        simd: S,
        matrix: &mut Vec<Packed>,
        size: usize,
    ) -> &[Row] {
        let zero = f64x8::splat(simd, 0.0);
        self.rows.resize(size, Row::default());
        self.rows[size - 1].coupling.store(zero);
        // A row of zeros stands for the reflection before the first.
        matrix.resize(matrix.len().max(triangle(size + 1)), Packed::default());
        matrix[triangle(size)..triangle(size + 1)].fill(Packed::default());
        for product in &mut self.products {
            product.clear();
            product.resize(size, Packed::default());
        }
        let mut first = size;
        for last in (0..size).rev() {
            self.products.swap(0, 1);
            let [old_w, w] = &mut self.products;
            let (leading, rest) = matrix.split_at_mut(triangle(last));
            let (v, old_v) = rest.split_at_mut(last + 1);
            let (v_last, w_last) = (-old_v[last].load(simd), -old_w[last].load(simd));
            let (mut entry, mut length_squared) = (zero, zero);
            for ((slot, old_v), old_w) in v.iter_mut().zip(&*old_v).zip(&*old_w) {
                length_squared = entry.mul_add(entry, length_squared);
                entry = w_last.mul_add(
                    old_v.load(simd),
                    v_last.mul_add(old_w.load(simd), slot.load(simd)),
                );
                slot.store(entry);
            }
            let row = &mut self.rows[last];
            row.diagonal.store(entry);
            if entry
                .abs()
                .max(row.coupling.load(simd).abs())
                .simd_gt(NEGLIGIBLE)
                .any_true()
            {
                first = last;
            }
            if last == 0 {
                break;
            }
            let v = &mut v[..last];
            self.rows[last - 1]
                .coupling
                .store(into_reflection(simd, v, length_squared));
            let half = -update_and_multiply(simd, leading, [old_v, old_w], v, w);
            for (v, w) in v.iter().zip(w) {
                w.store(v.load(simd).mul_add(half, w.load(simd)));
            }
        }
        &self.rows[first..]
    }
}

/// Turns `x` into the `v` for which `(I − v vᵀ) x` is zero but for its last entry, and returns that.
#[inline(always)]
fn into_reflection<S: Simd>(simd: S, x: &mut [Packed], length_squared: f64x8<S>) -> f64x8<S> {
    let zero = f64x8::splat(simd, 0.0);
    let end = x.len() - 1;
    let last = x[end].load(simd);
    let length = length_squared.sqrt().copysign(last);
    let needed = length.abs().simd_gt(NEGLIGIBLE);
    let scale = needed.select(length.mul_add(last, length_squared).sqrt().recip(), zero);
    x[end].store(last + length);
    for entry in x.iter_mut() {
        entry.store(entry.load(simd) * scale);
    }
    needed.select(-length, zero)
}

/// `A −= a bᵀ + b aᵀ`, then `product = A v`, on a lower triangle. Returns `vᵀ A v / 2`.
#[inline(always)]
fn update_and_multiply<S: Simd>(
    simd: S,
    matrix: &mut [Packed],
    old: [&[Packed]; 2],
    v: &[Packed],
    product: &mut [Packed],
) -> f64x8<S> {
    let mut half = f64x8::splat(simd, 0.0);
    if v.len() % 2 == 1 {
        half += update_rows::<S, 1>(simd, 0, matrix, old, v, product);
    }
    // Two rows share the loads and stores of the vectors, which otherwise limit the speed.
    for row in (v.len() % 2..v.len()).step_by(2) {
        half += update_rows::<S, 2>(simd, row, matrix, old, v, product);
    }
    half
}

/// The part of [`update_and_multiply`] for `N` rows from `first` on.
#[inline(always)]
fn update_rows<S: Simd, const N: usize>(
    simd: S,
    first: usize,
    matrix: &mut [Packed],
    [a, b]: [&[Packed]; 2],
    v: &[Packed],
    product: &mut [Packed],
) -> f64x8<S> {
    let zero = f64x8::splat(simd, 0.0);
    let (a, b, v, product) = (
        &a[..first + N],
        &b[..first + N],
        &v[..first + N],
        &mut product[..first + N],
    );
    let (mut own, mut sums, mut half) = ([[zero; 3]; N], [zero; N], zero);
    let mut rest = &mut matrix[triangle(first)..];
    let rows: [&mut [Packed]; N] =
        std::array::from_fn(|k| rest.split_off_mut(..first + k + 1).unwrap_or_default());
    for k in 0..N {
        own[k] = [
            -a[first + k].load(simd),
            -b[first + k].load(simd),
            v[first + k].load(simd),
        ];
        assert!(rows[k].len() > first);
    }
    for column in 0..first {
        let (a, b, v) = (
            a[column].load(simd),
            b[column].load(simd),
            v[column].load(simd),
        );
        let mut above = product[column].load(simd);
        for k in 0..N {
            let entry = own[k][1].mul_add(a, own[k][0].mul_add(b, rows[k][column].load(simd)));
            rows[k][column].store(entry);
            above = entry.mul_add(own[k][2], above);
            sums[k] = entry.mul_add(v, sums[k]);
        }
        product[column].store(above);
    }
    for k in 0..N {
        for j in 0..=k {
            let slot = &mut rows[k][first + j];
            let entry = slot.load(simd) - own[k][0].mul_add(own[j][1], own[k][1] * own[j][0]);
            slot.store(entry);
            if j < k {
                sums[j] = entry.mul_add(own[k][2], sums[j]);
            } else {
                half = (entry * 0.5)
                    .mul_add(own[k][2], sums[k])
                    .mul_add(own[k][2], half);
            }
            sums[k] = entry.mul_add(own[j][2], sums[k]);
        }
    }
    for k in 0..N {
        product[first + k].store(sums[k]);
    }
    half
}

/// Takes vectors of the tridiagonal matrix, which are zero before row `first`, back to the original one.
/// Each pass applies one reflection and measures the vectors along the next.
#[inline(always)]
pub(super) fn undo<S: Simd>(simd: S, reflections: &[Packed], first: usize, strip: &mut [Strip]) {
    let zero = f64x8::splat(simd, 0.0);
    let mut along = [zero; STRIP];
    for row in first..strip.len() {
        let (v, next) = reflections[triangle(row)..triangle(row + 2) - 1].split_at(row + 1);
        let mut along_next = [zero; STRIP];
        let (above, own) = strip[..=row].split_at_mut(row);
        for ((entries, v), next) in above.iter_mut().zip(v).zip(next) {
            let (v, next) = (v.load(simd), -next.load(simd));
            for k in 0..STRIP {
                let entry = v.mul_add(along[k], entries[k].load(simd));
                entries[k].store(entry);
                along_next[k] = next.mul_add(entry, along_next[k]);
            }
        }
        for k in 0..STRIP {
            along[k] = along_next[k] - next[row].load(simd) * own[0][k].load(simd);
        }
    }
}
