/// An array that cannot be used as given.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ArrayError {
    /// The array is too long or too short.
    #[error("{name} has {actual} entries, but {expected} are needed")]
    #[non_exhaustive]
    WrongLength {
        /// The argument.
        name: &'static str,
        /// The length it must have.
        expected: usize,
        /// The length it has.
        actual: usize,
    },
    /// An entry is NaN or infinite.
    #[error("{name}[{index}] is not finite")]
    #[non_exhaustive]
    NotFinite {
        /// The argument.
        name: &'static str,
        /// The first such entry.
        index: usize,
    },
    /// An entry refers to something that does not exist.
    #[error("{name} holds the index {index}, which must be below {count}")]
    #[non_exhaustive]
    OutOfRange {
        /// The argument.
        name: &'static str,
        /// The offending index.
        index: usize,
        /// How many things there are to refer to.
        count: usize,
    },
}
