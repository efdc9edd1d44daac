//! Surfaces that pass through each other, as opposed to those that only touch.

use std::collections::{BTreeMap, BTreeSet};

use contact_detect::{Detector, PairKind, enclosures};
use contact_mesh::CollisionMesh;
use deformable_model::{BodyKind, Model};
use glam::DVec3;

use crate::error::{Error, Result};
use crate::locate::corners;
use crate::repair::EdgeTable;

/// An overlap below this share of a body's size is a touch: the rounding of a file in single precision.
pub(crate) const TOUCH: f64 = 1e-6;

/// The surfaces of some bodies at the start.
pub(crate) struct Surfaces {
    pub(crate) mesh: CollisionMesh,
    pub(crate) positions: Vec<[f64; 3]>,
    /// The number of each vertex in its own body.
    pub(crate) numbers: Vec<u32>,
    pub(crate) bodies: Vec<Outline>,
}

pub(crate) struct Outline {
    /// Whether its triangles are the outward boundary of a volume.
    pub(crate) closed: bool,
    pub(crate) size: f64,
}

/// A cell of the collision mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cell {
    Face(u32),
    Rod(u32),
}

#[derive(Default)]
pub(crate) struct Crossings {
    /// For two bodies, the lower first, the pairs of their cells that cross.
    pub(crate) cells: BTreeMap<[usize; 2], BTreeSet<[Cell; 2]>>,
    /// A body with a part inside another, and that other. Left empty if any cells touch.
    pub(crate) enclosed: BTreeSet<[usize; 2]>,
}

impl Surfaces {
    pub(crate) fn of_model(model: &Model) -> Self {
        let (surface, start) = (model.surface(), model.start_state().positions);
        let first = |vertex: u32| {
            model.bodies()[model.vertex_bodies()[vertex as usize] as usize]
                .vertices
                .start as u32
        };
        let bodies = model
            .scene()
            .bodies
            .iter()
            .zip(model.bodies())
            .map(|(body, layout)| Outline {
                closed: body.kind != BodyKind::Shell
                    && EdgeTable::new(&model.triangles()[layout.triangles.clone()]).is_closed(),
                size: layout.size,
            });
        Self {
            positions: surface
                .vertices
                .iter()
                .map(|&vertex| start[vertex as usize])
                .collect(),
            numbers: surface
                .vertices
                .iter()
                .map(|&vertex| vertex - first(vertex))
                .collect(),
            bodies: bodies.collect(),
            mesh: surface.mesh,
        }
    }

    pub(crate) fn body(&self, vertex: u32) -> usize {
        self.mesh.bodies()[vertex as usize] as usize
    }

    pub(crate) fn vertices_of(&self, body: usize) -> std::ops::Range<u32> {
        let first = |body| {
            self.mesh
                .bodies()
                .partition_point(|&own| (own as usize) < body) as u32
        };
        first(body)..first(body + 1)
    }

    pub(crate) fn corners(&self, cell: Cell) -> &[u32] {
        match cell {
            Cell::Face(face) => &self.mesh.faces()[face as usize],
            Cell::Rod(edge) => &self.mesh.edges()[edge as usize],
        }
    }

    /// How far `vertex` lies beyond `plane`, if it does more than touch.
    pub(crate) fn depth(&self, vertex: u32, plane: &deformable_model::Plane) -> Option<f64> {
        let depth = plane.d - DVec3::from(self.positions[vertex as usize]).dot(plane.normal.into());
        (depth > self.slack(vertex) && !self.mesh.obstacles()[vertex as usize]).then_some(depth)
    }

    fn slack(&self, vertex: u32) -> f64 {
        TOUCH * self.bodies[self.body(vertex)].size
    }

    /// The positions with each closed surface drawn back a little from whatever it touches.
    fn drawn_back(&self) -> Vec<[f64; 3]> {
        let (mut normals, mut depths) = (
            vec![DVec3::ZERO; self.positions.len()],
            vec![f64::MAX; self.positions.len()],
        );
        let closed = self
            .mesh
            .faces()
            .iter()
            .filter(|face| self.bodies[self.body(face[0])].closed);
        for turned in closed.flat_map(|&[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]]) {
            let ([a, b, c], vertex) = (corners(&self.positions, turned), turned[0] as usize);
            let (normal, twice_area) = (b - a).cross(c - a).normalize_and_length();
            normals[vertex] += normal * twice_area.atan2((b - a).dot(c - a));
            depths[vertex] = depths[vertex]
                .min(2.0 * self.slack(turned[0]))
                .min(twice_area / b.distance(c) / 100.0);
        }
        let moves = normals
            .into_iter()
            .zip(depths)
            .map(|(normal, depth)| normal.normalize_or_zero() * depth);
        self.positions
            .iter()
            .zip(moves)
            .map(|(&point, back)| (DVec3::from(point) - back).into())
            .collect()
    }

    /// Whether the ends of `edge` lie clearly on either side of the plane of `face`.
    fn straddles(&self, positions: &[[f64; 3]], face: [u32; 3], edge: [u32; 2]) -> bool {
        let [a, b, c] = corners(positions, face);
        let normal = (b - a).cross(c - a).normalize_or_zero();
        let [p, q] = corners(positions, edge).map(|end| normal.dot(end - a));
        let slack = self.slack(face[0]).min(self.slack(edge[0]));
        p.min(q) < -slack && p.max(q) > slack
    }

    pub(crate) fn crossings(&self) -> Result<Crossings> {
        let (mesh, positions) = (&self.mesh, self.drawn_back());
        let touching = Detector::default()
            .intersections(mesh, &positions)
            .map_err(Error::input)?;
        let mut found = Crossings::default();
        for [face, edge] in touching
            .iter()
            .filter(|pair| pair.kind == PairKind::FaceEdge)
            .map(|pair| pair.cells)
        {
            let (corners, ends) = (mesh.faces()[face as usize], mesh.edges()[edge as usize]);
            let bodies = [self.body(corners[0]), self.body(ends[0])];
            // An open surface has no side to draw back to, so it may lie in the plane of another, or end on it.
            if !bodies.iter().all(|&body| self.bodies[body].closed)
                && !self.straddles(&positions, corners, ends)
            {
                continue;
            }
            let faces = mesh.faces_on_edge(edge);
            for other in faces
                .iter()
                .copied()
                .map(Cell::Face)
                .chain(faces.is_empty().then_some(Cell::Rod(edge)))
            {
                let mut pair = [(bodies[0], Cell::Face(face)), (bodies[1], other)];
                pair.sort_unstable();
                found
                    .cells
                    .entry(pair.map(|side| side.0))
                    .or_default()
                    .insert(pair.map(|side| side.1));
            }
        }
        if touching.is_empty() {
            let parts = enclosures(mesh, &positions).map_err(Error::input)?;
            found.enclosed = parts
                .iter()
                .map(|part| [part.inner, part.outer].map(|vertex| self.body(vertex)))
                .collect();
        }
        Ok(found)
    }
}
