use sparse_cholesky::ScalarFactor;

#[test]
fn random_systems_are_solved_from_the_whole_matrix_or_its_lower_triangle() {
    let mut random = fastrand::Rng::with_seed(3);
    for (size, pairs, hub) in [
        (1, 0, false),
        (9, 0, false),
        (12, 200, false),
        (300, 200, false),
        (300, 900, false),
        (400, 400, true),
    ] {
        let mut entries: Vec<_> = (0..size).map(|i| (i, i, 0.1)).collect();
        for k in 0..pairs {
            let (i, j) = if hub {
                (k, 7)
            } else {
                (random.usize(..size), random.usize(..size))
            };
            let (a, b) = (random.f64(), random.f64() - 0.5);
            entries.extend([(i, i, a * a), (i, j, a * b), (j, i, a * b), (j, j, b * b)]);
        }
        let expected: Vec<_> = (0..size).map(|_| random.f64()).collect();
        let mut right_side = vec![0.0; size];
        entries
            .iter()
            .for_each(|&(i, j, value)| right_side[i] += value * expected[j]);
        let solution = ScalarFactor::new(size, &entries)
            .unwrap()
            .solve(&right_side);
        assert!(
            solution
                .iter()
                .zip(&expected)
                .all(|(x, y)| (x - y).abs() < 1e-11)
        );
        entries.retain(|(i, j, _)| i >= j);
        assert_eq!(
            ScalarFactor::new(size, &entries)
                .unwrap()
                .solve(&right_side),
            solution
        );
    }
}

#[test]
fn matrices_without_a_factor_are_refused() {
    let with = |size, entry| ScalarFactor::new(size, &[(0, 0, 1.0), (1, 1, 1.0), entry]);
    assert!(with(2, (1, 0, 0.5)).is_some());
    for value in [1.0, 2.0, f64::NAN, f64::INFINITY] {
        assert!(with(2, (1, 0, value)).is_none());
        assert!(with(2, (1, 1, -value)).is_none());
    }
    for size in [0, 1, 3, usize::MAX] {
        assert!(with(size, (1, 0, 0.5)).is_none());
    }
    assert!(with(2, (0, 2, 0.5)).is_none());
    assert!(ScalarFactor::new(0, &[]).is_none());
}
