//! A convex polytope that grows one point at a time. Hulls, meshes and EPA all use it.
//!
//! Which faces a point sees is decided exactly, so the surface is always closed and convex. EPA
//! first tries a quicker rule, under which it stays closed but may be slightly dented.

use std::ops::Range;

use glam::DVec3;

use crate::vector::{self, larger};

/// Heights beyond this fraction of the largest coordinate have a trustworthy sign.
const CERTAIN_HEIGHT: f64 = 1e-10;

/// Edge `i` of a face runs from its corner `i` to the next.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Edge(u32);

impl Edge {
    fn new(face: usize, index: usize) -> Self {
        Self((face * 4 + index) as u32)
    }

    pub(crate) fn face(self) -> usize {
        self.0 as usize / 4
    }

    fn index(self) -> usize {
        (self.0 as usize % 4).min(2)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Face {
    /// Outward, of unit length.
    pub(crate) normal: DVec3,
    /// `normal·p` for points of the face.
    pub(crate) offset: f64,
    /// Counter-clockwise from outside.
    pub(crate) corners: [u32; 3],
    /// The same three edges as the neighbouring faces know them.
    pub(crate) twins: [Edge; 3],
    pub(crate) alive: bool,
}

impl Face {
    #[inline(always)]
    fn new([a, b, c]: [DVec3; 3], corners: [u32; 3], twins: [Edge; 3]) -> Self {
        let normal = vector::area_normal(a, b, c);
        let normal = normal * normal.length().recip();
        Self {
            normal,
            offset: normal.dot(a),
            corners,
            twins,
            alive: true,
        }
    }

    #[inline]
    pub(crate) fn height(&self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.offset
    }
}

/// Positive if `point` is on the side from which `a`, `b`, `c` run counter-clockwise; the sign is exact.
pub(crate) fn side([a, b, c]: [DVec3; 3], point: DVec3) -> f64 {
    let exact = |DVec3 { x, y, z }| robust::Coord3D { x, y, z };
    -robust::orient3d(exact(a), exact(b), exact(c), exact(point))
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Polytope {
    pub(crate) points: Vec<DVec3>,
    /// Removed faces stay in place, so that face numbers last.
    pub(crate) faces: Vec<Face>,
    /// Starts with the `removed_count` faces that the last insertion removed.
    removed: Vec<u32>,
    removed_count: usize,
    /// Starts with edges of surviving faces that border the removed ones.
    horizon: Vec<Edge>,
    /// For each point on the horizon, the new face whose first corner it is.
    fan: Vec<u32>,
    magnitude: f64,
}

impl Polytope {
    /// Starts again from a tetrahedron. Returns false if that is flat.
    pub(crate) fn reset(&mut self, corners: [DVec3; 4]) -> bool {
        let [a, b, c, d] = corners;
        let volume = side([a, b, c], d);
        if volume == 0.0 || !volume.is_finite() {
            return false;
        }
        self.points.clear();
        self.points.extend(corners);
        self.fan.clear();
        self.fan.extend([0; 4]);
        self.magnitude = corners
            .iter()
            .fold(0.0, |most, p| larger(most, p.abs().element_sum()));
        let (p, q) = if volume < 0.0 { (1, 2) } else { (2, 1) };
        let edge = Edge::new;
        self.faces.clear();
        for (numbers, twins) in [
            ([0, p, q], [edge(1, 0), edge(2, 0), edge(3, 0)]),
            ([p, 0, 3], [edge(0, 0), edge(3, 2), edge(2, 1)]),
            ([q, p, 3], [edge(0, 1), edge(1, 2), edge(3, 1)]),
            ([0, q, 3], [edge(0, 2), edge(2, 2), edge(1, 1)]),
        ] {
            let corner = |index: usize| corners[numbers[index] as usize];
            self.faces
                .push(Face::new([corner(0), corner(1), corner(2)], numbers, twins));
        }
        true
    }

    pub(crate) fn corners(&self, face: usize) -> [DVec3; 3] {
        self.faces[face]
            .corners
            .map(|corner| self.points[corner as usize])
    }

    /// For each point still on the surface, twice the integral of the normal over its normal cone:
    /// long at a sharp corner and zero inside a face or an edge.
    pub(crate) fn vertex_normals(&self) -> Vec<Option<DVec3>> {
        let mut normals = vec![None; self.points.len()];
        for (index, face) in self.live_faces() {
            let corners = self.corners(index);
            for edge in 0..3 {
                let bend =
                    vector::angle_between(face.normal, self.faces[face.twins[edge].face()].normal);
                *normals[face.corners[edge] as usize].get_or_insert(DVec3::ZERO) +=
                    bend * vector::unit(corners[edge] - corners[(edge + 1) % 3]);
            }
        }
        normals
    }

    pub(crate) fn live_faces(&self) -> impl Iterator<Item = (usize, &Face)> {
        self.faces.iter().enumerate().filter(|(_, face)| face.alive)
    }

    /// Whether `point` is strictly above `face`.
    #[inline]
    pub(crate) fn sees(&self, point: DVec3, face: usize) -> bool {
        let height = self.faces[face].height(point);
        if height.abs() > CERTAIN_HEIGHT * (self.magnitude + point.abs().element_sum()) {
            height > 0.0
        } else {
            self.sees_exactly(point, face)
        }
    }

    #[cold]
    fn sees_exactly(&self, point: DVec3, face: usize) -> bool {
        side(self.corners(face), point) > 0.0
    }

    /// The faces that the last insertion removed.
    pub(crate) fn removed(&self) -> &[u32] {
        &self.removed[..self.removed_count]
    }

    /// Adds a point that is above the live face `seed` and more than `clearance` above some face.
    /// Returns the new faces, or `None` and changes nothing if the point is not so placed.
    pub(crate) fn insert(
        &mut self,
        point: DVec3,
        seed: usize,
        clearance: f64,
    ) -> Option<Range<usize>> {
        if !self.sees(point, seed) {
            return None;
        }
        let edges = self.remove_visible(seed, |this, face| {
            this.faces[face].alive && this.sees(point, face)
        });
        let removed = &self.removed[..self.removed_count];
        if !removed
            .iter()
            .any(|&face| self.faces[face as usize].height(point) > clearance)
        {
            removed
                .iter()
                .for_each(|&face| self.faces[face as usize].alive = true);
            return None;
        }
        self.magnitude = larger(self.magnitude, point.abs().element_sum());
        self.close_horizon(point, edges)
    }

    /// Replaces `seed`, and the faces around it that `point` is more than `slack` above. Returns the
    /// new faces, or `None` if the hole's border touches itself; the polytope then needs a reset.
    #[inline(always)]
    pub(crate) fn insert_roughly(
        &mut self,
        point: DVec3,
        seed: usize,
        slack: f64,
    ) -> Option<Range<usize>> {
        let edges = self.remove_visible(seed, |this, face| this.faces[face].height(point) > slack);
        self.close_horizon(point, edges)
    }

    /// Returns the length of the horizon. Which list a neighbour joins cannot be predicted, so it is
    /// written to both and counted in one.
    #[inline(always)]
    fn remove_visible(&mut self, seed: usize, visible: impl Fn(&Self, usize) -> bool) -> usize {
        let room = 3 * self.points.len() + 1;
        if self.removed.len() < room {
            self.removed.resize(2 * room, 0);
            self.horizon.resize(2 * room, Edge::default());
        }
        (self.removed[0], self.faces[seed].alive) = (seed as u32, false);
        let (mut next, mut count, mut edges) = (0, 1, 0);
        while next < count {
            for edge in 0..3 {
                let twin = self.faces[self.removed[next] as usize].twins[edge];
                let (alive, seen) = (self.faces[twin.face()].alive, visible(self, twin.face()));
                self.faces[twin.face()].alive = alive & !seen;
                (self.removed[count], self.horizon[edges]) = (twin.face() as u32, twin);
                count += usize::from(alive & seen);
                edges += usize::from(alive & !seen);
            }
            next += 1;
        }
        self.removed_count = count;
        edges
    }

    #[inline(always)]
    fn close_horizon(&mut self, point: DVec3, edges: usize) -> Option<Range<usize>> {
        let (apex, first) = (self.points.len() as u32, self.faces.len());
        self.points.push(point);
        self.fan.push(0);
        let mut simple = edges >= 3;
        for (new, &edge) in (first..).zip(&self.horizon[..edges]) {
            let outer = &mut self.faces[edge.face()];
            outer.twins[edge.index()] = Edge::new(new, 0);
            let (from, to) = (
                outer.corners[(0b00_10_01 >> (2 * edge.index())) & 3],
                outer.corners[edge.index()],
            );
            simple &=
                (std::mem::replace(&mut self.fan[from as usize], new as u32) as usize) < first;
            let corners = [self.points[from as usize], self.points[to as usize], point];
            self.faces
                .push(Face::new(corners, [from, to, apex], [edge; 3]));
        }
        for new in first..self.faces.len() {
            let next = self.fan[self.faces[new].corners[1] as usize] as usize;
            self.faces[new].twins[1] = Edge::new(next, 2);
            self.faces[next].twins[2] = Edge::new(new, 1);
        }
        simple.then_some(first..self.faces.len())
    }
}
