use crate::*;

#[test]
fn equal_centres() {
    let nested: Vec<_> = (0..300)
        .map(|i| Aabb::point([1.0, 2.0, 3.0]).grown(i.into()))
        .collect();
    assert_exact(&nested);
    assert_exact(&vec![Aabb::point([0.0, 0.0]); 300]);
}

#[test]
fn flat_and_collinear_scenes() {
    let boxes = scatter::<3>(1, 2000, 0.03);
    assert_exact(&mapped(&boxes, |[x, _, z]| [x, 0.0, z]));
    assert_exact(&mapped(&boxes, |[x, _, _]| [x, 7.0, 7.0]));
}

#[test]
fn far_from_the_origin_no_pair_is_added() {
    let boxes = scatter::<3>(2, 2000, 0.05);
    assert_exact(&mapped(&boxes, |[x, y, z]| [x + 1e9, y, z - 3e7]));
}

#[test]
fn any_unit_of_length() {
    let boxes = scatter::<3>(3, 1000, 0.1);
    for exponent in [-80, -20, 20, 80] {
        assert_exact(&mapped(&boxes, |p| p.map(|x| x * 2f64.powi(exponent))));
    }
}

#[test]
fn a_fine_cluster_beside_a_distant_floor() {
    let mut boxes = mapped(&scatter::<3>(4, 3000, 0.05), |p| p.map(|x| x / 1024.0));
    boxes.push(Aabb::new([-1e3, -1.0, -1e3], [1e6, 0.0, 1e6]));
    assert_exact(&boxes);
}

#[test]
fn clusters_nested_through_the_whole_range_of_f32() {
    let cluster = mapped(&scatter::<2>(5, 18, 0.5), |p| p.map(|x| x + 1.0));
    let boxes: Vec<_> = (-140..120)
        .flat_map(|e| mapped(&cluster, |p| p.map(|x| x * 2f64.powi(e))))
        .collect();
    let tree = Bvh::new(&boxes).unwrap();
    assert_none_missed(&self_pairs(&tree), &all_self_pairs(&boxes));
    let mut count = 0;
    tree.query_box(&Aabb::point([0.0; 2]).grown(f64::MAX), |_| count += 1)
        .unwrap();
    assert_eq!(count, boxes.len());
}

#[test]
fn boxes_that_touch_at_inexact_coordinates() {
    for offset in [0.0, 1e4 / 3.0, -1e11 / 7.0] {
        let tile = |i: u32| {
            let side = |i: u32| offset + 0.1 * f64::from(i);
            Aabb::new([side(i), 0.3], [side(i + 1), 0.7])
        };
        // Two trees with different origins, whose boxes meet only along their sides.
        let even: Vec<_> = (0..400).map(|i| tile(2 * i)).collect();
        let odd: Vec<_> = (300..310).map(|i| tile(2 * i + 1)).collect();
        let (first, second) = (Bvh::new(&even).unwrap(), Bvh::new(&odd).unwrap());
        assert_eq!(pairs_with(&first, &second), all_pairs(&even, &odd));
        assert_eq!(pairs_with(&second, &first), all_pairs(&odd, &even));
    }
}

#[test]
fn bounds_beyond_f32_miss_nothing() {
    let near = mapped(&scatter::<3>(6, 200, 0.3), |p| p.map(|x| (x - 0.5) * 1e300));
    let far = mapped(&scatter::<3>(7, 200, 0.3), |p| p.map(|x| 1e299 + x * 1e290));
    let (first, second) = (Bvh::new(&near).unwrap(), Bvh::new(&far).unwrap());
    assert_none_missed(&self_pairs(&first), &all_self_pairs(&near));
    assert_none_missed(&pairs_with(&first, &second), &all_pairs(&near, &far));
    assert_none_missed(&pairs_with(&second, &first), &all_pairs(&far, &near));
}
