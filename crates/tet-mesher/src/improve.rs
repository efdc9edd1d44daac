//! Gives poor tetrahedra a better shape, without changing the solid or its given vertices.

use glam::{DMat3, DVec3};

use crate::cavity::{Cavity, Limits};
use crate::quality::{self, cost};
use crate::tetrahedra::{NONE, Tetrahedra};
use contact_math::separation::outer;

/// Cells below the first quality are worked on, and below the second also with new vertices.
const POOR: f64 = 0.45;
const BAD: f64 = 0.33;
const PASSES: u32 = 10;
/// Where the given surface allows nothing better, most cells are poor and stay so. Later passes
/// therefore take only the worst ones: this many and a share of all in the second, then fewer.
const RETRIED: usize = 6000;
/// A change must save this share of the cost of the cell that it is for.
const WORTHWHILE: f64 = 0.05;

struct Improver<'a> {
    mesh: &'a mut Tetrahedra,
    limits: Limits,
    cavity: Cavity,
    pass: u32,
    /// The last pass that changed a cell at each vertex.
    changed: Vec<u32>,
    star: Vec<u32>,
    bases: Vec<[DVec3; 3]>,
    /// The far edges of the boundary faces at a vertex.
    rim: Vec<[DVec3; 2]>,
}

pub(crate) fn run(mesh: &mut Tetrahedra, longest_edge: f64, flatness: f64) {
    let limits = Limits {
        longest_edge,
        flatness,
    };
    let mut improver = Improver {
        changed: vec![0; mesh.points.len()],
        mesh,
        limits,
        cavity: Cavity::new(limits),
        pass: 0,
        star: Vec::new(),
        bases: Vec::new(),
        rim: Vec::new(),
    };
    for pass in 1..=PASSES {
        improver.pass = pass;
        let poor = improver.poor_cells();
        for &(_, cell, corners) in &poor {
            if improver.mesh.cells[cell as usize] == corners {
                improver.mend(cell);
            }
        }
    }
}

