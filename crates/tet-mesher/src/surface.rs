//! A triangle mesh whose edges can be split and flipped. Its winding does not matter.

use std::collections::{BinaryHeap, HashMap};

use glam::DVec3;
use smallvec::SmallVec;

use crate::error::MeshError;
use crate::mesh::{Edge, Mesh, area_vector, edges};

const MAX_VERTICES: usize = 4_000_000;
/// An edge may exceed the spacing by this factor, which is rounding.
pub(crate) const SLACK: f64 = 1.0 + 1e-9;
/// The largest weight of a vertex, as a share of its shortest edge squared.
const WEIGHT: f64 = 1e-4;

/// A number from 0 to 1 that looks random.
pub(crate) fn scatter(index: usize) -> f64 {
    let mixed = (index as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = (mixed ^ (mixed >> 31)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    f64::from((mixed >> 32) as u32) / f64::from(u32::MAX)
}

pub(crate) struct Surface {
    pub(crate) points: Vec<DVec3>,
    /// Small and irregular. They decide between Delaunay triangulations that would tie, as on a
    /// grid or a circle, in the same way here and in space.
    pub(crate) weights: Vec<f64>,
    /// How many of the points were given.
    pub(crate) given: usize,
    pub(crate) triangles: Vec<[u32; 3]>,
    /// The given triangle that each is a part of or, after flips, overlaps.
    pub(crate) origins: Vec<u32>,
    pub(crate) bounds: [DVec3; 2],
    sides: HashMap<Edge, SmallVec<[u32; 2]>>,
    /// The height of a fold that counts as flat, in metres. At 0 nothing flips.
    pub(crate) flatness: f64,
    /// Edges that [`Self::refine`] has not looked at.
    fresh: Vec<Edge>,
}

impl Surface {
    /// Leaves out triangles that repeat a corner.
    pub(crate) fn new(mesh: &Mesh) -> Result<Self, MeshError> {
        let mut surface = Self {
            points: bytemuck::cast_slice(&mesh.positions).to_vec(),
            weights: vec![f64::INFINITY; mesh.positions.len()],
            given: mesh.positions.len(),
            triangles: Vec::new(),
            origins: Vec::new(),
            bounds: [DVec3::INFINITY, DVec3::NEG_INFINITY],
            sides: HashMap::new(),
            flatness: 0.0,
            fresh: Vec::new(),
        };
        for (origin, &triangle) in (0..).zip(&mesh.triangles) {
            if edges(triangle).iter().all(|[from, to]| from != to) {
                surface.push(triangle, origin);
            }
        }
        for &edge in &surface.fresh {
            let squared = surface.length(edge).powi(2);
            for vertex in edge.map(|vertex| vertex as usize) {
                let ([min, max], point) = (surface.bounds, surface.points[vertex]);
                surface.bounds = [min.min(point), max.max(point)];
                surface.weights[vertex] =
                    surface.weights[vertex].min(WEIGHT * scatter(vertex) * squared);
            }
        }
        if surface.triangles.is_empty() {
            return Err(MeshError::NoTriangles);
        }
        let size = surface.size();
        if size != 0.0 && !(1e-30..1e30).contains(&size) {
            return Err(MeshError::OutOfRange {
                name: "the surface's size",
                rule: "from 1e-30 to 1e30 m",
                value: size,
            });
        }
        Ok(surface)
    }

    /// The diagonal of the bounding box.
    pub(crate) fn size(&self) -> f64 {
        self.bounds[0].distance(self.bounds[1])
    }

    pub(crate) fn corners<const N: usize>(&self, cell: [u32; N]) -> [DVec3; N] {
        cell.map(|vertex| self.points[vertex as usize])
    }

    pub(crate) fn length(&self, edge: Edge) -> f64 {
        let [a, b] = self.corners(edge);
        a.distance(b)
    }

    pub(crate) fn sides(&self, edge: Edge) -> &[u32] {
        self.sides.get(&edge).map_or(&[], |sides| sides)
    }

    pub(crate) fn has(&self, [a, b, c]: [u32; 3]) -> bool {
        let sides = self.sides([a.min(b), a.max(b)]);
        sides
            .iter()
            .any(|&side| self.triangles[side as usize].contains(&c))
    }

    pub(crate) fn opposite(&self, side: u32, [a, b]: Edge) -> u32 {
        self.triangles[side as usize]
            .iter()
            .fold(a ^ b, |rest, corner| rest ^ corner)
    }

    fn push(&mut self, triangle: [u32; 3], origin: u32) {
        for edge in edges(triangle) {
            self.link(edge, self.triangles.len() as u32);
        }
        self.triangles.push(triangle);
        self.origins.push(origin);
    }

    fn link(&mut self, edge: Edge, side: u32) {
        let sides = self.sides.entry(edge).or_default();
        if sides.is_empty() {
            self.fresh.push(edge);
        }
        sides.push(side);
    }

    /// Moves one corner of a triangle to another vertex.
    fn swap_corner(&mut self, side: u32, from: u32, to: u32) {
        let old = self.triangles[side as usize];
        let new = old.map(|corner| if corner == from { to } else { corner });
        self.triangles[side as usize] = new;
        for (old, new) in edges(old)
            .into_iter()
            .zip(edges(new))
            .filter(|(old, new)| old != new)
        {
            if let Some(sides) = self.sides.get_mut(&old) {
                sides.retain(|other| *other != side);
            }
            self.link(new, side);
        }
    }

    /// Puts a vertex at `fraction` of the way along an edge.
    pub(crate) fn split(&mut self, edge @ [a, b]: Edge, fraction: f64) {
        let ([start, end], middle) = (self.corners(edge), self.points.len() as u32);
        let point = start + (end - start) * fraction;
        let (mut nearest, mut around) =
            (point.distance(start).min(point.distance(end)), Vec::new());
        for side in self.sides.remove(&edge).unwrap_or_default() {
            let (triangle, apex) = (self.triangles[side as usize], self.opposite(side, edge));
            self.swap_corner(side, b, middle);
            self.push(
                triangle.map(|corner| if corner == a { middle } else { corner }),
                self.origins[side as usize],
            );
            nearest = nearest.min(point.distance(self.points[apex as usize]));
            around.extend([a, b].map(|end| [end.min(apex), end.max(apex)]));
        }
        self.points.push(point);
        self.weights
            .push(WEIGHT * scatter(middle as usize) * nearest * nearest);
        if self.flatness > 0.0 {
            self.flip_from(around);
        }
    }

    /// Makes every flat part a Delaunay triangulation. This also removes triangles with no area.
    pub(crate) fn flip_flat_edges(&mut self) {
        self.flip_from(self.fresh.clone());
    }

    /// Lawson's flips. On a surface that is only nearly flat they could cycle, hence the budget.
    fn flip_from(&mut self, mut pending: Vec<Edge>) {
        let mut budget = 1000 * pending.len();
        while budget > 0
            && let Some(edge @ [a, b]) = pending.pop()
        {
            let &[first, second] = self.sides(edge) else {
                continue;
            };
            let (c, d) = (self.opposite(first, edge), self.opposite(second, edge));
            if self.prefers([c, d], edge) && self.sides([c.min(d), c.max(d)]).is_empty() {
                self.swap_corner(first, b, d);
                self.swap_corner(second, a, c);
                self.sides.remove(&edge);
                pending.extend([[a, c], [c, b], [b, d], [d, a]].map(|[u, v]| [u.min(v), u.max(v)]));
                budget -= 1;
            }
        }
    }

    /// Whether two diagonals cross in one plane and `new` is the lower when each point is lifted to
    /// `|p|² − weight`.
    fn prefers(&self, new: [u32; 2], old: [u32; 2]) -> bool {
        let ([a, b], [c, d]) = (self.corners(old), self.corners(new));
        let normal = (b - a).cross(d - c);
        let scale = normal.length_squared().recip();
        let along_old = (c - a).cross(d - c).dot(normal) * scale;
        let along_new = (c - a).cross(b - a).dot(normal) * scale;
        let fold = (c - a).dot(normal).abs() * scale.sqrt();
        let lift = |ends: [u32; 2], t: f64| {
            let [start, end] = ends.map(|vertex| self.weights[vertex as usize]);
            t * (1.0 - t) * self.length(ends).powi(2) - (start + (end - start) * t)
        };
        let overshoot = self.flatness / self.length(new);
        fold <= self
            .flatness
            .min(1e-3 * self.length(old).min(self.length(new)))
            && (1e-6..1.0 - 1e-6).contains(&along_old)
            && (-overshoot..1.0 + overshoot).contains(&along_new)
            && lift(new, along_new) < lift(old, along_old) - 1e-12 * self.length(old).powi(2)
    }

    fn is_crease(&self, edge: Edge) -> bool {
        let &[first, second] = self.sides(edge) else {
            return true;
        };
        let [a, b, c, d] = self.corners([
            edge[0],
            edge[1],
            self.opposite(first, edge),
            self.opposite(second, edge),
        ]);
        (b - a).cross(d - c).normalize().dot(c - a).abs() > self.flatness
    }

    /// `edge`, unless it is flat and a vertex at its middle would crowd a crease beside it: then
    /// that crease (Ruppert 1995).
    pub(crate) fn or_crowded_crease(&self, edge: Edge) -> Edge {
        let [a, b] = self.corners(edge);
        let middle = a.midpoint(b);
        let crowded = |&other: &Edge| {
            let [from, to] = self.corners(other);
            (from - middle).dot(to - middle) < 0.0 && self.is_crease(other)
        };
        let mut around = self
            .sides(edge)
            .iter()
            .flat_map(|&side| edges(self.triangles[side as usize]));
        if self.is_crease(edge) {
            edge
        } else {
            around.find(crowded).unwrap_or(edge)
        }
    }

    /// Refuses, before any work, a spacing that is sure to need too many vertices.
    pub(crate) fn check_room(&self, spacing: f64) -> Result<(), MeshError> {
        let least = |&triangle: &[u32; 3]| {
            let longest = edges(triangle)
                .map(|edge| self.length(edge))
                .into_iter()
                .fold(0.0, f64::max);
            (2.0 * area_vector(self.corners(triangle)).length() / spacing / spacing)
                .max(0.5 * longest / spacing - 0.5)
        };
        room_for(
            self.triangles.iter().map(least).sum::<f64>().min(f64::MAX) as usize,
            spacing,
        )
    }

    /// Halves the longest edge until none exceeds `spacing`.
    pub(crate) fn refine(&mut self, spacing: f64) -> Result<(), MeshError> {
        let mut long = BinaryHeap::new();
        loop {
            let measured = self.fresh.iter().map(|&edge| (self.length(edge), edge));
            let too_long = measured.filter(|(length, _)| *length > spacing * SLACK);
            long.extend(too_long.map(|(length, edge)| (length.to_bits(), edge)));
            self.fresh.clear();
            let Some((_, edge)) = long.pop() else {
                return Ok(());
            };
            if !self.sides(edge).is_empty() {
                room_for(self.points.len() - self.given, spacing)?;
                self.split(edge, 0.5);
            }
        }
    }
}

fn room_for(vertices: usize, spacing: f64) -> Result<(), MeshError> {
    if vertices < MAX_VERTICES {
        return Ok(());
    }
    Err(MeshError::TooManyOnSurface {
        spacing,
        limit: MAX_VERTICES,
    })
}
