//! The crate, through its public API.

mod common;
mod contacts;
mod continua;
mod dynamics;
mod editing;
mod games;
mod generated;
mod intersections;
mod materials;
mod plates;
mod rigid;
mod scenes;
mod starts;
