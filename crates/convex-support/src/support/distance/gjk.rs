//! The distance from the origin to a convex set (Gilbert, Johnson and Keerthi 1988).

use glam::DVec3;

use super::difference::Searchable;
use super::options::Accuracy;
use super::simplex::Simplex;
use super::{Contact, Status};
use crate::vector;

/// While it is open on which side of a threshold the distance is, the tolerance is this much tighter.
const NEAR_THRESHOLD: f64 = 1e-4;

pub(super) enum Outcome {
    /// The cores are apart, or the search ended before it could tell.
    Apart(Contact),
    /// The cores are further apart than the cutoff.
    Beyond,
    /// The simplex holds the origin, up to rounding, after this many steps.
    Overlapping(u32),
}

/// When to stop.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    pub(super) accuracy: Accuracy,
    pub(super) iterations: u32,
    /// Nothing more is wanted of cores further apart than this.
    pub(super) cutoff: f64,
    /// The bounds should not straddle this distance, nor 0.
    pub(super) threshold: f64,
}

#[inline(always)] // Keeps the simplex and the pose in the caller's frame.
pub(super) fn run(set: &mut impl Searchable, simplex: &mut Simplex, goal: Goal) -> Outcome {
    let (accuracy, mut face) = (goal.accuracy, simplex.face);
    // The best separating direction so far.
    let (mut lower_bound, mut best_normal) = (f64::NEG_INFINITY, DVec3::X);
    let mut iterations = 0;
    let (distance, mut status) = loop {
        let nearest = face.nearest;
        let distance = nearest.length();
        if distance <= accuracy.noise {
            simplex.face = face;
            return Outcome::Overlapping(iterations);
        }
        let vertex = set.vertex(-nearest);
        iterations += 1;
        let normal = nearest * -distance.recip();
        let separation = -normal.dot(vertex.point);
        if separation > goal.cutoff {
            simplex.face = face;
            return Outcome::Beyond;
        }
        // Stopping on this direction's own gap vouches for the normal as well as the distance.
        let (gap, allowed) = (distance - separation, accuracy.at(distance));
        let straddles = || separation <= 0.0 || (separation..distance).contains(&goal.threshold);
        if gap <= allowed && (!straddles() || gap <= NEAR_THRESHOLD * allowed) {
            (lower_bound, best_normal) = (separation, normal);
            break (distance, Status::Converged);
        }
        let better = f64::from(u8::from(separation > lower_bound));
        best_normal = best_normal * (1.0 - better) + normal * better;
        lower_bound = vector::larger(separation, lower_bound);
        if !gap.is_finite() {
            break (f64::NAN, Status::NotFinite);
        }
        if iterations >= goal.iterations {
            break (distance, Status::IterationLimit);
        }
        face = simplex.extend(face, vertex);
        if face.nearest == nearest {
            break (distance, Status::PrecisionLimit);
        }
    };
    simplex.face = face;
    if status != Status::Converged {
        std::hint::cold_path();
        if lower_bound <= 0.0 && distance <= accuracy.at(distance) {
            return Outcome::Overlapping(iterations);
        }
        if distance - lower_bound <= accuracy.at(distance) {
            status = Status::Converged;
        }
    }
    Outcome::Apart(Contact {
        lower_bound: vector::smaller(lower_bound, distance),
        status,
        iterations,
        ..Contact::exact(simplex.witness(), best_normal, distance)
    })
}
