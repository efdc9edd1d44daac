//! From candidate pairs to weighted terms.
//!
//! The convergent variant weighs each pair by area, and takes away what it would count more than once:
//! an edge reached through two faces, or a vertex through several edges. A correction is made by the
//! first cell, of those around the feature, that can pair with the other side.
//!
//! A vertex is added back if any edge at it has two faces. That is ipc-toolkit's rule, kept so that
//! energies agree with it, although a vertex on the rim of an open surface then counts twice.

use contact_math::closest::{Part, on_segment, on_segments, on_triangle};
use contact_math::space::corners;
use contact_mesh::MeshCells;
use glam::DVec3;
use rayon::slice::ParallelSliceMut;

use super::mollifier::Mollifier;
use super::term::{Features, Term};
use crate::cells::share_a_vertex;

pub(super) struct Narrow<'a> {
    pub(super) mesh: &'a MeshCells,
    pub(super) positions: &'a [DVec3],
    pub(super) range: f64,
    pub(super) convergent: bool,
    pub(super) terms: &'a mut Vec<Term>,
}

impl Narrow<'_> {
    pub(super) fn face_vertex(&mut self, [face, vertex]: [u32; 2]) {
        let mesh = self.mesh;
        let cell = mesh.faces()[face as usize];
        if !can_pair(mesh, &[vertex], &cell) {
            return;
        }
        let features = match on_triangle(
            self.positions[vertex as usize],
            corners(self.positions, cell),
        ) {
            Part::Corner(corner) => Features::points(vertex, cell[corner]),
            Part::Side(side) => Features::point_line(vertex, [cell[side], cell[(side + 1) % 3]]),
            Part::Interior => Features::PointPlane(vertex, cell),
        };
        let weight = self.weight(mesh.vertex_measures()[vertex as usize] / 4.0);
        if !(self.push(features, None, weight) && self.convergent) {
            return;
        }
        let pairs_with_vertex =
            |&&other: &&u32| can_pair(mesh, &[vertex], &mesh.faces()[other as usize]);
        for side in mesh.face_edges()[face as usize] {
            let mut faces = mesh.faces_on_edge(side).iter().filter(pairs_with_vertex);
            if faces.next() == Some(&face) {
                self.push(
                    self.vertex_to_edge(vertex, side),
                    None,
                    -weight * faces.count() as f64,
                );
            }
        }
        for corner in cell {
            let edges = mesh.edges_at_vertex(corner);
            if mesh.faces_at_vertex(corner).iter().find(pairs_with_vertex) == Some(&face)
                && edges.iter().any(|&edge| mesh.faces_on_edge(edge).len() > 1)
                && !edges
                    .iter()
                    .any(|&edge| mesh.edges()[edge as usize].contains(&vertex))
            {
                self.push(Features::points(vertex, corner), None, weight);
            }
        }
    }

    pub(super) fn edge_edge(&mut self, edges: [u32; 2]) {
        let mesh = self.mesh;
        let [first, second] = edges.map(|edge| mesh.edges()[edge as usize]);
        if !can_pair(mesh, &first, &second) {
            return;
        }
        let features = match on_segments(
            corners(self.positions, first),
            corners(self.positions, second),
        ) {
            [Part::Corner(a), Part::Corner(b)] => Features::points(first[a], second[b]),
            [Part::Corner(a), _] => Features::point_line(first[a], second),
            [_, Part::Corner(b)] => Features::point_line(second[b], first),
            _ => Features::Lines(first, second),
        };
        let mollified = Mollifier::of(mesh, self.positions, edges).map(|_| edges);
        let weights = edges.map(|edge| mesh.edge_measures()[edge as usize] / 4.0);
        if !(self.push(features, mollified, self.weight(weights[0] + weights[1]))
            && self.convergent)
        {
            return;
        }
        for (edge, other, weight) in [
            (edges[0], edges[1], weights[0]),
            (edges[1], edges[0], weights[1]),
        ] {
            let pairs_with_edge = |&&at_end: &&u32| {
                can_pair(
                    mesh,
                    &mesh.edges()[edge as usize],
                    &mesh.edges()[at_end as usize],
                )
            };
            for end in mesh.edges()[other as usize] {
                let features = self.vertex_to_edge(end, edge);
                if self.push(features, mollified, -weight)
                    && mesh.edges_at_vertex(end).iter().find(pairs_with_edge) == Some(&other)
                {
                    self.push(features, None, weight);
                }
            }
        }
    }

    pub(super) fn edge_vertex(&mut self, [edge, vertex]: [u32; 2]) {
        let mesh = self.mesh;
        let cell = mesh.edges()[edge as usize];
        if !can_pair(mesh, &[vertex], &cell) {
            return;
        }
        let weight = self.weight(mesh.vertex_measures()[vertex as usize] / 2.0);
        if !(self.push(self.vertex_to_edge(vertex, edge), None, weight) && self.convergent) {
            return;
        }
        for end in cell {
            let mut edges = mesh
                .edges_at_vertex(end)
                .iter()
                .filter(|&&other| can_pair(mesh, &[vertex], &mesh.edges()[other as usize]));
            if edges.next() == Some(&edge) {
                self.push(
                    Features::points(vertex, end),
                    None,
                    -weight * edges.count() as f64,
                );
            }
        }
    }

    pub(super) fn vertex_vertex(&mut self, [a, b]: [u32; 2]) {
        let measures = self.mesh.vertex_measures();
        if can_pair(self.mesh, &[a], &[b]) {
            self.push(
                Features::points(a, b),
                None,
                self.weight((measures[a as usize] + measures[b as usize]) / 2.0),
            );
        }
    }

    fn weight(&self, area: f64) -> f64 {
        if self.convergent { area } else { 1.0 }
    }

    fn vertex_to_edge(&self, vertex: u32, edge: u32) -> Features {
        let cell = self.mesh.edges()[edge as usize];
        match on_segment(
            self.positions[vertex as usize],
            corners(self.positions, cell),
        ) {
            Part::Corner(end) => Features::points(vertex, cell[end]),
            _ => Features::point_line(vertex, cell),
        }
    }

    /// Adds a term if it is in range, and says whether it was.
    fn push(&mut self, features: Features, mollified: Option<[u32; 2]>, weight: f64) -> bool {
        let [first, second] = features.sides();
        let thickness = self.mesh.vertex_separation(first[0], second[0]);
        let distance = features.separation(self.positions).distance;
        let in_range = distance - thickness < self.range;
        if in_range && weight != 0.0 {
            self.terms.push(Term {
                features,
                mollified,
                weight,
                distance,
                thickness,
                energy: Default::default(),
            });
        }
        in_range
    }
}

