//! The tangency command.
