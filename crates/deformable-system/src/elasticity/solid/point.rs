//! The quadrature points of solids: one in a linear tetrahedron, and four in a quadratic one.

use deformable_model::{Material, Model, Tetrahedron};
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
    /// Its place among all points, element by element.
    pub(super) number: u32,
}

impl<const N: usize> Point<N> {
    fn sorted(mut self) -> Self {
        self.nodes.sort_unstable_by_key(|node| node.0);
        self
    }

    /// `λ` as `(kept at the point, averaged)`.
    pub(super) fn split_lambda(material: &Material) -> (f64, f64) {
        if N == 4 {
            material.split_lambda()
        } else {
            material.split_quadratic_lambda()
        }
    }

    pub(super) fn vertices(&self) -> [u32; N] {
        self.nodes.map(|node| node.0)
    }
}

/// The tetrahedra of the solids that are linear.
pub(super) fn linear_cells(model: &Model) -> impl Iterator<Item = &Tetrahedron> {
    let linear = model
        .bodies()
        .iter()
        .filter(|layout| layout.quadratic.is_empty());
    linear.flat_map(|layout| &model.tetrahedra()[layout.tetrahedra.clone()])
}

pub(super) fn of_linear(model: &Model) -> Vec<Point<4>> {
    let point = |(number, cell): (u32, &Tetrahedron)| {
        let [b, c, d] = cell.gradients.map(DVec3::from);
        let nodes = std::array::from_fn(|k| (cell.vertices[k], [-b - c - d, b, c, d][k]));
        Point {
            nodes,
            volume: cell.volume,
            material: cell.material,
            pools: cell.vertices,
            number,
        }
        .sorted()
    };
    (0..).zip(linear_cells(model)).map(point).collect()
}

pub(super) fn of_quadratic(model: &Model) -> Vec<Point<10>> {
    let mut points = Vec::new();
    for (index, element) in (0..).zip(model.quadratic_tetrahedra()) {
        for (volume, gradients) in element.gauss_points(model.rest_positions()) {
            let nodes = std::array::from_fn(|k| (element.nodes[k], gradients[k].into()));
            let number = points.len() as u32;
            points.push(
                Point {
                    nodes,
                    volume,
                    material: element.material,
                    pools: [index; 4],
                    number,
                }
                .sorted(),
            );
        }
    }
    points
}
