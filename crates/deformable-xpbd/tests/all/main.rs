//! The crate, through its public API.

mod common;
mod continua;
mod dynamics;
mod plates;
mod scenes;
