//! A ray or a moving box against a tree.

use crate::frame::LIMIT;
use crate::node::WIDTH;
use crate::{Aabb, Bvh, BvhError};

/// A box's corners in the tree's frame, and one over each component of its way.
struct Sweep<const D: usize> {
    min: [f64; D],
    max: [f64; D],
    slowness: [f64; D],
}

impl<const D: usize> Bvh<D> {
    /// Calls `visit` with the index of each box that `query` touches as it moves by `way`, roughly the
    /// nearest first. An [`Aabb::point`] makes a ray.
    ///
    /// `visit` returns the fraction of the way that is still of interest: 1 to see all boxes, or that of
    /// the nearest hit so far. Nothing is allocated.
    ///
    /// # Errors
    /// Fails unless `query` and `way` are finite, or if `query` is inverted.
    pub fn cast(
        &self,
        query: &Aabb<D>,
        way: impl Into<[f64; D]>,
        mut visit: impl FnMut(u32) -> f64,
    ) -> Result<(), BvhError> {
        let (way, origin) = (way.into(), self.frame.origin);
        if !(query.is_ordered() && query.is_finite() && way.iter().all(|part| part.is_finite())) {
            return Err(BvhError::InvalidQuery);
        }
        if !self.is_empty() {
            let [min, max] =
                [query.min(), query.max()].map(|x| std::array::from_fn(|k| x[k] - origin[k]));
            let slowness = way.map(f64::recip);
            self.follow(
                self.height - 2,
                0,
                &Sweep { min, max, slowness },
                &mut 1.0,
                &mut visit,
            );
        }
        Ok(())
    }

    fn follow(
        &self,
        height: usize,
        node: u32,
        sweep: &Sweep<D>,
        limit: &mut f64,
        visit: &mut impl FnMut(u32) -> f64,
    ) {
        let node = &self.tier(height).nodes[node as usize];
        // Outwards by more than the rounding to single precision; a clamped side has no end.
        let outer = |side: f32, sign: f64| match side.abs() < LIMIT {
            true => {
                f64::from(side) + sign * f64::from(side.abs() * f32::EPSILON + f32::MIN_POSITIVE)
            }
            false => sign * f64::INFINITY,
        };
        let (mut enters, mut leaves) = ([0.0_f64; WIDTH], [*limit; WIDTH]);
        for k in 0..D {
            for lane in 0..WIDTH {
                let low = (outer(node.min[k][lane], -1.0) - sweep.max[k]) * sweep.slowness[k];
                let high = (outer(node.max[k][lane], 1.0) - sweep.min[k]) * sweep.slowness[k];
                let (first, last) = if sweep.slowness[k] < 0.0 {
                    (high, low)
                } else {
                    (low, high)
                };
                (enters[lane], leaves[lane]) = (enters[lane].max(first), leaves[lane].min(last));
            }
        }
        let (mut met, mut count) = ([(0.0, 0); WIDTH], 0);
        for lane in (0..WIDTH)
            .filter(|&lane| enters[lane] <= leaves[lane] && node.min[0][lane] <= node.max[0][lane])
        {
            (met[count], count) = ((enters[lane], node.ids[lane]), count + 1);
        }
        met[..count].sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for &(fraction, id) in &met[..count] {
            match height {
                _ if fraction > *limit => break,
                0 => *limit = limit.min(visit(id)),
                _ => self.follow(height - 1, id, sweep, limit, visit),
            }
        }
    }
}
