//! Penetration depth by the expanding polytope algorithm (van den Bergen 2001).
//!
//! The polytope lies inside the difference, so its nearest face bounds the depth from below, and
//! each support query bounds it from above. The first holds for any closed surface round the origin,
//! convex or not, so faces are first replaced by a rough rule. Only if that folds the surface does
//! the search start again with exact signs.

use glam::DVec3;

use super::difference::{Searchable, Shifted, Vertex};
use super::gjk::{self, Goal, Outcome};
use super::options::Accuracy;
use super::queue::Queue;
use super::simplex::Simplex;
use super::{Contact, Status};
use crate::polytope::{Face, Polytope};
use crate::vector::{self, larger, smaller};

/// The most support queries spent on improving a normal after EPA has given up.
const DESCENT_STEPS: u32 = 48;

#[derive(Clone, Debug, Default)]
pub(super) struct Epa {
    polytope: Polytope,
    /// The point of A behind each point of the polytope.
    on_a: Vec<DVec3>,
    queue: Queue,
}

/// A direction, and how far B must move along it to come clear.
#[derive(Clone, Copy)]
struct Escape {
    normal: DVec3,
    depth: f64,
}

/// The bounds on the depth so far.
struct Search {
    best: Escape,
    least_depth: f64,
    iterations: u32,
}

impl Epa {
    pub(super) fn run(
        &mut self,
        set: &mut dyn Searchable,
        simplex: &Simplex,
        accuracy: Accuracy,
        limit: u32,
    ) -> Contact {
        let mut search = Search {
            best: Escape {
                normal: DVec3::X,
                depth: f64::INFINITY,
            },
            least_depth: 0.0,
            iterations: 0,
        };
        let mut reason = Status::PrecisionLimit;
        for exact in [false, true] {
            if let Some(touch) = self.start(set, simplex, accuracy) {
                return touch;
            }
            match self.expand(set, &mut search, accuracy, limit, exact) {
                Ok(contact) => return contact,
                Err(Status::PrecisionLimit) => {}
                Err(status) => {
                    reason = status;
                    break;
                }
            }
        }
        let found = settle(set, search.best, accuracy);
        let upper_bound = (-search.least_depth).max(found.distance);
        let converged = upper_bound - found.distance <= accuracy.at(found.distance);
        Contact {
            upper_bound,
            status: if converged { Status::Converged } else { reason },
            iterations: search.iterations,
            ..found
        }
    }

    fn expand(
        &mut self,
        set: &mut dyn Searchable,
        search: &mut Search,
        accuracy: Accuracy,
        limit: u32,
        exact: bool,
    ) -> Result<Contact, Status> {
        let (mut fresh, mut floor) = (0..4, -accuracy.at(0.0));
        loop {
            let ceiling = search.best.depth + accuracy.at(search.best.depth);
            let index = self.queue.nearest(&self.polytope.faces, fresh, ceiling);
            let index = index.ok_or(Status::PrecisionLimit)?;
            let Face { normal, offset, .. } = self.polytope.faces[index];
            if offset < floor && !exact {
                return Err(Status::PrecisionLimit);
            }
            floor = offset - 4.0 * accuracy.noise;
            let vertex = set.vertex(normal);
            let depth = normal.dot(vertex.point);
            search.least_depth = larger(offset, search.least_depth);
            search.iterations += 1;
            if !depth.is_finite() {
                return Ok(Contact::not_finite());
            }
            // Near a touch the sign matters, so the gap must be small beside the depth too.
            let near_touch = 0.5 * offset.abs() + 1e-4 * accuracy.at(0.0) + 4.0 * accuracy.noise;
            if depth - offset <= smaller(accuracy.at(offset), near_touch) {
                return Ok(Contact {
                    lower_bound: -depth.max(offset),
                    iterations: search.iterations,
                    ..Contact::exact(self.witness(index), normal, -offset)
                });
            }
            if depth < search.best.depth {
                search.best = Escape { normal, depth };
            }
            if search.iterations >= limit {
                return Err(Status::IterationLimit);
            }
            let inserted = if exact {
                self.polytope.insert(vertex.point, index, 0.0)
            } else {
                self.polytope
                    .insert_roughly(vertex.point, index, 4.0 * accuracy.noise)
            };
            fresh = inserted.ok_or(Status::PrecisionLimit)?;
            self.on_a.push(vertex.on_a);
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
                || ahead.max(behind) <= 2.0 * simplex.face.nearest.length()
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
        let upper_bound = simplex.face.nearest.length().max(-last.depth);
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
    let goal = Goal {
        accuracy,
        iterations: 128,
        cutoff: f64::INFINITY,
        threshold: 0.0,
    };
    let point_a = match gjk::run(&mut moved, &mut simplex, goal) {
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
