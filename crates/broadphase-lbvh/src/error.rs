//! Why input was refused.

/// Input that a [`Bvh`](crate::Bvh) cannot take.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BvhError {
    /// A bound is infinite or NaN.
    #[error("box {index} has a bound that is not finite")]
    #[non_exhaustive]
    NotFinite {
        /// The first faulty box.
        index: usize,
    },
    /// A lower bound exceeds its upper bound.
    #[error("box {index} has a lower bound above its upper bound")]
    #[non_exhaustive]
    Inverted {
        /// The first faulty box.
        index: usize,
    },
    /// A query box holds a NaN, or a lower bound above its upper bound.
    #[error("a query must have no NaN and no lower bound above its upper bound")]
    InvalidQuery,
    /// An array does not have one entry per box of the tree.
    #[error("the tree holds {expected} boxes, but {found} entries were given")]
    #[non_exhaustive]
    WrongCount {
        /// Boxes in the tree.
        expected: usize,
        /// Entries given.
        found: usize,
    },
    /// Boxes are numbered with `u32`.
    #[error("a tree holds at most {} boxes, got {found}", u32::MAX)]
    #[non_exhaustive]
    TooMany {
        /// Boxes given.
        found: usize,
    },
}
