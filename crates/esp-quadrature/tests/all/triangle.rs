use esp_quadrature::{RuleError, TriangleRule};

const CORNERS: [[f64; 3]; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

/// The mean of `λ₀ⁱ λ₁ʲ λ₂ᵏ` over a triangle is `2 i! j! k! / (i + j + k + 2)!`.
fn assert_exact(rule: &TriangleRule, degree: usize) {
    let factorial = |n: usize| (1..=n).map(|i| i as f64).product::<f64>();
    for (i, j) in (0..=degree).flat_map(|i| (0..=degree - i).map(move |j| (i, j))) {
        for k in 0..=degree - i - j {
            let exact = 2.0 * factorial(i) * factorial(j) * factorial(k) / factorial(i + j + k + 2);
            let monomial =
                |[a, b, c]: [f64; 3]| a.powi(i as i32) * b.powi(j as i32) * c.powi(k as i32);
            let sum: f64 = rule
                .points()
                .iter()
                .zip(rule.weights())
                .map(|(&p, w)| w * monomial(p))
                .sum();
            assert!(
                (sum / exact - 1.0).abs() < 1e-14,
                "degree {degree}: powers {i}, {j}, {k}"
            );
        }
    }
    assert!(rule.weights().iter().all(|&weight| weight > 0.0));
    assert_eq!(
        TriangleRule::new(rule.points(), rule.weights()).as_ref(),
        Ok(rule)
    );
    assert_eq!(rule.warnings().count(), 0);
}

#[test]
fn rules_with_corners_are_exact_to_their_degree() {
    let sizes = [3, 3, 4, 7, 12, 12, 61, 91, 91, 127, 127, 169, 169, 217];
    for (degree, size) in sizes.into_iter().enumerate() {
        let rule = TriangleRule::with_corners(degree).unwrap();
        assert_exact(&rule, degree);
        assert_eq!((rule.len(), rule.contains_corners()), (size, true));
    }
}

#[test]
fn interior_rules_are_exact_to_their_degree() {
    for (degree, size) in [1, 1, 3, 6, 6, 7].into_iter().enumerate() {
        let rule = TriangleRule::interior(degree).unwrap();
        assert_exact(&rule, degree);
        assert_eq!((rule.len(), rule.contains_corners()), (size, false));
        assert!(
            rule.points()
                .as_flattened()
                .iter()
                .all(|&coordinate| coordinate > 0.0)
        );
    }
}

#[test]
fn degrees_past_the_limits_are_refused() {
    assert!(matches!(
        TriangleRule::interior(6),
        Err(RuleError::OutOfRange { max: 5, .. })
    ));
    assert!(matches!(
        TriangleRule::with_corners(usize::MAX),
        Err(RuleError::OutOfRange { .. })
    ));
    let largest = TriangleRule::with_corners(TriangleRule::MAX_DEGREE).unwrap();
    assert!((largest.total_weight() - 1.0).abs() < 1e-12);
}

#[test]
fn a_faulty_rule_is_refused_with_the_place_and_the_value() {
    let message = |points: &[[f64; 3]], weights: &[f64]| {
        TriangleRule::new(points, weights).unwrap_err().to_string()
    };
    assert_eq!(
        message(&CORNERS, &[1.0]),
        "a rule needs one weight per point, got 3 points and 1 weights"
    );
    assert_eq!(
        message(&CORNERS, &[1.0, -0.5, 1.0]),
        "weight 1 must be finite and not negative, got -0.5"
    );
    assert_eq!(
        message(&CORNERS, &[0.0; 3]),
        "the weights must have a finite and positive sum, got 0.0"
    );
    assert!(message(&CORNERS, &[f64::MAX; 3]).ends_with("sum, got inf"));
    for bad in [-1e-300, f64::NAN, f64::INFINITY] {
        assert!(message(&CORNERS, &[1.0, 1.0, bad]).starts_with("weight 2"));
        assert!(message(&[[0.5, 0.5, bad]], &[1.0]).starts_with("the coordinates of point 0"));
    }
}

#[test]
fn a_point_off_the_triangle_is_kept_and_reported() {
    let points = [[0.5, 0.5, 5e-11], [0.5, 0.5, 0.5], [0.5, 0.5 - 2e-10, 0.0]];
    let rule = TriangleRule::new(points, [2.0, 0.0, 3.0]).unwrap();
    assert_eq!((rule.points(), rule.total_weight()), (&points[..], 5.0));
    let warnings: Vec<String> = rule.warnings().map(|warning| warning.to_string()).collect();
    assert_eq!(warnings.len(), 2);
    assert_eq!(
        warnings[0],
        "the coordinates of point 1 sum to 1.5, not 1; it is used as given"
    );
}

#[test]
fn a_corner_counts_only_with_weight() {
    assert!(
        TriangleRule::new(CORNERS, [1.0; 3])
            .unwrap()
            .contains_corners()
    );
    assert!(
        !TriangleRule::new(CORNERS, [1.0, 0.0, 1.0])
            .unwrap()
            .contains_corners()
    );
}

#[test]
fn the_empty_rule_is_the_default_and_stands_for_the_vertices() {
    let rule = TriangleRule::new([], []).unwrap();
    assert!(rule.is_empty() && rule.contains_corners());
    assert_eq!(rule, TriangleRule::default());
}
