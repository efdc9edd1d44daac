//! Builds and queries over the cells of a wavy sheet.

use broadphase_lbvh::{Aabb, Bvh, Pairs};
use divan::{Bencher, black_box, counter::ItemsCount};

const SIDES: [u32; 2] = [80, 320];

fn main() {
    divan::main();
}

fn sheet(side: u32, height: f64) -> Vec<Aabb<3>> {
    let cell = |i: u32| {
        let (x, z) = (f64::from(i % side), f64::from(i / side));
        Aabb::point([x, height + 5.0 * (0.1 * x).sin() * (0.07 * z).cos(), z]).grown(0.7)
    };
    (0..side * side).map(cell).collect()
}

fn bench_tree(bencher: Bencher, side: u32, mut work: impl FnMut(&mut Bvh<3>, &[Aabb<3>])) {
    let boxes = sheet(side, 0.0);
    let mut tree = Bvh::new(&boxes).unwrap();
    bencher
        .counter(ItemsCount::new(boxes.len()))
        .bench_local(|| work(&mut tree, &boxes));
}

#[divan::bench(args = SIDES)]
fn rebuild(bencher: Bencher, side: u32) {
    bench_tree(bencher, side, |tree, boxes| tree.rebuild(boxes).unwrap());
}

#[divan::bench(args = SIDES)]
fn refit(bencher: Bencher, side: u32) {
    bench_tree(bencher, side, |tree, boxes| tree.refit(boxes).unwrap());
}

#[divan::bench(args = SIDES)]
fn self_pairs(bencher: Bencher, side: u32) {
    let mut pairs = Pairs::default();
    bench_tree(bencher, side, |tree, _| tree.self_pairs(&mut pairs));
}

#[divan::bench(args = SIDES)]
fn pairs_with(bencher: Bencher, side: u32) {
    let (other, mut pairs) = (Bvh::new(&sheet(side, 1.0)).unwrap(), Pairs::default());
    bench_tree(bencher, side, |tree, _| tree.pairs_with(&other, &mut pairs));
}

#[divan::bench(args = SIDES)]
fn query_point(bencher: Bencher, side: u32) {
    bench_tree(bencher, side, |tree, boxes| {
        for aabb in boxes {
            tree.query_point(aabb.min(), |index| _ = black_box(index))
                .unwrap();
        }
    });
}
