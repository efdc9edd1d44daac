//! Makes a solid quadratic, curved or finer.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec3;

use super::{EDGES, PIECES, boundary, gauss_point, pieces, position, tangents};
use crate::error::{Problem, in_range};
use crate::kind::BodyKind;
use crate::mesh::{area_vector, corners, upright};
use crate::scene::Body;

/// No part of a curved element may have less than this share of the volume that it has when straight.
const LEAST_VOLUME: f64 = 0.2;
/// Nodes that leave it less go halfway back so often, and then the whole way.
const HALVINGS: u32 = 4;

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
        self.check_linear()?;
        self.add_edge_nodes();
        Ok(())
    }

    /// Makes a solid quadratic whose tetrahedra are the pieces of these `elements`, eight to each.
    /// Returns how many nodes were drawn towards the straight edge, to keep an element from folding.
    ///
    /// # Errors
    /// As [`Self::make_quadratic`], and if the numbers do not fit the mesh.
    pub fn join_pieces(&mut self, mut elements: Vec<[u32; 10]>) -> Result<usize, Problem> {
        self.check_linear()?;
        in_range("node", elements.as_flattened(), self.mesh.positions.len())?;
        if PIECES * elements.len() != self.mesh.tetrahedra.len() {
            return Err(Problem::Invalid(
                "each element must stand for eight tetrahedra".into(),
            ));
        }
        let mut straight = self.mesh.positions.clone();
        for nodes in &mut elements {
            let [a, b, c, d, ..] = *nodes;
            if upright(&straight, [a, b, c, d]) != [a, b, c, d] {
                self.reoriented += 1;
                *nodes = [0, 2, 1, 3, 6, 5, 4, 7, 9, 8].map(|place| nodes[place]);
            }
            for (&middle, ends) in nodes[4..].iter().zip(EDGES) {
                let [a, b] = self.mesh.corners(ends.map(|end| nodes[end]));
                straight[middle as usize] = a.midpoint(b).into();
            }
        }
        self.mesh.tetrahedra = elements
            .iter()
            .flat_map(|&nodes| pieces(&straight, nodes))
            .collect();
        for part in &mut self.parts {
            part.elements.sort_unstable();
            let runs = part
                .elements
                .chunk_by(|a, b| a / PIECES as u32 == b / PIECES as u32);
            let chosen = runs.filter(|run| 2 * run.len() >= PIECES);
            part.elements = chosen
                .flat_map(|run| pieces_of(run[0] / PIECES as u32))
                .collect();
        }
        (self.quadratic, self.edge_nodes) = (elements, 0);
        Ok(self.unfold(&straight))
    }

    /// Cuts each of a solid's tetrahedra into eight of the same order. Curved edges stay so, and pins
    /// and loads grow as in [`Self::make_quadratic`].
    ///
    /// # Errors
    /// Fails unless this is a solid with a valid mesh.
    pub fn refine(&mut self) -> Result<(), Problem> {
        self.check_solid()?;
        let parents = std::mem::take(&mut self.quadratic);
        self.add_edge_nodes();
        if parents.is_empty() {
            (self.quadratic, self.edge_nodes) = Default::default();
            return Ok(());
        }
        let straight = self.mesh.positions.clone();
        for points in [&mut self.mesh.positions]
            .into_iter()
            .chain(&mut self.start)
        {
            for (&parent, children) in parents.iter().zip(self.quadratic.chunks(PIECES)) {
                let around = corners(points, parent);
                let coordinates = |node: u32| {
                    let place = parent.iter().position(|&own| own == node).unwrap_or(0);
                    place.checked_sub(4).map_or([place; 2], |edge| EDGES[edge])
                };
                for child in children {
                    for (&middle, ends) in child[4..].iter().zip(EDGES) {
                        let mut at = [0.0; 4];
                        let ends = ends.map(|end| coordinates(child[end]));
                        ends.as_flattened()
                            .iter()
                            .for_each(|&corner| at[corner] += 0.25);
                        points[middle as usize] = position(&around, at).into();
                    }
                }
            }
        }
        self.unfold(&straight);
        Ok(())
    }

    /// Moves each node on a quadratic solid's surface to `onto(its place, its outward normal)`, as
    /// far as that folds no element.
    pub fn curve(&mut self, onto: impl Fn([f64; 3], [f64; 3]) -> [f64; 3]) {
        let straight = self.mesh.positions.clone();
        let mut normals = BTreeMap::new();
        for face in boundary(self.quadratic.iter().copied()) {
            let points = corners(&straight, [face[0], face[1], face[2]]);
            let normal = area_vector(points).normalize_or_zero();
            for (place, node) in face.into_iter().enumerate() {
                let side = |step: usize| points[(place + step) % 3] - points[place % 3];
                let angle = if place < 3 {
                    side(1).angle_between(side(2))
                } else {
                    1.0
                };
                *normals.entry(node as usize).or_insert(DVec3::ZERO) += normal * angle;
            }
        }
        for (node, normal) in normals {
            self.mesh.positions[node] = onto(straight[node], normal.normalize_or_zero().into());
        }
        self.unfold(&straight);
    }

    fn check_solid(&self) -> Result<(), Problem> {
        self.mesh.validate()?;
        let count = self.mesh.positions.len();
        if self.kind != BodyKind::Solid {
            return Err(Problem::Invalid("it is not a solid".into()));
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
        let elements = self.mesh.tetrahedra.len();
        (self.parts.iter()).try_for_each(|part| in_range("element", &part.elements, elements))
    }

    fn check_linear(&self) -> Result<(), Problem> {
        self.check_solid()?;
        if self.xpbd_material.is_some_and(|material| {
            !material.is_continuum() || material.solver_mode != crate::SolverMode::Xpbd
        }) {
            return Err(Problem::Invalid(
                "quadratic tetrahedra need a modulus, and do not take solver_mode = \"pbd\"".into(),
            ));
        }
        if !self.quadratic.is_empty() {
            return Err(Problem::Invalid("it is quadratic already".into()));
        }
        Ok(())
    }

    fn add_edge_nodes(&mut self) {
        let count = self.mesh.positions.len();
        let (mut numbers, mut ends) = (BTreeMap::new(), Vec::new());
        for &given in &self.mesh.tetrahedra {
            let cell = upright(&self.mesh.positions, given);
            self.reoriented += usize::from(cell != given);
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
        self.edge_nodes = ends.len();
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
            .flat_map(|&nodes| pieces(&self.mesh.positions, nodes))
            .collect();
        for part in &mut self.parts {
            part.elements = part.elements.iter().copied().flat_map(pieces_of).collect();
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
    }

    /// Draws the nodes of elements that fold, or nearly do, towards `straight`. Returns how many.
    fn unfold(&mut self, straight: &[[f64; 3]]) -> usize {
        let volumes =
            |positions: &[[f64; 3]], nodes: [u32; 10], pieces: &[[u32; 4]]| -> [f64; PIECES + 4] {
                std::array::from_fn(|part| {
                    match pieces.get(part).map(|&piece| corners(positions, piece)) {
                        Some([a, b, c, d]) => area_vector([a, b, c]).dot(d - a),
                        None => tangents(&corners(positions, nodes), gauss_point(part - PIECES))
                            .determinant(),
                    }
                })
            };
        let (points, mut moved) = (&mut self.mesh.positions, BTreeSet::new());
        for round in 0.. {
            let elements = self
                .quadratic
                .iter()
                .zip(self.mesh.tetrahedra.chunks(PIECES));
            let folded = elements.filter(|&(&nodes, pieces)| {
                let [now, usual] =
                    [points, straight].map(|positions| volumes(positions, nodes, pieces));
                now.iter()
                    .zip(usual)
                    .any(|(&now, usual)| now < LEAST_VOLUME * usual)
            });
            let nodes = folded.flat_map(|(nodes, _)| nodes.map(|node| node as usize));
            let nodes: BTreeSet<_> = nodes
                .filter(|&node| points[node] != straight[node])
                .collect();
            if nodes.is_empty() {
                break;
            }
            for &node in &nodes {
                let halfway = DVec3::from(points[node]).midpoint(straight[node].into());
                points[node] = if round < HALVINGS {
                    halfway.into()
                } else {
                    straight[node]
                };
            }
            moved.extend(nodes);
        }
        moved.len()
    }
}

fn pieces_of(element: u32) -> std::ops::Range<u32> {
    PIECES as u32 * element..PIECES as u32 * (element + 1)
}
