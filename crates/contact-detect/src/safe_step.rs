//! The result of continuous collision detection.

use crate::Pair;

/// How much of a straight motion is free of contact.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SafeStep {
    /// A fraction in `(0, 1]`. At `start + t (end - start)`, for every `t` up to it, all pairs are
    /// further apart than their separation.
    pub step: f64,
    /// The pair that set the step, if it is less than 1. About a tenth of its gap is left there.
    pub limit: Option<Pair>,
}
