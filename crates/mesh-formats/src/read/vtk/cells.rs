//! VTK's types of cell, from `vtkCellType.h`.

use std::ops::RangeInclusive;

use crate::read::builder::Builder;
use crate::read::cell::Cell;
use crate::read::gmsh;
use crate::read::polygon::strip;

pub(super) const EMPTY: i64 = 0;

/// The types in the four lists of polygonal data, in the order that its cell data follows:
/// vertices, lines, polygons and strips.
pub(super) const LISTS: [i64; 4] = [2, 4, 7, 6];

const QUADRATIC_POLYGON: i64 = 36;

/// A type of fixed shape.
struct Shape {
    cell: Cell,
    /// The place in the file of each of the cell's nodes.
    order: &'static [usize],
    nodes: RangeInclusive<usize>,
}

fn shape(cell_type: i64) -> Option<Shape> {
    // Lagrange and Bézier cells have any order.
    const ANY: usize = usize::MAX;
    let (cell, most) = match cell_type {
        5 => (Cell::Triangle, 3),
        8 | 9 => (Cell::Quadrangle, 4),
        10 => (Cell::Tetrahedron, 4),
        11 | 12 => (Cell::Hexahedron, 8),
        13 => (Cell::Prism, 6),
        14 => (Cell::Pyramid, 5),
        21 => (Cell::QuadraticLine, 3),
        22 => (Cell::QuadraticTriangle, 6),
        23 => (Cell::Quadrangle, 8),
        24 => (Cell::QuadraticTetrahedron, 10),
        25 => (Cell::Hexahedron, 20),
        26 => (Cell::Prism, 15),
        27 => (Cell::Pyramid, 13),
        28 => (Cell::Quadrangle, 9),
        29 => (Cell::Hexahedron, 27),
        30 => (Cell::Quadrangle, 6),
        31 => (Cell::Prism, 12),
        32 => (Cell::Prism, 18),
        33 => (Cell::Hexahedron, 24),
        34 => (Cell::Triangle, 7),
        35 => (Cell::Line, 4),
        37 => (Cell::Pyramid, 19),
        68 | 75 => (Cell::Line, ANY),
        69 | 76 => (Cell::Triangle, ANY),
        70 | 77 => (Cell::Quadrangle, ANY),
        71 | 78 => (Cell::Tetrahedron, ANY),
        72 | 79 => (Cell::Hexahedron, ANY),
        73 | 80 => (Cell::Prism, ANY),
        74 | 81 => (Cell::Pyramid, ANY),
        _ => return None,
    };
    let order: &[usize] = match cell_type {
        8 | 11 => &[0, 1, 3, 2, 4, 5, 7, 6],
        13 => &[0, 2, 1, 3, 5, 4],
        24 => &[0, 1, 2, 3, 4, 5, 6, 7, 9, 8],
        _ => &[0, 1, 2, 3, 4, 5, 6, 7],
    };
    let least = if most == ANY { cell.nodes() } else { most };
    Some(Shape {
        cell,
        order,
        nodes: least..=most,
    })
}

impl Shape {
    /// Gmsh writes an element that VTK has no type for under the linear type, with all its nodes.
    fn fits(&self, nodes: usize) -> bool {
        self.nodes.contains(&nodes)
            || (*self.nodes.end() == self.cell.nodes() && gmsh::has_element(self.cell, nodes))
    }
}

pub(super) fn is_volume(cell_type: i64) -> bool {
    shape(cell_type).is_some_and(|shape| shape.cell.dimension() == 3)
}

/// Whether a cell with so many nodes keeps only its corners.
pub(super) fn loses_nodes(cell_type: i64, nodes: usize) -> bool {
    cell_type == QUADRATIC_POLYGON
        || shape(cell_type).is_some_and(|shape| nodes > shape.cell.nodes() && shape.fits(nodes))
}

pub(super) fn add(builder: &mut Builder, cell_type: i64, nodes: &[u32]) -> Result<(), String> {
    match cell_type {
        EMPTY => {}
        1 | 2 => builder.mesh.points.extend(nodes),
        3 | 4 => builder.add_polyline(nodes),
        5 if !loses_nodes(cell_type, nodes.len()) => builder.add_polygon(nodes)?,
        7 => builder.add_polygon(nodes)?,
        6 => strip(nodes).for_each(|triangle| builder.mesh.polygons.push(&triangle)),
        QUADRATIC_POLYGON => {
            builder.add_polygon(&nodes[..nodes.len() / 2])?;
            builder.count_reduced();
        }
        15 | 16 | 41 | 42 => {
            return Err("general polyhedra are not supported; tetrahedralize the mesh".into());
        }
        _ => {
            let shape = shape(cell_type)
                .ok_or_else(|| format!("type {cell_type} is not supported; use linear cells"))?;
            if !shape.fits(nodes.len()) {
                let (least, found) = (shape.nodes.start(), nodes.len());
                return Err(format!(
                    "type {cell_type} needs {least} points, found {found}"
                ));
            }
            let mut ordered = [0; Cell::MAX_NODES];
            for (node, &place) in ordered.iter_mut().zip(&shape.order[..shape.cell.nodes()]) {
                *node = nodes[place];
            }
            builder.add_cell(shape.cell, &ordered, nodes.len());
        }
    }
    Ok(())
}
