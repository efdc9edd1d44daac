//! The negative eigenpairs of eight symmetric matrices at once, one per SIMD lane.
//!
//! Householder reflections make each matrix tridiagonal, QL sweeps find its eigenvalues, and inverse
//! iteration the vectors of the negative ones. All lanes share one control flow.

mod reduction;
mod values;
mod vectors;

use fearless_simd::{f64x8, prelude::*};

use crate::lanes::Packed;
use reduction::Reduction;
use values::Values;
use vectors::Vectors;

/// Eigenvectors worked on together: enough independent work to hide the latency of each step.
pub(crate) const STRIP: usize = 4;
/// Entries below this count as zero, in a matrix whose largest entry is one. It is above the
/// rounding of the reduction, so that no work is spent on the null space of a low-rank matrix.
const NEGLIGIBLE: f64 = 64.0 * f64::EPSILON;

/// One coordinate of [`STRIP`] vectors.
pub(crate) type Strip = [Packed; STRIP];

/// A row of a tridiagonal matrix.
#[derive(Clone, Copy, Debug, Default)]
struct Row {
    diagonal: Packed,
    /// With the next row; zero in the last.
    coupling: Packed,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Eigen {
    /// On entry the lower triangle by rows, with entries of at most one.
    pub(crate) matrix: Vec<Packed>,
    reduction: Reduction,
    values: Values,
    vectors: Vectors,
    /// `√|λ| v`, strip after strip.
    strips: Vec<Strip>,
}

impl Eigen {
    /// `√|λ| v` for each negative eigenpair, in strips of `stride ≥ size` rows padded with zeros.
    #[inline(always)]
    pub(crate) fn negative_part<S: Simd>(
        &mut self,
        simd: S,
        size: usize,
        stride: usize,
    ) -> &mut [Strip] {
        let rows = self.reduction.run(simd, &mut self.matrix, size);
        let null = size - rows.len();
        let values = self.values.negative(simd, rows);
        self.strips.clear();
        self.strips
            .resize(values.len().div_ceil(STRIP) * stride, Strip::default());
        self.vectors
            .find(simd, rows, values, &mut self.strips, null, stride);
        for (strip, values) in self
            .strips
            .chunks_exact_mut(stride)
            .zip(values.chunks(STRIP))
        {
            let mut lengths = [f64x8::splat(simd, 0.0); STRIP];
            for (length, value) in lengths.iter_mut().zip(values) {
                *length = (-value.load(simd)).sqrt();
            }
            for row in &mut strip[null..size] {
                for k in 0..STRIP {
                    row[k].store(row[k].load(simd) * lengths[k]);
                }
            }
            reduction::undo(simd, &self.matrix, null, &mut strip[..size]);
        }
        &mut self.strips
    }
}
