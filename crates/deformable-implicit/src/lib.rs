#![doc = include_str!("../README.md")]

mod applied;
mod balance;
mod contact;
mod elastic;
mod failure;
mod history;
mod integrator;
mod linear;
mod measure;
mod newton;
mod nodes;
mod objective;
mod settings;
mod solver;
mod ties;

pub use contact::default_range;
pub use settings::{Integrator, Settings};
pub use solver::ImplicitSolver;
