use esp_quadrature::{EdgeRule, RuleError};

#[test]
fn low_orders_match_their_closed_forms() {
    let (third, fourth) = (0.2_f64.sqrt() / 2.0, (3.0_f64 / 7.0).sqrt() / 2.0);
    let known: [(&[f64], &[f64]); 4] = [
        (&[0.0, 1.0], &[0.5, 0.5]),
        (&[0.0, 0.5, 1.0], &[1.0 / 6.0, 2.0 / 3.0, 1.0 / 6.0]),
        (
            &[0.0, 0.5 - third, 0.5 + third, 1.0],
            &[1.0 / 12.0, 5.0 / 12.0, 5.0 / 12.0, 1.0 / 12.0],
        ),
        (
            &[0.0, 0.5 - fourth, 0.5, 0.5 + fourth, 1.0],
            &[0.05, 49.0 / 180.0, 16.0 / 45.0, 49.0 / 180.0, 0.05],
        ),
    ];
    for (nodes, weights) in known {
        let rule = EdgeRule::gauss_lobatto(nodes.len() - 1).unwrap();
        let found = rule.nodes().iter().chain(rule.weights());
        for (found, expected) in found.zip(nodes.iter().chain(weights)) {
            assert!((found - expected).abs() < 4e-16, "{rule:?}");
        }
    }
}

#[test]
fn high_orders_match_forty_digit_arithmetic() {
    let known = [
        (26, 12, 0.4408318330507395, 0.05889071829297808),
        (60, 9, 0.056532447843848074, 0.011998174944910085),
        (5000, 1, 1.4679034116910002e-07, 2.465367902626914e-07),
        (5000, 7, 5.179169633111495e-06, 1.430800549346351e-06),
        (5000, 8, 6.7086455420912134e-06, 1.6281511410586003e-06),
        (5000, 2499, 0.49968587216337995, 0.0003141277952907453),
    ];
    for (order, k, node, weight) in known {
        let rule = EdgeRule::gauss_lobatto(order).unwrap();
        let errors = [
            rule.nodes()[k] / node - 1.0,
            rule.weights()[k] / weight - 1.0,
        ];
        assert!(
            errors.iter().all(|error| error.abs() < 2e-14),
            "{order}, {k}: {errors:?}"
        );
    }
}

#[test]
fn every_order_integrates_its_monomials() {
    for order in (1..=130).chain([999, 2000]) {
        let rule = EdgeRule::gauss_lobatto(order).unwrap();
        let mut terms = rule.weights().to_vec();
        for degree in 0..2 * order {
            let error = terms.iter().sum::<f64>() - 1.0 / (degree + 1) as f64;
            assert!(
                error.abs() < 4e-15,
                "order {order}, degree {degree}: {error:e}"
            );
            terms
                .iter_mut()
                .zip(rule.nodes())
                .for_each(|(term, node)| *term *= node);
        }
    }
}

#[test]
fn nodes_increase_from_exactly_zero_to_exactly_one() {
    for order in (1..=600).chain([65_537, EdgeRule::MAX_ORDER]) {
        let rule = EdgeRule::gauss_lobatto(order).unwrap();
        assert_eq!(
            (rule.order(), rule.nodes()[0], rule.nodes()[order]),
            (order, 0.0, 1.0)
        );
        assert!(rule.nodes().is_sorted_by(|a, b| a < b), "order {order}");
        assert!(rule.weights().iter().eq(rule.weights().iter().rev()));
        assert!(
            (rule.weights().iter().sum::<f64>() - 1.0).abs() < 1e-13,
            "order {order}"
        );
    }
}

#[test]
fn orders_past_the_limits_are_refused() {
    let message = EdgeRule::gauss_lobatto(0).unwrap_err().to_string();
    assert_eq!(
        message,
        "the Gauss-Lobatto order must be from 1 to 1000000, got 0"
    );
    for order in [EdgeRule::MAX_ORDER + 1, usize::MAX] {
        assert!(matches!(
            EdgeRule::gauss_lobatto(order),
            Err(RuleError::OutOfRange { .. })
        ));
    }
}
