//! Support vertices in constant time, from a map of directions.
//!
//! A direction is scaled onto the octahedron `|x| + |y| + |z| = 1`. Each half of that, seen along z,
//! is the square of `x + y` and `x − y`, which a grid cuts into cells. The octahedron's edges run
//! along the cells' diagonals, so every direction in a cell is a blend of its four corners.
//!
//! Each cell lists every vertex that is the support for some direction in it. Most list four or
//! fewer, and these are compared without a branch.

use std::hint::select_unpredictable;

use glam::DVec3;

use super::graph::Graph;
use crate::{Hint, vector};

/// The most vertices a cell lists. Beyond that a query climbs from one of them.
const LONGEST_LIST: usize = 24;
/// Cells per vertex, and the bounds on the cells along a side of the square.
const CELLS_PER_VERTEX: usize = 12;
const RESOLUTIONS: (usize, usize) = (8, 128);
/// Adding this leaves the nearest integer in the low bits of a number.
const ROUNDER: f64 = (3_u64 << 51) as f64;
/// Marks, in its last slot, a cell that holds `[a vertex, start, end]` of a list kept elsewhere.
const CROWDED: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub(super) struct Lookup {
    resolution: usize,
    /// Just under half of `resolution`, so that a coordinate of 1 stays in the last cell.
    scale: f64,
    /// The row or column of coordinate 0, plus [`ROUNDER`].
    centre: f64,
    cells: Vec<[u32; 4]>,
    long_lists: Vec<u32>,
}

impl Lookup {
    pub(super) fn new(graph: &Graph) -> Self {
        let resolution = (graph.skeleton.vertices.len() * CELLS_PER_VERTEX / 2)
            .isqrt()
            .clamp(RESOLUTIONS.0, RESOLUTIONS.1)
            | 1;
        let scale = resolution as f64 * (0.5 - 1e-12);
        let mut lookup = Self {
            resolution,
            scale,
            centre: (resolution / 2) as f64 + ROUNDER,
            cells: Vec::new(),
            long_lists: Vec::new(),
        };
        for side in 0..2 {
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
        let [u, v] = [row, column].map(|index| (index - 0.5 * self.resolution as f64) / self.scale);
        let z = 1.0 - u.abs().max(v.abs());
        DVec3::new(0.5 * (u + v), 0.5 * (u - v), [z, -z][side])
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

    #[inline(always)]
    fn cell(&self, direction: DVec3, size: f64) -> &[u32; 4] {
        let per_unit = self.scale / size;
        let index =
            |coordinate: f64| (coordinate * per_unit + self.centre).to_bits() as u32 as usize;
        let (row, column) = (
            index(direction.x + direction.y),
            index(direction.x - direction.y),
        );
        let side = usize::from(direction.z.is_sign_negative());
        &self.cells[(side * self.resolution + row) * self.resolution + column]
    }

    #[inline(always)]
    pub(super) fn support(&self, graph: &Graph, direction: DVec3, hint: &Hint) -> u32 {
        let size = direction.abs().element_sum();
        let DVec3 { x, y, z } = direction;
        if !vector::SAFE_SQUARES.contains(&size) {
            return self.support_at_extreme_length(graph, x, y, z, hint);
        }
        let cell = self.cell(direction, size);
        if cell[3] == CROWDED {
            return self.support_in_crowd(graph, cell, x, y, z, hint);
        }
        let scored = |vertex| (vertex, graph.vertex(vertex).dot(direction));
        higher(
            higher(scored(cell[0]), scored(cell[1])),
            higher(scored(cell[2]), scored(cell[3])),
        )
        .0
    }

    #[cold]
    fn support_at_extreme_length(&self, graph: &Graph, x: f64, y: f64, z: f64, hint: &Hint) -> u32 {
        self.support(graph, vector::tame(DVec3::new(x, y, z)), hint)
    }

    /// The direction comes as three numbers, which stay in registers.
    #[inline(never)]
    fn support_in_crowd(
        &self,
        graph: &Graph,
        &[central, start, end, _]: &[u32; 4],
        x: f64,
        y: f64,
        z: f64,
        hint: &Hint,
    ) -> u32 {
        let direction = DVec3::new(x, y, z);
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
        vector::larger(b.1, a.1),
    )
}
