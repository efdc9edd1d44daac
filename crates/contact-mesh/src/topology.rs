//! Which cells there are, and which touch which.

use std::collections::{HashMap, HashSet};

use contact_math::lists::Lists;

/// Something odd about a cell that the mesh has dealt with. Indices count the cells as given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Defect {
    /// The face has the vertices of an earlier one, and was left out.
    DuplicateFace(u32),
    /// The edge has the vertices of an earlier one, and was left out.
    DuplicateEdge(u32),
    /// The face names a vertex twice, and became the edge or vertex that is left.
    RepeatedCorner(u32),
    /// The edge names a vertex twice, and became that vertex.
    RepeatedEnd(u32),
    /// The face has no area at rest. It is kept, and acts as what it has collapsed to.
    ZeroArea(u32),
    /// The edge has no length at rest. It is kept, and acts as a point.
    ZeroLength(u32),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Topology {
    pub(crate) edges: Vec<[u32; 2]>,
    pub(crate) faces: Vec<[u32; 3]>,
    pub(crate) face_edges: Vec<[u32; 3]>,
    pub(crate) edge_faces: Lists,
    pub(crate) vertex_edges: Lists,
    pub(crate) vertex_faces: Lists,
    pub(crate) rods: Vec<u32>,
    pub(crate) particles: Vec<u32>,
    pub(crate) defects: Vec<Defect>,
}

pub(crate) fn sorted<const N: usize>(mut cell: [u32; N]) -> [u32; N] {
    cell.sort_unstable();
    cell
}

fn sides([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a, b], [b, c], [c, a]].map(sorted)
}

/// For each of `count` things, the cells that name it.
fn incidence<const N: usize>(count: usize, cells: &[[u32; N]]) -> Lists {
    Lists::grouped(
        count,
        cells
            .iter()
            .zip(0..)
            .flat_map(|(cell, index)| cell.map(|part| (part, index))),
    )
}

impl Topology {
    pub(crate) fn new(vertices: usize, edges: &[[u32; 2]], faces: &[[u32; 3]]) -> Self {
        let mut topology = Self::default();
        let edge_index = topology.list_edges(edges, faces);
        let mut seen = HashSet::with_capacity(faces.len());
        for (&face, index) in faces.iter().zip(0..) {
            if sides(face).iter().any(|[a, b]| a == b) {
                topology.defects.push(Defect::RepeatedCorner(index));
            } else if seen.insert(sorted(face)) {
                topology.faces.push(face);
                topology
                    .face_edges
                    .push(sides(face).map(|side| edge_index[&side]));
            } else {
                topology.defects.push(Defect::DuplicateFace(index));
            }
        }
        topology.edge_faces = incidence(topology.edges.len(), &topology.face_edges);
        topology.vertex_edges = incidence(vertices, &topology.edges);
        topology.vertex_faces = incidence(vertices, &topology.faces);
        let unused = |lists: &Lists| {
            lists
                .iter()
                .zip(0..)
                .filter(|(list, _)| list.is_empty())
                .map(|(_, index)| index)
                .collect()
        };
        topology.rods = unused(&topology.edge_faces);
        topology.particles = unused(&topology.vertex_edges);
        topology
    }

    /// The edges given, then the remaining sides of faces in sorted order.
    fn list_edges(&mut self, edges: &[[u32; 2]], faces: &[[u32; 3]]) -> HashMap<[u32; 2], u32> {
        let mut all_sides: Vec<_> = faces
            .iter()
            .flat_map(|&face| sides(face))
            .filter(|[a, b]| a != b)
            .collect();
        all_sides.sort_unstable();
        all_sides.dedup();
        let mut edge_index = HashMap::with_capacity(edges.len().max(all_sides.len()));
        let mut add = |edge: [u32; 2]| {
            let next = self.edges.len() as u32;
            let is_new = *edge_index.entry(sorted(edge)).or_insert(next) == next;
            self.edges.extend(is_new.then_some(edge));
            is_new
        };
        for (&edge, index) in edges.iter().zip(0..) {
            if edge[0] == edge[1] {
                self.defects.push(Defect::RepeatedEnd(index));
            } else if !add(edge) {
                self.defects.push(Defect::DuplicateEdge(index));
            }
        }
        for side in all_sides {
            add(side);
        }
        edge_index
    }
}