impl Improver<'_> {
    /// The worst first, leaving out those where nothing has changed since they were last tried.
    fn poor_cells(&self) -> Vec<(f64, u32, [u32; 4])> {
        let cells = self
            .mesh
            .live()
            .map(|cell| (cell, self.mesh.cells[cell as usize]));
        let stirred = cells.filter(|(_, corners)| {
            corners
                .iter()
                .any(|&v| self.changed[v as usize] + 1 >= self.pass)
        });
        let rated = stirred.map(|(cell, corners)| (self.mesh.quality(cell), cell, corners));
        let mut poor: Vec<_> = rated.filter(|(quality, ..)| *quality < POOR).collect();
        poor.sort_by(|a, b| a.0.total_cmp(&b.0));
        if self.pass > 1 {
            poor.truncate((RETRIED + self.mesh.cells.len() / 20) / (self.pass as usize - 1));
        }
        poor
    }

    /// Tries the cheapest remedies first.
    fn mend(&mut self, cell: u32) {
        let corners = self.mesh.cells[cell as usize];
        let given = self.mesh.given as u32;
        let generated = || corners.into_iter().filter(move |&vertex| vertex >= given);
        let wanted = WORTHWHILE * cost(self.mesh.quality(cell));
        if self.mesh.quality(cell) >= POOR || (0..4).any(|corner| self.flip(cell, corner, wanted)) {
            return;
        }
        generated().for_each(|vertex| self.smooth(vertex, cell, wanted));
        let quality = self.mesh.quality(cell);
        let wanted = WORTHWHILE * cost(quality);
        if quality < POOR
            && !generated().any(|vertex| self.remove(vertex, cell, wanted))
            && quality < BAD
        {
            self.places_to_insert(cell)
                .into_iter()
                .any(|point| self.insert(point, cell, 2.0 * wanted));
        }
    }

    fn rebuild(&mut self, apex: u32, wanted: f64) -> bool {
        let done = self.cavity.rebuild(self.mesh, apex, &self.star, wanted);
        if done {
            self.changed.resize(self.mesh.points.len(), 0);
            self.cavity
                .vertices()
                .for_each(|vertex| self.changed[vertex as usize] = self.pass);
        }
        done
    }

    fn flip(&mut self, cell: u32, corner: usize, wanted: f64) -> bool {
        self.star.clear();
        self.star
            .extend([cell, self.mesh.walls(cell)[corner].outside]);
        self.rebuild(self.mesh.cells[cell as usize][corner], wanted)
    }

    /// Merges `vertex` into another corner of `cell`.
    fn remove(&mut self, vertex: u32, cell: u32, wanted: f64) -> bool {
        self.mesh.star(vertex, cell, &mut self.star);
        self.mesh.cells[cell as usize]
            .into_iter()
            .any(|other| other != vertex && self.rebuild(other, wanted))
    }

    fn insert(&mut self, point: DVec3, cell: u32, wanted: f64) -> bool {
        let apex = self.mesh.add_point(point);
        self.star.clear();
        self.star.push(cell);
        let done = self.rebuild(apex, wanted);
        if !done {
            self.mesh.points.pop();
            self.mesh.at_vertex.pop();
        }
        done
    }

    /// Over the cell's faces on the boundary, among its neighbours, and on its longest edges.
    fn places_to_insert(&self, cell: u32) -> Vec<DVec3> {
        let corners = self.mesh.corners(cell);
        let centre = |corners: [DVec3; 4]| corners.into_iter().sum::<DVec3>() / 4.0;
        let (mut places, mut around) = (Vec::new(), Vec::new());
        for wall in self.mesh.walls(cell) {
            let [a, b, c] = self.mesh.place(wall.corners);
            if wall.outside == NONE {
                let side = (a.distance(b) + b.distance(c) + c.distance(a)) / 3.0;
                places.push(
                    (a + b + c) / 3.0 + (b - a).cross(c - a).normalize_or_zero() * 0.6 * side,
                );
            } else {
                around.push(centre(self.mesh.corners(wall.outside)));
            }
        }
        places.push(
            around
                .iter()
                .fold(centre(corners), |sum, &point| sum + point)
                / (around.len() + 1) as f64,
        );
        let mut edges = [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [2, 3]]
            .map(|edge| edge.map(|end| corners[end]));
        edges.sort_by(|[a, b], [c, d]| c.distance(*d).total_cmp(&a.distance(*b)));
        places.extend(edges[..3].iter().map(|&[a, b]| a.midpoint(b)));
        places
    }

    fn smooth(&mut self, vertex: u32, cell: u32, wanted: f64) {
        self.mesh.star(vertex, cell, &mut self.star);
        self.bases.clear();
        self.rim.clear();
        for wall in self.star.iter().flat_map(|&cell| self.mesh.walls(cell)) {
            match wall.corners.iter().position(|&corner| corner == vertex) {
                None => self.bases.push(self.mesh.place(wall.corners)),
                Some(at) if wall.outside == NONE => self.rim.push(
                    self.mesh
                        .place([1, 2].map(|step| wall.corners[(at + step) % 3])),
                ),
                Some(_) => {}
            }
        }
        let point = self.mesh.points[vertex as usize];
        let before: f64 = self
            .bases
            .iter()
            .map(|&base| cost(quality::quality(base, point)))
            .sum();
        let allowed = |moved: DVec3| {
            self.rim
                .iter()
                .all(|&[end, _]| self.limits.allows_edge(moved, end))
        };
        let (moved, after) = quality::relax(&self.bases, point, self.freedom(point), allowed);
        if before - after > wanted {
            self.mesh.points[vertex as usize] = moved;
            let around = self
                .star
                .iter()
                .flat_map(|&cell| self.mesh.cells[cell as usize]);
            around.for_each(|vertex| self.changed[vertex as usize] = self.pass);
        }
    }

    /// The projection on the directions in which a vertex at `point` can move and leave the
    /// boundary as it is: all of them inside, a plane on a face, a line on a crease.
    fn freedom(&self, point: DVec3) -> DMat3 {
        let normals = || self.rim.iter().map(|&[a, b]| (a - point).cross(b - point));
        let Some(normal) = normals().sum::<DVec3>().try_normalize() else {
            return if self.rim.is_empty() {
                DMat3::IDENTITY
            } else {
                DMat3::ZERO
            };
        };
        let spokes = || self.rim.iter().map(|&[end, _]| end - point);
        let lies_in = |normal: DVec3, spoke: DVec3| {
            normal.dot(spoke).abs() <= self.limits.flatness.min(1e-4 * spoke.length())
        };
        if spokes().all(|spoke| lies_in(normal, spoke)) {
            return DMat3::IDENTITY - outer(normal, normal);
        }
        let crease =
            spokes().find(|&spoke| normals().all(|normal| lies_in(normal.normalize(), spoke)));
        crease.map_or(DMat3::ZERO, |spoke| {
            outer(spoke.normalize(), spoke.normalize())
        })
    }
}
