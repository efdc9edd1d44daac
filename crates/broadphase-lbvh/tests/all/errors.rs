use broadphase_lbvh::BvhError;

use crate::*;

#[test]
fn the_first_faulty_box_is_named() {
    let good = scatter::<3>(1, 500, 0.1);
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        for spoilt in [321..323, 1..500] {
            let mut boxes = good.clone();
            boxes[spoilt.clone()].fill(good[0].union(&Aabb::point([0.0, bad, 0.0])));
            let mut tree = Bvh::new(&good).unwrap();
            for error in [
                tree.refit(&boxes).unwrap_err(),
                Bvh::new(&boxes).unwrap_err(),
            ] {
                assert!(
                    matches!(error, BvhError::NotFinite { index, .. } if index == spoilt.start)
                );
            }
            assert!(tree.is_empty() && self_pairs(&tree).is_empty());
        }
    }
    let inverted = Aabb::new([0.0, 1.0 + f64::EPSILON], [1.0, 1.0]);
    let error = Bvh::new(&[Aabb::point([0.0; 2]), inverted]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "box 1 has a lower bound above its upper bound"
    );
}

#[test]
fn a_wrong_count_changes_nothing() {
    let boxes = scatter::<2>(2, 100, 0.2);
    let mut tree = Bvh::new(&boxes).unwrap();
    let error = tree.refit(&boxes[1..]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the tree holds 100 boxes, but 99 entries were given"
    );
    assert!(matches!(
        tree.set_tags(&[[1]]),
        Err(BvhError::WrongCount { found: 1, .. })
    ));
    assert_eq!(self_pairs(&tree), all_self_pairs(&boxes));
}

#[test]
fn a_nan_query_is_refused() {
    let tree = Bvh::new(&scatter::<2>(3, 10, 0.2)).unwrap();
    assert_eq!(
        tree.query_point([0.0, f64::NAN], |_| ()),
        Err(BvhError::InvalidQuery)
    );
}
