//! Tests of the kernels that the other crates share.

mod assembly;
mod block_matrix;
mod predicates;
