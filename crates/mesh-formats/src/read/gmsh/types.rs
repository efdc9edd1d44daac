//! Gmsh's numbers for the types of element, from `GmshDefines.h`.

use crate::read::cell::Cell;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct ElementType {
    pub(super) cell: Cell,
    /// How many the file lists.
    pub(super) nodes: usize,
}

/// Each type with its number of nodes: complete ones by order, then incomplete ones.
#[rustfmt::skip]
const TYPES: &[(Cell, &[(i64, usize)])] = &[
    (Cell::Tetrahedron, &[
        (4, 4), (29, 20), (30, 35), (31, 56), (71, 84), (72, 120), (73, 165), (74, 220), (75, 286),
        (137, 16), (32, 22), (33, 28), (79, 34), (80, 40), (81, 46), (82, 52), (83, 58),
    ]),
    (Cell::Triangle, &[
        (2, 3), (21, 10), (23, 15), (25, 21), (42, 28), (43, 36), (44, 45), (45, 55), (46, 66),
        (20, 9), (22, 12), (24, 15), (52, 18), (53, 21), (54, 24), (55, 27), (56, 30),
    ]),
    (Cell::QuadraticTetrahedron, &[(11, 10)]),
    (Cell::QuadraticTriangle, &[(9, 6)]),
    (Cell::QuadraticLine, &[(8, 3)]),
    (Cell::Point, &[(15, 1)]),
    (Cell::Line, &[
        (1, 2), (26, 4), (27, 5), (28, 6), (62, 7), (63, 8), (64, 9), (65, 10), (66, 11),
    ]),
    (Cell::Quadrangle, &[
        (3, 4), (10, 9), (36, 16), (37, 25), (38, 36), (47, 49), (48, 64), (49, 81), (50, 100), (51, 121),
        (16, 8), (39, 12), (40, 16), (41, 20), (57, 24), (58, 28), (59, 32), (60, 36), (61, 40),
    ]),
    (Cell::Hexahedron, &[
        (5, 8), (12, 27), (92, 64), (93, 125), (94, 216), (95, 343), (96, 512), (97, 729), (98, 1000),
        (17, 20), (99, 32), (100, 44), (101, 56), (102, 68), (103, 80), (104, 92), (105, 104),
    ]),
    (Cell::Prism, &[
        (6, 6), (13, 18), (90, 40), (91, 75), (106, 126), (107, 196), (108, 288), (109, 405), (110, 550),
        (18, 15), (111, 24), (112, 33), (113, 42), (114, 51), (115, 60), (116, 69), (117, 78),
    ]),
    (Cell::Pyramid, &[
        (7, 5), (14, 14), (118, 30), (119, 55), (120, 91), (121, 140), (122, 204), (123, 285), (124, 385),
        (19, 13), (125, 21), (126, 29), (127, 37), (128, 45), (129, 53), (130, 61), (131, 69),
    ]),
];

/// Whether Gmsh has an element of this shape with so many nodes.
pub(crate) fn has_element(cell: Cell, nodes: usize) -> bool {
    let mut types = TYPES
        .iter()
        .filter(|(own, _)| *own == cell)
        .flat_map(|(_, types)| *types);
    types.any(|&(_, own)| own == nodes)
}

impl ElementType {
    pub(super) fn of(number: i64) -> Option<Self> {
        TYPES.iter().find_map(|&(cell, types)| {
            let &(_, nodes) = types.iter().find(|&&(own, _)| own == number)?;
            Some(Self { cell, nodes })
        })
    }
}
