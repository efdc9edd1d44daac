//! The element types that Gmsh and VTK share, and their split into simplices.

use super::builder::Builder;
use super::polygon::fan_from_lowest;

/// Nodes are in Gmsh's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cell {
    Point,
    Line,
    Triangle,
    Quadrangle,
    Tetrahedron,
    Hexahedron,
    Prism,
    Pyramid,
    QuadraticLine,
    QuadraticTriangle,
    QuadraticTetrahedron,
}

// Faces, counter-clockwise from outside.
const HEXAHEDRON: &[&[usize]] = &[
    &[0, 3, 2, 1],
    &[4, 5, 6, 7],
    &[0, 1, 5, 4],
    &[1, 2, 6, 5],
    &[2, 3, 7, 6],
    &[3, 0, 4, 7],
];
const PRISM: &[&[usize]] = &[
    &[0, 2, 1],
    &[3, 4, 5],
    &[0, 1, 4, 3],
    &[1, 2, 5, 4],
    &[2, 0, 3, 5],
];
const PYRAMID: &[&[usize]] = &[
    &[0, 3, 2, 1],
    &[0, 1, 4],
    &[1, 2, 4],
    &[2, 3, 4],
    &[3, 0, 4],
];

const QUADRATIC_TRIANGLE: [[usize; 3]; 4] = [[0, 3, 5], [3, 1, 4], [5, 4, 2], [3, 4, 5]];
/// Four corners, then the inner octahedron around its diagonal from node 6 to node 9.
const QUADRATIC_TETRAHEDRON: [[usize; 4]; 8] = [
    [0, 4, 6, 7],
    [4, 1, 5, 9],
    [6, 5, 2, 8],
    [7, 9, 8, 3],
    [6, 9, 4, 5],
    [6, 9, 5, 8],
    [6, 9, 8, 7],
    [6, 9, 7, 4],
];

impl Cell {
    pub(crate) const MAX_NODES: usize = 10;

    pub(crate) fn nodes(self) -> usize {
        match self {
            Self::Point => 1,
            Self::Line => 2,
            Self::Triangle | Self::QuadraticLine => 3,
            Self::Quadrangle | Self::Tetrahedron => 4,
            Self::Pyramid => 5,
            Self::Prism | Self::QuadraticTriangle => 6,
            Self::Hexahedron => 8,
            Self::QuadraticTetrahedron => 10,
        }
    }

    pub(crate) fn dimension(self) -> i64 {
        match self.linear() {
            Self::Point => 0,
            Self::Line => 1,
            Self::Triangle | Self::Quadrangle => 2,
            _ => 3,
        }
    }

    /// The cell of the corners alone.
    pub(crate) fn linear(self) -> Self {
        match self {
            Self::QuadraticLine => Self::Line,
            Self::QuadraticTriangle => Self::Triangle,
            Self::QuadraticTetrahedron => Self::Tetrahedron,
            _ => self,
        }
    }
}

impl Builder {
    /// Adds a cell from its first [`Cell::nodes`] nodes, of the `given` that the file has.
    pub(crate) fn add_cell(&mut self, cell: Cell, nodes: &[u32; Cell::MAX_NODES], given: usize) {
        let cell = if self.corners_only {
            cell.linear()
        } else {
            cell
        };
        if given > cell.nodes() {
            self.count_reduced();
        }
        let (nodes, mesh) = (&nodes[..cell.nodes()], &mut self.mesh);
        match cell {
            Cell::Point => mesh.points.push(nodes[0]),
            Cell::Line => self.add_polyline(nodes),
            Cell::Triangle | Cell::Quadrangle => mesh.polygons.push(nodes),
            Cell::Tetrahedron => mesh
                .tetrahedra
                .push([nodes[0], nodes[1], nodes[2], nodes[3]]),
            Cell::Hexahedron => {
                self.add_polyhedron(HEXAHEDRON, nodes, "hexahedra split into tetrahedra")
            }
            Cell::Prism => self.add_polyhedron(PRISM, nodes, "prisms split into tetrahedra"),
            Cell::Pyramid => self.add_polyhedron(PYRAMID, nodes, "pyramids split into tetrahedra"),
            Cell::QuadraticLine => {
                self.add_polyline(&[nodes[0], nodes[2], nodes[1]]);
                self.count("second-order lines split into two linear ones");
            }
            Cell::QuadraticTriangle => {
                for part in QUADRATIC_TRIANGLE {
                    mesh.polygons.push(&part.map(|i| nodes[i]));
                }
                self.count("second-order triangles split into four linear ones");
            }
            Cell::QuadraticTetrahedron => {
                mesh.tetrahedra
                    .extend(QUADRATIC_TETRAHEDRON.map(|part| part.map(|i| nodes[i])));
                mesh.second_order += 1;
                self.count("second-order tetrahedra split into eight linear ones");
            }
        }
    }

    pub(crate) fn count_reduced(&mut self) {
        self.count("cells of higher order that keep only their corners");
    }

    /// Joins the lowest-numbered node to every face without it, so that neighbours conform
    /// (Dompierre et al. 1999).
    fn add_polyhedron(&mut self, faces: &[&[usize]], nodes: &[u32], note: &str) {
        let apex = nodes.iter().copied().min().unwrap_or(0);
        for face in faces {
            let corners: Vec<u32> = face.iter().map(|&i| nodes[i]).collect();
            if !corners.contains(&apex) {
                // A cell with repeated nodes stands for a simpler one; its flat parts are no part of it.
                let bases =
                    fan_from_lowest(&corners).filter(|[a, b, c]| a != b && b != c && c != a);
                self.mesh
                    .tetrahedra
                    .extend(bases.map(|[a, b, c]| [apex, a, b, c]));
            }
        }
        self.count(note);
    }
}
