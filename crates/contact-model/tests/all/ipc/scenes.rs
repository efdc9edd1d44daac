//! Meshes with contact of every kind.

use std::array::from_fn;

use contact_mesh::{CollisionMesh, Filter};

/// Two unit squares of `cells` a side, `gap` apart in y, each its own body. The upper one is
/// shifted and turned by `angle`, and every coordinate then moves by up to `noise`.
pub(super) fn sheets(cells: u32, gap: f64, angle: f64, noise: f64) -> CollisionMesh {
    let (mut random, side) = (fastrand::Rng::with_seed(1), cells + 1);
    let (mut positions, mut faces, mut bodies) = (vec![], vec![], vec![]);
    for (body, i) in (0..2).flat_map(|body| (0..side * side).map(move |i| (body, i))) {
        let upper = f64::from(body);
        let [x, z] = [(i % side, 0.31), (i / side, 0.57)]
            .map(|(k, shift)| (f64::from(k) + shift * upper) / f64::from(cells));
        let ((sin, cos), v) = ((angle * upper).sin_cos(), positions.len() as u32);
        positions.push(
            [cos * x - sin * z, gap * upper, sin * x + cos * z].map(|c| c + noise * random.f64()),
        );
        bodies.push(body);
        if i % side < cells && i / side < cells {
            faces.extend([[v, v + 1, v + side], [v + 1, v + side + 1, v + side]]);
        }
    }
    CollisionMesh::builder(&positions)
        .faces(&faces)
        .bodies(&bodies, &[0.0; 2])
        .build()
        .unwrap()
}

/// The same in 2D: two unit lines.
pub(super) fn lines(cells: u32, gap: f64, noise: f64) -> CollisionMesh<2> {
    let mut random = fastrand::Rng::with_seed(2);
    let (mut positions, mut edges, mut bodies) = (vec![], vec![], vec![]);
    for (body, i) in (0..2).flat_map(|body| (0..=cells).map(move |i| (body, i))) {
        let (upper, v) = (f64::from(body), positions.len() as u32);
        positions.push(
            [
                (f64::from(i) + 0.31 * upper) / f64::from(cells),
                gap * upper,
            ]
            .map(|c| c + noise * random.f64()),
        );
        bodies.push(body);
        edges.extend((i < cells).then_some([v, v + 1]));
    }
    CollisionMesh::builder(&positions)
        .edges(&edges)
        .bodies(&bodies, &[0.0; 2])
        .build()
        .unwrap()
}

/// The range within which neighbours in [`soup`] meet.
pub(super) const SOUP_RANGE: f64 = 0.6;

/// Particles, bent rods and (in 3D) faces, one in each cell of a unit grid, in four bodies. Two
/// have a thickness, the last two are obstacles, and the filter hides the first from the last.
pub(super) fn soup<const D: usize>(seed: u64) -> CollisionMesh<D> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut positions, mut faces, mut edges, mut bodies) = (vec![], vec![], vec![], vec![]);
    let side: u32 = if D == 2 { 9 } else { 5 };
    for piece in 0..side.pow(D as u32) {
        let (v, kind) = (positions.len() as u32, random.u32(0..3));
        let corner: [f64; D] = from_fn(|k| f64::from(piece / side.pow(k as u32) % side));
        for step in 0..if kind == 0 { 1 } else { 3 } {
            let mut point = corner.map(|x| x + 0.9 * random.f64());
            // Always onwards along x, so that no rod folds back onto itself.
            point[0] = corner[0] + 0.35 * f64::from(step) + 0.2 * random.f64();
            positions.push(point);
        }
        bodies.resize(positions.len(), random.u32(0..4));
        match kind {
            0 => {}
            1 if D == 3 => faces.push([v, v + 1, v + 2]),
            _ => edges.extend([[v, v + 1], [v + 1, v + 2]]),
        }
    }
    let obstacles: Vec<_> = (0..)
        .zip(&bodies)
        .filter(|(_, body)| **body >= 2)
        .map(|(v, _)| v)
        .collect();
    let builder = CollisionMesh::builder(&positions)
        .faces(&faces)
        .edges(&edges)
        .particles(true);
    let builder = builder
        .bodies(&bodies, &[0.0, 0.04, 0.0, 0.02])
        .obstacles(&obstacles);
    builder
        .filter(Filter::groups(&bodies, &[[0, 3]]))
        .build()
        .unwrap()
}
