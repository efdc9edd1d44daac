//! Naming two cells of a mesh.

use std::fmt;

use contact_mesh::MeshCells;

use crate::Search;

/// The kinds of the two cells of a pair, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum PairKind {
    /// A face and a vertex.
    FaceVertex,
    /// Two edges.
    EdgeEdge,
    /// An edge and a vertex.
    EdgeVertex,
    /// Two vertices.
    VertexVertex,
    /// A face and an edge. Only intersection tests report these.
    FaceEdge,
}

impl PairKind {
    /// How many vertices each of the two cells has.
    #[inline]
    pub(crate) fn sizes(self) -> [usize; 2] {
        match self {
            Self::FaceVertex => [3, 1],
            Self::EdgeEdge => [2, 2],
            Self::EdgeVertex => [2, 1],
            Self::VertexVertex => [1, 1],
            Self::FaceEdge => [3, 2],
        }
    }

    fn names(self) -> [&'static str; 2] {
        self.sizes()
            .map(|size| ["vertex", "edge", "face"][size - 1])
    }
}

impl fmt::Display for PairKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.names().join("-"))
    }
}

/// Two cells of a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Pair {
    /// What the two cells are.
    pub kind: PairKind,
    /// Their indices among the mesh's faces, edges or vertices.
    pub cells: [u32; 2],
}

impl Pair {
    /// Two cells of one kind are put in rising order.
    #[inline]
    pub(crate) fn new(kind: PairKind, [a, b]: [u32; 2]) -> Self {
        let is_like = matches!(kind, PairKind::EdgeEdge | PairKind::VertexVertex);
        Self {
            kind,
            cells: if is_like {
                [a.min(b), a.max(b)]
            } else {
                [a, b]
            },
        }
    }

    /// The vertices of each of the two cells.
    ///
    /// # Panics
    /// If `mesh` has no such cells.
    #[inline]
    pub fn vertices<'a>(&'a self, mesh: &'a MeshCells) -> [&'a [u32]; 2] {
        let [first, second] = self.kind.sizes();
        [
            cell_vertices(mesh, first, &self.cells[0]),
            cell_vertices(mesh, second, &self.cells[1]),
        ]
    }

    /// Whether `search` wants this pair, if near enough and without a common vertex.
    pub(crate) fn is_wanted(&self, mesh: &MeshCells, search: Search) -> bool {
        let [first, second] = self.vertices(mesh);
        let is_obstacle = |cell: &[u32]| mesh.obstacles()[cell[0] as usize];
        (search.keeps_obstacle_pairs() || !(is_obstacle(first) && is_obstacle(second)))
            && (!search.is_filtered() || mesh.filter_allows(first, second))
    }
}

/// The vertices of the face, edge or vertex `cell`, according to how many it has.
#[inline(always)]
pub(crate) fn cell_vertices<'a>(mesh: &'a MeshCells, size: usize, cell: &'a u32) -> &'a [u32] {
    match size {
        3 => &mesh.faces()[*cell as usize],
        2 => &mesh.edges()[*cell as usize],
        _ => std::slice::from_ref(cell),
    }
}

impl fmt::Display for Pair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [first, second] = self.kind.names();
        write!(
            f,
            "{first} {} and {second} {}",
            self.cells[0], self.cells[1]
        )
    }
}
