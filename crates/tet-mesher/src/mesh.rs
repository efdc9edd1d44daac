//! What the mesher makes.

use glam::DVec3;

use crate::error::MeshError;

/// Vertices and the cells that join them.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// In metres.
    pub positions: Vec<[f64; 3]>,
    /// Corners, in an order of positive volume.
    pub tetrahedra: Vec<[u32; 4]>,
    /// Corners. Those that bound tetrahedra are counter-clockwise from outside.
    pub triangles: Vec<[u32; 3]>,
    /// End points.
    pub segments: Vec<[u32; 2]>,
}

impl Mesh {
    pub(crate) fn surface(positions: Vec<[f64; 3]>, triangles: Vec<[u32; 3]>) -> Self {
        Self {
            positions,
            triangles,
            ..Self::default()
        }
    }

    /// A copy of the caller's surface, if its numbers are valid.
    pub(crate) fn given(positions: &[[f64; 3]], triangles: &[[u32; 3]]) -> Result<Self, MeshError> {
        if let Some(vertex) = positions.iter().position(|&p| !DVec3::from(p).is_finite()) {
            return Err(MeshError::NotFinite { vertex });
        }
        let count = positions.len();
        match triangles
            .as_flattened()
            .iter()
            .find(|&&v| v as usize >= count)
        {
            Some(&vertex) => Err(MeshError::NoSuchVertex { vertex, count }),
            None => Ok(Self::surface(positions.to_vec(), triangles.to_vec())),
        }
    }

    pub(crate) fn corners<const N: usize>(&self, cell: [u32; N]) -> [DVec3; N] {
        cell.map(|vertex| self.positions[vertex as usize].into())
    }
}

/// A place on the surface that was given.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SurfacePoint {
    /// An index into its triangles.
    pub triangle: u32,
    /// Of that triangle's corners. On an edge, the third corner's is exactly 0.
    pub weights: [f64; 3],
}

/// A mesh made from a surface, and how the two relate.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Remeshed {
    /// The given vertices come first, in their order and place. Generated ones follow.
    pub mesh: Mesh,
    /// The spacing used, in metres.
    pub spacing: f64,
    /// For each generated vertex, where it lies on the given surface; `None` inside.
    pub sources: Vec<Option<SurfacePoint>>,
    /// For each triangle, the given one it is a part of. Empty after a fill with tetrahedra.
    pub origins: Vec<u32>,
    /// The lowest `6√2 · volume / (root mean square edge)³` of any tetrahedron, if there are some:
    /// 1 is regular and 0 flat. Thin triangles or sharp tips in the given surface limit it.
    pub worst_quality: Option<f64>,
}

impl Remeshed {
    pub(crate) fn solid(
        mesh: Mesh,
        spacing: f64,
        sources: Vec<Option<SurfacePoint>>,
        worst_quality: f64,
    ) -> Self {
        Self {
            mesh,
            spacing,
            sources,
            origins: Vec::new(),
            worst_quality: Some(worst_quality),
        }
    }
}

/// In rising order.
pub(crate) type Edge = [u32; 2];

pub(crate) fn edges([a, b, c]: [u32; 3]) -> [Edge; 3] {
    [[a, b], [b, c], [c, a]].map(|[from, to]| [from.min(to), from.max(to)])
}

pub(crate) fn corners<const N: usize>(points: &[DVec3], cell: [u32; N]) -> [DVec3; N] {
    cell.map(|vertex| points[vertex as usize])
}

/// The lowest and the highest corner of the box round some points.
pub(crate) fn bounds(points: impl IntoIterator<Item = DVec3>) -> [DVec3; 2] {
    let grow = |[min, max]: [DVec3; 2], point| [min.min(point), max.max(point)];
    points
        .into_iter()
        .fold([DVec3::INFINITY, DVec3::NEG_INFINITY], grow)
}

/// Normal to the triangle, and as long as its area.
pub(crate) fn area_vector([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a) / 2.0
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
