//! A polytope inside a shape that is known only through its support function.
//!
//! Wherever the shape reaches too far past the polytope, its support point there is added.

use std::collections::BinaryHeap;
use std::ops::Range;

use glam::DVec3;

use super::MAX_INSCRIBED_VERTICES;
use crate::polytope::Polytope;
use crate::skeleton::{self, Skeleton, Span};
use crate::{Aabb, Error, vector};

/// The share of the allowed error that a probed direction may use. The rest covers the directions
/// between probes.
const PROBED_SHARE: f64 = 0.8;

/// The outward direction midway between the faces on the left and right of `edge`, even if they
/// are back to back.
pub(crate) fn edge_normal(edge: DVec3, left: DVec3, right: DVec3) -> DVec3 {
    vector::unit(left + right + vector::unit(edge).cross(left - right))
}

/// `allowed` gives the largest gap along a unit direction. `None` means too many vertices.
pub(crate) fn inscribe(
    support: &dyn Fn(DVec3) -> DVec3,
    allowed: &dyn Fn(DVec3) -> f64,
) -> Result<Option<Skeleton>, Error> {
    let mut shape = Shape {
        support,
        allowed,
        noise: 0.0,
    };
    // Slightly skew, so that a box gives its corners rather than the middles of its faces.
    let skew = DVec3::new(1.0, 2.0, 4.0) * 1e-9;
    let axes = DVec3::AXES
        .into_iter()
        .flat_map(|axis| [axis + skew, -axis - skew]);
    let mut points = axes
        .map(|direction| shape.support(direction))
        .collect::<Result<Vec<_>, _>>()?;
    shape.noise = 1e-12 * Aabb::of_points(&points).magnitude();
    while points.len() <= MAX_INSCRIBED_VERTICES {
        // Each probe is a direction and a point at the front of the flat hull along it.
        let mut probes = Vec::new();
        match Span::of(&points) {
            Span::Space(start) => return shape.grow(start),
            Span::Point => {}
            Span::Line([a, b]) => {
                let along = vector::unit(b - a);
                let (u, v) = along.any_orthonormal_pair();
                probes.extend([(u, a), (-u, a), (v, a), (-v, a), (-along, a), (along, b)]);
            }
            Span::Plane(normal) => {
                points = skeleton::polygon(&points, normal);
                probes.extend([(normal, points[0]), (-normal, points[0])]);
                let outward = |i: usize| {
                    vector::unit(
                        (points[(i + 1) % points.len()] - points[i % points.len()]).cross(normal),
                    )
                };
                for i in 0..points.len() {
                    let end = points[(i + 1) % points.len()];
                    probes.extend([
                        (outward(i), end),
                        (vector::unit(outward(i) + outward(i + 1)), end),
                    ]);
                }
            }
        }
        let known = points.len();
        for (index, (direction, front)) in probes.into_iter().enumerate() {
            let point = shape.support(direction)?;
            // The first probes look for a new dimension, which counts however thin it is.
            let thickens = (index < 2 || known <= 6) && direction.dot(point - front) > shape.noise;
            if thickens || shape.excess(direction, point - front) > 1.0 {
                points.push(point);
            }
        }
        if points.len() == known {
            return Ok(Some(Skeleton::of_points(&points)));
        }
    }
    Ok(None)
}

struct Shape<'a> {
    support: &'a dyn Fn(DVec3) -> DVec3,
    allowed: &'a dyn Fn(DVec3) -> f64,
    /// Gaps below this are rounding.
    noise: f64,
}

impl Shape<'_> {
    fn support(&self, direction: DVec3) -> Result<DVec3, Error> {
        let point = (self.support)(direction);
        if point.is_finite() {
            Ok(point)
        } else {
            Err(Error::Support {
                direction: direction.into(),
                point: point.into(),
            })
        }
    }

    /// How many times too long `offset` is along `direction`.
    fn excess(&self, direction: DVec3, offset: DVec3) -> f64 {
        direction.dot(offset) / (PROBED_SHARE * (self.allowed)(direction)).max(self.noise)
    }

    /// Refines the worst face first, which spaces the vertices evenly.
    fn grow(&self, start: [DVec3; 4]) -> Result<Option<Skeleton>, Error> {
        let mut polytope = Polytope::default();
        polytope.reset(start);
        let mut worst = BinaryHeap::new();
        let mut fresh = 0..4;
        while polytope.points.len() <= MAX_INSCRIBED_VERTICES {
            for face in fresh.filter(|&face| polytope.faces[face].alive) {
                let normal = polytope.faces[face].normal;
                let excess = self.excess(normal, self.support(normal)? - polytope.corners(face)[0]);
                if excess > 1.0 {
                    // Positive floats sort as their bits do.
                    worst.push((excess.to_bits(), face));
                }
            }
            fresh = match std::iter::from_fn(|| worst.pop())
                .find(|&(_, face)| polytope.faces[face].alive)
            {
                Some((_, face)) => polytope
                    .insert(self.support(polytope.faces[face].normal)?, face, 0.0)
                    .unwrap_or(0..0),
                None => match self.sharpen(&mut polytope)? {
                    new if new.is_empty() => {
                        return Ok(Some(Skeleton::of_points(&polytope.points)));
                    }
                    new => new,
                },
            };
        }
        Ok(None)
    }

    /// Probes sharp edges and vertices, past which a shape can reach far while staying near every
    /// face plane. Returns the faces added.
    fn sharpen(&self, polytope: &mut Polytope) -> Result<Range<usize>, Error> {
        let known = polytope.faces.len();
        let vertex_normals = polytope.vertex_normals();
        for (index, edge) in (0..known).flat_map(|index| [(index, 0), (index, 1), (index, 2)]) {
            let (face, corners) = (polytope.faces[index], polytope.corners(index));
            let ridge = edge_normal(
                corners[(edge + 1) % 3] - corners[edge],
                face.normal,
                polytope.faces[face.twins[edge].face()].normal,
            );
            for direction in [
                ridge,
                vector::unit(vertex_normals[face.corners[edge] as usize].unwrap_or(ridge)),
            ] {
                if polytope.faces[index].alive && direction.dot(face.normal) < 0.9 {
                    let point = self.support(direction)?;
                    if self.excess(direction, point - corners[edge]) > 1.0 {
                        polytope.insert(point, index, self.noise);
                    }
                }
            }
        }
        Ok(known..polytope.faces.len())
    }
}
