//! The height of a shape's near side over the patch's plane.

use glam::{DVec2, DVec3};

use crate::unbounded::Slab;
use crate::vector::larger;
use crate::{Pose, SupportSet};

/// `z = at_origin + slope·(x, y)`.
#[derive(Clone, Copy)]
struct Ramp {
    at_origin: f64,
    slope: DVec2,
}

impl Ramp {
    #[inline]
    fn through(point: DVec3, slope: DVec2) -> Self {
        Self {
            at_origin: point.z - slope.dot(point.truncate()),
            slope,
        }
    }

    #[inline]
    fn of_triangle([a, b, c]: [DVec3; 3]) -> Self {
        let normal = (b - a).cross(c - a);
        Self::through(a, normal.truncate() / -normal.z)
    }

    #[inline]
    fn height(&self, point: DVec2) -> f64 {
        self.at_origin + self.slope.dot(point)
    }

    #[inline]
    fn excess(&self, point: DVec3) -> f64 {
        point.z - self.height(point.truncate())
    }
}

pub(super) struct Surface<'a> {
    /// None for a half-space or plane.
    pub(super) set: Option<&'a SupportSet>,
    ramp: Ramp,
    /// Whether the set spans several faces, so that `ramp` does not describe it.
    faceted: bool,
    /// What the rounding adds to the core's height.
    lift: f64,
}

impl<'a> Surface<'a> {
    /// None if the set is one point.
    #[inline(always)]
    pub(super) fn of_set(set: &'a SupportSet, rounding: f64) -> Option<Self> {
        let ramp = match set.corners().len() {
            0 | 1 => return None,
            2 => {
                let (start, along) = (set.corner(0), set.corner(1) - set.corner(0));
                let level = along.truncate();
                Ramp::through(start, level * (along.z / level.length_squared()))
            }
            count => Ramp::of_triangle([
                set.corner(0),
                set.corner(count / 3),
                set.corner(2 * count / 3),
            ]),
        };
        let off_ramp = |most, &point| larger(ramp.excess(point).abs(), most);
        Some(Self {
            set: Some(set),
            ramp,
            faceted: set.candidates.points.iter().fold(0.0, off_ramp) > set.noise,
            lift: set.candidates.sign * rounding,
        })
    }

    /// None if the slab has no side that faces along `sign` times the frame's z axis.
    pub(super) fn of_slab(slab: &Slab, frame: &Pose, sign: f64) -> Option<Self> {
        slab.sides().find_map(|(normal, offset)| {
            let (offset, normal) = (
                offset - normal.dot(frame.translation),
                frame.unrotate(normal),
            );
            (sign * normal.z > f64::EPSILON).then(|| Self {
                set: None,
                ramp: Ramp {
                    at_origin: offset / normal.z,
                    slope: normal.truncate() / -normal.z,
                },
                faceted: false,
                lift: 0.0,
            })
        })
    }

    #[inline]
    pub(super) fn height(&self, point: DVec2) -> f64 {
        self.lift
            + match self.set {
                Some(set) if self.faceted => envelope(set, point),
                _ => self.ramp.height(point),
            }
    }
}

/// The height at `point` of the front of the convex hull of the set's candidates.
fn envelope(set: &SupportSet, point: DVec2) -> f64 {
    let (corners, candidates) = (set.corners(), &set.candidates.points);
    let sign = set.candidates.sign;
    if corners.len() == 2 {
        return profile([set.corner(0), set.corner(1)], candidates, sign, point);
    }
    // The simplex method: while a candidate is in front of the triangle over `point`, swap it in.
    let (fan, ray) = (&corners[2..corners.len() - 1], point - corners[0]);
    let wedge = fan.partition_point(|&corner| (corner - corners[0]).perp_dot(ray) > 0.0);
    let mut triangle = [0, wedge + 1, wedge + 2].map(|index| set.corner(index));
    for _ in 0..2 * candidates.len() {
        let ramp = Ramp::of_triangle(triangle);
        let lead = |candidate: &DVec3| sign * ramp.excess(*candidate);
        let front = candidates.iter().max_by(|a, b| lead(a).total_cmp(&lead(b)));
        let Some(&front) = front.filter(|front| lead(front) > set.noise) else {
            break;
        };
        let (held, taken) = (
            weights(triangle, point),
            weights(triangle, front.truncate()),
        );
        let ratio = |&corner: &usize| held[corner].max(0.0) / taken[corner];
        let leaving = (0..3).filter(|&corner| taken[corner] > 1e-9);
        let Some(leaving) = leaving.min_by(|a, b| ratio(a).total_cmp(&ratio(b))) else {
            break;
        };
        triangle[leaving] = front;
    }
    // Weights that cannot be negative keep a point just outside a steep facet on the shape.
    let held = weights(triangle, point).max(DVec3::ZERO);
    held.dot(triangle.map(|corner| corner.z).into()) / held.element_sum()
}

/// Barycentric weights of `point` in the triangle's projection.
fn weights(triangle: [DVec3; 3], point: DVec2) -> DVec3 {
    let [a, b, c] = triangle.map(|corner| corner.truncate() - point);
    let areas = DVec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
    areas / areas.element_sum()
}

/// [`envelope`] for candidates that all lie over the segment between two `ends`.
fn profile(mut ends: [DVec3; 2], candidates: &[DVec3], sign: f64, point: DVec2) -> f64 {
    let along = (ends[1] - ends[0]).truncate();
    let place = |candidate: DVec3| along.dot(candidate.truncate() - point);
    let chord = |[a, b]: [DVec3; 2], at: f64| {
        a.z + (b.z - a.z) * ((at - place(a)) / (place(b) - place(a))).clamp(0.0, 1.0)
    };
    for _ in 0..candidates.len() {
        let lead = |candidate: &DVec3| sign * (candidate.z - chord(ends, place(*candidate)));
        let span = place(ends[0])..place(ends[1]);
        let between = candidates
            .iter()
            .filter(|&&c| place(c) > span.start && place(c) < span.end);
        match between.max_by(|a, b| lead(a).total_cmp(&lead(b))) {
            Some(&front) if lead(&front) > 0.0 => ends[usize::from(place(front) > 0.0)] = front,
            _ => break,
        }
    }
    chord(ends, 0.0)
}
