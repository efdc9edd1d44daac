//! GJK's simplex and its point nearest the origin.
//!
//! A vertex is only added if it lies nearer the origin than the plane through the nearest point, so
//! the new nearest point is on a face that has the new vertex, and only those faces are examined.
//! The nearest point is built from cross products, which keep its direction accurate when it is
//! far shorter than the vertices are.

use glam::DVec3;

use super::difference::Vertex;
use crate::{polytope, vector};

/// A determinant above this fraction of the cube of the coordinates has a trustworthy sign.
const CERTAIN_VOLUME: f64 = 1e-13;

/// A face of the simplex and its point nearest the origin.
#[derive(Clone, Copy, Debug)]
pub(super) struct Face {
    /// Zero once four vertices enclose the origin.
    pub(super) nearest: DVec3,
    /// One bit for each slot in use.
    slots: u32,
}

const ENCLOSING: Face = Face {
    nearest: DVec3::ZERO,
    slots: 0b1111,
};

/// A vertex and the bit of its slot.
type Corner = (DVec3, u32);

#[derive(Clone, Debug)]
pub(super) struct Simplex {
    vertices: [Vertex; 4],
    pub(super) face: Face,
}

impl Simplex {
    #[inline(always)]
    pub(super) fn new(vertex: Vertex) -> Self {
        let mut vertices = [Vertex::default(); 4];
        vertices[0] = vertex;
        Self {
            vertices,
            face: Face {
                nearest: vertex.point,
                slots: 1,
            },
        }
    }

    #[inline]
    pub(super) fn vertices(&self) -> impl Iterator<Item = &Vertex> {
        let mut slots = self.face.slots;
        std::iter::from_fn(move || {
            let slot = slots.trailing_zeros() as usize;
            slots &= slots.wrapping_sub(1);
            self.vertices.get(slot)
        })
    }

    /// The point of A that corresponds to the nearest point.
    #[inline(always)]
    pub(super) fn witness(&self) -> DVec3 {
        let mut vertices = self.vertices();
        match (vertices.next(), vertices.next(), vertices.next()) {
            (Some(a), Some(b), Some(c)) => vector::blend(
                [a.on_a, b.on_a, c.on_a],
                vector::nearest_weights([a.point, b.point, c.point]),
            ),
            (Some(a), Some(b), None) => {
                a.on_a + (b.on_a - a.on_a) * vector::nearest_fraction(a.point, b.point)
            }
            (first, ..) => first.unwrap_or(&self.vertices[0]).on_a,
        }
    }

    /// The lowest of `slots`.
    #[inline(always)]
    fn corner(&self, slots: u32) -> Corner {
        let vertex = &self.vertices[slots.trailing_zeros() as usize & 3];
        (vertex.point, slots & slots.wrapping_neg())
    }

    /// Adds a vertex to `face`, which must have room, and returns the face that holds the nearest
    /// point. The caller stores it when it is done, so that it can stay in registers until then.
    #[inline(always)]
    pub(super) fn extend(&mut self, Face { slots, .. }: Face, vertex: Vertex) -> Face {
        let free = slots.trailing_ones() & 3;
        let (a, b) = ((vertex.point, 1 << free), self.corner(slots));
        let two_on = slots & (slots - 1);
        let three_on = two_on & two_on.wrapping_sub(1);
        let found = if two_on == 0 {
            Some(segment(a, b))
        } else if three_on == 0 {
            triangle(a, b, self.corner(two_on))
        } else {
            tetrahedron(a, b, self.corner(two_on), self.corner(three_on))
        };
        self.vertices[free as usize] = vertex;
        found.unwrap_or_else(|| {
            self.search_carefully(1 << free, [slots, two_on, three_on]);
            self.face
        })
    }

    /// For a sliver, where rounded signs mean nothing.
    #[cold]
    fn search_carefully(&mut self, new: u32, old: [u32; 3]) {
        let (a, [b, c, d]) = (self.corner(new), old.map(|slots| self.corner(slots)));
        self.face = if old[2] == 0 {
            thin_triangle(a, b, c)
        } else if encloses_exactly([a.0, b.0, c.0, d.0]) {
            ENCLOSING
        } else {
            nearer(
                nearer(thin_triangle(a, b, c), thin_triangle(a, c, d)),
                thin_triangle(a, d, b),
            )
        };
    }
}

