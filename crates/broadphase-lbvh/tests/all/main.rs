//! Every query against a test of all boxes.

mod casts;
mod errors;
mod layouts;
mod queries;

use std::array::from_fn;

use broadphase_lbvh::{Aabb, Bvh, Pairs};

/// Boxes in the unit cube, on a lattice that `f32` holds exactly, so that results must be exact
/// and many boxes just touch.
fn scatter<const D: usize>(seed: u64, count: usize, size: f64) -> Vec<Aabb<D>> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut draw = |scale: f64| (rng.f64() * scale * 1024.0).round() / 1024.0;
    (0..count)
        .map(|_| {
            let min: [f64; D] = from_fn(|_| draw(1.0));
            Aabb::new(min, min.map(|x| x + draw(size)))
        })
        .collect()
}

fn mapped<const D: usize>(boxes: &[Aabb<D>], map: impl Fn([f64; D]) -> [f64; D]) -> Vec<Aabb<D>> {
    boxes
        .iter()
        .map(|b| Aabb::new(map(b.min()), map(b.max())))
        .collect()
}

fn all_pairs<const D: usize>(first: &[Aabb<D>], second: &[Aabb<D>]) -> Vec<[u32; 2]> {
    let mut pairs = Vec::new();
    for (i, a) in (0..).zip(first) {
        pairs.extend(
            (0..)
                .zip(second)
                .filter(|(_, b)| a.overlaps(b))
                .map(|(j, _)| [i, j]),
        );
    }
    pairs
}

fn all_self_pairs<const D: usize>(boxes: &[Aabb<D>]) -> Vec<[u32; 2]> {
    all_pairs(boxes, boxes)
        .into_iter()
        .filter(|[i, j]| i < j)
        .collect()
}

fn sorted(pairs: Pairs) -> Vec<[u32; 2]> {
    let mut pairs = Vec::from(pairs);
    pairs.sort_unstable();
    pairs
}

fn self_pairs<const D: usize>(tree: &Bvh<D>) -> Vec<[u32; 2]> {
    let mut pairs = Pairs::default();
    tree.self_pairs(&mut pairs);
    sorted(pairs)
}

fn pairs_with<const D: usize>(first: &Bvh<D>, second: &Bvh<D>) -> Vec<[u32; 2]> {
    let mut pairs = Pairs::default();
    first.pairs_with(second, &mut pairs);
    sorted(pairs)
}

#[track_caller]
fn assert_exact<const D: usize>(boxes: &[Aabb<D>]) {
    assert_eq!(self_pairs(&Bvh::new(boxes).unwrap()), all_self_pairs(boxes));
}

#[track_caller]
fn assert_none_missed(found: &[[u32; 2]], expected: &[[u32; 2]]) {
    assert!(!expected.is_empty());
    assert_eq!(
        expected
            .iter()
            .find(|pair| found.binary_search(pair).is_err()),
        None
    );
}
