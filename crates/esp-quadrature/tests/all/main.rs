//! The public behaviour of the rules.

mod edge;
mod triangle;
