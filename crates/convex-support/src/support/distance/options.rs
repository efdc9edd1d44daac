//! Settings of the distance solver.

use crate::vector::smaller;
use crate::{Error, error};

/// Accuracy and effort of GJK and EPA.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DistanceOptions {
    pub(super) tolerance: f64,
    pub(super) gjk_iterations: u32,
    pub(super) epa_iterations: u32,
}

impl Default for DistanceOptions {
    /// A tolerance of 1e-6, 128 steps of GJK and 2048 of EPA.
    fn default() -> Self {
        Self {
            tolerance: 1e-6,
            gjk_iterations: 128,
            epa_iterations: 2048,
        }
    }
}

impl DistanceOptions {
    /// Sets the relative tolerance. A query ends when its bounds differ by at most
    /// `tolerance · (size + |distance between the cores|)`, or by rounding error if that is more.
    /// `size` is the longest side of the smaller shape's bounding box, so any unit of length works.
    ///
    /// # Errors
    /// Fails unless `tolerance` is above 0 and below 1.
    pub fn with_tolerance(self, tolerance: f64) -> Result<Self, Error> {
        error::require(
            tolerance > 0.0 && tolerance < 1.0,
            "distance tolerance",
            tolerance,
            "above 0 and below 1",
        )?;
        Ok(Self { tolerance, ..self })
    }

    /// Sets the most steps that GJK takes.
    ///
    /// # Errors
    /// Fails unless `limit` is from 1 to a million.
    pub fn with_gjk_iterations(self, limit: u32) -> Result<Self, Error> {
        Ok(Self {
            gjk_iterations: iteration_limit("GJK iteration limit", limit)?,
            ..self
        })
    }

    /// Sets the most steps that EPA takes. Most overlaps need a few dozen, and deep ones of nearly
    /// round shapes many hundreds.
    ///
    /// # Errors
    /// Fails unless `limit` is from 1 to a million.
    pub fn with_epa_iterations(self, limit: u32) -> Result<Self, Error> {
        Ok(Self {
            epa_iterations: iteration_limit("EPA iteration limit", limit)?,
            ..self
        })
    }

    /// The relative tolerance.
    pub fn tolerance(&self) -> f64 {
        self.tolerance
    }

    /// The most steps that GJK takes.
    pub fn gjk_iterations(&self) -> u32 {
        self.gjk_iterations
    }

    /// The most steps that EPA takes.
    pub fn epa_iterations(&self) -> u32 {
        self.epa_iterations
    }
}

fn iteration_limit(name: &'static str, limit: u32) -> Result<u32, Error> {
    error::require(
        (1..=1_000_000).contains(&limit),
        name,
        limit.into(),
        "from 1 to 1000000",
    )
    .map(|_| limit)
}

/// The tolerance of one query, in its own lengths.
#[derive(Clone, Copy, Debug)]
pub(super) struct Accuracy {
    pub(super) relative: f64,
    pub(super) size: f64,
    /// The rounding error of a point of the Minkowski difference.
    pub(super) noise: f64,
}

impl Accuracy {
    /// Scaled by the smaller of two sizes, unless that shape is a point.
    #[inline]
    pub(super) fn new(relative: f64, [a, b]: [f64; 2], noise: f64) -> Self {
        let least = smaller(a, b);
        let size = if least > 0.0 { least } else { a + b };
        Self {
            relative,
            size,
            noise,
        }
    }

    /// The largest acceptable gap between the bounds, when the cores are `distance` apart.
    #[inline]
    pub(super) fn at(&self, distance: f64) -> f64 {
        self.relative * (self.size + distance.abs()) + 4.0 * self.noise
    }
}
