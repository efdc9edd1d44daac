//! The dense Hessian of one stencil, while it is being summed.

use arrayvec::ArrayVec;
use glam::{DMat3, DVec3};

use crate::separation::{Separation, outer};

/// The number of blocks on and below the diagonal; also where row `vertices` begins.
#[inline(always)]
pub const fn triangle(vertices: usize) -> usize {
    vertices * (vertices + 1) / 2
}

/// The 3×3 blocks on and below the diagonal, row by row, over vertices in rising order.
pub struct LocalHessian<'a> {
    vertices: &'a [u32],
    blocks: &'a mut [DMat3],
}

impl<'a> LocalHessian<'a> {
    /// A view of `blocks`, of which there are `triangle(vertices.len())`.
    pub fn new(vertices: &'a [u32], blocks: &'a mut [DMat3]) -> Self {
        debug_assert!(
            vertices.is_sorted_by(|a, b| a < b) && blocks.len() == triangle(vertices.len())
        );
        Self { vertices, blocks }
    }

    /// The number of vertices.
    pub fn size(&self) -> usize {
        self.vertices.len()
    }

    /// The place of a mesh vertex in the stencil.
    #[inline(always)]
    pub fn place(&self, vertex: u32) -> usize {
        debug_assert!(self.vertices.contains(&vertex));
        self.vertices
            .iter()
            .filter(|&&other| other < vertex)
            .count()
    }

    /// A vector given as `(vertex, part)`, as `(place, part)`. It has at most twelve parts.
    #[inline(always)]
    pub fn placed(
        &self,
        parts: impl IntoIterator<Item = (u32, DVec3)>,
    ) -> ArrayVec<(usize, DVec3), 12> {
        parts
            .into_iter()
            .map(|(vertex, part)| (self.place(vertex), part))
            .collect()
    }

    /// Adds `block` at `(row, column)` and its transpose at `(column, row)`.
    #[inline(always)]
    pub fn add_mirrored(&mut self, row: usize, column: usize, block: DMat3) {
        if row >= column {
            self.blocks[triangle(row) + column] += block;
        }
        if row <= column {
            self.blocks[triangle(column) + row] += block.transpose();
        }
    }

    /// Adds `a bᵀ + b aᵀ`, for vectors given as `(place, part)`.
    #[inline]
    pub fn add_product(&mut self, a: &[(usize, DVec3)], b: &[(usize, DVec3)]) {
        for &(row, left) in a {
            for &(column, right) in b {
                if row >= column {
                    self.blocks[triangle(row) + column] += outer(left, right);
                }
                if row <= column {
                    self.blocks[triangle(column) + row] += outer(right, left);
                }
            }
        }
    }

    /// Adds `(c cᵀ) ⊗ block`, for a symmetric block and weights `c` given as `(vertex, weight)`.
    #[inline]
    pub fn add_weighted(&mut self, weights: &[(u32, f64)], block: DMat3) {
        for &(first, left) in weights {
            let row = triangle(self.place(first));
            for &(second, right) in weights.iter().filter(|(second, _)| *second <= first) {
                self.blocks[row + self.place(second)] += block * (left * right);
            }
        }
    }

    /// Adds the Hessian of `f(d)`, given `f′` and `f″`.
    #[inline]
    pub fn add_function_of(&mut self, separation: &Separation, first: f64, second: f64) {
        let normal = separation.normal;
        let curvature = separation.curvature();
        let places: ArrayVec<usize, 6> = separation
            .shares
            .iter()
            .map(|share| self.place(share.vertex))
            .collect();
        for (a, &row) in separation.shares.iter().zip(&places) {
            let (slide, pushed) = (a.slide * first, normal * (first * a.weight));
            for (b, &column) in separation.shares.iter().zip(&places) {
                if column > row {
                    continue;
                }
                let both = a.weight * b.weight;
                let along = second * both - separation.distance * slide.dot(b.slide);
                let block = &mut self.blocks[triangle(row) + column];
                *block += outer(normal, normal * along + slide * b.weight) + outer(b.slide, pushed);
                if let Some(curvature) = curvature {
                    *block += curvature * (first * both);
                }
            }
        }
    }
}
