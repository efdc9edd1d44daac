//! Meshes to test on, and a search of all their pairs.

use std::array::from_fn;

use contact_detect::{Candidates, Detector, PairKind, Search};
use contact_math::closest::*;
use contact_math::space::lift;
use contact_mesh::{CollisionMesh, Filter};
use glam::DVec3;

/// Loose faces (in 3D), two-edge chains and particles in the unit cube, in four bodies. The last
/// two are obstacles, and the filter hides the first from the last.
pub(crate) fn soup<const D: usize>(
    seed: u64,
    pieces: u32,
    size: f64,
    half_thickness: f64,
) -> CollisionMesh<D> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (mut positions, mut faces, mut edges, mut bodies) = (vec![], vec![], vec![], vec![]);
    for piece in 0..pieces {
        let first = positions.len() as u32;
        let centre: [f64; D] = from_fn(|_| rng.f64());
        let count = if piece % 3 == 0 { 1 } else { 3 };
        positions.extend((0..count).map(|_| centre.map(|x| x + size * rng.f64())));
        bodies.resize(positions.len(), piece % 4);
        match piece % 3 {
            0 => {}
            1 if D == 3 => faces.push([first, first + 1, first + 2]),
            _ => edges.extend([[first, first + 1], [first + 1, first + 2]]),
        }
    }
    let obstacles: Vec<_> = (0..)
        .zip(&bodies)
        .filter(|(_, body)| **body >= 2)
        .map(|(v, _)| v)
        .collect();
    CollisionMesh::builder(&positions)
        .faces(&faces)
        .edges(&edges)
        .particles(true)
        .bodies(&bodies, &[0.0, half_thickness, 0.0, half_thickness / 2.0])
        .obstacles(&obstacles)
        .filter(Filter::groups(&bodies, &[[0, 3]]))
        .build()
        .unwrap()
}

/// Two square sheets of `side` vertices a side, `gap` apart in y and not aligned.
pub(crate) fn two_sheets(side: u32, gap: f64) -> CollisionMesh {
    let (mut positions, mut faces) = (vec![], vec![]);
    for (shift, y) in [(0.0, 0.0), (0.3, gap)] {
        for i in 0..side * side {
            let v = positions.len() as u32;
            positions.push([
                f64::from(i % side) + shift,
                y,
                f64::from(i / side) + 2.0 * shift,
            ]);
            if i % side + 1 < side && i / side + 1 < side {
                faces.extend([[v, v + 1, v + side], [v + 1, v + side + 1, v + side]]);
            }
        }
    }
    CollisionMesh::builder(&positions)
        .faces(&faces)
        .build()
        .unwrap()
}

pub(crate) fn jittered<const D: usize>(
    positions: &[[f64; D]],
    seed: u64,
    reach: f64,
) -> Vec<[f64; D]> {
    let mut rng = fastrand::Rng::with_seed(seed);
    positions
        .iter()
        .map(|p| p.map(|x| x + reach * (2.0 * rng.f64() - 1.0)))
        .collect()
}

pub(crate) fn between<const D: usize>(
    start: &[[f64; D]],
    end: &[[f64; D]],
    t: f64,
) -> Vec<[f64; D]> {
    start
        .iter()
        .zip(end)
        .map(|(a, b)| from_fn(|k| a[k] + t * (b[k] - a[k])))
        .collect()
}

pub(crate) fn swept<const D: usize>(
    mesh: &CollisionMesh<D>,
    end: &[[f64; D]],
    search: Search,
) -> Candidates {
    let mut candidates = Candidates::default();
    Detector::default()
        .find_swept(mesh, mesh.rest_positions(), end, search, &mut candidates)
        .unwrap();
    candidates
}

pub(crate) struct AnyPair {
    pub(crate) kind: PairKind,
    pub(crate) cells: [u32; 2],
    pub(crate) vertices: [Vec<u32>; 2],
}

impl AnyPair {
    pub(crate) fn distance<const D: usize>(&self, positions: &[[f64; D]]) -> f64 {
        let [first, second]: [Vec<DVec3>; 2] = self
            .vertices
            .each_ref()
            .map(|cell| cell.iter().map(|&v| lift(positions[v as usize])).collect());
        match (&first[..], &second[..]) {
            (&[a, b, c], &[p]) => triangle_distance_squared(p, [a, b, c]),
            (&[a, b], &[p, q]) => segments_distance_squared([a, b], [p, q]),
            (&[a, b], &[p]) => segment_distance_squared(p, [a, b]),
            _ => first[0].distance_squared(second[0]),
        }
        .sqrt()
    }

    pub(crate) fn gap<const D: usize>(
        &self,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
    ) -> f64 {
        self.distance(positions) - mesh.vertex_separation(self.vertices[0][0], self.vertices[1][0])
    }
}

/// Every pair that `search` would want at an infinite range, sorted.
pub(crate) fn every_pair<const D: usize>(mesh: &CollisionMesh<D>, search: Search) -> Vec<AnyPair> {
    type Cells = Vec<(u32, Vec<u32>)>;
    let faces: Cells = (0..).zip(mesh.faces().iter().map(Vec::from)).collect();
    let edges: Cells = (0..).zip(mesh.edges().iter().map(Vec::from)).collect();
    let vertices: Cells = (0..mesh.vertex_count() as u32)
        .map(|v| (v, vec![v]))
        .collect();
    let pick = |cells: &Cells, indices: &[u32]| {
        indices.iter().map(|&i| cells[i as usize].clone()).collect()
    };
    let (rods, particles, none): (Cells, Cells, Cells) = (
        pick(&edges, mesh.rods()),
        pick(&vertices, mesh.particles()),
        vec![],
    );
    let mut pairs = Vec::new();
    for (kind, firsts, seconds) in [
        (PairKind::FaceVertex, &faces, &vertices),
        (
            PairKind::EdgeEdge,
            if D == 3 { &edges } else { &none },
            &edges,
        ),
        (
            PairKind::EdgeVertex,
            &rods,
            if D == 3 { &particles } else { &vertices },
        ),
        (PairKind::VertexVertex, &particles, &particles),
    ] {
        for ((i, a), (j, b)) in firsts
            .iter()
            .flat_map(|a| seconds.iter().map(move |b| (a, b)))
        {
            let are_obstacles = a.iter().chain(b).all(|&v| mesh.obstacles()[v as usize]);
            if (a.len() != b.len() || i < j)
                && a.iter().all(|v| !b.contains(v))
                && (search.keeps_obstacle_pairs() || !are_obstacles)
                && (!search.is_filtered() || mesh.filter_allows(a, b))
            {
                pairs.push(AnyPair {
                    kind,
                    cells: [*i, *j],
                    vertices: [a.clone(), b.clone()],
                });
            }
        }
    }
    pairs
}
