use std::array::from_fn;

use contact_detect::{Detector, PairKind};
use contact_mesh::{CollisionMesh, Filter};

type Point = [i64; 3];

fn minus(a: Point, b: Point) -> Point {
    from_fn(|k| a[k] - b[k])
}

fn dot(a: Point, b: Point) -> i64 {
    (0..3).map(|k| a[k] * b[k]).sum()
}

fn cross(a: Point, b: Point) -> Point {
    from_fn(|k| a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3])
}

/// Two hulls are apart if some plane parts the origin from their differences. The nearest point of
/// those is on a vertex, side or face, so its direction is among the ones tried.
fn hulls_touch(first: &[Point], second: &[Point]) -> bool {
    let points: Vec<_> = first
        .iter()
        .flat_map(|&a| second.iter().map(move |&b| minus(a, b)))
        .collect();
    let parts = |n: Point| points.iter().all(|&p| dot(n, p) > 0);
    let mut triples = points.iter().flat_map(|a| {
        points
            .iter()
            .flat_map(|b| points.iter().map(|c| [*a, *b, *c]))
    });
    !triples.any(|[a, b, c]| {
        parts(a)
            || parts(cross(minus(b, a), cross(a, minus(b, a))))
            || parts(cross(minus(b, a), minus(c, a)))
    })
}

/// On a small lattice, most pairs are in line, in a plane, collapsed or just touching.
fn check_lattice<const D: usize>(first: usize, second: usize) {
    let mut rng = fastrand::Rng::with_seed(1);
    let (count, mut faces, mut edges) = (first + second, vec![], vec![]);
    for (size, v) in [(first, 0), (second, first as u32)] {
        match size {
            3 => faces.push([v, v + 1, v + 2]),
            2 => edges.push([v, v + 1]),
            _ => {}
        }
    }
    let mesh = CollisionMesh::builder(&vec![[0.0; D]; count])
        .faces(&faces)
        .edges(&edges)
        .particles(true)
        .build()
        .unwrap();
    let (mut detector, mut hits) = (Detector::default(), 0);
    for case in 0..1500 {
        let axes = if case % 3 == 0 { 2 } else { D };
        let points: Vec<Point> = (0..count)
            .map(|_| from_fn(|k| if k < axes { rng.i64(0..3) } else { 0 }))
            .collect();
        // An exact shear, so that planes are not only those of the axes.
        let positions: Vec<[f64; D]> = points
            .iter()
            .map(|&[x, y, z]| from_fn(|k| [x, y + 3 * x, z - y][k] as f64 / 8.0 + 1e9))
            .collect();
        let expected = hulls_touch(&points[..first], &points[first..]);
        assert_eq!(
            detector.has_intersections(&mesh, &positions),
            Ok(expected),
            "{points:?}"
        );
        hits += usize::from(expected);
    }
    assert!((50..1450).contains(&hits));
}

#[test]
fn every_kind_of_pair_agrees_with_integer_arithmetic() {
    for (first, second) in [(3, 3), (3, 2), (3, 1), (2, 2), (2, 1), (1, 1)] {
        check_lattice::<3>(first, second);
        if first < 3 {
            check_lattice::<2>(first, second);
        }
    }
}

fn pierced(tip: f64) -> [[f64; 3]; 5] {
    [
        [0.0, 0.1, 0.0],
        [1.0, 0.1, 0.0],
        [0.0, 0.1, 1.0],
        [0.3, tip, 0.3],
        [0.2, 1.0, 0.4],
    ]
}

#[test]
fn one_rounding_step_decides() {
    let mesh = CollisionMesh::builder(&pierced(0.5))
        .faces(&[[0, 1, 2]])
        .edges(&[[3, 4]])
        .build()
        .unwrap();
    let mut detector = Detector::default();
    assert_eq!(
        detector.intersections(&mesh, &pierced(0.1f64.next_up())),
        Ok(vec![])
    );
    let found = detector.intersections(&mesh, &pierced(0.1)).unwrap();
    assert_eq!(
        found
            .iter()
            .map(|pair| (pair.kind, pair.cells))
            .collect::<Vec<_>>(),
        [(PairKind::FaceEdge, [0, 0])]
    );
    assert_eq!(found[0].vertices(&mesh), [&[0, 1, 2][..], &[3, 4]]);
}

#[test]
fn obstacles_and_filtered_cells_may_cross() {
    let x = pierced(0.0);
    let builder = CollisionMesh::builder(&x)
        .faces(&[[0, 1, 2]])
        .edges(&[[3, 4]]);
    for (builder, expected) in [
        (builder.clone().obstacles(&[3, 4]), true),
        (builder.clone().obstacles(&[0, 1, 2]), true),
        (builder.clone().obstacles(&[0, 1, 2, 3, 4]), false),
        (
            builder.filter(Filter::groups(&[0, 0, 0, 1, 1], &[[0, 1]])),
            false,
        ),
    ] {
        assert_eq!(
            Detector::default().has_intersections(&builder.build().unwrap(), &x),
            Ok(expected)
        );
    }
}
