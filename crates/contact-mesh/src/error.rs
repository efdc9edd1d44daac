use contact_math::ArrayError;

/// Why a mesh or a map was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum MeshError {
    /// An array has the wrong size, an index out of range, or a number that is not finite.
    #[error(transparent)]
    Array(#[from] ArrayError),
    /// Faces were given in 2D.
    #[error("a 2D collision mesh has only edges: take the `Boundary` of the triangles")]
    FacesIn2d,
    /// A vertex is in no edge or face, and particles were not asked for.
    #[error(
        "vertex {vertex} is in no edge or face ({used} of the {vertices} vertices are): \
         pass only the surface, as `Boundary` finds it, or ask for particles"
    )]
    #[non_exhaustive]
    LooseVertex {
        /// The first such vertex.
        vertex: u32,
        /// How many vertices are in some cell.
        used: usize,
        /// How many vertices were given.
        vertices: usize,
    },
    /// An edge or face is only partly an obstacle, or lies in two bodies.
    #[error("vertices {} and {} share an edge but not their {property}", .edge[0], .edge[1])]
    #[non_exhaustive]
    MixedEdge {
        /// Its ends.
        edge: [u32; 2],
        /// What differs between them.
        property: &'static str,
    },
    /// A half thickness is negative or not finite.
    #[error("the half thickness of body {body} must be finite and not negative, got {value}")]
    #[non_exhaustive]
    Thickness {
        /// The body.
        body: usize,
        /// The value given.
        value: f64,
    },
}
