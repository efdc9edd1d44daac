use contact_math::ArrayError;
use contact_math::checks::check_length;

/// A rejected parameter or argument.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PlaneError {
    /// A number breaks its rule.
    #[error("{name} must be {rule}, got {value:?}")]
    #[non_exhaustive]
    InvalidNumber {
        /// The parameter.
        name: &'static str,
        /// What it must be.
        rule: &'static str,
        /// What was given.
        value: f64,
    },
    /// A normal or an axis gives no direction.
    #[error("{name} must have a finite length that is not zero, got {value:?}")]
    #[non_exhaustive]
    InvalidDirection {
        /// The parameter.
        name: &'static str,
        /// What was given.
        value: Vec<f64>,
    },
    /// The range of indices runs backwards.
    #[error("local_range must not start after it ends, got {first} to {last}")]
    #[non_exhaustive]
    ReversedRange {
        /// The lower bound, as given.
        first: usize,
        /// The upper bound, as given.
        last: usize,
    },
    /// A slice does not have one entry per point.
    #[error(transparent)]
    Array(#[from] ArrayError),
}

pub(crate) fn require(
    name: &'static str,
    value: f64,
    holds: bool,
    rule: &'static str,
) -> Result<f64, PlaneError> {
    if holds {
        Ok(value)
    } else {
        Err(PlaneError::InvalidNumber { name, rule, value })
    }
}

pub(crate) fn finite(name: &'static str, value: f64) -> Result<f64, PlaneError> {
    require(name, value, value.is_finite(), "finite")
}

pub(crate) fn non_negative(name: &'static str, value: f64) -> Result<f64, PlaneError> {
    require(
        name,
        value,
        value.is_finite() && value >= 0.0,
        "finite and not negative",
    )
}

/// The length of a direction. Its square must neither overflow nor underflow.
pub(crate) fn direction_length(name: &'static str, direction: &[f64]) -> Result<f64, PlaneError> {
    let squared: f64 = direction.iter().map(|x| x * x).sum();
    if squared.is_normal() {
        return Ok(squared.sqrt());
    }
    Err(PlaneError::InvalidDirection {
        name,
        value: direction.to_vec(),
    })
}

pub(crate) fn check_lengths(
    expected: usize,
    slices: &[(&'static str, usize)],
) -> Result<(), PlaneError> {
    slices
        .iter()
        .try_for_each(|&(name, found)| Ok(check_length(name, found, expected)?))
}
