//! The public API of `esp-potential`.

mod brute_force;
mod closed_forms;
mod continuity;
mod derivatives;
mod field;
mod filters;
mod friction;
mod interface;
mod scenes;
mod thickness;
