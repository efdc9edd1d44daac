//! Weighted Delaunay tetrahedra, one point at a time (Bowyer 1981, Watson 1981).
//!
//! Only the signs of volumes are exact. That keeps the mesh valid, and the weights keep the test
//! of spheres away from ties.

use contact_math::predicates::orient_3d;
use glam::DVec3;

use crate::error::{MeshError, pinched};
use crate::surface::scatter;
use crate::tetrahedra::{NONE, Tetrahedra, Wall};

#[derive(Default)]
pub(crate) struct Delaunay {
    pub(crate) mesh: Tetrahedra,
    weights: Vec<f64>,
    /// Whether the cells at a vertex have changed since this was last reset.
    pub(crate) touched: Vec<bool>,
    bounds: [DVec3; 2],
    /// The vertex inserted last.
    pub(crate) recent: u32,
    cavity: Vec<u32>,
    walls: Vec<Wall>,
}

impl Delaunay {
    /// Numbers a point, without inserting it.
    pub(crate) fn add_point(&mut self, point: DVec3, weight: f64) -> u32 {
        self.weights.push(weight);
        self.touched.push(true);
        self.mesh.add_point(point)
    }

    /// Starts with one cell that encloses `bounds` with room to spare, and returns a corner of it.
    pub(crate) fn enclose(&mut self, bounds @ [min, max]: [DVec3; 2]) -> u32 {
        let signs = [
            [1.0, 1.0, 1.0],
            [-1.0, 1.0, -1.0],
            [1.0, -1.0, -1.0],
            [-1.0, -1.0, 1.0],
        ];
        let corners = signs.map(|sign| {
            self.add_point(
                min.midpoint(max) + DVec3::from(sign) * 20.0 * min.distance(max),
                0.0,
            )
        });
        self.mesh.add_cell(corners);
        (self.bounds, self.recent) = (bounds, corners[0]);
        corners[0]
    }

    /// In random rounds of growing size, each along a space-filling curve (Amenta, Choi and Rote
    /// 2003), so that cavities are small and walks short.
    pub(crate) fn insert_all(&mut self, mut vertices: Vec<u32>) -> Result<(), MeshError> {
        let [min, max] = self.bounds;
        vertices.sort_by_cached_key(|&vertex| {
            let cell = ((self.mesh.points[vertex as usize] - min) / (max - min).max_element()
                * 1023.0)
                .to_array()
                .map(|part| part as u32);
            let morton = (0..30).fold(0, |code, bit| {
                code | (cell[bit % 3] >> (bit / 3) & 1) << bit
            });
            ((scatter(!vertex as usize).log2() / 3.0) as i32, morton)
        });
        vertices
            .into_iter()
            .try_for_each(|vertex| self.insert(vertex))
    }

    pub(crate) fn insert(&mut self, vertex: u32) -> Result<(), MeshError> {
        let point = self.mesh.points[vertex as usize];
        let start = self
            .locate(point)
            .filter(|&cell| !self.mesh.corners(cell).contains(&point));
        // If the spheres would swallow a vertex, the point merely splits the cells that it is in.
        if !start
            .is_some_and(|start| self.dig(vertex, start, true) || self.dig(vertex, start, false))
        {
            return Err(pinched(point));
        }
        self.mesh.replace(&self.cavity, &self.walls, vertex);
        self.walls
            .iter()
            .flat_map(|wall| wall.corners)
            .for_each(|corner| self.touched[corner as usize] = true);
        self.recent = vertex;
        Ok(())
    }

    fn height(&self, wall: &Wall, point: DVec3) -> f64 {
        let [a, b, c] = self.mesh.place(wall.corners);
        orient_3d(a, b, c, point)
    }

    fn locate(&self, point: DVec3) -> Option<u32> {
        let mut cell = self.mesh.at_vertex[self.recent as usize];
        for step in 0..4 * self.mesh.cells.len() + 100 {
            let (walls, first) = (self.mesh.walls(cell), (4.0 * scatter(step)) as usize);
            let mut turned = (first..first + 4).map(|face| &walls[face % 4]);
            match turned.find(|wall| self.height(wall, point) < 0.0) {
                Some(wall) if wall.outside == NONE => break,
                Some(wall) => cell = wall.outside,
                None => return Some(cell),
            }
        }
        None
    }

    /// Gathers the cells that give way to `vertex`, and returns whether it can take their place.
    fn dig(&mut self, vertex: u32, start: u32, by_spheres: bool) -> bool {
        let point = self.mesh.points[vertex as usize];
        self.mesh.unmark_all();
        self.mesh.mark(start);
        self.cavity.clear();
        self.cavity.push(start);
        self.walls.clear();
        let mut next = 0;
        while let Some(&cell) = self.cavity.get(next) {
            for wall in self.mesh.walls(cell) {
                if self.mesh.is_marked(wall.outside) {
                    continue;
                }
                let conflicts =
                    by_spheres && wall.outside != NONE && self.in_sphere(wall.outside, vertex);
                if !conflicts && self.height(&wall, point) > 0.0 {
                    self.walls.push(wall);
                } else if self.mesh.mark(wall.outside) {
                    self.cavity.push(wall.outside);
                } else {
                    return false;
                }
            }
            next += 1;
        }
        self.walls.retain(|wall| !self.mesh.is_marked(wall.outside));
        self.mesh
            .can_replace(&self.cavity, &self.walls, vertex, usize::MAX)
    }

    /// Whether, with each point lifted to `|p|² − weight`, the cell passes over the vertex.
    fn in_sphere(&self, cell: u32, vertex: u32) -> bool {
        let (corners, point) = (
            self.mesh.cells[cell as usize],
            self.mesh.points[vertex as usize],
        );
        let lifted = |corner: usize| {
            let offset = self.mesh.points[corners[corner] as usize] - point;
            (
                offset,
                offset.length_squared()
                    + (self.weights[vertex as usize] - self.weights[corners[corner] as usize]),
            )
        };
        let ((a, ha), (b, hb), (c, hc), (d, hd)) = (lifted(0), lifted(1), lifted(2), lifted(3));
        c.cross(d).dot(b * ha - a * hb) + a.cross(b).dot(d * hc - c * hd) > 0.0
    }
}
