use contact_detect::DetectError;
use contact_detect::ccd::{edge_edge, edge_vertex, face_vertex, vertex_vertex};
use glam::{DQuat, DVec3};

/// The last `moving` vertices drop by `fall`.
fn dropped<const N: usize>(mut start: [[f64; 3]; N], moving: usize, fall: f64) -> [[f64; 3]; N] {
    start[N - moving..].iter_mut().for_each(|p| p[1] -= fall);
    start
}

#[track_caller]
fn assert_stops_half_way(step: Result<f64, DetectError>) {
    let step = step.unwrap();
    assert!((0.45..0.46).contains(&step), "{step}");
}

#[test]
fn collapsed_cells_act_as_what_is_left() {
    let (left, middle, right, above) =
        ([-1.0, 0.0, 0.0], [0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]);
    for face in [
        [left, middle, right],
        [left, left, right],
        [middle, left, right],
        [middle; 3],
    ] {
        let start = [face[0], face[1], face[2], above];
        assert_stops_half_way(face_vertex(start, dropped(start, 1, 2.0), 0.0));
        let beside = [face[0], face[1], face[2], [0.0, 1.0, 0.5]];
        assert_eq!(face_vertex(beside, dropped(beside, 1, 2.0), 0.0), Ok(1.0));
    }
    for edge in [[left, right], [middle, middle]] {
        let start = [edge[0], edge[1], above, above];
        assert_stops_half_way(edge_edge(start, dropped(start, 2, 2.0), 0.0));
        let start = [edge[0], edge[1], above];
        assert_stops_half_way(edge_vertex(start, dropped(start, 1, 2.0), 0.0));
    }
    assert_stops_half_way(vertex_vertex(
        [[0.0, 0.0], [0.0, 1.5]],
        [[0.0, 0.0], [0.0, -0.5]],
        0.5,
    ));
}

#[test]
fn nearly_parallel_edges_at_tiny_gaps_in_any_pose() {
    let mut rng = fastrand::Rng::with_seed(1);
    for angle in [0.0, 1e-15, 1e-12, 1e-9, 1e-6, 1e-3, 1.0] {
        for gap in [1e-11, 1e-7, 1e-3] {
            for _ in 0..20 {
                let turn =
                    DQuat::from_scaled_axis(DVec3::new(rng.f64(), rng.f64(), rng.f64()) * 3.0);
                let posed = |x: [[f64; 3]; 4]| x.map(|p| (turn * DVec3::from(p)).to_array());
                let start = [
                    [-1.0, 0.0, 0.0],
                    [1.0, 0.0, 0.0],
                    [-0.7, gap, -angle],
                    [0.9, gap, angle],
                ];
                assert_stops_half_way(edge_edge(
                    posed(start),
                    posed(dropped(start, 2, 2.0 * gap)),
                    0.0,
                ));
                let mut slid = start;
                slid[2..].iter_mut().for_each(|p| p[0] += 0.3);
                assert_eq!(
                    edge_edge(posed(start), posed(slid), 0.0),
                    Ok(1.0),
                    "{angle} {gap}"
                );
            }
        }
    }
}

#[test]
fn a_turning_edge_hits_although_both_ends_of_the_motion_are_clear() {
    // The edge points along +x, +y and -x at times 0, 1/2 and 1, and shrinks on the way.
    let step = edge_vertex(
        [[0.0, 0.0], [4.0, 2.0], [0.0, 1.0]],
        [[0.0, 0.0], [-4.0, 2.0], [0.0, 1.0]],
        0.0,
    )
    .unwrap();
    assert!((0.45..0.5).contains(&step), "{step}");
}

#[test]
fn touching_at_the_very_end_is_a_hit() {
    let start = [
        [-1.0, 0.0, -1.0],
        [1.0, 0.0, -1.0],
        [0.0, 0.0, 1.0],
        [0.0, 1.0, 1.0],
    ];
    assert!(face_vertex(start, dropped(start, 1, 1.0), 0.0).unwrap() < 0.92);
}

#[test]
fn bad_pairs_are_refused() {
    let crossed = [[-1.0, 0.0], [1.0, 0.0], [0.0, -1.0], [0.0, 1.0]];
    assert!(matches!(
        edge_edge(crossed, crossed, 0.0),
        Err(DetectError::StartsTooClose { .. })
    ));
    let apart = [[0.0, 0.0], [1.0, 0.0]];
    assert!(matches!(
        vertex_vertex(apart, apart, 1.0),
        Err(DetectError::StartsTooClose { .. })
    ));
    assert!(matches!(
        vertex_vertex(apart, apart, -1.0),
        Err(DetectError::InvalidDistance { .. })
    ));
    assert!(matches!(
        vertex_vertex(apart, [[f64::NAN; 2]; 2], 0.0),
        Err(DetectError::Array(_))
    ));
}
