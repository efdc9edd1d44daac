//! What can go wrong.

/// The matrix is not positive definite: a pivot of this vertex is not a positive number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the matrix is not positive definite at vertex {0}")]
pub struct Indefinite(pub u32);

/// A refused call, which has changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// A pair names a vertex past the last.
    #[error("a pair names vertex {vertex}, but there are only {count} vertices")]
    NoSuchVertex {
        /// The vertex named.
        vertex: u32,
        /// The number of vertices.
        count: usize,
    },
    /// An array does not have one entry for each vertex.
    #[error("expected one entry for each of {count} vertices, got {length}")]
    WrongLength {
        /// The array's length.
        length: usize,
        /// The number of vertices.
        count: usize,
    },
    /// No factorisation has succeeded since the pattern changed, or the last one failed.
    #[error("there is no factor to solve with: factorise first")]
    NoFactor,
}
