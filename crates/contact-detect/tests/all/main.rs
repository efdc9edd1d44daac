//! Detection against tests of every pair, and on cases with known answers.

mod candidates;
mod enclosures;
mod errors;
mod intersections;
mod scenes;
mod single_pairs;
mod steps;
mod watch;
