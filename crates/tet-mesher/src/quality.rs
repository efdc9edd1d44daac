//! How well shaped a tetrahedron is, and where its apex is best placed.

use glam::{DMat3, DVec3};

/// Tetrahedra of at least this quality cost nothing.
const GOOD: f64 = 0.6;
/// Below this, rounding could hide the sign of the volume.
const INVALID: f64 = 1e-11;
/// `6√2 V / l³` is this times the determinant over the sum of the squared edges to the power 3/2.
const SCALE: f64 = 20.784_609_690_826_528;

fn edge_squares([a, b, c]: [DVec3; 3], apex: DVec3) -> f64 {
    let base = a.distance_squared(b) + b.distance_squared(c) + c.distance_squared(a);
    base + apex.distance_squared(a) + apex.distance_squared(b) + apex.distance_squared(c)
}

/// `6√2 V / l³` for the root mean square edge `l`: 1 if regular, 0 if flat, negative if `apex` is
/// below the counter-clockwise `base`.
#[inline]
pub(crate) fn quality(base @ [a, b, c]: [DVec3; 3], apex: DVec3) -> f64 {
    let squares = edge_squares(base, apex);
    SCALE * (b - a).cross(c - a).dot(apex - a) / (squares * squares.sqrt())
}

/// What a tetrahedron that exists adds to the sum being lowered. It is capped, so that sums keep
/// some digits.
pub(crate) fn cost(quality: f64) -> f64 {
    (quality.clamp(1e-7, GOOD).recip() - GOOD.recip()).powi(2)
}

/// The same for one that is proposed: infinite if it is flat or inverted.
pub(crate) fn new_cost(quality: f64) -> f64 {
    if quality > INVALID {
        cost(quality)
    } else {
        f64::INFINITY
    }
}

/// Moves the shared apex of some tetrahedra downhill, within the range of the projection `freedom`
/// and where `allowed`. Returns it with their cost.
pub(crate) fn relax(
    bases: &[[DVec3; 3]],
    mut apex: DVec3,
    freedom: DMat3,
    allowed: impl Fn(DVec3) -> bool,
) -> (DVec3, f64) {
    let total = |apex: DVec3| {
        bases
            .iter()
            .map(|&base| new_cost(quality(base, apex)))
            .sum::<f64>()
    };
    let mut least = total(apex);
    let mut step = 0.25
        * bases
            .iter()
            .map(|base| base[0].distance(apex))
            .fold(f64::INFINITY, f64::min);
    for _ in 0..4 {
        let rise: DVec3 = bases.iter().map(|&base| relief(base, apex)).sum();
        let Some(direction) = (freedom * rise).try_normalize() else {
            break;
        };
        let mut tries = (0..5).map(|halvings| step / f64::from(1 << halvings));
        let found = tries.find_map(|step| {
            let moved = apex + direction * step;
            let cost = if allowed(moved) {
                total(moved)
            } else {
                f64::INFINITY
            };
            (cost < least).then_some((moved, cost, step))
        });
        let Some(found) = found else { break };
        (apex, least, step) = found;
    }
    (apex, least)
}

/// Minus half the gradient of the cost by the apex.
fn relief(base @ [a, b, c]: [DVec3; 3], apex: DVec3) -> DVec3 {
    let quality = quality(base, apex).max(INVALID);
    if quality >= GOOD {
        return DVec3::ZERO;
    }
    let squares = edge_squares(base, apex);
    let by_volume = (b - a).cross(c - a) * (SCALE / (squares * squares.sqrt()));
    let by_edges = ((apex - a) + (apex - b) + (apex - c)) * (3.0 * quality / squares);
    (by_volume - by_edges) * ((quality.recip() - GOOD.recip()) / (quality * quality))
}
