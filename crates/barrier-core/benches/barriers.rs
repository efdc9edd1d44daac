//! Time per distance of each barrier, singly and in batches.

use barrier_core::{
    Barrier, ClampedLog, ClampedLogSquared, Cubic, InversePower, NormalizedClampedLog, Scalar,
    TwoStage,
};
use divan::{Bencher, black_box};

const COUNT: usize = 1024;
const RANGE: f32 = 1e-3;
const NAMES: [&str; 7] = [
    "log",
    "normalized",
    "log-squared",
    "cubic",
    "two-stage",
    "power-2",
    "power-2.5",
];

trait Precision: Scalar {
    fn barriers() -> [Box<dyn Barrier<Self>>; 7];
}

macro_rules! precision {
    ($($float:ty),*) => {$(
        impl Precision for $float {
            fn barriers() -> [Box<dyn Barrier<Self>>; 7] {
                [
                    Box::new(ClampedLog),
                    Box::new(NormalizedClampedLog),
                    Box::new(ClampedLogSquared),
                    Box::new(Cubic),
                    Box::new(TwoStage),
                    Box::new(InversePower::new(2.0).unwrap()),
                    Box::new(InversePower::new(2.5).unwrap()),
                ]
            }
        }
    )*};
}
precision!(f32, f64);

/// The named barrier, and scattered distances inside its range.
fn workload<T: Precision>(name: &str) -> (Box<dyn Barrier<T>>, Vec<T>) {
    let (barrier, _) = T::barriers()
        .into_iter()
        .zip(NAMES)
        .find(|(_, n)| *n == name)
        .unwrap();
    let distances = (1..=COUNT).map(|i| T::from((i as f32 * 0.618_034).fract() * RANGE));
    (barrier, distances.collect())
}

#[divan::bench(types = [f32, f64], args = NAMES)]
fn single<T: Precision>(bencher: Bencher, name: &str) {
    let (barrier, distances) = workload::<T>(name);
    bencher.counter(COUNT).bench_local(|| {
        for &distance in &distances {
            black_box(&black_box(&barrier).evaluate(distance, T::from(RANGE)));
        }
    });
}

#[divan::bench(types = [f32, f64], args = NAMES)]
fn batch<T: Precision>(bencher: Bencher, name: &str) {
    let (barrier, distances) = workload::<T>(name);
    let [mut values, mut firsts, mut seconds] = [(); 3].map(|()| distances.clone());
    bencher.counter(COUNT).bench_local(|| {
        let range = T::from(RANGE);
        black_box(&barrier).evaluate_batch(
            &distances,
            range,
            &mut values,
            &mut firsts,
            &mut seconds,
        )
    });
}

fn main() {
    divan::main();
}
