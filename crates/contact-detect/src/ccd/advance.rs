//! Conservative advancement behind separating planes.
//!
//! Let `c_k(t)` be the differences between a vertex of one cell and a vertex of the other. For any
//! unit `n` the cells are at least `min_k n·c_k(t)` apart, and each term is linear in `t`. So time
//! can jump to where that bound reaches a floor, and `n` is then chosen afresh. A poor `n` makes a
//! short jump, never an unsafe one.

use glam::DVec3;

use super::{KEPT_GAP, ROUNDING};
use crate::path::Path;

/// The search ends once the gap is down to this share. Additive CCD (Li et al. 2021) stops above a
/// tenth, so this one goes further.
const FINAL_GAP: f64 = 0.099;

/// Cells that turn while almost touching need many jumps. Any time reached is safe.
const MOST_JUMPS: usize = 10_000;

/// The safe step of one pair: 0 if there is no gap at the start, and perhaps 1 if it exceeds `wanted`.
///
/// A step that is at most `wanted` does not depend on `wanted`.
pub(super) fn safe_step<const K: usize>(
    paths: [[Path; 2]; K],
    separation: f64,
    wanted: f64,
) -> f64 {
    let start = paths.map(|[a, b]| a.start() - b.start());
    let end = paths.map(|[a, b]| a.end() - b.end());
    let magnitude = paths
        .as_flattened()
        .iter()
        .map(Path::magnitude)
        .fold(0.0, f64::max);
    let contact = separation + ROUNDING * (magnitude + separation);

    let (mut normal, distance) = separating_direction(start);
    let gap = distance - contact;
    if gap <= 0.0 {
        // A motion far longer than the coordinates can drown a real gap in its own rounding.
        let starts = paths.as_flattened().iter().map(|path| extent(path.start()));
        let share = starts.fold(0.0, f64::max) / magnitude;
        if share > 0.0 && share < 0.125 {
            return share
                * safe_step(
                    paths.map(|ends| ends.map(|path| path.until(share))),
                    separation,
                    1.0,
                );
        }
        return 0.0;
    }
    let floor = contact + KEPT_GAP * gap;
    let mut time = 0.0;
    for _ in 0..MOST_JUMPS {
        let heights = (0..K).map(|k| (normal.dot(start[k]), normal.dot(end[k])));
        let sinking = heights.filter(|&(_, last)| last < floor);
        let next = sinking
            .map(|(first, last)| (first - floor) / (first - last))
            .fold(1.0, f64::min);
        if next >= 1.0 || next > wanted {
            return 1.0;
        }
        if next <= time {
            break;
        }
        time = next;
        let distance;
        (normal, distance) = separating_direction(std::array::from_fn::<_, K, _>(|k| {
            start[k].lerp(end[k], time)
        }));
        if distance <= contact + FINAL_GAP * gap {
            break;
        }
    }
    time
}

/// The unit direction in which a convex polygon lies furthest from the origin, and how far.
///
/// Directions come from cross products, which stay accurate across a long cell at a tiny gap where
/// a difference of closest points does not.
fn separating_direction<const K: usize>(corners: [DVec3; K]) -> (DVec3, f64) {
    let mut best = (DVec3::X, f64::NEG_INFINITY);
    let mut consider = |direction: DVec3| {
        let unit = rescaled(direction).normalize_or(DVec3::X);
        let distance = corners
            .iter()
            .map(|c| unit.dot(*c))
            .fold(f64::INFINITY, f64::min);
        if distance > best.1 {
            best = (unit, distance);
        }
    };
    let sides: [DVec3; K] = std::array::from_fn(|k| corners[(k + 1) % K] - corners[k]);
    for k in 0..K {
        let side = rescaled(sides[k]);
        if side.dot(corners[k]) >= 0.0 {
            consider(corners[k]);
        } else if side.dot(corners[(k + 1) % K]) <= 0.0 {
            consider(corners[(k + 1) % K]);
        } else {
            consider(across(side, corners[k]));
        }
    }
    if K > 2 {
        // The normal of a sliver is uncertain, which is harmless only across its longest side.
        let longest = (0..K)
            .max_by(|&i, &j| extent(sides[i]).total_cmp(&extent(sides[j])))
            .unwrap_or(0);
        let side = rescaled(sides[longest]);
        let normal = across(side, side.cross(sides[(longest + 1) % K]));
        consider(normal);
        consider(-normal);
    }
    best
}

/// The part of `vector` at right angles to `side`, up to a positive factor.
fn across(side: DVec3, vector: DVec3) -> DVec3 {
    side.cross(vector.cross(side))
}

fn extent(vector: DVec3) -> f64 {
    vector.abs().max_element()
}

/// The same direction with a largest entry near 1, so that products keep clear of underflow.
fn rescaled(vector: DVec3) -> DVec3 {
    const EXPONENT: u64 = 0x7ff << 52;
    // A power of two changes no digit, so exactly parallel sides stay so.
    vector
        * f64::from_bits((EXPONENT - (2 << 52)).saturating_sub(extent(vector).to_bits() & EXPONENT))
}
