//! Vertices and the cells that join them.

use glam::DVec3;

use crate::error::{Problem, finite, in_range};

/// The geometry of one body. Its kind decides which cells count: tetrahedra for a solid, triangles
/// for a shell or a rigid body, segments for a rod, and triangles and segments for an obstacle.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// In metres.
    pub positions: Vec<[f64; 3]>,
    /// Corners, as indices into `positions`.
    pub tetrahedra: Vec<[u32; 4]>,
    /// Corners, counter-clockwise from outside.
    pub triangles: Vec<[u32; 3]>,
    /// End points.
    pub segments: Vec<[u32; 2]>,
}

impl Mesh {
    /// Vertices and no cells yet.
    pub fn points(positions: Vec<[f64; 3]>) -> Self {
        Self {
            positions,
            ..Self::default()
        }
    }

    /// A volume mesh.
    pub fn volume(positions: Vec<[f64; 3]>, tetrahedra: Vec<[u32; 4]>) -> Self {
        Self {
            tetrahedra,
            ..Self::points(positions)
        }
    }

    /// A triangle mesh.
    pub fn surface(positions: Vec<[f64; 3]>, triangles: Vec<[u32; 3]>) -> Self {
        Self {
            triangles,
            ..Self::points(positions)
        }
    }

    /// A set of polylines.
    pub fn curve(positions: Vec<[f64; 3]>, segments: Vec<[u32; 2]>) -> Self {
        Self {
            segments,
            ..Self::points(positions)
        }
    }

    /// The mesh moved by `offset`.
    #[must_use]
    pub fn translated(mut self, offset: [f64; 3]) -> Self {
        for point in &mut self.positions {
            *point = (DVec3::from(*point) + DVec3::from(offset)).into();
        }
        self
    }

    /// The vertices in a closed box, allowing for the rounding of their placement.
    pub fn vertices_in_box(&self, min: [f64; 3], max: [f64; 3]) -> Vec<u32> {
        let reach = self
            .positions
            .as_flattened()
            .iter()
            .fold(0.0, |most, x| x.abs().max(most));
        let slack = 16.0 * f64::EPSILON * reach;
        let inside =
            |p: &[f64; 3]| (0..3).all(|k| p[k] >= min[k] - slack && p[k] <= max[k] + slack);
        (0..)
            .zip(&self.positions)
            .filter(|(_, p)| inside(p))
            .map(|(index, _)| index)
            .collect()
    }

    /// The faces that belong to one tetrahedron only, facing away from it, or the mesh's own
    /// triangles if it has no tetrahedra.
    pub fn boundary(&self) -> Vec<[u32; 3]> {
        if self.tetrahedra.is_empty() {
            return self.triangles.clone();
        }
        let faces = self.faces_by_corners();
        let lone = faces
            .chunk_by(|a, b| a.corners == b.corners)
            .filter(|run| run.len() == 1);
        lone.map(|run| run[0].outward).collect()
    }

    /// The vertices of the innermost closed wall around `point`.
    ///
    /// # Errors
    /// Fails if no closed part of the surface encloses the point, or if it lies in the material.
    pub fn cavity_wall(&self, point: [f64; 3]) -> Result<Vec<u32>, Problem> {
        self.validate()?;
        let point = DVec3::from(point);
        let relative = |triangle: &[u32; 3]| self.corners(*triangle).map(|corner| corner - point);
        let innermost = connected_parts(self.boundary(), self.positions.len())
            .into_iter()
            .filter_map(|wall| {
                let turns = winding_number(wall.iter().map(relative));
                let volume = wall.iter().map(relative).map(|[a, b, c]| a.dot(b.cross(c)));
                let closed = (turns.abs() - 1.0).abs() < 1e-6;
                closed.then_some((volume.sum::<f64>(), wall))
            })
            .min_by(|a, b| a.0.abs().total_cmp(&b.0.abs()))
            // The wall of a solid's cavity faces inwards.
            .filter(|(volume, _)| self.tetrahedra.is_empty() || *volume < 0.0);
        let (_, wall) = innermost.ok_or(Problem::EmptyRegion {
            name: "closed cavity",
        })?;
        let mut vertices = wall.into_flattened();
        vertices.sort_unstable();
        vertices.dedup();
        Ok(vertices)
    }

