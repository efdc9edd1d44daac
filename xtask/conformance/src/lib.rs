//! Checks the crates against golden values.
