//! Splits polygons into triangles.

use glam::DVec3;

/// A triangle of lower [`quality`] is flat to within the digits that files usually keep.
const FLAT: f64 = 1e-6;

/// The fan around the lowest-numbered corner. Two cells that share a face split it alike.
pub(crate) fn fan_from_lowest(corners: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    let n = corners.len();
    let apex = (0..n).min_by_key(|&i| corners[i]).unwrap_or(0);
    (2..n).map(move |k| {
        [
            corners[apex],
            corners[(apex + k - 1) % n],
            corners[(apex + k) % n],
        ]
    })
}

/// The triangles of a strip, all wound like the first.
pub(crate) fn strip(corners: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    let triples = corners.windows(3).enumerate();
    triples.map(|(i, triple)| [triple[i % 2], triple[1 - i % 2], triple[2]])
}

/// Appends n − 2 triangles, none flipped or flat if the polygon is simple seen along its normal.
pub(crate) fn split(positions: &[[f64; 3]], corners: &[u32], triangles: &mut Vec<[u32; 3]>) {
    let origin = DVec3::from(positions[corners[0] as usize]);
    let point = |vertex: u32| DVec3::from(positions[vertex as usize]) - origin;
    let area: DVec3 = corners
        .windows(2)
        .map(|side| point(side[0]).cross(point(side[1])))
        .sum();
    let normal = area.normalize_or_zero();
    if let [a, b, c, d] = *corners {
        let worst = |pair: [[u32; 3]; 2]| {
            let [first, second] = pair.map(|triangle| quality(triangle.map(point), normal));
            first.min(second)
        };
        let (usual, other) = ([[a, b, c], [a, c, d]], [[a, b, d], [b, c, d]]);
        // The margin keeps rounding from choosing the diagonals of a regular grid.
        triangles.extend(if worst(other) > worst(usual) * 1.05 {
            other
        } else {
            usual
        });
    } else {
        let points = corners
            .iter()
            .map(|&vertex| (vertex, point(vertex)))
            .collect();
        Outline { points, normal }.clip_ears(triangles);
    }
}

/// Twice the area seen along `normal`, over the sum of the squared sides.
fn quality([a, b, c]: [DVec3; 3], normal: DVec3) -> f64 {
    let sides = a.distance_squared(b) + b.distance_squared(c) + c.distance_squared(a);
    if sides > 0.0 {
        (b - a).cross(c - a).dot(normal) / sides
    } else {
        0.0
    }
}

struct Outline {
    points: Vec<(u32, DVec3)>,
    normal: DVec3,
}

impl Outline {
    /// Cuts off the best-shaped ear until one triangle is left.
    fn clip_ears(mut self, triangles: &mut Vec<[u32; 3]>) {
        let mut scores: Vec<f64> = (0..self.points.len()).map(|tip| self.score(tip)).collect();
        while scores.len() >= 3 {
            let tip = (0..scores.len())
                .max_by(|&i, &j| scores[i].total_cmp(&scores[j]))
                .unwrap_or(0);
            triangles.push(self.ear(tip).map(|i| self.points[i].0));
            self.points.remove(tip);
            scores.remove(tip);
            let n = scores.len();
            for neighbour in [(tip + n - 1) % n, tip % n] {
                scores[neighbour] = self.score(neighbour);
            }
        }
    }

    fn ear(&self, tip: usize) -> [usize; 3] {
        let n = self.points.len();
        [(tip + n - 1) % n, tip, (tip + 1) % n]
    }

    /// The ear's quality, less 1 if it holds another corner or has one on its border.
    fn score(&self, tip: usize) -> f64 {
        let [a, b, c] = self.ear(tip).map(|i| self.points[i].1);
        let own = quality([a, b, c], self.normal);
        let margin = -FLAT * own.abs();
        let holds = |p: DVec3| {
            ![a, b, c].contains(&p)
                && [[a, b, p], [b, c, p], [c, a, p]]
                    .iter()
                    .all(|&t| quality(t, self.normal) >= margin)
        };
        if own <= FLAT || self.points.iter().any(|&(_, p)| holds(p)) {
            own - 1.0
        } else {
            own
        }
    }
}
