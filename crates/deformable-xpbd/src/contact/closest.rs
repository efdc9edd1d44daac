//! Closest points of two cells, and how near they come along a straight path.

use glam::DVec3;

use crate::lanes::three;

/// What four nodes stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// `p a b c`.
    PointTriangle,
    /// `a b c d`. A point repeats itself.
    Edges,
    /// `p p q q`.
    Points,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Closest {
    /// `Σ cᵢ xᵢ = distance · normal`.
    pub(super) weights: [f64; 4],
    /// Zero where cells touch at their borders, and so have none.
    pub(super) normal: DVec3,
    pub(super) distance: f64,
    /// Whether both points are inside their cells, so that the normal holds while they slide.
    pub(super) interior: bool,
}

/// Edges with a smaller squared sine between them have no steady normal.
const NEARLY_PARALLEL: f64 = 1e-4;
/// More than a grazing approach needs.
const MAX_ADVANCES: usize = 24;

impl Kind {
    /// How many of the nodes belong to the first cell.
    pub(super) fn split(self) -> usize {
        if self == Self::PointTriangle { 1 } else { 2 }
    }

    #[cfg_attr(optimized, inline(always))]
    pub(super) fn closest(self, x: [DVec3; 4]) -> Closest {
        match self {
            Self::PointTriangle => point_triangle(x),
            Self::Edges => edges(x),
            Self::Points => Closest::of(x[0] - x[2], [1.0, 0.0, -1.0, 0.0], false),
        }
    }

    /// The width of the slab across `normal` that parts the cells: never more than their distance,
    /// and concave along a straight path.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn separation(self, normal: DVec3, [a, b, c, d]: [DVec3; 4]) -> f64 {
        let (b, c, d) = (normal.dot(b - a), normal.dot(c - a), normal.dot(d - a));
        let larger = |x: f64, y: f64| if x > y { x } else { y };
        if self == Self::PointTriangle {
            -larger(b, larger(c, d))
        } else {
            -larger(-b, 0.0) - larger(c, d)
        }
    }

    /// The closest points at the first moment between `start` and `end` at which the cells may be
    /// within 1.2 `floor`. `None` proves that they stay `floor` apart.
    pub(super) fn approach(
        self,
        start: [DVec3; 4],
        end: [DVec3; 4],
        mut near: Closest,
        floor: f64,
    ) -> Option<Closest> {
        let mut x = start;
        for _ in 0..MAX_ADVANCES {
            let (now, last) = (
                self.separation(near.normal, x),
                self.separation(near.normal, end),
            );
            if now.min(last) >= floor || last.is_nan() {
                return None;
            }
            if now <= 1.2 * floor {
                break;
            }
            let fraction = (now - floor) / (now - last);
            x = [0, 1, 2, 3].map(|k| x[k] + (end[k] - x[k]) * fraction);
            near = self.closest(x);
        }
        Some(near)
    }
}

impl Closest {
    #[inline]
    fn of(vector: DVec3, weights: [f64; 4], interior: bool) -> Self {
        let distance = vector.length();
        let normal = if distance > 0.0 {
            vector * distance.recip()
        } else {
            DVec3::ZERO
        };
        Self {
            weights,
            normal,
            distance,
            interior,
        }
    }
}

/// `numerator / denominator` within `[0, 1]`; zero for 0/0.
#[inline]
fn unit_ratio(numerator: f64, denominator: f64) -> f64 {
    if numerator <= 0.0 {
        0.0
    } else if numerator >= denominator {
        1.0
    } else {
        numerator / denominator
    }
}

#[inline]
fn point_triangle([p, a, b, c]: [DVec3; 4]) -> Closest {
    let arms = [p - a, p - b, p - c];
    let sides = [b - a, c - b, a - c];
    let normal = sides[0].cross(sides[1]);
    // Entry k is the weight of the corner opposite side k, times |n|².
    let inside = three!(|k| sides[k].cross(arms[k]).dot(normal));
    let total = inside[0] + inside[1] + inside[2];
    let sound = total > 1e-20 * sides[0].length_squared() * sides[1].length_squared();
    if sound && inside.iter().all(|&weight| weight >= 0.0) {
        let (unit, scale) = (normal * normal.length_recip(), -total.recip());
        let height = unit.dot(arms[0]);
        let weights = [1.0, inside[1] * scale, inside[2] * scale, inside[0] * scale];
        return Closest {
            weights,
            normal: if height < 0.0 { -unit } else { unit },
            distance: height.abs(),
            interior: true,
        };
    }
    let (mut least, mut best) = (f64::INFINITY, (0, 0.0, arms[0]));
    for k in (0..3).filter(|&k| !sound || inside[k] < 0.0) {
        let along = unit_ratio(arms[k].dot(sides[k]), sides[k].length_squared());
        let vector = arms[k] - sides[k] * along;
        if vector.length_squared() < least {
            (least, best) = (vector.length_squared(), (k, along, vector));
        }
    }
    let ((k, along, vector), mut weights) = (best, [1.0, 0.0, 0.0, 0.0]);
    (weights[1 + k], weights[1 + (k + 1) % 3]) = (along - 1.0, -along);
    Closest::of(vector, weights, false)
}

#[inline]
fn edges([a, b, c, d]: [DVec3; 4]) -> Closest {
    let (u, v, offset) = (b - a, d - c, a - c);
    let (uu, vv, uv) = (u.length_squared(), v.length_squared(), u.dot(v));
    let (across, along_v) = (u.cross(v), v.dot(offset));
    // The nearest point of the first line, then of the second edge to that, then of the first again.
    let guess = unit_ratio(v.cross(offset).dot(across), across.length_squared());
    let t = unit_ratio(along_v + uv * guess, vv);
    let s = unit_ratio(uv * t - u.dot(offset), uu);
    let interior = s > 0.0
        && s < 1.0
        && t > 0.0
        && t < 1.0
        && across.length_squared() > NEARLY_PARALLEL * uu * vv;
    Closest::of(offset + u * s - v * t, [1.0 - s, s, t - 1.0, -t], interior)
}

#[cfg(test)]
mod tests {
    use contact_math::closest::{segments_distance_squared, triangle_distance_squared};

    use super::*;

    #[test]
    fn distances_agree_with_the_exact_routines_on_a_lattice_full_of_ties() {
        let mut random = fastrand::Rng::with_seed(3);
        for round in 0..20_000 {
            let noise = [0.0, 1e-9, 1.0][round % 3];
            let mut number = || f64::from(random.i8(-2..3)) + noise * random.f64();
            let x @ [a, b, c, d] = [(); 4].map(|()| DVec3::new(number(), number(), number()));
            for (kind, squared) in [
                (Kind::PointTriangle, triangle_distance_squared(a, [b, c, d])),
                (Kind::Edges, segments_distance_squared([a, b], [c, d])),
            ] {
                let found = kind.closest(x);
                let vector: DVec3 = x
                    .iter()
                    .zip(found.weights)
                    .map(|(x, weight)| x * weight)
                    .sum();
                assert!(
                    (found.distance - squared.sqrt()).abs() < 1e-5,
                    "{kind:?} {x:?}"
                );
                assert!(
                    vector.distance(found.normal * found.distance) < 1e-5,
                    "{kind:?} {x:?}"
                );
                assert!(kind.separation(found.normal, x) <= squared.sqrt() + 1e-5);
            }
        }
    }
}