#[inline(always)]
fn segment((a, a_slot): Corner, (b, b_slot): Corner) -> Face {
    let edge = b - a;
    if a.dot(edge) >= 0.0 {
        Face {
            nearest: a,
            slots: a_slot,
        }
    } else if b.dot(edge) <= 0.0 {
        Face {
            nearest: b,
            slots: b_slot,
        }
    } else {
        Face {
            nearest: edge.cross(a.cross(edge)) * edge.length_squared().recip(),
            slots: a_slot | b_slot,
        }
    }
}

/// The origin projects to `a + (s ab + t ac) / |normal|²`. Returns that if it is inside, or else
/// `(s, t)`.
#[inline(always)]
fn interior(a: Corner, b: Corner, c: Corner, normal: DVec3) -> Result<Face, (f64, f64)> {
    let area_squared = normal.length_squared();
    let (s, t) = (
        (c.0 - a.0).cross(a.0).dot(normal),
        a.0.cross(b.0 - a.0).dot(normal),
    );
    if (s > 0.0) & (t > 0.0) & (s + t <= area_squared) {
        Ok(Face {
            nearest: normal * (normal.dot(a.0) / area_squared),
            slots: a.1 | b.1 | c.1,
        })
    } else {
        Err((s, t))
    }
}

/// None for a needle, or if rounding has hidden the new vertex's gain.
#[inline(always)]
fn triangle(a: Corner, b: Corner, c: Corner) -> Option<Face> {
    let (ab, ac) = (b.0 - a.0, c.0 - a.0);
    let normal = ab.cross(ac);
    if vector::is_needle(ab, ac, normal) {
        return None;
    }
    match interior(a, b, c, normal) {
        Ok(face) => Some(face),
        Err((s, t)) if (s > 0.0) == (t > 0.0) && (s >= 0.0 || t >= 0.0) => None,
        Err((_, t)) => Some(segment(
            a,
            if t <= 0.0 && a.0.dot(ab) < 0.0 { b } else { c },
        )),
    }
}

fn thin_triangle(a: Corner, b: Corner, c: Corner) -> Face {
    interior(a, b, c, vector::area_normal(a.0, b.0, c.0))
        .unwrap_or_else(|_| nearer(nearer(segment(a, b), segment(a, c)), segment(b, c)))
}

#[inline(always)]
fn nearer(first: Face, second: Face) -> Face {
    if second.nearest.length_squared() < first.nearest.length_squared() {
        second
    } else {
        first
    }
}

/// None if rounding leaves it open.
#[inline(always)]
fn tetrahedron(a: Corner, b: Corner, c: Corner, d: Corner) -> Option<Face> {
    let (ab, ac, ad) = (b.0 - a.0, c.0 - a.0, d.0 - a.0);
    let normals = [ac.cross(ad), ad.cross(ab), ab.cross(ac)];
    // The origin is outside a face if it and the opposite vertex are on different sides.
    let volume = ab.dot(normals[0]);
    let height = |face: usize| normals[face].dot(a.0) * volume.signum();
    let heights = DVec3::new(height(0), height(1), height(2));
    let mut faces = heights.cmpgt(DVec3::ZERO).bitmask();
    if faces == 0 {
        let size = (a.0.abs() + ab.abs() + ac.abs() + ad.abs()).element_sum();
        let least = (-heights.max_element()).min(volume.abs() + heights.element_sum());
        return (least > CERTAIN_VOLUME * size * size * size).then_some(ENCLOSING);
    }
    let mut best = Face {
        nearest: DVec3::INFINITY,
        slots: a.1,
    };
    while faces != 0 {
        let (p, q) = match faces.trailing_zeros() {
            0 => (c, d),
            1 => (d, b),
            _ => (b, c),
        };
        faces &= faces - 1;
        let found = triangle(a, p, q)?;
        if found.slots == a.1 | p.1 | q.1 {
            return Some(found);
        }
        best = nearer(best, found);
    }
    Some(best)
}

fn encloses_exactly([a, b, c, d]: [DVec3; 4]) -> bool {
    let sides =
        [[a, b, c], [a, c, d], [a, d, b], [b, d, c]].map(|face| polytope::side(face, DVec3::ZERO));
    sides.iter().all(|&side| side >= 0.0) != sides.iter().all(|&side| side <= 0.0)
}
