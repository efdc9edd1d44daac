//! Moves a closed surface a hair outwards, and a little at random.
//!
//! Pieces that were flush then overlap, and no four vertices lie in one plane, so that triangles
//! can only cross in the plainest way.

use contact_math::separation::outer;
use glam::{DMat3, DVec3};

use crate::mesh::{area_vector, bounds, corners};
use crate::surface::scatter;

/// The random part, as a share of the depth.
const JITTER: f64 = 0.05;
/// Keeps the tip of a spike within about `1 / (2√DAMPING)` depths of its place.
const DAMPING: f64 = 0.01;

/// Each piece swells by its own distance, from one to two times `depth`. Those given `inward` swell
/// by two more, so that one that lies flush inside another is never hidden by a film. The result is
/// centred on the origin, where it has the most digits.
pub(crate) fn swollen(
    points: &[DVec3],
    triangles: &[[u32; 3]],
    (owners, inward): (&[u32], &[bool]),
    depth: f64,
    seed: usize,
) -> Vec<DVec3> {
    // A vertex moves by the `v` that comes nearest to `n · v = distance` for all its faces.
    let mut sums = vec![(DMat3::ZERO, DVec3::ZERO, 0.0); points.len()];
    for (&[a, b, c], &owner) in triangles.iter().zip(owners) {
        let least = if inward[owner as usize] { 3.0 } else { 1.0 };
        let distance = depth * (least + (0.618_034 * (owner as usize + seed) as f64).fract());
        let normal = area_vector(corners(points, [a, b, c])).normalize_or_zero();
        for turned in [[a, b, c], [b, c, a], [c, a, b]] {
            let [own, next, last] = corners(points, turned);
            let (u, v) = (next - own, last - own);
            let angle = u.cross(v).length().atan2(u.dot(v));
            let (matrix, target, total) = &mut sums[turned[0] as usize];
            *matrix += outer(normal, normal) * angle;
            *target += normal * (distance * angle);
            *total += angle;
        }
    }
    let [min, max] = bounds(points.iter().copied());
    let moved = points.iter().zip(sums).enumerate();
    moved
        .map(|(vertex, (&point, (matrix, target, total)))| {
            let damped = matrix + DMat3::IDENTITY * DAMPING * total.max(1e-3);
            let first = 3 * (seed * points.len() + vertex);
            let random = DVec3::from([0, 1, 2].map(|axis| 2.0 * scatter(first + axis) - 1.0));
            point - min.midpoint(max) + damped.inverse() * target + random * (JITTER * depth)
        })
        .collect()
}
