//! From the usual candidate pairs to the elements near each cell.
//!
//! Two cells that do not intersect are closest at a vertex and a face, or at two edges. So whatever is
//! near a cell contains a partner of one of its parts, or shares a vertex with it.

use contact_detect::Candidates;
use contact_math::lists::Lists;
use contact_mesh::MeshCells;
use contact_model::cells::drop_repeats;
use contact_model::near;
use contact_model::sums::Chunks;

use super::crossings;
use super::extrema::Surface;
use crate::{Cell, Parameters};

/// Candidates sifted in one task.
const CHUNK: usize = 4096;

#[derive(Clone, Debug, Default)]
pub(super) struct Neighbours {
    /// For each cell, those that it is paired with; all by slot.
    partners: Lists,
    /// For each edge, those that it crosses, in no order.
    pub(super) crossed: Lists,
    links: Vec<(u32, u32)>,
    faces: Chunks<Vec<(u32, u32)>>,
    /// The pairs of edges that are near, and those of them that cross.
    edges: Chunks<[Vec<[u32; 2]>; 2]>,
}

/// The gaps within which pairs are kept.
pub(super) struct Reach {
    pub(super) vertices: f64,
    pub(super) edges: f64,
    /// Whether faces need to know their partners.
    pub(super) from_faces: bool,
}

impl Neighbours {
    pub(super) fn update(
        &mut self,
        surface: Surface<'_>,
        parameters: &Parameters,
        candidates: &Candidates,
        reach: Reach,
    ) {
        let Surface { mesh, positions } = surface;
        let slot = |cell: Cell| cell.slot(mesh);
        let both_ways = |a: Cell, b: Cell| [(slot(a), slot(b)), (slot(b), slot(a))];
        self.links.clear();
        self.faces.append(
            candidates.face_vertex(),
            CHUNK,
            &mut self.links,
            |pairs, links| {
                near::face_vertex(
                    mesh,
                    positions,
                    reach.vertices,
                    pairs,
                    &mut |[face, vertex]| {
                        let pair = both_ways(Cell::Vertex(vertex), Cell::Face(face));
                        links.extend(&pair[..1 + usize::from(reach.from_faces)]);
                    },
                );
            },
        );
        let pairs = if reach.edges > 0.0 {
            candidates.edge_edge()
        } else {
            &[]
        };
        let edges = self
            .edges
            .run(pairs.len(), CHUNK, |span, [close, crossing]| {
                close.clear();
                crossing.clear();
                near::edge_edge(mesh, positions, reach.edges, &pairs[span], &mut |pair| {
                    close.push(pair)
                });
                if mesh.dimension() == 3 && parameters.crossing_range() > 0.0 {
                    crossings::find(surface, parameters, close, crossing);
                }
            });
        self.links.extend(
            edges
                .iter()
                .flat_map(|[close, _]| close)
                .flat_map(|&[a, b]| both_ways(Cell::Edge(a), Cell::Edge(b))),
        );
        let crossings = edges.iter().flat_map(|[_, crossing]| crossing);
        self.crossed.regroup(
            mesh.edges().len(),
            crossings.flat_map(|&[a, b]| [(a, b), (b, a)]),
        );
        for &[edge, vertex] in candidates.edge_vertex() {
            self.links
                .extend(both_ways(Cell::Edge(edge), Cell::Vertex(vertex)));
        }
        for &[a, b] in candidates.vertex_vertex() {
            self.links
                .extend(both_ways(Cell::Vertex(a), Cell::Vertex(b)));
        }
        self.partners
            .regroup(Cell::count(mesh), self.links.iter().copied());
    }

    /// Replaces `slots` by the elements near `host`; by none if all are at its vertices and `host` is a
    /// vertex, since what those bring has no weight.
    pub(super) fn gather(&self, mesh: &MeshCells, host: Cell, slots: &mut Vec<u32>) {
        slots.clear();
        self.add_partners(mesh, host, slots);
        match host {
            Cell::Vertex(vertex) => {
                // Rods and particles are paired with the edges and faces at a vertex, not with it.
                let is_mixed = !(mesh.rods().is_empty() && mesh.particles().is_empty());
                if let Some(&edge) = mesh.edges_at_vertex(vertex).first().filter(|_| is_mixed) {
                    self.add_partners(mesh, Cell::Edge(edge), slots);
                    self.add_particles(mesh, edge, slots);
                    add_stars(mesh, &mesh.edges()[edge as usize], slots);
                }
                if slots.is_empty() {
                    return;
                }
            }
            Cell::Edge(edge) => self.add_particles(mesh, edge, slots),
            Cell::Face(face) => {
                for side in mesh.face_edges()[face as usize] {
                    self.add_partners(mesh, Cell::Edge(side), slots);
                }
            }
        }
        let vertices = host.vertices(mesh);
        if vertices.len() > 1 {
            vertices
                .iter()
                .for_each(|&vertex| self.add_partners(mesh, Cell::Vertex(vertex), slots));
        }
        add_stars(mesh, vertices, slots);
        drop_repeats(slots);
    }

    fn add_partners(&self, mesh: &MeshCells, cell: Cell, slots: &mut Vec<u32>) {
        for &partner in &self.partners[cell.slot(mesh) as usize] {
            Cell::in_slot(mesh, partner)
                .for_each_element(mesh, |element| slots.push(element.slot(mesh)));
        }
    }

    /// Adds the particles near the side of a face.
    fn add_particles(&self, mesh: &MeshCells, edge: u32, slots: &mut Vec<u32>) {
        if let (Some(&face), false) = (
            mesh.faces_on_edge(edge).first(),
            mesh.particles().is_empty(),
        ) {
            self.add_partners(mesh, Cell::Face(face), slots);
        }
    }
}

fn add_stars(mesh: &MeshCells, vertices: &[u32], slots: &mut Vec<u32>) {
    for &vertex in vertices {
        Cell::Vertex(vertex).for_each_element(mesh, |element| slots.push(element.slot(mesh)));
    }
}
