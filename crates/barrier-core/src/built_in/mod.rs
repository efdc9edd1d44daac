//! The six barriers. Throughout, `d` is the distance, `D` the range, `g = D − d` and `q = g / d`.

mod cubic;
mod inverse_power;
mod logarithmic;

pub use cubic::Cubic;
pub use inverse_power::InversePower;
pub use logarithmic::{ClampedLog, ClampedLogSquared, NormalizedClampedLog, TwoStage};
