//! Support vertices in constant time, from a cube map of directions.
//!
//! Each cell lists every vertex that is the support for some direction in it. Most list four or
//! fewer, and these are compared without a branch.

use std::hint::select_unpredictable;

use glam::DVec3;

use super::graph::Graph;
use crate::Hint;

/// The most vertices a cell lists. Beyond that a query climbs from one of them.
const LONGEST_LIST: usize = 24;
/// Cells per vertex, and the bounds on the cells along an edge of the cube.
const CELLS_PER_VERTEX: usize = 8;
const RESOLUTIONS: (usize, usize) = (8, 64);
/// Marks, in its last slot, a cell that holds `[a vertex, start, end]` of a list kept elsewhere.
const CROWDED: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub(super) struct Lookup {
    resolution: usize,
    /// Just under half of `resolution`, so that a coordinate of 1 stays in the last cell.
    scale: f64,
    cells: Vec<[u32; 4]>,
    long_lists: Vec<u32>,
}

impl Lookup {
    pub(super) fn new(graph: &Graph) -> Self {
        let resolution = (graph.skeleton.vertices.len() * CELLS_PER_VERTEX / 6)
            .isqrt()
            .clamp(RESOLUTIONS.0, RESOLUTIONS.1);
        let scale = resolution as f64 * (0.5 - 1e-12);
        let mut lookup = Self {
            resolution,
            scale,
            cells: Vec::new(),
            long_lists: Vec::new(),
        };
        for side in 0..6 {
            // A climb that starts far away could stall on a flat underside, so start at the top.
            let first = lookup.direction(side, 0.5, 0.5);
            let height = |&vertex: &u32| graph.vertex(vertex).dot(first);
            let all = 0..graph.skeleton.vertices.len() as u32;
            let mut row_start = all
                .max_by(|a, b| height(a).total_cmp(&height(b)))
                .unwrap_or(0);
            for row in (0..resolution).map(|row| row as f64) {
                row_start = graph.climb(row_start, lookup.direction(side, row + 0.5, 0.5));
                let mut vertex = row_start;
                for column in (0..resolution).map(|column| column as f64) {
                    vertex = graph.climb(vertex, lookup.direction(side, row + 0.5, column + 0.5));
                    // Slightly too large, to cover rounding in the choice of cell.
                    let (low, high) = (-1e-9, 1.0 + 1e-9);
                    let corners = [(low, low), (low, high), (high, low), (high, high)];
                    lookup.push_cell(
                        graph,
                        vertex,
                        corners.map(|(i, j)| lookup.direction(side, row + i, column + j)),
                    );
                }
            }
        }
        lookup
    }

    /// The inverse of [`Self::cell`].
    fn direction(&self, side: usize, row: f64, column: f64) -> DVec3 {
        let (major, u, v) = (
            [1.0, -1.0][side % 2],
            row / self.scale - 1.0,
            column / self.scale - 1.0,
        );
        [
            DVec3::new(major, u, v),
            DVec3::new(u, major, v),
            DVec3::new(u, v, major),
        ][side / 2]
    }

    fn push_cell(&mut self, graph: &Graph, central: u32, corners: [DVec3; 4]) {
        // A vertex that another beats at all four corners loses everywhere between them.
        let beats = |rival: u32, vertex: u32| {
            let edge = graph.vertex(rival) - graph.vertex(vertex);
            corners.iter().all(|corner| corner.dot(edge) > 0.0)
        };
        let can_win = |vertex| {
            !beats(central, vertex)
                && !graph
                    .neighbours
                    .get(vertex)
                    .iter()
                    .take(64)
                    .any(|&rival| beats(rival, vertex))
        };
        let mut found = [central; LONGEST_LIST];
        let count = graph.spread(central, &mut found, can_win).unwrap_or(0);
        self.cells.push(if (1..=4).contains(&count) {
            [found[0], found[1], found[2], found[3]]
        } else {
            let start = self.long_lists.len() as u32;
            self.long_lists.extend(&found[..count]);
            [central, start, self.long_lists.len() as u32, CROWDED]
        });
    }

    #[inline]
    fn cell(&self, direction: DVec3) -> [u32; 4] {
        let size = direction.abs();
        let y_over_x = size.y > size.x;
        let z_major = size.z > crate::vector::larger(size.x, size.y);
        // Indexing by the axis keeps an unpredictable choice out of the branch predictor.
        let axis = select_unpredictable(z_major, 2, usize::from(y_over_x));
        let parts = direction.to_array();
        let (major, u, v) = (
            parts[axis],
            parts[usize::from(axis == 0)],
            parts[2 - usize::from(z_major)],
        );
        let per_unit = self.scale / major.abs();
        let index = |coordinate: f64| (coordinate * per_unit + self.scale) as i32 as usize;
        let side = 2 * axis + usize::from(major.is_sign_negative());
        self.cells[(side * self.resolution + index(u)) * self.resolution + index(v)]
    }

    /// `direction` must be tame.
    #[inline]
    pub(super) fn support(&self, graph: &Graph, direction: DVec3, hint: Hint) -> u32 {
        let cell = self.cell(direction);
        if cell[3] == CROWDED {
            return self.support_in_crowd(graph, cell, direction, hint);
        }
        let scored = |vertex| (vertex, graph.vertex(vertex).dot(direction));
        higher(
            higher(scored(cell[0]), scored(cell[1])),
            higher(scored(cell[2]), scored(cell[3])),
        )
        .0
    }

    fn support_in_crowd(
        &self,
        graph: &Graph,
        [central, start, end, _]: [u32; 4],
        direction: DVec3,
        hint: Hint,
    ) -> u32 {
        let scored = |vertex| (vertex, graph.vertex(vertex).dot(direction));
        let listed = self.long_lists[start as usize..end as usize]
            .iter()
            .map(|&vertex| scored(vertex));
        if let Some((best, _)) = listed.reduce(higher) {
            return best;
        }
        let hinted = if (hint.vertex as usize) < graph.skeleton.vertices.len() {
            hint.vertex
        } else {
            central
        };
        graph.climb(higher(scored(central), scored(hinted)).0, direction)
    }
}

#[inline]
fn higher(a: (u32, f64), b: (u32, f64)) -> (u32, f64) {
    (
        select_unpredictable(b.1 > a.1, b.0, a.0),
        crate::vector::larger(b.1, a.1),
    )
}
