//! The public behaviour of the barriers.

mod accuracy;
mod conventions;
mod plugin;

use barrier_core::Barrier;

const POWERS: [f64; 7] = [0.3, 1.0, 2.0, 2.5, 3.0, 7.0, 8.0];

/// Every built-in barrier, in the precision that the context asks for.
macro_rules! built_ins {
    ($float:ty) => {{
        use barrier_core::*;
        let mut all: Vec<Box<dyn Barrier<$float>>> = vec![
            Box::new(ClampedLog),
            Box::new(NormalizedClampedLog),
            Box::new(ClampedLogSquared),
            Box::new(Cubic),
            Box::new(TwoStage),
        ];
        for power in $crate::POWERS {
            all.push(Box::new(InversePower::new(power).unwrap()));
        }
        all
    }};
}
use built_ins;

fn outputs<T: barrier_core::Scalar>(barrier: &dyn Barrier<T>, distance: T, range: T) -> [f64; 3] {
    let b = barrier.evaluate(distance, range);
    [b.value, b.first, b.second].map(Into::into)
}
