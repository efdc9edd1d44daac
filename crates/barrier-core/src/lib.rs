//! Scalar barrier functions for contact, with derivatives and SIMD batches.
