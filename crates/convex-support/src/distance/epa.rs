//! Penetration depth by the expanding polytope algorithm (van den Bergen 2001).
//!
//! The polytope lies inside the difference, so its nearest face bounds the depth from below, and
//! each support query bounds it from above.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use glam::DVec3;

use super::difference::{Searchable, Shifted, Vertex};
use super::gjk::{self, Outcome};
use super::options::Accuracy;
use super::simplex::Simplex;
use super::{Contact, Status};
use crate::polytope::Polytope;
use crate::vector;

/// The most support queries spent on improving a normal after EPA has given up.
const DESCENT_STEPS: u32 = 48;

#[derive(Clone, Debug, Default)]
pub(super) struct Epa {
    polytope: Polytope,
    /// The point of A behind each point of the polytope.
    on_a: Vec<DVec3>,
    /// Faces by their distance from the origin.
    queue: BinaryHeap<Reverse<(i64, u32)>>,
}

/// A direction, and how far B must move along it to come clear.
#[derive(Clone, Copy)]
struct Escape {
    normal: DVec3,
    depth: f64,
}

/// An integer that sorts as `value` does.
fn sort_key(value: f64) -> i64 {
    let bits = value.to_bits() as i64;
    bits ^ ((bits >> 63) & i64::MAX)
}

impl Epa {
    pub(super) fn run(
        &mut self,
        set: &mut dyn Searchable,
        simplex: &Simplex,
        accuracy: Accuracy,
        limit: u32,
    ) -> Contact {
        if let Some(touch) = self.start(set, simplex, accuracy) {
            return touch;
        }
        let mut best = Escape {
            normal: DVec3::X,
            depth: f64::INFINITY,
        };
        let (mut fresh, mut least_depth, mut iterations) = (0..4, 0.0, 0);
        let reason = loop {
            let Some(index) = self.nearest_face(fresh, best.depth + accuracy.at(best.depth)) else {
                break Status::PrecisionLimit;
            };
            let (normal, offset) = (
                self.polytope.faces[index].normal,
                self.polytope.faces[index].offset,
            );
            let vertex = set.vertex(normal);
            let depth = normal.dot(vertex.point);
            (least_depth, iterations) = (offset, iterations + 1);
            if !depth.is_finite() {
                return Contact::not_finite();
            }
            // Near a touch the sign matters, so the gap must be small beside the depth too.
            if depth - offset
                <= accuracy
                    .at(offset)
                    .min(0.5 * offset.abs() + 1e-4 * accuracy.at(0.0) + 4.0 * accuracy.noise)
            {
                let exact = Contact::exact(self.witness(index), normal, -offset);
                return Contact {
                    lower_bound: -depth.max(offset),
                    iterations,
                    ..exact
                };
            }
            if depth < best.depth {
                best = Escape { normal, depth };
            }
            if iterations >= limit {
                break Status::IterationLimit;
            }
            let Some(new) = self.polytope.insert(vertex.point, index, 0.0) else {
                break Status::PrecisionLimit;
            };
            self.on_a.push(vertex.on_a);
            fresh = new;
        };
        let found = settle(set, best, accuracy);
        let upper_bound = (-least_depth.max(0.0)).max(found.distance);
        let status = if upper_bound - found.distance <= accuracy.at(found.distance) {
            Status::Converged
        } else {
            reason
        };
        Contact {
            upper_bound,
            status,
            iterations,
            ..found
        }
    }

