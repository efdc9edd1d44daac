//! Exact sums and products of doubles (Shewchuk 1997), for the predicates' slow path.

use std::ops::{Add, Mul, Sub};

use geometry_predicates::predicates::{grow_expansion_zeroelim, scale_expansion_zeroelim};
use glam::DVec3;
use smallvec::{SmallVec, smallvec};

use crate::lanes::Vector;

/// A sum of non-overlapping doubles in rising magnitude; never empty. Ties mostly come from grids,
/// whose coordinates have few bits and so stay inline.
#[derive(Clone, Debug)]
pub(crate) struct Exact(SmallVec<[f64; 8]>);

impl Exact {
    /// `to − from`, unrounded.
    pub(crate) fn offset(from: DVec3, to: DVec3) -> Vector<Self> {
        let axis = |from: f64, to: f64| Self(smallvec![to]).plus(-from);
        Vector {
            x: axis(from.x, to.x),
            y: axis(from.y, to.y),
            z: axis(from.z, to.z),
        }
    }

    pub(crate) fn is_positive(&self) -> bool {
        self.0[self.0.len() - 1] > 0.0
    }

    fn plus(self, addend: f64) -> Self {
        if addend == 0.0 {
            return self;
        }
        let mut parts = smallvec![0.0; self.0.len() + 1];
        let len = grow_expansion_zeroelim(&self.0, addend, &mut parts);
        parts.truncate(len);
        Self(parts)
    }

    fn times(&self, factor: f64) -> Self {
        let mut parts = smallvec![0.0; 2 * self.0.len()];
        let len = scale_expansion_zeroelim(&self.0, factor, &mut parts);
        parts.truncate(len);
        Self(parts)
    }
}

impl Add for Exact {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        other.0.into_iter().fold(self, Self::plus)
    }
}

impl Sub for Exact {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        other.0.into_iter().fold(self, |sum, part| sum.plus(-part))
    }
}

impl Mul for Exact {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        other.0[1..]
            .iter()
            .fold(self.times(other.0[0]), |sum, &part| sum + self.times(part))
    }
}
