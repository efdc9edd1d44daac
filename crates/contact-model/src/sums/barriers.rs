use barrier_core::{Barrier, Derivatives};

use crate::ContactError;

/// Distances per call of the barrier; the buffers live on the stack.
const BATCH: usize = 64;

/// Evaluates a barrier for each item, a batch per dynamic call.
pub fn evaluate_barrier<T>(
    barrier: &dyn Barrier,
    range: f64,
    items: &mut [T],
    argument: impl Fn(&T) -> f64,
    store: impl Fn(&mut T, Derivatives),
) -> Result<(), ContactError> {
    let [mut arguments, mut values, mut firsts, mut seconds] = [[0.0; BATCH]; 4];
    for batch in items.chunks_mut(BATCH) {
        let len = batch.len();
        arguments
            .iter_mut()
            .zip(&*batch)
            .for_each(|(slot, item)| *slot = argument(item));
        barrier
            .evaluate_batch(
                &arguments[..len],
                range,
                &mut values[..len],
                &mut firsts[..len],
                &mut seconds[..len],
            )
            .map_err(|error| {
                ContactError::Other(format!("the barrier {} failed: {error}", barrier.name()))
            })?;
        for (index, item) in batch.iter_mut().enumerate() {
            let (distance, value, first, second) = (
                arguments[index],
                values[index],
                firsts[index],
                seconds[index],
            );
            // At and below zero the callers make the energy infinite, whatever the barrier says.
            if distance > 0.0 && (value.is_nan() || first.is_nan() || second.is_nan()) {
                return Err(ContactError::BarrierNan {
                    barrier: barrier.name().to_owned(),
                    distance,
                });
            }
            store(item, Derivatives::new(value, first, second));
        }
    }
    Ok(())
}
