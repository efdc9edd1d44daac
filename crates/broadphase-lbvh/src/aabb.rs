//! The boxes that callers hand in.

use std::array::from_fn;

/// A closed axis-aligned box: two boxes that only touch overlap.
///
/// A tree accepts it if every bound is finite and `min <= max` on each axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb<const D: usize> {
    min: [f64; D],
    max: [f64; D],
}

impl<const D: usize> Aabb<D> {
    /// The box between a lowest and a highest corner.
    #[inline]
    pub fn new(min: impl Into<[f64; D]>, max: impl Into<[f64; D]>) -> Self {
        Self {
            min: min.into(),
            max: max.into(),
        }
    }

    /// The box that holds one point.
    #[inline]
    pub fn point(point: impl Into<[f64; D]>) -> Self {
        let point = point.into();
        Self {
            min: point,
            max: point,
        }
    }

    /// The lowest corner.
    #[inline]
    pub fn min(&self) -> [f64; D] {
        self.min
    }

    /// The highest corner.
    #[inline]
    pub fn max(&self) -> [f64; D] {
        self.max
    }

    /// The smallest box that holds both. A NaN in either is kept, so that a tree reports it.
    #[inline]
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        let (mut min, mut max) = (self.min, self.max);
        for k in 0..D {
            if other.min[k] < min[k] || other.min[k].is_nan() {
                min[k] = other.min[k];
            }
            if other.max[k] > max[k] || other.max[k].is_nan() {
                max[k] = other.max[k];
            }
        }
        Self { min, max }
    }

    /// This box with every side moved outwards by `margin`.
    #[inline]
    #[must_use]
    pub fn grown(&self, margin: f64) -> Self {
        Self {
            min: self.min.map(|x| x - margin),
            max: self.max.map(|x| x + margin),
        }
    }

    /// Whether the two boxes share a point.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        (0..D).all(|k| self.min[k] <= other.max[k] && other.min[k] <= self.max[k])
    }

    #[inline]
    pub(crate) fn centre(&self) -> [f64; D] {
        from_fn(|k| 0.5 * self.min[k] + 0.5 * self.max[k])
    }

    #[inline]
    pub(crate) fn is_finite(&self) -> bool {
        self.min.iter().chain(&self.max).all(|x| x.is_finite())
    }

    pub(crate) fn is_ordered(&self) -> bool {
        (0..D).all(|k| self.min[k] <= self.max[k])
    }
}
