//! Quadratic tetrahedra, of ten nodes: the corners, then the middles of [`EDGES`].
//!
//! A body's mesh holds each as eight linear tetrahedra. They give its surface, so that contact, pins
//! and outputs need not know the order.

mod order;

use std::collections::BTreeMap;

use glam::{DMat3, DVec3};

use crate::mesh::{corners, upright};

/// The corners between which nodes 4 to 9 lie, as in VTK.
pub const EDGES: [[usize; 2]; 6] = [[0, 1], [1, 2], [0, 2], [0, 3], [1, 3], [2, 3]];
/// The outward faces: three corners, then the middles of the sides that leave each.
const FACES: [[usize; 6]; 4] = [
    [0, 2, 1, 6, 5, 4],
    [0, 1, 3, 4, 8, 7],
    [1, 2, 3, 5, 9, 8],
    [0, 3, 2, 7, 9, 6],
];
const TIPS: [[usize; 4]; 4] = [[0, 4, 6, 7], [4, 1, 5, 8], [6, 5, 2, 9], [7, 8, 9, 3]];
/// Each diagonal of the octahedron between the tips, and the four nodes round it.
const CORES: [([usize; 2], [usize; 4]); 3] = [
    ([4, 9], [5, 6, 7, 8]),
    ([5, 7], [4, 8, 9, 6]),
    ([6, 8], [4, 5, 9, 7]),
];
/// Linear tetrahedra to a quadratic one.
pub const PIECES: usize = 8;
/// A Gauss point's barycentric coordinate at the corner nearest to it, `(5 + 3√5)/20`, and at each other.
pub const GAUSS_SHARES: [f64; 2] = [0.585_410_196_624_968_5, 0.138_196_601_125_010_5];
/// The shares of a corner and an edge node in the mass. Row sums would make the first negative, so
/// these scale the consistent matrix's diagonal (Hinton, Rock and Zienkiewicz 1976).
const MASS_SHARES: [f64; 2] = [1.0 / 36.0, 4.0 / 27.0];

/// One element of a solid.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct QuadraticTetrahedron {
    /// Its corners are in an order of positive volume.
    pub nodes: [u32; 10],
    /// Index into [`Model::materials`](crate::Model::materials).
    pub material: u32,
}

/// The shape functions `Lᵢ (2 Lᵢ − 1)` and `4 Lᵢ Lⱼ` at barycentric coordinates.
fn shapes(at: [f64; 4]) -> [f64; 10] {
    std::array::from_fn(|node| match node.checked_sub(4).map(|edge| EDGES[edge]) {
        None => at[node] * (2.0 * at[node] - 1.0),
        Some([a, b]) => 4.0 * at[a] * at[b],
    })
}

/// Their derivatives by the last three coordinates.
fn slopes(at: [f64; 4]) -> [DVec3; 10] {
    let linear = [DVec3::NEG_ONE, DVec3::X, DVec3::Y, DVec3::Z];
    std::array::from_fn(|node| match node.checked_sub(4).map(|edge| EDGES[edge]) {
        None => linear[node] * (4.0 * at[node] - 1.0),
        Some([a, b]) => (linear[a] * at[b] + linear[b] * at[a]) * 4.0,
    })
}

/// The derivative of the position by those.
fn tangents(points: &[DVec3; 10], at: [f64; 4]) -> DMat3 {
    let slopes = slopes(at);
    let column = |k: usize| {
        (1..10)
            .map(|node| (points[node] - points[0]) * slopes[node][k])
            .sum()
    };
    DMat3::from_cols(column(0), column(1), column(2))
}

fn position(points: &[DVec3; 10], at: [f64; 4]) -> DVec3 {
    let parts = points.iter().zip(shapes(at));
    points[0]
        + parts
            .map(|(point, shape)| (point - points[0]) * shape)
            .sum::<DVec3>()
}

fn gauss_point(near: usize) -> [f64; 4] {
    std::array::from_fn(|corner| GAUSS_SHARES[usize::from(corner != near)])
}

impl QuadraticTetrahedron {
    /// An element on these nodes.
    pub fn new(nodes: [u32; 10], material: u32) -> Self {
        Self { nodes, material }
    }

    /// At each of the four Gauss points: the rest volume that it stands for, and the gradients of
    /// the last three barycentric coordinates. Point `k` is the nearest to corner `k`.
    pub fn gauss_frames(&self, rest: &[[f64; 3]]) -> [(f64, [[f64; 3]; 3]); 4] {
        let points = corners(rest, self.nodes);
        std::array::from_fn(|near| {
            let map = tangents(&points, gauss_point(near));
            (
                map.determinant() / 24.0,
                map.inverse().transpose().to_cols_array_2d(),
            )
        })
    }

    /// The same with the gradients of all shape functions.
    pub fn gauss_points(&self, rest: &[[f64; 3]]) -> [(f64, [[f64; 3]; 10]); 4] {
        let frames = self.gauss_frames(rest);
        std::array::from_fn(|near| {
            let (volume, frame) = (frames[near].0, DMat3::from_cols_array_2d(&frames[near].1));
            (
                volume,
                slopes(gauss_point(near)).map(|slope| (frame * slope).into()),
            )
        })
    }

    /// The part of the rest volume whose mass each node carries.
    pub fn nodal_volumes(&self, rest: &[[f64; 3]]) -> [f64; 10] {
        let volume: f64 = self.gauss_frames(rest).iter().map(|frame| frame.0).sum();
        std::array::from_fn(|node| volume * MASS_SHARES[usize::from(node >= 4)])
    }

    /// The weights of the nodes that give `point`, if it lies in the element or near it.
    pub fn weights(&self, rest: &[[f64; 3]], point: [f64; 3]) -> Option<[f64; 10]> {
        let (points, mut at) = (corners(rest, self.nodes), [0.25; 4]);
        for _ in 0..20 {
            let step =
                tangents(&points, at).inverse() * (DVec3::from(point) - position(&points, at));
            at = [
                at[0] - step.element_sum(),
                at[1] + step.x,
                at[2] + step.y,
                at[3] + step.z,
            ];
            if step.length() < 1e-9 {
                return at.iter().all(|&share| share > -0.5).then(|| shapes(at));
            }
        }
        None
    }
}

/// The faces that belong to one element only, facing away from it.
pub(crate) fn boundary(elements: impl Iterator<Item = [u32; 10]>) -> Vec<[u32; 6]> {
    let mut lone = BTreeMap::new();
    for face in elements.flat_map(|nodes| FACES.map(|face| face.map(|place| nodes[place]))) {
        let mut key = [face[0], face[1], face[2]];
        key.sort_unstable();
        if lone.remove(&key).is_none() {
            lone.insert(key, face);
        }
    }
    lone.into_values().collect()
}

/// The octahedron is cut along its shortest diagonal.
fn pieces(positions: &[[f64; 3]], nodes: [u32; 10]) -> [[u32; 4]; PIECES] {
    let length = |(ends, _): &([usize; 2], [usize; 4])| {
        let [a, b] = corners(positions, ends.map(|end| nodes[end]));
        a.distance_squared(b)
    };
    let ([a, b], ring) = CORES
        .into_iter()
        .min_by(|a, b| length(a).total_cmp(&length(b)))
        .unwrap_or(CORES[0]);
    std::array::from_fn(|piece| {
        let places = if piece < 4 {
            TIPS[piece]
        } else {
            [a, b, ring[piece % 4], ring[(piece + 1) % 4]]
        };
        upright(positions, places.map(|place| nodes[place]))
    })
}
