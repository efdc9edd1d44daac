//! The separate solids that a closed surface encloses.
//!
//! Each is filled alone, since a narrow gap between two would need very fine cells on both sides.

use std::collections::BTreeMap;

use glam::DVec3;

use crate::mesh::{Mesh, components};
use crate::search::height_over;
use crate::surface::Surface;

/// One solid's outer wall with the walls of its cavities.
pub(crate) struct Part {
    /// For each vertex of `mesh`, its number in the whole surface; in rising order.
    vertices: Vec<u32>,
    pub(crate) mesh: Mesh,
    /// How many of the vertices were given.
    pub(crate) given: usize,
}

struct Wall {
    triangles: Vec<[u32; 3]>,
    bounds: [DVec3; 2],
}

pub(crate) fn within([min, max]: [DVec3; 2], point: DVec3) -> bool {
    point.cmpge(min).all() && point.cmple(max).all()
}

impl Wall {
    fn surrounds(&self, surface: &Surface, point: DVec3) -> bool {
        let heights = self
            .triangles
            .iter()
            .filter_map(|&triangle| height_over(surface.corners(triangle), point.truncate()));
        within(self.bounds, point) && heights.filter(|&height| height > point.z).count() % 2 == 1
    }
}

fn walls(surface: &Surface) -> Vec<Wall> {
    let links = surface
        .triangles
        .iter()
        .flat_map(|&[a, b, c]| [[a, b], [a, c]]);
    let (wall_of, mut walls) = (components(surface.points.len(), links), BTreeMap::new());
    for &triangle in &surface.triangles {
        let [a, b, c] = surface.corners(triangle);
        let wall = walls.entry(wall_of[triangle[0] as usize]).or_insert(Wall {
            triangles: Vec::new(),
            bounds: [a; 2],
        });
        wall.triangles.push(triangle);
        wall.bounds = [
            wall.bounds[0].min(a).min(b).min(c),
            wall.bounds[1].max(a).max(b).max(c),
        ];
    }
    walls.into_values().collect()
}

/// `surface` must be closed and free of crossings. Its first `given` vertices must stay.
pub(crate) fn of(surface: &Surface, given: usize) -> Vec<Part> {
    let walls = walls(surface);
    let around = |inner: usize| -> Vec<usize> {
        let point = surface.corners(walls[inner].triangles[0])[0];
        (0..walls.len())
            .filter(|&outer| outer != inner && walls[outer].surrounds(surface, point))
            .collect()
    };
    let nesting: Vec<_> = (0..walls.len()).map(around).collect();
    let mut solids = BTreeMap::<_, Vec<[u32; 3]>>::new();
    for (index, around) in nesting.iter().enumerate() {
        let innermost = around.iter().max_by_key(|&&outer| nesting[outer].len());
        let skin = *innermost
            .filter(|_| around.len() % 2 == 1)
            .unwrap_or(&index);
        solids
            .entry(skin)
            .or_default()
            .extend(&walls[index].triangles);
    }
    solids
        .values()
        .map(|triangles| Part::new(surface, triangles, given))
        .collect()
}

impl Part {
    fn new(surface: &Surface, triangles: &[[u32; 3]], given: usize) -> Self {
        let mut vertices = triangles.as_flattened().to_vec();
        vertices.sort_unstable();
        vertices.dedup();
        let local = |vertex: u32| vertices.partition_point(|&other| other < vertex) as u32;
        let positions = vertices
            .iter()
            .map(|&vertex| surface.points[vertex as usize].into());
        Self {
            mesh: Mesh::surface(
                positions.collect(),
                triangles
                    .iter()
                    .map(|triangle| triangle.map(local))
                    .collect(),
            ),
            given: local(given as u32) as usize,
            vertices,
        }
    }

    /// How many of its vertices are among the first `count` of the whole surface.
    pub(crate) fn count_below(&self, count: usize) -> usize {
        self.vertices
            .partition_point(|&vertex| (vertex as usize) < count)
    }

    /// Adds this part's solid to `whole`, which starts with all the given vertices.
    pub(crate) fn add(&self, solid: &Mesh, whole: &mut Mesh) {
        let shift = (whole.positions.len() - self.given) as u32;
        let number = |vertex: u32| {
            self.vertices[..self.given]
                .get(vertex as usize)
                .copied()
                .unwrap_or(vertex + shift)
        };
        whole.positions.extend(&solid.positions[self.given..]);
        whole
            .tetrahedra
            .extend(solid.tetrahedra.iter().map(|cell| cell.map(number)));
        whole
            .triangles
            .extend(solid.triangles.iter().map(|cell| cell.map(number)));
    }
}
