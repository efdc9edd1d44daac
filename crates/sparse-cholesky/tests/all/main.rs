//! Tests of the public interface.

mod block;
mod scalar;
