//! Where a sample lies.

use arrayvec::ArrayVec;
use contact_math::separation::Separation;
use contact_math::space::corners;
use contact_mesh::MeshCells;
use glam::DVec3;

use crate::{Cell, Parameters};

/// The place of a sample on the mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Site {
    /// A vertex of a 3D mesh.
    Vertex(u32),
    /// A node of the Gauss-Lobatto rule on a 2D edge.
    OnEdge {
        /// The edge.
        edge: u32,
        /// The index of the node, from the edge's first vertex.
        node: u32,
    },
    /// A point of the face rule.
    OnFace {
        /// The face.
        face: u32,
        /// The index of the point in the rule.
        point: u32,
    },
    /// The point of an edge that is closest to another edge. The other edge has such a sample too.
    Crossing {
        /// The edge that the sample lies on.
        edge: u32,
        /// The edge that it passes.
        other: u32,
    },
}

/// A sample's position, as a combination of the vertices of the smallest cell that holds it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Anchor {
    pub(crate) point: DVec3,
    pub(crate) vertices: ArrayVec<u32, 3>,
    pub(crate) weights: ArrayVec<f64, 3>,
}

impl Anchor {
    #[inline]
    fn combining(positions: &[DVec3], vertices: &[u32], weights: &[f64]) -> Self {
        let mut anchor = Self::default();
        let all_zero = weights.iter().all(|&weight| weight == 0.0);
        for (&vertex, &weight) in vertices.iter().zip(weights) {
            if weight != 0.0 || all_zero {
                anchor.point += positions[vertex as usize] * weight;
                anchor.vertices.push(vertex);
                anchor.weights.push(weight);
            }
        }
        anchor
    }

    /// The closest point on the first of two lines.
    #[inline]
    fn on_first(positions: &[DVec3], lines: &Separation) -> Self {
        let (ends, along) = (
            [lines.shares[0].vertex, lines.shares[1].vertex],
            lines.shares[1].weight,
        );
        let [start, end] = corners(positions, ends);
        Self {
            point: start + (end - start) * along,
            vertices: ends.into_iter().collect(),
            weights: [1.0 - along, along].into_iter().collect(),
        }
    }

    /// From a feature to this point.
    #[inline]
    pub(crate) fn separation(
        &self,
        mesh: &MeshCells,
        positions: &[DVec3],
        feature: Cell,
    ) -> Separation {
        Separation::to_point(positions, self.point, feature.vertices(mesh))
            .carried_by(&self.vertices, &self.weights)
    }
}

/// From the line of the second edge to that of the first.
#[inline]
pub(crate) fn lines(mesh: &MeshCells, positions: &[DVec3], edges: [u32; 2]) -> Separation {
    let [first, second] = edges.map(|edge| mesh.edges()[edge as usize]);
    Separation::of_lines(positions, first, second)
}

impl Site {
    /// The cell that the sample is placed on.
    #[inline]
    pub fn host(self) -> Cell {
        match self {
            Self::Vertex(vertex) => Cell::Vertex(vertex),
            Self::OnEdge { edge, .. } | Self::Crossing { edge, .. } => Cell::Edge(edge),
            Self::OnFace { face, .. } => Cell::Face(face),
        }
    }

    /// The edge that a crossing passes.
    #[inline]
    pub(crate) fn other_edge(self) -> Option<Cell> {
        match self {
            Self::Crossing { other, .. } => Some(Cell::Edge(other)),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn anchor(
        self,
        mesh: &MeshCells,
        positions: &[DVec3],
        parameters: &Parameters,
    ) -> Anchor {
        let host = self.host();
        let combining =
            |weights: &[f64]| Anchor::combining(positions, host.vertices(mesh), weights);
        match self {
            Self::Vertex(_) => combining(&[1.0]),
            Self::OnEdge { node, .. } => {
                let along = parameters.edge_points().0[node as usize];
                combining(&[1.0 - along, along])
            }
            Self::OnFace { point, .. } => {
                combining(&parameters.face_rule().points()[point as usize])
            }
            Self::Crossing { edge, other } => {
                Anchor::on_first(positions, &lines(mesh, positions, [edge, other]))
            }
        }
    }

    /// Visits the elements whose energy includes this sample.
    #[inline]
    pub(crate) fn for_each_element(
        self,
        mesh: &MeshCells,
        parameters: &Parameters,
        mut visit: impl FnMut(Cell),
    ) {
        let replaced = matches!(self, Self::Vertex(_)) && !parameters.face_rule().is_empty();
        self.host().for_each_element(mesh, |element| {
            if !(replaced && matches!(element, Cell::Face(_))) {
                visit(element);
            }
        });
    }
}

impl std::fmt::Display for Site {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Vertex(vertex) => write!(f, "vertex {vertex}"),
            Self::OnEdge { edge, node } => write!(f, "node {node} of edge {edge}"),
            Self::OnFace { face, point } => write!(f, "point {point} of face {face}"),
            Self::Crossing { edge, other } => write!(f, "edge {edge} where it passes edge {other}"),
        }
    }
}