    pub(crate) fn corners<const N: usize>(&self, cell: [u32; N]) -> [DVec3; N] {
        corners(&self.positions, cell)
    }

    pub(crate) fn validate(&self) -> Result<(), Problem> {
        if let Some(vertex) = self.positions.iter().position(|p| finite("", p).is_err()) {
            return Err(Problem::Invalid(format!("vertex {vertex} is not finite")));
        }
        let count = self.positions.len();
        in_range("vertex", self.tetrahedra.as_flattened(), count)?;
        in_range("vertex", self.triangles.as_flattened(), count)?;
        in_range("vertex", self.segments.as_flattened(), count)
    }

    /// Every face of every tetrahedron, sorted so that shared faces are neighbours.
    pub(crate) fn faces_by_corners(&self) -> Vec<Face> {
        let mut faces = Vec::with_capacity(4 * self.tetrahedra.len());
        for (tetrahedron, &cell) in (0..).zip(&self.tetrahedra) {
            let [a, b, c, d] = upright(&self.positions, cell);
            for outward in [[a, c, b], [a, b, d], [b, c, d], [a, d, c]] {
                let mut corners = outward;
                corners.sort_unstable();
                faces.push(Face {
                    corners,
                    outward,
                    tetrahedron,
                });
            }
        }
        faces.sort_unstable();
        faces
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Face {
    /// In rising order.
    pub(crate) corners: [u32; 3],
    pub(crate) tetrahedron: u32,
    pub(crate) outward: [u32; 3],
}

pub(crate) fn corners<const N: usize>(positions: &[[f64; 3]], cell: [u32; N]) -> [DVec3; N] {
    cell.map(|vertex| positions[vertex as usize].into())
}

/// Normal to the triangle, and as long as its area.
pub(crate) fn area_vector([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a) / 2.0
}

/// `cell` with its corners in an order of positive volume.
pub(crate) fn upright(positions: &[[f64; 3]], cell: [u32; 4]) -> [u32; 4] {
    let [a, b, c, d] = corners(positions, cell);
    if area_vector([a, b, c]).dot(d - a) < 0.0 {
        return [cell[0], cell[2], cell[1], cell[3]];
    }
    cell
}

/// Turns of a surface around the origin (Van Oosterom and Strackee 1983).
pub(crate) fn winding_number(triangles: impl Iterator<Item = [DVec3; 3]>) -> f64 {
    let half_angles = triangles.map(|corners| {
        let [a, b, c] = corners.map(DVec3::normalize_or_zero);
        a.dot(b.cross(c))
            .atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
    });
    half_angles.sum::<f64>() / std::f64::consts::TAU
}

/// For each vertex, the lowest vertex that `links` join it to.
pub(crate) fn components(count: usize, links: impl Iterator<Item = [u32; 2]>) -> Vec<u32> {
    let mut parent: Vec<u32> = (0..count as u32).collect();
    for link in links {
        let [a, b] = link.map(|mut vertex| {
            while parent[vertex as usize] != vertex {
                parent[vertex as usize] = parent[parent[vertex as usize] as usize];
                vertex = parent[vertex as usize];
            }
            vertex
        });
        parent[a.max(b) as usize] = a.min(b);
    }
    for vertex in 0..count {
        parent[vertex] = parent[parent[vertex] as usize];
    }
    parent
}

fn connected_parts(mut triangles: Vec<[u32; 3]>, vertex_count: usize) -> Vec<Vec<[u32; 3]>> {
    let part = components(
        vertex_count,
        triangles.iter().flat_map(|&[a, b, c]| [[a, b], [a, c]]),
    );
    let part_of = |triangle: &[u32; 3]| part[triangle[0] as usize];
    triangles.sort_by_key(part_of);
    triangles
        .chunk_by(|a, b| part_of(a) == part_of(b))
        .map(<[_]>::to_vec)
        .collect()
}
