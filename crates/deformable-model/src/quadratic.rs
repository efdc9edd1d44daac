//! Quadratic tetrahedra, of ten nodes: the corners, then the middles of [`EDGES`].
//!
//! A body's mesh holds each as eight linear tetrahedra. They give its surface, so that contact, pins
//! and outputs need not know the order.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DMat3, DVec3};

use crate::error::{Problem, in_range};
use crate::kind::BodyKind;
use crate::mesh::{Mesh, corners, upright};
use crate::scene::Body;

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
pub(crate) const PIECES: usize = 8;
/// The shares of a corner and an edge node in the mass. Row sums would make the first negative, so
/// these scale the consistent matrix's diagonal (Hinton, Rock and Zienkiewicz 1976).
pub(crate) const MASS_SHARES: [f64; 2] = [1.0 / 36.0, 4.0 / 27.0];

/// One element of a solid.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct QuadraticTetrahedron {
    /// Its corners are in an order of positive volume.
    pub nodes: [u32; 10],
    /// Index into [`Model::materials`](crate::Model::materials).
    pub material: u32,
}

impl QuadraticTetrahedron {
    /// At each of the four Gauss points: the rest volume that it stands for, and the gradients of the
    /// shape functions `Lᵢ (2 Lᵢ − 1)` and `4 Lᵢ Lⱼ`. Point `k` is the nearest to corner `k`.
    pub fn gauss_points(&self, rest: &[[f64; 3]]) -> [(f64, [[f64; 3]; 10]); 4] {
        let (far, points) = ((5.0 - 5_f64.sqrt()) / 20.0, corners(rest, self.nodes));
        let slopes = [DVec3::NEG_ONE, DVec3::X, DVec3::Y, DVec3::Z];
        std::array::from_fn(|near| {
            let share = |corner: usize| if corner == near { 1.0 - 3.0 * far } else { far };
            let local: [DVec3; 10] =
                std::array::from_fn(|node| match node.checked_sub(4).map(|edge| EDGES[edge]) {
                    None => slopes[node] * (4.0 * share(node) - 1.0),
                    Some([a, b]) => (slopes[a] * share(b) + slopes[b] * share(a)) * 4.0,
                });
            let column = |k: usize| {
                (0..10)
                    .map(|node| (points[node] - points[0]) * local[node][k])
                    .sum()
            };
            let map = DMat3::from_cols(column(0), column(1), column(2));
            let inverse = map.inverse().transpose();
            (
                map.determinant() / 24.0,
                local.map(|slope| (inverse * slope).into()),
            )
        })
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

impl Body {
    /// The nodes of a solid's quadratic tetrahedra; none if it is linear.
    pub fn quadratic_elements(&self) -> &[[u32; 10]] {
        &self.quadratic
    }

    /// Makes a solid's tetrahedra quadratic. The nodes on their edges follow the given vertices, and
    /// join the pins and loads that hold a whole element, or a whole edge of the surface.
    ///
    /// # Errors
    /// Fails unless this is a linear solid of physical constants, with a valid mesh.
    pub fn make_quadratic(&mut self) -> Result<(), Problem> {
        self.mesh.validate()?;
        let count = self.mesh.positions.len();
        if self.kind != BodyKind::Solid
            || self.xpbd_material.is_some()
            || !self.quadratic.is_empty()
        {
            return Err(Problem::Invalid(
                "only a linear solid with a density can be made quadratic".into(),
            ));
        }
        if self
            .start
            .as_ref()
            .is_some_and(|start| start.len() != count)
        {
            return Err(Problem::Invalid(
                "it does not start with the vertices of its mesh".into(),
            ));
        }
        self.parts
            .iter()
            .try_for_each(|part| in_range("element", &part.elements, self.mesh.tetrahedra.len()))?;

        let (mut numbers, mut ends) = (BTreeMap::new(), Vec::new());
        for &cell in &self.mesh.tetrahedra {
            let cell = upright(&self.mesh.positions, cell);
            let middles = EDGES.map(|[a, b]| {
                let edge = [cell[a].min(cell[b]), cell[a].max(cell[b])];
                *numbers.entry(edge).or_insert_with(|| {
                    ends.push(edge);
                    (count + ends.len() - 1) as u32
                })
            });
            self.quadratic.push(std::array::from_fn(|node| {
                if node < 4 {
                    cell[node]
                } else {
                    middles[node - 4]
                }
            }));
        }
        for points in [&mut self.mesh.positions]
            .into_iter()
            .chain(&mut self.start)
        {
            for &edge in &ends {
                let [a, b] = corners(points, edge);
                points.push(a.midpoint(b).into());
            }
        }
        self.mesh.tetrahedra = self
            .quadratic
            .iter()
            .flat_map(|&nodes| pieces(&self.mesh, nodes))
            .collect();
        for part in &mut self.parts {
            let count = PIECES as u32;
            part.elements = part
                .elements
                .iter()
                .flat_map(|&element| count * element..count * (element + 1))
                .collect();
        }

        let surface = boundary(self.quadratic.iter().copied());
        let regions = self.pins.iter_mut().map(|pin| &mut pin.vertices);
        for region in regions.chain(self.loads.iter_mut().map(|load| &mut load.vertices)) {
            let given: BTreeSet<u32> = region.iter().copied().collect();
            let holds = |vertices: &[u32]| vertices.iter().all(|vertex| given.contains(vertex));
            let outer = surface
                .iter()
                .flat_map(|face| &face[3..])
                .filter(|&&node| holds(&ends[node as usize - count]));
            let inner = self
                .quadratic
                .iter()
                .filter(|nodes| holds(&nodes[..4]))
                .flat_map(|nodes| &nodes[4..]);
            region.extend(outer.chain(inner).collect::<BTreeSet<_>>());
        }
        Ok(())
    }
}

/// The octahedron is cut along its shortest diagonal.
fn pieces(mesh: &Mesh, nodes: [u32; 10]) -> [[u32; 4]; PIECES] {
    let length = |(ends, _): &([usize; 2], [usize; 4])| {
        let [a, b] = mesh.corners(ends.map(|end| nodes[end]));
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
        upright(&mesh.positions, places.map(|place| nodes[place]))
    })
}
