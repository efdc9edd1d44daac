//! The quadrature points of solids: one in a linear tetrahedron, and four in a quadratic one.

use deformable_model::Model;
use glam::DVec3;

/// A point at which `F = Σ xᵢ bᵢᵀ`, over `N` nodes.
#[derive(Clone, Copy)]
pub(super) struct Point<const N: usize> {
    /// Rising, each with its `b`.
    pub(super) nodes: [(u32, DVec3); N],
    /// The rest volume that it stands for.
    pub(super) volume: f64,
    pub(super) material: u32,
    /// What it shares its change of volume with, a quarter each: its corners, or its element.
    pub(super) pools: [u32; 4],
    /// The nodes whose stress it gives.
    pub(super) nearest: [u32; 4],
}

impl<const N: usize> Point<N> {
    fn sorted(mut self) -> Self {
        self.nodes.sort_unstable_by_key(|node| node.0);
        self
    }

    pub(super) fn vertices(&self) -> [u32; N] {
        self.nodes.map(|node| node.0)
    }
}

pub(super) fn of_linear(model: &Model) -> Vec<Point<4>> {
    let bodies = model.scene().bodies.iter().zip(model.bodies());
    let linear = bodies.filter(|(body, _)| body.quadratic_elements().is_empty());
    let cells = linear.flat_map(|(_, layout)| &model.tetrahedra()[layout.tetrahedra.clone()]);
    cells
        .map(|cell| {
            let [b, c, d] = cell.gradients.map(DVec3::from);
            let nodes = std::array::from_fn(|k| (cell.vertices[k], [-b - c - d, b, c, d][k]));
            Point {
                nodes,
                volume: cell.volume,
                material: cell.material,
                pools: cell.vertices,
                nearest: cell.vertices,
            }
            .sorted()
        })
        .collect()
}

pub(super) fn of_quadratic(model: &Model) -> Vec<Point<10>> {
    /// Each corner, and the middles of the edges at it.
    const AROUND: [[usize; 4]; 4] = [[0, 4, 6, 7], [1, 4, 5, 8], [2, 5, 6, 9], [3, 7, 8, 9]];
    let elements = (0..).zip(model.quadratic_tetrahedra());
    elements
        .flat_map(|(index, element)| {
            element
                .gauss_points(model.rest_positions())
                .into_iter()
                .zip(AROUND)
                .map(move |((volume, gradients), around)| {
                    let nodes = std::array::from_fn(|k| (element.nodes[k], gradients[k].into()));
                    Point {
                        nodes,
                        volume,
                        material: element.material,
                        pools: [index; 4],
                        nearest: around.map(|place| element.nodes[place]),
                    }
                    .sorted()
                })
        })
        .collect()
}
