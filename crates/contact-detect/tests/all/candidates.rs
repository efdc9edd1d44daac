use contact_detect::{Candidates, Detector, PairKind, Search};
use contact_mesh::CollisionMesh;

use crate::scenes::*;

fn sorted(candidates: &Candidates) -> Vec<(PairKind, [u32; 2])> {
    let mut pairs: Vec<_> = candidates
        .iter()
        .map(|pair| (pair.kind, pair.cells))
        .collect();
    pairs.sort_unstable();
    pairs
}

fn check_against_boxes<const D: usize>(search: Search) {
    let mesh = soup::<D>(1, 150, 0.15, 0.02);
    let (start, end) = (
        mesh.rest_positions(),
        jittered(mesh.rest_positions(), 2, 0.05),
    );
    let span = |cell: &[u32], k: usize| {
        let reach = search.range() / 2.0
            + mesh.half_thicknesses()[mesh.bodies()[cell[0] as usize] as usize];
        let values = cell
            .iter()
            .flat_map(|&v| [start[v as usize][k], end[v as usize][k]]);
        (
            values.clone().fold(f64::MAX, f64::min) - reach,
            values.fold(f64::MIN, f64::max) + reach,
        )
    };
    let boxes_overlap = |pair: &AnyPair| {
        (0..D)
            .map(|k| pair.vertices.each_ref().map(|cell| span(cell, k)))
            .all(|[a, b]| a.0 <= b.1 && b.0 <= a.1)
    };
    let expected: Vec<_> = every_pair(&mesh, search)
        .into_iter()
        .filter(boxes_overlap)
        .map(|p| (p.kind, p.cells))
        .collect();
    assert_eq!(
        expected.chunk_by(|a, b| a.0 == b.0).count(),
        if D == 3 { 4 } else { 2 }
    );
    assert_eq!(sorted(&swept(&mesh, &end, search)), expected);
}

#[test]
fn a_search_finds_the_pairs_whose_boxes_overlap() {
    for (obstacles, filtered) in [(false, true), (true, true), (false, false), (true, false)] {
        let search = Search::new(0.1)
            .with_obstacle_pairs(obstacles)
            .with_filter(filtered);
        check_against_boxes::<2>(search);
        check_against_boxes::<3>(search);
    }
}

#[test]
fn the_closest_pair_is_the_closest_of_all() {
    let mesh = soup::<3>(3, 120, 0.1, 0.0);
    let x = mesh.rest_positions();
    let pairs = every_pair(&mesh, Search::default());
    let expected = pairs
        .iter()
        .min_by(|a, b| a.distance(x).total_cmp(&b.distance(x)))
        .unwrap();
    let found = swept(&mesh, x, Search::new(0.1))
        .closest_pair(&mesh, x)
        .unwrap()
        .unwrap();
    assert_eq!(
        (found.pair.kind, found.pair.cells),
        (expected.kind, expected.cells)
    );
    assert_eq!(found.distance_squared.sqrt(), expected.distance(x));
}

#[test]
fn own_lists_are_reduced_to_the_standard_set() {
    let mesh = soup::<3>(4, 20, 0.1, 0.0);
    let product = |a: usize, b: usize| -> Vec<_> {
        (0..a as u32)
            .flat_map(|i| (0..b as u32).map(move |j| [i, j]))
            .collect()
    };
    let (v, e, f) = (mesh.vertex_count(), mesh.edges().len(), mesh.faces().len());
    let lists = [
        (PairKind::VertexVertex, &product(v, v)[..]),
        (PairKind::EdgeVertex, &product(e, v)),
        (PairKind::EdgeEdge, &product(e, e)),
        (PairKind::FaceVertex, &product(f, v)),
    ];
    let search = Search::new(10.0);
    let own = Candidates::from_lists(&mesh, search, &lists).unwrap();
    assert_eq!(
        sorted(&own),
        sorted(&swept(&mesh, mesh.rest_positions(), search))
    );
    assert_eq!(own.search(), search);

    let error = Candidates::from_lists(&mesh, search, &lists[1..]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "this mesh needs a list of vertex-vertex candidates, even if it is empty"
    );
}

#[test]
fn earlier_calls_leave_no_trace() {
    let (mesh, other) = (soup::<3>(5, 300, 0.1, 0.0), soup::<3>(6, 300, 0.1, 0.01));
    let rest = mesh.rest_positions();
    let all_moved = jittered(rest, 7, 0.2);
    let free_moved: Vec<_> = (0..rest.len())
        .map(|v| {
            if mesh.obstacles()[v] {
                rest[v]
            } else {
                all_moved[v]
            }
        })
        .collect();
    let (mut detector, mut found) = (Detector::default(), Candidates::default());
    for (mesh, end, range) in [
        (&mesh, rest, 0.05),
        (&mesh, &free_moved, 0.05),
        (&mesh, &all_moved, 0.05),
        (&mesh, rest, 0.05),
        (&mesh, rest, 0.1),
        (&other, other.rest_positions(), 0.1),
    ] {
        detector
            .find_swept(
                mesh,
                mesh.rest_positions(),
                end,
                Search::new(range),
                &mut found,
            )
            .unwrap();
        assert!(!found.is_empty() && found == swept(mesh, end, Search::new(range)));
    }
}

#[test]
fn results_do_not_depend_on_the_thread_count() {
    let mesh = two_sheets(70, 0.5);
    let (start, end) = (
        mesh.rest_positions(),
        jittered(mesh.rest_positions(), 8, 0.4),
    );
    let run = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| {
                let candidates = swept(&mesh, &end, Search::new(0.1));
                let mut detector = Detector::default();
                let steps = [
                    candidates.safe_step(&mesh, start, &end),
                    detector.safe_step(&mesh, start, &end),
                ];
                let closest = candidates.closest_pair(&mesh, start).unwrap();
                (
                    candidates,
                    steps.map(Result::unwrap),
                    closest,
                    detector.intersections(&mesh, &end).unwrap(),
                )
            })
    };
    let serial = run(1);
    assert!(serial.1[1].step < 1.0 && !serial.3.is_empty());
    assert!(serial == run(2) && serial == run(5));
}

#[test]
fn an_empty_mesh_has_no_pairs_and_a_full_step() {
    let mesh = CollisionMesh::<2>::builder(&[]).build().unwrap();
    let candidates = swept(&mesh, &[], Search::new(1.0));
    assert_eq!(candidates.closest_pair(&mesh, &[]), Ok(None));
    assert_eq!(candidates.safe_step(&mesh, &[], &[]).unwrap().step, 1.0);
    assert_eq!(
        Detector::default().safe_step(&mesh, &[], &[]).unwrap().step,
        1.0
    );
    assert_eq!(Detector::default().has_intersections(&mesh, &[]), Ok(false));
    assert_eq!(contact_detect::enclosures(&mesh, &[]), Ok(vec![]));
}

#[test]
fn a_search_covers_those_that_want_less() {
    let search = Search::new(1.0);
    for wider in [
        Search::new(2.0),
        search.with_obstacle_pairs(true),
        search.with_filter(false),
    ] {
        assert!(wider.covers(&search) && wider.covers(&wider) && !search.covers(&wider));
    }
}