/// Whether contact acts between two cells; candidates from a wider search may hold others.
fn can_pair(mesh: &MeshCells, first: &[u32], second: &[u32]) -> bool {
    let both_obstacles =
        mesh.obstacles()[first[0] as usize] && mesh.obstacles()[second[0] as usize];
    !both_obstacles && !share_a_vertex(first, second) && mesh.filter_allows(first, second)
}

/// Sums the weights of equal terms, and drops those that cancel.
pub(super) fn merge(terms: &mut Vec<Term>) {
    terms.par_sort_unstable_by(|a, b| {
        (a.features, a.mollified)
            .cmp(&(b.features, b.mollified))
            .then(a.weight.total_cmp(&b.weight))
    });
    let (mut kept, mut next) = (0, 0);
    while let Some(&first) = terms.get(next) {
        let equal = terms[next..].iter().take_while(|term| {
            (term.features, term.mollified) == (first.features, first.mollified)
        });
        let (count, weight, size) = equal.fold((0, 0.0, 0.0), |(count, sum, size), term| {
            (count + 1, sum + term.weight, size + term.weight.abs())
        });
        next += count;
        if weight.abs() > 16.0 * f64::EPSILON * size {
            terms[kept] = Term { weight, ..first };
            kept += 1;
        }
    }
    terms.truncate(kept);
}
