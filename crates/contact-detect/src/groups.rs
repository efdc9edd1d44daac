//! Which groups of cells are paired with which.

use contact_mesh::MeshCells;

use crate::PairKind;

/// Cells that share a tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Group {
    Faces,
    Edges,
    Rods,
    Vertices,
    Particles,
}

impl Group {
    pub(crate) const ALL: [Self; 5] = [
        Self::Faces,
        Self::Edges,
        Self::Rods,
        Self::Vertices,
        Self::Particles,
    ];

    /// Vertices per cell.
    pub(crate) fn cell_size(self) -> usize {
        match self {
            Self::Faces => 3,
            Self::Edges | Self::Rods => 2,
            Self::Vertices | Self::Particles => 1,
        }
    }

    /// How many cells of this size the mesh has, in the group or not.
    pub(crate) fn index_limit(self, mesh: &MeshCells) -> usize {
        [mesh.vertex_count(), mesh.edges().len(), mesh.faces().len()][self.cell_size() - 1]
    }

    pub(crate) fn contains(self, mesh: &MeshCells, cell: u32) -> bool {
        match self {
            Self::Rods => mesh.faces_on_edge(cell).is_empty(),
            Self::Particles => mesh.edges_at_vertex(cell).is_empty(),
            Self::Faces | Self::Edges | Self::Vertices => true,
        }
    }

    pub(crate) fn len(self, mesh: &MeshCells) -> usize {
        match self {
            Self::Rods => mesh.rods().len(),
            Self::Particles => mesh.particles().len(),
            Self::Faces | Self::Edges | Self::Vertices => self.index_limit(mesh),
        }
    }
}

/// Two groups whose cells make pairs of one kind.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pairing {
    pub kind: PairKind,
    pub groups: [Group; 2],
}

impl Pairing {
    /// The pairs whose distances together give the distance between any two parts of the mesh.
    pub(crate) fn for_contact(mesh: &MeshCells) -> impl Iterator<Item = Self> + Clone {
        use {Group::*, PairKind::*};
        let table: &[_] = match mesh.dimension() {
            2 => &[
                (EdgeVertex, [Edges, Vertices]),
                (VertexVertex, [Particles, Particles]),
            ],
            _ => &[
                (FaceVertex, [Faces, Vertices]),
                (EdgeEdge, [Edges, Edges]),
                (EdgeVertex, [Rods, Particles]),
                (VertexVertex, [Particles, Particles]),
            ],
        };
        Self::occurring(mesh, table)
    }

    /// The pairs of which one touches wherever two parts of the mesh do. In 2D every edge is a rod.
    pub(crate) fn for_intersection(mesh: &MeshCells) -> impl Iterator<Item = Self> + Clone {
        use {Group::*, PairKind::*};
        let table = &[
            (FaceEdge, [Faces, Edges]),
            (FaceVertex, [Faces, Particles]),
            (EdgeEdge, [Rods, Rods]),
            (EdgeVertex, [Rods, Particles]),
            (VertexVertex, [Particles, Particles]),
        ];
        Self::occurring(mesh, table)
    }

    fn occurring(
        mesh: &MeshCells,
        table: &[(PairKind, [Group; 2])],
    ) -> impl Iterator<Item = Self> + Clone {
        let pairings = table.iter().map(|&(kind, groups)| Self { kind, groups });
        pairings.filter(
            |Self {
                 groups: [first, second],
                 ..
             }| {
                first.len(mesh) > 0 && second.len(mesh) > usize::from(first == second)
            },
        )
    }
}
