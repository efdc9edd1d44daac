//! Rays and moving boxes.

use broadphase_lbvh::{Aabb, Bvh};

use crate::scatter;

/// When `query` first touches `other` on its way.
fn entry(query: &Aabb<3>, way: [f64; 3], other: &Aabb<3>) -> Option<f64> {
    let (mut first, mut last) = (0.0_f64, 1.0_f64);
    for (k, part) in way.into_iter().enumerate() {
        let ends = [
            other.min()[k] - query.max()[k],
            other.max()[k] - query.min()[k],
        ];
        if part == 0.0 {
            (ends[0] <= 0.0 && ends[1] >= 0.0).then_some(())?;
        } else {
            let [a, b] = ends.map(|end| end / part);
            (first, last) = (first.max(a.min(b)), last.min(a.max(b)));
        }
    }
    (first <= last).then_some(first)
}

#[test]
fn a_cast_meets_every_box_on_its_way_and_stops_at_the_nearest_if_asked() {
    let (boxes, mut random) = (scatter::<3>(1, 3000, 0.05), fastrand::Rng::with_seed(2));
    let (tree, mut visits) = (Bvh::new(&boxes).unwrap(), [0; 2]);
    for (round, query) in scatter::<3>(3, 300, 0.02).into_iter().enumerate() {
        let query = if round % 2 == 0 {
            Aabb::point(query.min())
        } else {
            query
        };
        let way = [(); 3].map(|()| f64::from(random.i8(-2..3)) * random.f64());
        let entry = |id: u32| entry(&query, way, &boxes[id as usize]);
        let (mut all, mut nearest) = (Vec::new(), 1.0_f64);
        let note = |id| {
            all.push(id);
            1.0
        };
        tree.cast(&query, way, note).unwrap();
        let expected: Vec<_> = (0..3000).filter(|&id| entry(id).is_some()).collect();
        assert!(expected.iter().all(|id| all.contains(id)) && all.len() <= expected.len() + 1);
        let narrow = |id| {
            (visits[0], nearest) = (visits[0] + 1, nearest.min(entry(id).unwrap_or(1.0)));
            nearest
        };
        tree.cast(&query, way, narrow).unwrap();
        assert_eq!(
            nearest,
            expected.into_iter().filter_map(entry).fold(1.0, f64::min)
        );
        visits[1] += all.len();
    }
    assert!(2 * visits[0] < visits[1], "{visits:?}");
    assert!(tree.cast(&boxes[0], [f64::NAN; 3], |_| 1.0).is_err());
}
