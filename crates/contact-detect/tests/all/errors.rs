use contact_detect::{Candidates, DetectError, Detector, PairKind, Search, enclosures};

use crate::scenes::*;

#[test]
fn bad_positions_are_refused_everywhere_and_change_nothing() {
    let mesh = two_sheets(3, 0.5);
    let (good, search) = (mesh.rest_positions(), Search::new(1.0));
    let mut nan = good.to_vec();
    nan[7][1] = f64::NAN;
    let (mut detector, mut found) = (Detector::default(), swept(&mesh, good, search));
    for (bad, message) in [
        (&nan[..], "[7] is not finite"),
        (&good[1..], "has 17 entries, but 18 are needed"),
    ] {
        for error in [
            detector.find(&mesh, bad, search, &mut found).unwrap_err(),
            detector
                .find_swept(&mesh, good, bad, search, &mut found)
                .unwrap_err(),
            detector.safe_step(&mesh, bad, good).unwrap_err(),
            detector.has_intersections(&mesh, bad).unwrap_err(),
            detector.intersections(&mesh, bad).unwrap_err(),
            found.safe_step(&mesh, good, bad).unwrap_err(),
            found.closest_pair(&mesh, bad).unwrap_err(),
            enclosures(&mesh, bad).unwrap_err(),
        ] {
            assert!(error.to_string().ends_with(message), "{error}");
        }
    }
    for range in [-1.0, f64::NAN, f64::INFINITY] {
        let result = detector.find(&mesh, good, Search::new(range), &mut found);
        assert!(matches!(
            result,
            Err(DetectError::InvalidDistance { name: "range", .. })
        ));
    }
    let huge = vec![[f64::MAX; 3]; good.len()];
    assert_eq!(
        detector.find(&mesh, &huge, search, &mut found),
        Err(DetectError::Overflow)
    );
    assert!(found == swept(&mesh, good, search));
}

#[test]
fn candidates_of_another_mesh_are_refused() {
    let (small, large) = (two_sheets(2, 0.5), two_sheets(3, 0.5));
    let x = small.rest_positions();
    for candidates in [
        Candidates::default(),
        swept(&large, large.rest_positions(), Search::new(1.0)),
    ] {
        assert!(matches!(
            candidates.safe_step(&small, x, x),
            Err(DetectError::WrongMesh { .. })
        ));
        assert!(matches!(
            candidates.closest_pair(&small, x),
            Err(DetectError::WrongMesh { .. })
        ));
    }
    let lists = [
        (PairKind::FaceVertex, &[[0, 8]][..]),
        (PairKind::EdgeEdge, &[]),
    ];
    let error = Candidates::from_lists(&small, Search::new(1.0), &lists).unwrap_err();
    assert_eq!(
        error.to_string(),
        "a list of candidates holds the index 8, which must be below 8"
    );
}
