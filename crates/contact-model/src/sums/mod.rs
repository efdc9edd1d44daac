//! Sums of barrier terms, gradients and loads over contacts, the same on any number of threads.

mod barriers;
mod chunks;
mod gradient;
mod netting;

pub use barriers::evaluate_barrier;
pub use chunks::Chunks;
pub use gradient::{Gradient, Pulls};
pub use netting::{Netting, push_load};
