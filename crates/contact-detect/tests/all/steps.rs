use contact_detect::{DetectError, Detector, PairKind, Search};
use contact_mesh::CollisionMesh;

use crate::scenes::*;

/// Returns whether a pair limited the step.
fn check_random_motion<const D: usize>(seed: u64, half_thickness: f64) -> bool {
    let mesh = soup::<D>(seed, if D == 3 { 45 } else { 14 }, 0.1, half_thickness);
    let start = mesh.rest_positions();
    let end = jittered(start, seed + 1, [0.03, 0.3, 30.0][seed as usize % 3]);
    let pairs = every_pair(&mesh, Search::default());
    let fused = Detector::default().safe_step(&mesh, start, &end);
    let everything = Search::new(0.01)
        .with_obstacle_pairs(true)
        .with_filter(false);
    let stored = swept(&mesh, &end, everything).safe_step(&mesh, start, &end);
    if let Some(first) = pairs.iter().find(|pair| pair.gap(&mesh, start) <= 0.0) {
        assert_eq!(fused, stored);
        assert!(
            matches!(fused, Err(DetectError::TooClose { pair, .. }) if (pair.kind, pair.cells) == (first.kind, first.cells))
        );
        return false;
    }
    let steps = [fused.unwrap(), stored.unwrap()];
    for safe in steps {
        assert!(safe.step > 0.0 && safe.limit.is_some() == (safe.step < 1.0));
        for t in 1..=24 {
            let x = between(start, &end, safe.step * f64::from(t) / 24.0);
            assert!(
                pairs.iter().all(|pair| pair.gap(&mesh, &x) > 0.0),
                "seed {seed}"
            );
        }
        if let Some(limit) = safe.limit {
            let pair = pairs
                .iter()
                .find(|p| (p.kind, p.cells) == (limit.kind, limit.cells))
                .unwrap();
            let left = pair.gap(&mesh, &between(start, &end, safe.step)) / pair.gap(&mesh, start);
            assert!((0.08..0.1).contains(&left), "seed {seed} keeps {left}");
        }
    }
    steps[0].limit.is_some()
}

#[test]
fn random_motions_stop_just_short_of_contact() {
    for half_thickness in [0.0, 0.004] {
        assert!(
            (0..24)
                .filter(|&seed| check_random_motion::<2>(seed, half_thickness))
                .count()
                > 5
        );
        assert!(
            (0..24)
                .filter(|&seed| check_random_motion::<3>(seed, half_thickness))
                .count()
                > 5
        );
    }
}

fn upper_sheet_moved(start: &[[f64; 3]], by: [f64; 3]) -> Vec<[f64; 3]> {
    let mut end = start.to_vec();
    end[start.len() / 2..]
        .iter_mut()
        .for_each(|p| *p = std::array::from_fn(|k| p[k] + by[k]));
    end
}

#[test]
fn a_fall_of_any_length_stops_at_the_same_gap() {
    let mesh = two_sheets(6, 3.0);
    let start = mesh.rest_positions();
    for fall in [3.0, 10.0, 1e3, 1e9, 1e18, 1e300] {
        let end = upper_sheet_moved(start, [0.0, -fall, 0.0]);
        let fused = Detector::default().safe_step(&mesh, start, &end).unwrap();
        let stored = swept(&mesh, &end, Search::default())
            .safe_step(&mesh, start, &end)
            .unwrap();
        for travelled in [fused.step * fall, stored.step * fall] {
            assert!((2.7..2.75).contains(&travelled), "{travelled} of {fall}");
        }
    }
}

#[test]
fn sliding_at_a_tiny_gap_is_not_slowed() {
    let mesh = two_sheets(8, 1e-11);
    let start = mesh.rest_positions();
    let safe = Detector::default()
        .safe_step(&mesh, start, &upper_sheet_moved(start, [2.5, 0.0, 1.0]))
        .unwrap();
    assert_eq!((safe.step, safe.limit), (1.0, None));
}

#[test]
fn units_and_place_do_not_matter() {
    let mesh = two_sheets(5, 0.5);
    let (start, end) = (
        mesh.rest_positions(),
        jittered(mesh.rest_positions(), 1, 0.6),
    );
    let step = |scale: f64, offset: f64| {
        let place = |x: &[[f64; 3]]| {
            x.iter()
                .map(|p| p.map(|x| x * scale + offset))
                .collect::<Vec<_>>()
        };
        Detector::default()
            .safe_step(&mesh, &place(start), &place(&end))
            .unwrap()
            .step
    };
    let expected = step(1.0, 0.0);
    assert!(expected < 1.0);
    for (scale, offset) in [
        (1e-3, 1e4),
        (1e-12, 0.0),
        (1e-120, 0.0),
        (1e12, 0.0),
        (1e120, 0.0),
    ] {
        assert!(
            (step(scale, offset) - expected).abs() < 1e-5,
            "scale {scale}"
        );
    }
}

#[test]
fn thick_bodies_stop_at_their_separation() {
    let start = [[-1.0, 0.0], [1.0, 0.0], [0.0, 1.3]];
    let builder = CollisionMesh::builder(&start)
        .edges(&[[0, 1]])
        .particles(true);
    let mesh = builder.bodies(&[0, 0, 1], &[0.1, 0.2]).build().unwrap();
    let at = |y: f64| [start[0], start[1], [0.0, y]];
    let mut detector = Detector::default();
    let safe = detector.safe_step(&mesh, &start, &at(0.3)).unwrap();
    assert!((safe.step - 0.91).abs() < 1e-9);
    assert_eq!(
        safe.limit.map(|pair| (pair.kind, pair.cells)),
        Some((PairKind::EdgeVertex, [0, 2]))
    );

    let error = detector.safe_step(&mesh, &at(0.25), &start).unwrap_err();
    assert!(
        error.to_string().starts_with(
            "edge 0 and vertex 2 start 2.5e-1 apart, but must be further apart than 3"
        )
    );
}
