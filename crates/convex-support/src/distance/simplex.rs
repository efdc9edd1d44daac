//! GJK's simplex and its point nearest the origin.
//!
//! A vertex is only added if it lies nearer the origin than the plane through the nearest point, so
//! the new nearest point is on a face that has the new vertex, and only those faces are examined.
//! The nearest point is built from cross products, which keep its direction accurate when it is
//! far shorter than the vertices are.

use glam::DVec3;

use super::difference::Vertex;
use crate::vector;

/// A face of the simplex and its point nearest the origin.
#[derive(Clone, Copy, Debug)]
struct Face {
    nearest: DVec3,
    /// One bit for each slot in use.
    slots: u32,
}

/// A vertex and the bit of its slot.
type Corner = (DVec3, u32);

#[derive(Clone, Debug)]
pub(super) struct Simplex {
    vertices: [Vertex; 4],
    face: Face,
}

impl Simplex {
    #[inline]
    pub(super) fn new(vertex: Vertex) -> Self {
        Self {
            vertices: [vertex; 4],
            face: Face {
                nearest: vertex.point,
                slots: 1,
            },
        }
    }

    /// Zero once four vertices enclose the origin.
    #[inline]
    pub(super) fn nearest(&self) -> DVec3 {
        self.face.nearest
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
    #[inline]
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

    /// Adds a vertex, keeping only the face that holds the nearest point. There must be room.
    #[inline(always)] // See `Searchable::vertex`.
    pub(super) fn add(&mut self, vertex: Vertex) {
        let slots = self.face.slots;
        let free = slots.trailing_ones() & 3;
        let new = (vertex.point, 1 << free);
        let first = |slots: u32| {
            (
                self.vertices[slots.trailing_zeros() as usize & 3].point,
                slots & slots.wrapping_neg(),
            )
        };
        let two_on = slots & (slots - 1);
        let three_on = two_on & two_on.wrapping_sub(1);
        self.face = if two_on == 0 {
            segment(new, first(slots))
        } else if three_on == 0 {
            triangle(new, first(slots), first(two_on))
        } else {
            tetrahedron(new, first(slots), first(two_on), first(three_on))
        };
        self.vertices[free as usize] = vertex;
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

#[inline(always)]
fn triangle(a: Corner, b: Corner, c: Corner) -> Face {
    let (ab, ac) = (b.0 - a.0, c.0 - a.0);
    let normal = vector::area_normal(a.0, b.0, c.0);
    let area_squared = normal.length_squared();
    // The origin projects to a + (s ab + t ac) / area².
    let (s, t) = (ac.cross(a.0).dot(normal), a.0.cross(ab).dot(normal));
    if s > 0.0 && t > 0.0 && s + t <= area_squared {
        Face {
            nearest: normal * (normal.dot(a.0) / area_squared),
            slots: a.1 | b.1 | c.1,
        }
    } else if (s > 0.0) == (t > 0.0) && (s >= 0.0 || t >= 0.0) {
        nearest_edge(a, b, c)
    } else if t <= 0.0 && a.0.dot(ab) < 0.0 {
        segment(a, b)
    } else {
        segment(a, c)
    }
}

/// For a triangle with no area, or one where rounding has hidden the new vertex's gain.
#[cold]
fn nearest_edge(a: Corner, b: Corner, c: Corner) -> Face {
    nearer(nearer(segment(a, b), segment(a, c)), segment(b, c))
}

#[inline(always)]
fn nearer(first: Face, second: Face) -> Face {
    if second.nearest.length_squared() < first.nearest.length_squared() {
        second
    } else {
        first
    }
}

#[inline(always)]
fn tetrahedron(a: Corner, b: Corner, c: Corner, d: Corner) -> Face {
    let (ab, ac, ad) = (b.0 - a.0, c.0 - a.0, d.0 - a.0);
    let normals = [ac.cross(ad), ad.cross(ab), ab.cross(ac)];
    // The origin is outside a face if it and the opposite vertex are on different sides.
    let inward = a.0 * ab.dot(normals[0]).signum();
    let outside = |face: usize| u32::from(normals[face].dot(inward) > 0.0) << face;
    let mut faces = outside(0) | outside(1) | outside(2);
    if faces == 0 {
        return enclosure(a, b, c, d);
    }
    let ring = [b, c, d, b, c];
    let mut best = Face {
        nearest: DVec3::INFINITY,
        slots: a.1,
    };
    while faces != 0 {
        let face = (faces.trailing_zeros() as usize).min(2);
        faces &= faces - 1;
        let (p, q) = (ring[face + 1], ring[face + 2]);
        let found = triangle(a, p, q);
        if found.slots == a.1 | p.1 | q.1 {
            return found;
        }
        best = nearer(best, found);
    }
    best
}

/// Confirms exactly that the origin is inside: in a sliver the rounded signs mean nothing.
fn enclosure(a: Corner, b: Corner, c: Corner, d: Corner) -> Face {
    let side =
        |p: Corner, q: Corner, r: Corner| crate::polytope::side([p.0, q.0, r.0], DVec3::ZERO);
    let sides = [side(a, b, c), side(a, c, d), side(a, d, b), side(b, d, c)];
    let (none_negative, none_positive) = (
        sides.iter().all(|&side| side >= 0.0),
        sides.iter().all(|&side| side <= 0.0),
    );
    if none_negative != none_positive {
        return Face {
            nearest: DVec3::ZERO,
            slots: 0b1111,
        };
    }
    nearer(
        nearer(triangle(a, b, c), triangle(a, c, d)),
        triangle(a, d, b),
    )
}
