//! Why a query was refused.

use contact_math::ArrayError;

use crate::{Pair, PairKind};

/// Input on which detection cannot work.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum DetectError {
    /// An array has the wrong length, or holds a NaN, an infinity or an index out of range.
    #[error(transparent)]
    Array(#[from] ArrayError),
    /// A range or separation is negative, infinite or NaN.
    #[error("{name} must be finite and not negative, got {value}")]
    #[non_exhaustive]
    InvalidDistance {
        /// The argument.
        name: &'static str,
        /// What it was.
        value: f64,
    },
    /// A position plus the range exceeds what `f64` holds.
    #[error("the positions or the range are too large for f64")]
    Overflow,
    /// Two cells of a mesh start within their separation, or within rounding of it.
    #[error("{pair} start {distance:e} apart, but must be further apart than {separation:e}")]
    #[non_exhaustive]
    TooClose {
        /// The first such pair.
        pair: Pair,
        /// Its distance at the start.
        distance: f64,
        /// The distance at which its cells touch.
        separation: f64,
    },
    /// The two cells given to a function of [`ccd`](crate::ccd) have no gap at the start.
    #[error("the two cells must start further apart than {separation:e}")]
    #[non_exhaustive]
    StartsTooClose {
        /// The distance at which they touch.
        separation: f64,
    },
    /// The mesh needs a kind of pair for which no list was given.
    #[error("this mesh needs a list of {kind} candidates, even if it is empty")]
    #[non_exhaustive]
    MissingKind {
        /// The first such kind.
        kind: PairKind,
    },
    /// The candidates were made for another mesh, or not made at all.
    #[error(
        "the candidates are for a mesh of {made_for:?} vertices, edges and faces, not {given:?}"
    )]
    #[non_exhaustive]
    WrongMesh {
        /// The vertex, edge and face counts of the mesh that they were made for.
        made_for: [usize; 3],
        /// Those of the mesh given.
        given: [usize; 3],
    },
}

pub(crate) fn check_distance(name: &'static str, value: f64) -> Result<(), DetectError> {
    if value.is_finite() && value >= 0.0 {
        return Ok(());
    }
    Err(DetectError::InvalidDistance { name, value })
}
