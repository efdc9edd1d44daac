//! Cells of any dimension, and how they contain each other.

use contact_mesh::MeshCells;

/// A vertex, edge or face of a collision mesh, by its index there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cell {
    /// A vertex.
    Vertex(u32),
    /// One of [`MeshCells::edges`].
    Edge(u32),
    /// One of [`MeshCells::faces`].
    Face(u32),
}

impl Cell {
    /// Its one to three vertices.
    ///
    /// # Panics
    /// If the mesh has no such edge or face.
    #[cfg_attr(optimized, inline(always))]
    pub fn vertices<'a>(&'a self, mesh: &'a MeshCells) -> &'a [u32] {
        match self {
            Self::Vertex(vertex) => std::slice::from_ref(vertex),
            Self::Edge(edge) => &mesh.edges()[*edge as usize],
            Self::Face(face) => &mesh.faces()[*face as usize],
        }
    }

    /// Its vertices as those of a triangle that may be collapsed: `[a, a, a]`, `[a, b, b]` or `[a, b, c]`.
    #[cfg_attr(optimized, inline(always))]
    pub(crate) fn corners(self, mesh: &MeshCells) -> [u32; 3] {
        match self {
            Self::Vertex(vertex) => [vertex; 3],
            Self::Edge(edge) => [0, 1, 1].map(|end| mesh.edges()[edge as usize][end]),
            Self::Face(face) => mesh.faces()[face as usize],
        }
    }

    /// How many cells the mesh has.
    pub(crate) fn count(mesh: &MeshCells) -> usize {
        mesh.vertex_count() + mesh.edges().len() + mesh.faces().len()
    }

    /// Its number when vertices, edges and faces are counted in one run.
    #[cfg_attr(optimized, inline(always))]
    pub(crate) fn slot(self, mesh: &MeshCells) -> u32 {
        match self {
            Self::Vertex(vertex) => vertex,
            Self::Edge(edge) => mesh.vertex_count() as u32 + edge,
            Self::Face(face) => (mesh.vertex_count() + mesh.edges().len()) as u32 + face,
        }
    }

    #[cfg_attr(optimized, inline(always))]
    pub(crate) fn in_slot(mesh: &MeshCells, slot: u32) -> Self {
        let Some(edge) = slot.checked_sub(mesh.vertex_count() as u32) else {
            return Self::Vertex(slot);
        };
        (edge.checked_sub(mesh.edges().len() as u32)).map_or(Self::Edge(edge), Self::Face)
    }

    /// Visits the *elements* that contain this cell: faces, rods and particles.
    #[cfg_attr(optimized, inline(always))]
    pub(crate) fn for_each_element(self, mesh: &MeshCells, mut visit: impl FnMut(Self)) {
        let faces = match self {
            Self::Face(_) => &[],
            Self::Edge(edge) => mesh.faces_on_edge(edge),
            Self::Vertex(vertex) => mesh.faces_at_vertex(vertex),
        };
        faces.iter().for_each(|&face| visit(Self::Face(face)));
        let edges = match self {
            Self::Vertex(vertex) => mesh.edges_at_vertex(vertex),
            _ => &[],
        };
        if faces.is_empty() && edges.is_empty() {
            visit(self);
        } else if !mesh.rods().is_empty() {
            let rods = edges
                .iter()
                .filter(|&&edge| mesh.faces_on_edge(edge).is_empty());
            rods.for_each(|&rod| visit(Self::Edge(rod)));
        }
    }
}

impl std::fmt::Display for Cell {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Vertex(vertex) => write!(f, "vertex {vertex}"),
            Self::Edge(edge) => write!(f, "edge {edge}"),
            Self::Face(face) => write!(f, "face {face}"),
        }
    }
}