    /// Grows the simplex to a tetrahedron. Returns the answer instead if the difference turns out
    /// to end at the origin in some direction, as it does whenever it is flat.
    fn start(
        &mut self,
        set: &mut dyn Searchable,
        simplex: &Simplex,
        accuracy: Accuracy,
    ) -> Option<Contact> {
        let mut corners = [Vertex::default(); 4];
        let mut count = 0;
        for &vertex in simplex.vertices() {
            corners[count] = vertex;
            count += 1;
        }
        let mut last = Escape {
            normal: DVec3::X,
            depth: 0.0,
        };
        while count < 4 {
            let [a, b, c, _] = corners.map(|corner| corner.point);
            let normal = match count {
                1 => vector::unit(corners[0].direction),
                2 => vector::unit(b - a).any_orthonormal_vector(),
                _ => vector::unit(vector::area_normal(a, b, c)),
            };
            // Each side in turn: a touch can be found on either, and the thicker makes a better start.
            let (front, back) = (set.vertex(normal), set.vertex(-normal));
            let (ahead, behind) = (normal.dot(front.point), -normal.dot(back.point));
            last = if ahead <= behind {
                Escape {
                    normal,
                    depth: ahead,
                }
            } else {
                Escape {
                    normal: -normal,
                    depth: behind,
                }
            };
            if last.depth <= 4.0 * accuracy.noise
                || ahead.max(behind) <= 2.0 * simplex.nearest().length()
            {
                break;
            }
            corners[count] = if ahead <= behind { back } else { front };
            count += 1;
        }
        if count == 4 && self.polytope.reset(corners.map(|corner| corner.point)) {
            self.on_a.clear();
            self.on_a.extend(corners.map(|corner| corner.on_a));
            self.queue.clear();
            return None;
        }
        let exact = Contact::exact(simplex.witness(), last.normal, -last.depth);
        let upper_bound = simplex.nearest().length().max(-last.depth);
        let precise =
            exact.status != Status::Converged || upper_bound + last.depth <= 2.0 * accuracy.at(0.0);
        Some(Contact {
            upper_bound,
            status: if precise {
                exact.status
            } else {
                Status::PrecisionLimit
            },
            ..exact
        })
    }

    /// Queues the `fresh` faces, except those beyond `ceiling`, and takes the nearest live one.
    #[inline]
    fn nearest_face(&mut self, fresh: Range<usize>, ceiling: f64) -> Option<usize> {
        for index in fresh {
            let offset = self.polytope.faces[index].offset;
            if offset <= ceiling {
                self.queue.push(Reverse((sort_key(offset), index as u32)));
            }
        }
        std::iter::from_fn(|| self.queue.pop())
            .map(|Reverse((_, index))| index as usize)
            .find(|&index| self.polytope.faces[index].alive)
    }

    /// The point of A under the origin's projection on face `index`. A flat side of the polytope is
    /// split into triangles that tie in distance, so the projection may lie in another of them.
    fn witness(&self, mut index: usize) -> DVec3 {
        let face = &self.polytope.faces[index];
        let target = face.normal * face.offset;
        let miss = |index: usize| {
            let corners = self.polytope.corners(index).map(|corner| corner - target);
            let weights = vector::nearest_weights(corners);
            (
                vector::blend(corners, weights).length_squared(),
                index,
                weights,
            )
        };
        let mut best = miss(index);
        if best.2.min_element() <= 0.0 {
            for (other, _) in self
                .polytope
                .live_faces()
                .filter(|(_, other)| other.normal.dot(face.normal) > 0.999)
            {
                let found = miss(other);
                if found.0 < best.0 {
                    best = found;
                }
            }
            index = best.1;
        }
        vector::blend(
            self.polytope.faces[index]
                .corners
                .map(|corner| self.on_a[corner as usize]),
            best.2,
        )
    }
}

/// The best answer near an escape direction that EPA could not vouch for.
#[cold]
fn settle(set: &mut dyn Searchable, escape: Escape, accuracy: Accuracy) -> Contact {
    let Escape { normal, depth } = descend(set, escape);
    // With B moved just clear, GJK finds the witness even where A is flat.
    let mut moved = Shifted {
        set,
        shift: normal * (depth + accuracy.at(depth)),
    };
    let mut simplex = Simplex::new(moved.vertex(normal));
    let point_a = match gjk::run(&mut moved, &mut simplex, accuracy, 128, f64::INFINITY) {
        Outcome::Apart(contact) => contact.point_a.into(),
        Outcome::Beyond | Outcome::Overlapping(_) => simplex.witness(),
    };
    Contact::exact(point_a, normal, -depth)
}

/// Gradient descent of the depth over unit directions, with the step of Barzilai and Borwein (1988).
/// It is quick on the smooth, nearly round differences where EPA is slow.
fn descend(set: &mut dyn Searchable, mut best: Escape) -> Escape {
    let (mut normal, mut step) = (best.normal, best.depth.recip());
    let mut previous: Option<(DVec3, DVec3)> = None;
    for _ in 0..DESCENT_STEPS {
        let point = set.vertex(normal).point;
        let depth = normal.dot(point);
        if depth < best.depth {
            best = Escape { normal, depth };
        }
        let gradient = point - normal * depth;
        if let Some((last_normal, last_gradient)) = previous {
            let moved = normal - last_normal;
            step = (moved.length_squared() / moved.dot(gradient - last_gradient)).abs();
        }
        if !step.is_finite() {
            break;
        }
        previous = Some((normal, gradient));
        normal = vector::unit(normal - (gradient * step).clamp_length_max(0.5));
    }
    best
}
