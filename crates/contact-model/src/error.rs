use contact_detect::{DetectError, Search};
use contact_math::ArrayError;

/// Why contact could not be evaluated.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ContactError {
    /// An array has the wrong length, or holds a NaN, an infinity or an index out of range.
    #[error(transparent)]
    Array(#[from] ArrayError),
    /// Detection refused its input.
    #[error(transparent)]
    Detect(#[from] DetectError),
    /// A parameter breaks its rule.
    #[error("{name} must be {rule}, got {value}")]
    #[non_exhaustive]
    Parameter {
        /// The parameter.
        name: &'static str,
        /// What it must be.
        rule: &'static str,
        /// What it was.
        value: f64,
    },
    /// The candidates may lack pairs that the model needs.
    #[error("the candidates were found with {given:?}, which does not cover {needed:?}")]
    #[non_exhaustive]
    IncompleteCandidates {
        /// What the model needs.
        needed: Search,
        /// What the candidates hold.
        given: Search,
    },
    /// Contacts are evaluated on another mesh than they were found on, or before any were looked for.
    #[error("the contacts were not found on this mesh: update or build them first")]
    OtherMesh,
    /// Contacts are evaluated with other parameters than they were found with.
    #[error("the contacts were found with another {name}: build them again")]
    #[non_exhaustive]
    OtherParameter {
        /// The parameter that differs.
        name: &'static str,
    },
    /// Derivatives were asked for where the energy is infinite.
    #[error(
        "vertex {vertex}, or a cell at it, touches something: the energy is infinite and has no derivatives"
    )]
    #[non_exhaustive]
    Touching {
        /// A vertex of one of the two cells.
        vertex: u32,
    },
    /// A query point lies on the surface, where the potential is infinite and has no derivatives.
    #[error("the query point lies on the surface, where the potential has no derivatives")]
    OnSurface,
    /// A barrier gave NaN.
    #[error("the barrier {barrier} gives NaN at {distance:e}")]
    #[non_exhaustive]
    BarrierNan {
        /// Its name.
        barrier: String,
        /// What it was called with.
        distance: f64,
    },
    /// A derivative does not match finite differences.
    #[error("the {derivative} of {model} is off by {relative_error:.1e} of its size")]
    #[non_exhaustive]
    WrongDerivative {
        /// The model's name.
        model: String,
        /// `gradient` or `Hessian`.
        derivative: &'static str,
        /// The largest relative difference.
        relative_error: f64,
    },
    /// A model from another crate failed for a reason of its own.
    #[error("{0}")]
    Other(String),
}
