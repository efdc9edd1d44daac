//! The distance from the origin to a convex set (Gilbert, Johnson and Keerthi 1988).

use glam::DVec3;

use super::difference::Searchable;
use super::options::Accuracy;
use super::simplex::Simplex;
use super::{Contact, Status};
use crate::vector;

/// While it is open whether the cores touch, the tolerance is this much tighter.
const NEAR_TOUCH: f64 = 1e-4;

pub(super) enum Outcome {
    /// The cores are apart, or the search ended before it could tell.
    Apart(Contact),
    /// The cores are further apart than the cutoff.
    Beyond,
    /// The simplex holds the origin, up to rounding, after this many steps.
    Overlapping(u32),
}

/// The best separating direction so far.
#[derive(Clone, Copy)]
struct LowerBound {
    separation: f64,
    normal: DVec3,
}

#[inline(always)] // Keeps the simplex and the pose in the caller's frame.
pub(super) fn run(
    set: &mut impl Searchable,
    simplex: &mut Simplex,
    accuracy: Accuracy,
    limit: u32,
    cutoff: f64,
) -> Outcome {
    let mut best = LowerBound {
        separation: f64::NEG_INFINITY,
        normal: DVec3::X,
    };
    let mut iterations = 0;
    loop {
        let nearest = simplex.nearest();
        let distance = nearest.length();
        if distance <= accuracy.noise {
            return Outcome::Overlapping(iterations);
        }
        let vertex = set.vertex(-nearest);
        iterations += 1;
        let normal = nearest * -distance.recip();
        let separation = -normal.dot(vertex.point);
        if separation > cutoff {
            return Outcome::Beyond;
        }
        // Stopping on this direction's own gap vouches for the normal as well as the distance.
        let (gap, allowed) = (distance - separation, accuracy.at(distance));
        if gap <= allowed && (separation > 0.0 || gap <= NEAR_TOUCH * allowed) {
            let exact = Contact::exact(simplex.witness(), normal, distance);
            return Outcome::Apart(Contact {
                lower_bound: vector::smaller(separation, distance),
                iterations,
                ..exact
            });
        }
        if separation > best.separation {
            best = LowerBound { separation, normal };
        }
        if !gap.is_finite() {
            return Outcome::Apart(Contact::not_finite());
        }
        if iterations >= limit {
            return give_up(simplex, best, accuracy, Status::IterationLimit, iterations);
        }
        simplex.add(vertex);
        if simplex.nearest() == nearest {
            return give_up(simplex, best, accuracy, Status::PrecisionLimit, iterations);
        }
    }
}

#[cold]
fn give_up(
    simplex: &Simplex,
    best: LowerBound,
    accuracy: Accuracy,
    reason: Status,
    iterations: u32,
) -> Outcome {
    let distance = simplex.nearest().length();
    let allowed = accuracy.at(distance);
    if best.separation <= 0.0 && distance <= allowed {
        return Outcome::Overlapping(iterations);
    }
    let status = if distance - best.separation <= allowed {
        Status::Converged
    } else {
        reason
    };
    let exact = Contact::exact(simplex.witness(), best.normal, distance);
    Outcome::Apart(Contact {
        lower_bound: best.separation.min(distance),
        status,
        iterations,
        ..exact
    })
}
