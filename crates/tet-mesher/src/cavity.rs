//! A search for cells that a cone from one apex would replace by better ones.
//!
//! The cavity grows through the wall under the worst cell of the cone. With an old vertex as the
//! apex this finds flips and removes edges and vertices, and with a new one it inserts a vertex.

use glam::{DMat3, DVec3};

use crate::quality::{self, cost, new_cost, quality};
use crate::surface::SLACK;
use crate::tetrahedra::{NONE, Tetrahedra, Wall};

/// The most cells that are added to the first ones.
const GROWTH: usize = 16;

/// What the boundary must keep to, in metres.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) longest_edge: f64,
    /// The height of a fold that counts as flat.
    pub(crate) flatness: f64,
}

impl Limits {
    pub(crate) fn allows_edge(&self, a: DVec3, b: DVec3) -> bool {
        a.distance(b) <= self.longest_edge * SLACK
    }

    fn is_level(&self, [a, b, c]: [DVec3; 3], point: DVec3) -> bool {
        let height = (b - a).cross(c - a).normalize().dot(point - a).abs();
        height <= self.flatness
            && height
                <= 1e-3
                    * point
                        .distance(a)
                        .min(point.distance(b))
                        .min(point.distance(c))
    }
}

pub(crate) struct Cavity {
    limits: Limits,
    apex: u32,
    cells: Vec<u32>,
    walls: Vec<Wall>,
    /// For each wall, the quality of its new cell; 1 if it has none or that cell exists already.
    qualities: Vec<f64>,
    /// The cost of the cells that would go.
    old_cost: f64,
    /// The best valid state so far: what it saves, how many cells it has, and its walls.
    gain: f64,
    best_cells: usize,
    best_walls: Vec<Wall>,
    bases: Vec<[DVec3; 3]>,
}

impl Cavity {
    pub(crate) fn new(limits: Limits) -> Self {
        Self {
            limits,
            apex: NONE,
            cells: Vec::new(),
            walls: Vec::new(),
            qualities: Vec::new(),
            old_cost: 0.0,
            gain: 0.0,
            best_cells: 0,
            best_walls: Vec::new(),
            bases: Vec::new(),
        }
    }

    /// Replaces the `seeds`, and cells around them, by a cone from `apex` if that lowers the cost
    /// by more than `wanted`. An apex that is in no cell yet may move.
    pub(crate) fn rebuild(
        &mut self,
        mesh: &mut Tetrahedra,
        apex: u32,
        seeds: &[u32],
        wanted: f64,
    ) -> bool {
        let is_new = mesh.at_vertex[apex as usize] == NONE;
        self.search(
            mesh,
            apex,
            seeds,
            if is_new { f64::NEG_INFINITY } else { wanted },
        );
        if self.best_cells == 0 {
            return false;
        }
        self.cells.truncate(self.best_cells);
        if is_new && !self.best_walls.iter().any(|wall| wall.level) {
            self.bases.clear();
            self.bases
                .extend(self.best_walls.iter().map(|wall| mesh.place(wall.corners)));
            let (point, cone) = quality::relax(
                &self.bases,
                mesh.points[apex as usize],
                DMat3::IDENTITY,
                |_| true,
            );
            mesh.points[apex as usize] = point;
            self.gain = self
                .cells
                .iter()
                .map(|&cell| cost(mesh.quality(cell)))
                .sum::<f64>()
                - cone;
        }
        let worthwhile =
            self.gain > wanted && mesh.can_replace(&self.cells, &self.best_walls, apex, mesh.given);
        if worthwhile {
            mesh.replace(&self.cells, &self.best_walls, apex);
        }
        worthwhile
    }

    /// The vertices around the last cone that was built.
    pub(crate) fn vertices(&self) -> impl Iterator<Item = u32> {
        self.best_walls
            .iter()
            .flat_map(|wall| wall.corners)
            .chain([self.apex])
    }

    fn search(&mut self, mesh: &mut Tetrahedra, apex: u32, seeds: &[u32], least_gain: f64) {
        (self.apex, self.old_cost, self.gain, self.best_cells) = (apex, 0.0, least_gain, 0);
        self.cells.clear();
        self.walls.clear();
        self.qualities.clear();
        mesh.unmark_all();
        seeds.iter().for_each(|&cell| self.take(mesh, cell));
        let most = self.cells.len() + GROWTH;
        loop {
            let gain = self.old_cost
                - self
                    .qualities
                    .iter()
                    .map(|&quality| new_cost(quality))
                    .sum::<f64>();
            if gain > self.gain && self.is_valid(mesh) {
                (self.gain, self.best_cells) = (gain, self.cells.len());
                self.best_walls.clone_from(&self.walls);
            }
            let worst = self
                .walls
                .iter()
                .zip(&self.qualities)
                .min_by(|a, b| a.1.total_cmp(b.1));
            match worst {
                Some((wall, &quality))
                    if wall.outside != NONE && cost(quality) > 0.0 && self.cells.len() < most =>
                {
                    self.take(mesh, wall.outside);
                }
                _ => break,
            }
        }
    }

    fn take(&mut self, mesh: &mut Tetrahedra, cell: u32) {
        if !mesh.mark(cell) {
            return;
        }
        self.cells.push(cell);
        self.old_cost += cost(mesh.quality(cell));
        let mut index = 0;
        while index < self.walls.len() {
            if self.walls[index].outside == cell {
                self.walls.swap_remove(index);
                self.qualities.swap_remove(index);
            } else {
                index += 1;
            }
        }
        let point = mesh.points[self.apex as usize];
        for mut wall in mesh.walls(cell) {
            if mesh.is_marked(wall.outside) {
                continue;
            }
            let (base, has_apex) = (mesh.place(wall.corners), wall.corners.contains(&self.apex));
            wall.level = wall.outside == NONE && !has_apex && self.limits.is_level(base, point);
            self.qualities.push(if has_apex || wall.level {
                1.0
            } else {
                quality(base, point)
            });
            self.walls.push(wall);
        }
        // A cell at the apex may be flat, and then fits only if it goes too.
        for wall in mesh.walls(cell) {
            let at_apex = mesh
                .cells
                .get(wall.outside as usize)
                .is_some_and(|other| other.contains(&self.apex));
            if at_apex && (!wall.corners.contains(&self.apex) || self.borders_level(&wall)) {
                self.take(mesh, wall.outside);
            }
        }
    }

    /// Whether the edge of `wall` that faces the apex belongs to a level wall.
    fn borders_level(&self, wall: &Wall) -> bool {
        let shares = |other: &Wall| {
            wall.corners
                .iter()
                .filter(|corner| other.corners.contains(corner))
                .count()
                == 2
        };
        self.walls.iter().any(|other| other.level && shares(other))
    }

    /// Whether the cone fits, and its new faces on the boundary are short and face the right way.
    fn is_valid(&self, mesh: &mut Tetrahedra) -> bool {
        let point = mesh.points[self.apex as usize];
        mesh.can_replace(&self.cells, &self.walls, self.apex, mesh.given)
            && mesh
                .seams
                .iter()
                .filter(|[_, (other, _)]| self.walls[*other].level)
                .all(|&[_, (other, corner)]| {
                    let corners = mesh.place(self.walls[other].corners);
                    let [opposite, from, to] = [0, 1, 2].map(|step| corners[(corner + step) % 3]);
                    (to - from)
                        .cross(point - from)
                        .dot((to - from).cross(opposite - from))
                        > 0.0
                        && self.limits.allows_edge(point, from)
                        && self.limits.allows_edge(point, to)
                })
    }
}
