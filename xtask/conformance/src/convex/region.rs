//! The distance between flat convex regions, given by their points in any order.

use glam::DVec3;

/// Infinite if just one of them is empty, or a point is not finite.
pub(super) fn hausdorff(a: &[DVec3], b: &[DVec3]) -> f64 {
    let one_way = |from: &[DVec3], to| from.iter().map(|&p| distance(p, to)).fold(0.0, f64::max);
    one_way(a, b).max(one_way(b, a))
}

/// The region is the union of the segments between its points and the triangles on its first.
fn distance(point: DVec3, region: &[DVec3]) -> f64 {
    let mut least = f64::INFINITY;
    for (index, &b) in region.iter().enumerate() {
        least = least.min(point.distance(b));
        for &c in &region[..index] {
            let fraction = ((point - b).dot(c - b) / b.distance_squared(c)).clamp(0.0, 1.0);
            least = least.min(point.distance(b.lerp(c, fraction)));
            let a = region[0];
            let normal = (b - a).cross(c - a);
            let over = |(p, q): (DVec3, DVec3)| (q - p).cross(point - p).dot(normal) > 0.0;
            if [(a, b), (b, c), (c, a)].into_iter().all(over) {
                least = least.min(normal.normalize().dot(point - a).abs());
            }
        }
    }
    least
}
