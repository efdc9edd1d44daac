//! Time per point, with half of the points in contact, in the cache and out of it.

use divan::{Bencher, black_box};
use plane_forcefield::{Contacts, PlaneForceField};

const COUNTS: [usize; 2] = [4000, 1_000_000];

fn scattered(count: usize, seed: f64) -> Vec<[f64; 3]> {
    (0..count)
        .map(|i| [1.0, 2.0, 3.0].map(|k| (k * seed * (i * i) as f64).sin()))
        .collect()
}

/// Times `work(positions, velocities, output)`.
fn time<T>(
    bencher: Bencher,
    count: usize,
    mut work: impl FnMut(&[[f64; 3]], &[[f64; 3]], &mut [[f64; 3]]) -> T,
) {
    let [positions, velocities, mut output] = [1.0, 2.0, 3.0].map(|seed| scattered(count, seed));
    bencher
        .counter(count)
        .bench_local(|| work(black_box(&positions), &velocities, &mut output));
}

fn plane() -> PlaneForceField {
    black_box(PlaneForceField::new([0.36, 0.8, 0.48], 0.0).unwrap())
}

#[divan::bench(args = COUNTS)]
fn force(bencher: Bencher, count: usize) {
    let plane = plane();
    time(bencher, count, |x, v, forces| {
        plane.add_forces(x, v, forces)
    });
}

#[divan::bench(args = COUNTS)]
fn limited_force(bencher: Bencher, count: usize) {
    let plane = plane().with_max_force(200.0).unwrap();
    time(bencher, count, |x, v, forces| {
        plane.add_forces(x, v, forces)
    });
}

#[divan::bench(args = COUNTS)]
fn energy(bencher: Bencher, count: usize) {
    let plane = plane();
    time(bencher, count, |x, _, _| plane.elastic_energy(x));
}

#[divan::bench(args = COUNTS)]
fn contacts(bencher: Bencher, count: usize) {
    let (plane, mut contacts) = (plane(), Contacts::default());
    time(bencher, count, |x, _, _| {
        plane.update_contacts(x, &mut contacts)
    });
}

#[divan::bench(args = COUNTS)]
fn dforce(bencher: Bencher, count: usize) {
    let (plane, mut contacts) = (plane(), Contacts::default());
    plane.update_contacts(&scattered(count, 1.0), &mut contacts);
    time(bencher, count, |_, dx, df| {
        plane.add_dforce(&contacts, 1.0, dx, df)
    });
}

#[divan::bench(args = COUNTS)]
fn exact_dforce(bencher: Bencher, count: usize) {
    let plane = plane();
    time(bencher, count, |x, v, df| {
        plane.add_exact_dforce(x, v, v, x, df)
    });
}

fn main() {
    divan::main();
}
