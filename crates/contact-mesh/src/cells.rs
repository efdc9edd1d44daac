use crate::measures::Measures;
use crate::topology::Topology;
use crate::{Defect, Filter};

/// A surface in `D` dimensions, at rest. It dereferences to its [`MeshCells`].
///
/// Faces are triangles, and exist only in 3D. A *rod* is an edge in no face, so every 2D edge is
/// one, and a *particle* is a vertex in no edge. Orientation plays no part, and the surface may be
/// open or non-manifold.
#[derive(Clone, Debug)]
pub struct CollisionMesh<const D: usize = 3> {
    pub(crate) rest_positions: Vec<[f64; D]>,
    pub(crate) cells: MeshCells,
}

impl<const D: usize> CollisionMesh<D> {
    /// The positions from which lengths and areas are taken.
    pub fn rest_positions(&self) -> &[[f64; D]] {
        &self.rest_positions
    }
}

impl<const D: usize> std::ops::Deref for CollisionMesh<D> {
    type Target = MeshCells;

    #[inline(always)]
    fn deref(&self) -> &MeshCells {
        &self.cells
    }
}

/// All of a [`CollisionMesh`] that has the same type in 2D and 3D.
///
/// Methods that take the index of a vertex, edge or body panic if there is none such, as a slice does.
#[derive(Clone, Debug)]
pub struct MeshCells {
    pub(crate) dimension: usize,
    pub(crate) topology: Topology,
    pub(crate) measures: Measures,
    pub(crate) obstacles: Vec<bool>,
    pub(crate) bodies: Vec<u32>,
    pub(crate) half_thicknesses: Vec<f64>,
    pub(crate) self_separations: Vec<f64>,
    pub(crate) filter: Option<Filter>,
    pub(crate) filter_cuts_bodies: bool,
    pub(crate) id: u64,
}

impl MeshCells {
    /// 2 or 3.
    #[inline]
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// A number shared only by this mesh and its clones, by which a cache can tell that it is stale.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// The number of vertices.
    #[inline]
    pub fn vertex_count(&self) -> usize {
        self.bodies.len()
    }

    /// The edges given, then the other sides of faces in sorted order.
    #[inline]
    pub fn edges(&self) -> &[[u32; 2]] {
        &self.topology.edges
    }

    /// The triangles.
    #[inline]
    pub fn faces(&self) -> &[[u32; 3]] {
        &self.topology.faces
    }

    /// The indices of the edges in no face.
    #[inline]
    pub fn rods(&self) -> &[u32] {
        &self.topology.rods
    }

    /// The vertices in no edge.
    #[inline]
    pub fn particles(&self) -> &[u32] {
        &self.topology.particles
    }

    /// For each face, the edge from each corner to the next.
    #[inline]
    pub fn face_edges(&self) -> &[[u32; 3]] {
        &self.topology.face_edges
    }

    /// The faces on an edge, in rising order.
    #[inline]
    pub fn faces_on_edge(&self, edge: u32) -> &[u32] {
        &self.topology.edge_faces[edge as usize]
    }

    /// The faces at a vertex, in rising order.
    #[inline]
    pub fn faces_at_vertex(&self, vertex: u32) -> &[u32] {
        &self.topology.vertex_faces[vertex as usize]
    }

    /// The edges at a vertex, in rising order.
    #[inline]
    pub fn edges_at_vertex(&self, vertex: u32) -> &[u32] {
        &self.topology.vertex_edges[vertex as usize]
    }

    /// The cells that were left out, reduced, or found collapsed.
    pub fn defects(&self) -> &[Defect] {
        &self.topology.defects
    }

    /// The rest length of each edge, in m.
    #[inline]
    pub fn edge_lengths(&self) -> &[f64] {
        &self.measures.edge_lengths
    }

    /// The rest area of each face, in m².
    #[inline]
    pub fn face_areas(&self) -> &[f64] {
        &self.measures.faces
    }

    /// For each edge, a third of the area of its faces; for a rod, its length.
    #[inline]
    pub fn edge_measures(&self) -> &[f64] {
        &self.measures.edges
    }

    /// For each vertex, a third of the area of its faces; with no face, half the length of its
    /// edges; for a particle, 1.
    #[inline]
    pub fn vertex_measures(&self) -> &[f64] {
        &self.measures.vertices
    }

    /// Whether each vertex belongs to an obstacle. A cell's vertices all agree.
    #[inline]
    pub fn obstacles(&self) -> &[bool] {
        &self.obstacles
    }

    /// The body of each vertex. A cell's vertices all agree.
    #[inline]
    pub fn bodies(&self) -> &[u32] {
        &self.bodies
    }

    /// How far each body reaches beyond its cells, in m: half a shell's thickness, or a radius.
    #[inline]
    pub fn half_thicknesses(&self) -> &[f64] {
        &self.half_thicknesses
    }

    /// The distance, in m, at which cells of two bodies touch: the sum of their half thicknesses.
    ///
    /// Within one body it is lowered to half the body's shortest edge or triangle height, if that is
    /// less, since neighbouring cells would otherwise touch at rest.
    #[inline]
    pub fn separation(&self, first_body: u32, second_body: u32) -> f64 {
        if first_body == second_body {
            return self.self_separations[first_body as usize];
        }
        self.half_thicknesses[first_body as usize] + self.half_thicknesses[second_body as usize]
    }

    /// [`Self::separation`] for the bodies of two vertices.
    #[inline]
    pub fn vertex_separation(&self, first: u32, second: u32) -> f64 {
        self.separation(self.bodies[first as usize], self.bodies[second as usize])
    }

    /// Whether there is a [`Filter`].
    #[inline]
    pub fn has_filter(&self) -> bool {
        self.filter.is_some()
    }

    /// Whether the filter may treat two vertices of one edge differently.
    pub fn filter_cuts_bodies(&self) -> bool {
        self.filter_cuts_bodies
    }

    /// Whether the filter lets two cells, given by their vertices, collide.
    #[inline]
    pub fn filter_allows(&self, first: &[u32], second: &[u32]) -> bool {
        self.filter
            .as_ref()
            .is_none_or(|filter| filter.allows(first, second))
    }
}
