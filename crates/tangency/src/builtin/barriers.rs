use std::sync::Arc;

use barrier_core::{
    Barrier, ClampedLog, ClampedLogSquared, Cubic, InversePower, NormalizedClampedLog, TwoStage,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::registry::Shelf;

#[derive(Deserialize, Serialize)]
struct Nothing {}

#[derive(Deserialize, Serialize, JsonSchema)]
pub(crate) struct Power {
    /// For `inverse-power`, which needs it: the barrier grows as 1 / gap to this power.
    power: f64,
}

pub(super) fn register(barriers: &mut Shelf<Arc<dyn Barrier>>) {
    barriers.add_barrier("clamped-log", |Nothing {}| Ok(ClampedLog));
    barriers.add_barrier("normalized-clamped-log", |Nothing {}| {
        Ok(NormalizedClampedLog)
    });
    barriers.add_barrier("clamped-log-squared", |Nothing {}| Ok(ClampedLogSquared));
    barriers.add_barrier("cubic", |Nothing {}| Ok(Cubic));
    barriers.add_barrier("two-stage", |Nothing {}| Ok(TwoStage));
    barriers.add_barrier("inverse-power", |Power { power }| {
        Ok(InversePower::new(power)?)
    });
}
