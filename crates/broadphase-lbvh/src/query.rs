//! One box or point against a tree.

use fearless_simd::{dispatch, prelude::*};

use crate::node::{Bounds, SetBits};
use crate::{Aabb, Bvh, BvhError};

impl<const D: usize> Bvh<D> {
    /// Calls `visit` with the index of each box that overlaps `query`, which may be unbounded.
    ///
    /// Allocates nothing, and may run on many threads at once.
    ///
    /// # Errors
    /// Fails if `query` holds a NaN or is inverted.
    pub fn query_box(&self, query: &Aabb<D>, mut visit: impl FnMut(u32)) -> Result<(), BvhError> {
        if !query.is_ordered() {
            return Err(BvhError::InvalidQuery);
        }
        if !self.is_empty() {
            let bounds = self.frame.bounds(query);
            // The top tier only wraps the root.
            dispatch!(self.level, simd => self.descend(simd, self.height - 2, 0, &bounds, &mut visit));
        }
        Ok(())
    }

    /// Calls `visit` with the index of each box that holds `point`.
    ///
    /// # Errors
    /// Fails if `point` holds a NaN.
    pub fn query_point(
        &self,
        point: impl Into<[f64; D]>,
        visit: impl FnMut(u32),
    ) -> Result<(), BvhError> {
        self.query_box(&Aabb::point(point), visit)
    }

    fn descend<S: Simd>(
        &self,
        simd: S,
        height: usize,
        node: u32,
        bounds: &Bounds<D>,
        visit: &mut dyn FnMut(u32),
    ) {
        simd.vectorize(
            #[inline(always)]
            || {
                let node = &self.tier(height).nodes[node as usize];
                for lane in SetBits(node.overlaps(simd, bounds).to_bitmask()) {
                    match height {
                        0 => visit(node.ids[lane]),
                        _ => self.descend(simd, height - 1, node.ids[lane], bounds, visit),
                    }
                }
            },
        );
    }
}
