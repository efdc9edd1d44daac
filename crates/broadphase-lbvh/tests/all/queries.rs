use crate::*;

const SIZES: [usize; 10] = [0, 1, 2, 15, 16, 17, 255, 257, 700, 3000];

#[test]
fn self_pairs_are_those_that_overlap() {
    for count in SIZES {
        assert_exact(&scatter::<2>(1, count, 0.05));
        assert_exact(&scatter::<3>(2, count, 0.15));
    }
}

#[test]
fn trees_of_any_two_heights_pair_up() {
    for first in SIZES {
        for second in [0, 1, 17, 1500] {
            let (a, b) = (scatter::<3>(3, first, 0.2), scatter::<3>(4, second, 0.1));
            let found = pairs_with(&Bvh::new(&a).unwrap(), &Bvh::new(&b).unwrap());
            assert_eq!(found, all_pairs(&a, &b));
        }
    }
}

#[test]
fn box_and_point_queries_find_what_they_touch() {
    for count in SIZES {
        let boxes = scatter::<2>(5, count, 0.1);
        let tree = Bvh::new(&boxes).unwrap();
        let mut queries = scatter(6, 50, 0.2);
        queries.push(Aabb::new([f64::NEG_INFINITY; 2], [f64::INFINITY; 2]));
        let corners: Vec<_> = boxes
            .iter()
            .take(50)
            .map(|b| Aabb::point(b.max()))
            .collect();
        let (mut by_box, mut by_point) = (Vec::new(), Vec::new());
        for (i, query) in (0..).zip(&queries) {
            tree.query_box(query, |j| by_box.push([i, j])).unwrap();
        }
        for (i, corner) in (0..).zip(&corners) {
            tree.query_point(corner.min(), |j| by_point.push([i, j]))
                .unwrap();
        }
        by_box.sort_unstable();
        by_point.sort_unstable();
        assert_eq!(by_box, all_pairs(&queries, &boxes));
        assert_eq!(by_point, all_pairs(&corners, &boxes));
    }
}

#[test]
fn refit_follows_any_motion_and_reports_the_damage() {
    let boxes = scatter::<3>(7, 2000, 0.05);
    let mut tree = Bvh::new(&boxes).unwrap();
    tree.refit(&mapped(&boxes, |p| p.map(|x| x + 1e7))).unwrap();
    assert_eq!(self_pairs(&tree), all_self_pairs(&boxes));
    assert!((tree.growth() - 1.0).abs() < 1e-6);

    let shuffled = scatter::<3>(8, 2000, 0.05);
    tree.refit(&shuffled).unwrap();
    assert_eq!(self_pairs(&tree), all_self_pairs(&shuffled));
    assert!(tree.growth() > 2.0);
}

#[test]
fn a_reused_tree_equals_a_new_one() {
    let mut tree = Bvh::default();
    let (mut reused, mut fresh) = (Pairs::default(), Pairs::default());
    for count in [3000, 5, 0, 700] {
        let boxes = scatter::<3>(9, count, 0.1);
        tree.rebuild(&boxes).unwrap();
        tree.self_pairs(&mut reused);
        Bvh::new(&boxes).unwrap().self_pairs(&mut fresh);
        assert_eq!(*reused, *fresh);
        tree.set_tags(&vec![[0]; count]).unwrap();
    }
}

#[test]
fn boxes_with_a_common_tag_are_not_paired() {
    let mut rng = fastrand::Rng::with_seed(10);
    let (a, b) = (scatter::<3>(11, 900, 0.2), scatter::<3>(12, 400, 0.2));
    let a_tags: Vec<[u32; 3]> = a.iter().map(|_| from_fn(|_| rng.u32(..20))).collect();
    let b_tags: Vec<[u32; 1]> = b.iter().map(|_| [rng.u32(..20)]).collect();
    let (mut first, mut second) = (Bvh::new(&a).unwrap(), Bvh::new(&b).unwrap());
    first.set_tags(&a_tags).unwrap();
    first.refit(&a).unwrap();
    assert_eq!(pairs_with(&first, &second), all_pairs(&a, &b));
    second.set_tags(&b_tags).unwrap();

    let apart = |x: &[u32], y: &[u32]| x.iter().all(|tag| !y.contains(tag));
    let mut expected = all_self_pairs(&a);
    expected.retain(|&[i, j]| apart(&a_tags[i as usize], &a_tags[j as usize]));
    assert_eq!(self_pairs(&first), expected);
    let mut expected = all_pairs(&a, &b);
    expected.retain(|&[i, j]| apart(&a_tags[i as usize], &b_tags[j as usize]));
    assert_eq!(pairs_with(&first, &second), expected);
}

#[test]
fn order_does_not_depend_on_the_thread_count() {
    let (a, b) = (
        scatter::<3>(13, 90_000, 0.02),
        scatter::<3>(14, 20_000, 0.02),
    );
    let run = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| {
            let (mut own, mut mixed) = (Pairs::default(), Pairs::default());
            let tree = Bvh::new(&a).unwrap();
            tree.self_pairs(&mut own);
            tree.pairs_with(&Bvh::new(&b).unwrap(), &mut mixed);
            (Vec::from(own), Vec::from(mixed))
        })
    };
    let serial = run(1);
    assert!(serial.0.len() > 10_000 && serial.1.len() > 10_000);
    assert!(serial == run(2) && serial == run(5));
}
