//! The least distance between cells, whatever cancels.

use contact_detect::Candidates;
use contact_math::closest::{
    segment_distance_squared, segments_distance_squared, triangle_distance_squared,
};
use contact_math::space::corners;
use contact_mesh::MeshCells;
use glam::DVec3;
use rayon::prelude::*;

use crate::Cell;

/// Pairs measured in one task.
const GRAIN: usize = 2048;

/// Over the candidates that pass the filter and, in 3D, each vertex with the nearby cells that they omit.
pub(crate) fn least_distance_squared(
    mesh: &MeshCells,
    positions: &[DVec3],
    candidates: &Candidates,
    range: f64,
) -> f64 {
    let measure = |first: Cell, second: Cell| distance_squared(mesh, positions, first, second);
    let least_of = |pairs: &[[u32; 2]], first: fn(u32) -> Cell, second: fn(u32) -> Cell| {
        let distances = pairs
            .par_iter()
            .with_min_len(GRAIN)
            .map(|&[a, b]| measure(first(a), second(b)));
        distances.reduce(|| f64::INFINITY, f64::min)
    };
    let around = |&[a, b]: &[u32; 2]| {
        let beyond = |vertex, next| {
            mesh.edges_at_vertex(next)
                .iter()
                .map(move |&edge| measure(Cell::Edge(edge), Cell::Vertex(vertex)))
        };
        beyond(a, b)
            .chain(beyond(b, a))
            .fold(measure(Cell::Vertex(a), Cell::Vertex(b)), f64::min)
    };
    let edges = if mesh.dimension() == 3 {
        mesh.edges()
    } else {
        &[]
    };
    let neighbours = edges
        .par_iter()
        .with_min_len(GRAIN)
        .map(around)
        .filter(|&squared| squared < range * range);
    (neighbours.reduce(|| f64::INFINITY, f64::min))
        .min(least_of(candidates.face_vertex(), Cell::Face, Cell::Vertex))
        .min(least_of(candidates.edge_edge(), Cell::Edge, Cell::Edge))
        .min(least_of(candidates.edge_vertex(), Cell::Edge, Cell::Vertex))
        .min(least_of(
            candidates.vertex_vertex(),
            Cell::Vertex,
            Cell::Vertex,
        ))
}

/// Infinite for cells that share a vertex or that the filter hides. `second` is a vertex unless both are edges.
fn distance_squared(mesh: &MeshCells, positions: &[DVec3], first: Cell, second: Cell) -> f64 {
    let (first, second) = (first.vertices(mesh), second.vertices(mesh));
    if contact_model::cells::share_a_vertex(first, second) || !mesh.filter_allows(first, second) {
        return f64::INFINITY;
    }
    let point = positions[second[0] as usize];
    match (first, second) {
        (&[a, b], &[c, d]) => {
            segments_distance_squared(corners(positions, [a, b]), corners(positions, [c, d]))
        }
        (&[a, b, c], _) => triangle_distance_squared(point, corners(positions, [a, b, c])),
        (&[a, b], _) => segment_distance_squared(point, corners(positions, [a, b])),
        _ => point.distance_squared(positions[first[0] as usize]),
    }
}
