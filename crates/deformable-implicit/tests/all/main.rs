//! Small scenes with known answers.

mod common;
mod hard_inputs;
mod loads;
mod repeats;
mod resting;
mod rigid;
