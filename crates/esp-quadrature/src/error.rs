use std::fmt;

/// Why a rule was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RuleError {
    /// No standard rule has this order or degree.
    #[error("{name} must be from {min} to {max}, got {value}")]
    #[non_exhaustive]
    OutOfRange {
        /// The parameter.
        name: &'static str,
        /// What was given.
        value: usize,
        /// The least that is accepted.
        min: usize,
        /// The most that is accepted.
        max: usize,
    },
    /// The points and the weights differ in number.
    #[error("a rule needs one weight per point, got {points} points and {weights} weights")]
    #[non_exhaustive]
    LengthMismatch {
        /// The number of points.
        points: usize,
        /// The number of weights.
        weights: usize,
    },
    /// A negative weight would pull its point into contact.
    #[error("weight {index} must be finite and not negative, got {weight:?}")]
    #[non_exhaustive]
    InvalidWeight {
        /// Its place in the rule, from 0.
        index: usize,
        /// What was given.
        weight: f64,
    },
    /// A point lies outside the triangle, or is not a number.
    #[error("the coordinates of point {index} must be finite and not negative, got {point:?}")]
    #[non_exhaustive]
    InvalidPoint {
        /// Its place in the rule, from 0.
        index: usize,
        /// What was given.
        point: [f64; 3],
    },
    /// The weights are all zero, or their sum overflows.
    #[error("the weights must have a finite and positive sum, got {sum:?}")]
    #[non_exhaustive]
    InvalidWeightSum {
        /// Their sum.
        sum: f64,
    },
}

/// Something in an accepted rule that is probably a mistake.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum RuleWarning {
    /// A point's coordinates do not sum to 1, so where it lands depends on the origin.
    #[non_exhaustive]
    CoordinateSum {
        /// Its place in the rule, from 0.
        index: usize,
        /// The sum of its coordinates.
        sum: f64,
    },
}

impl fmt::Display for RuleWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::CoordinateSum { index, sum } = self;
        write!(
            f,
            "the coordinates of point {index} sum to {sum:?}, not 1; it is used as given"
        )
    }
}

pub(crate) fn require_between(
    name: &'static str,
    value: usize,
    min: usize,
    max: usize,
) -> Result<(), RuleError> {
    if (min..=max).contains(&value) {
        return Ok(());
    }
    Err(RuleError::OutOfRange {
        name,
        value,
        min,
        max,
    })
}
