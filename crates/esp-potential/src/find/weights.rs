//! The integer weights of cells, which sum to one over the cells that contain any given cell.

use contact_mesh::MeshCells;
use rayon::prelude::*;

use crate::Cell;

/// A number for each part of an element. Bit `k` of the index says whether the part has corner `k`.
pub(crate) type ByPart = [i32; 8];

/// The index in a [`ByPart`] of the side from each corner to the next.
pub(super) const SIDES: [usize; 3] = [0b011, 0b110, 0b101];
pub(super) const WHOLE: usize = 0b111;

/// Each edge and vertex is counted with the first element that contains it.
#[derive(Clone, Debug, Default)]
pub(crate) struct CellWeights {
    mesh_id: Option<u64>,
    of_faces: Vec<ByPart>,
}

fn vertex_weight(mesh: &MeshCells, vertex: u32) -> i32 {
    1 - mesh.edges_at_vertex(vertex).len() as i32 + mesh.faces_at_vertex(vertex).len() as i32
}

impl CellWeights {
    pub(crate) fn update(&mut self, mesh: &MeshCells) {
        if self.mesh_id.replace(mesh.id()) == Some(mesh.id()) {
            return;
        }
        let brought = |face: usize| {
            let if_first = |faces: &[u32], weight| i32::from(faces[0] as usize == face) * weight;
            let mut weights = ByPart::default();
            weights[WHOLE] = 1;
            for k in 0..3 {
                let (faces, vertex) = (
                    mesh.faces_on_edge(mesh.face_edges()[face][k]),
                    mesh.faces()[face][k],
                );
                weights[SIDES[k]] = if_first(faces, 1 - faces.len() as i32);
                weights[1 << k] =
                    if_first(mesh.faces_at_vertex(vertex), vertex_weight(mesh, vertex));
            }
            weights
        };
        let faces = (0..mesh.faces().len()).into_par_iter().with_min_len(4096);
        faces.map(brought).collect_into_vec(&mut self.of_faces);
    }

    /// The weights that are counted with a face, rod or particle.
    #[cfg_attr(optimized, inline(always))]
    pub(crate) fn of(&self, mesh: &MeshCells, element: Cell) -> ByPart {
        match element {
            Cell::Face(face) => self.of_faces[face as usize],
            Cell::Edge(rod) => {
                let [start, end] = mesh.edges()[rod as usize].map(|end| {
                    let is_first =
                        mesh.faces_at_vertex(end).is_empty() && mesh.edges_at_vertex(end)[0] == rod;
                    i32::from(is_first) * vertex_weight(mesh, end)
                });
                [0, start, end, 1, 0, 0, 0, 0]
            }
            Cell::Vertex(_) => [0, 1, 0, 0, 0, 0, 0, 0],
        }
    }
}
