//! The support set of a shape that offers only support points.
//!
//! Tilting the direction makes the support point jump to the border of a flat face, and then stay.
//! On a curved spot it slides in proportion to the tilt instead, and such points are left out.

use glam::DVec3;

use crate::{Candidates, vector};

/// The smallest tilt, which still outweighs rounding in the direction.
const LEAST_TILT: f64 = 1e-10;
/// How often a gap between two border points is split in search of further corners.
const MAX_SPLITS: u32 = 10;

pub(crate) fn probe(
    candidates: &mut Candidates,
    size: f64,
    support: &mut dyn FnMut(DVec3) -> DVec3,
) {
    let direction = DVec3::from(candidates.direction());
    let top = support(direction);
    let tolerance = candidates.tolerance();
    let mut prober = Prober {
        support,
        direction,
        top,
        tolerance,
        size,
    };
    // Angles start at the shape's own x axis, so they do not depend on the set's frame.
    let start = if direction.x.abs() < 0.9 {
        DVec3::X
    } else {
        DVec3::Y
    };
    let u = start.reject_from_normalized(direction).normalize();
    let v = direction.cross(u);
    let (mut first, mut last) = (None, None);
    for sample in 0..candidates.circle.len() {
        let turn = candidates.circle[sample];
        let point = prober.border(u * turn.x + v * turn.y);
        if last.is_some_and(|last| prober.same(last, point))
            || first.is_some_and(|first| prober.same(first, point))
        {
            continue;
        }
        if let Some(last) = last {
            prober.push_corners_between(last, point, MAX_SPLITS, candidates);
        }
        candidates.push(point);
        (first, last) = (first.or(Some(point)), Some(point));
    }
    if let (Some(first), Some(last)) = (first, last)
        && first != last
    {
        prober.push_corners_between(last, first, MAX_SPLITS, candidates);
    }
}

struct Prober<'a> {
    support: &'a mut dyn FnMut(DVec3) -> DVec3,
    direction: DVec3,
    top: DVec3,
    tolerance: f64,
    size: f64,
}

impl Prober<'_> {
    fn tilted(&mut self, towards: DVec3, tilt: f64) -> DVec3 {
        (self.support)(self.direction + towards * tilt)
    }

    /// A side that is straight but slightly tilted leaves its far end uncertain by about the tolerance.
    fn same(&self, a: DVec3, b: DVec3) -> bool {
        a.distance(b) <= (4.0 * self.tolerance).clamp(1e-8 * self.size, 1e-2 * self.size)
    }

    /// The point of the support set furthest `towards` a unit vector in its plane.
    fn border(&mut self, towards: DVec3) -> DVec3 {
        // Enough to tip over a face a sixteenth of the shape's size whose far side is just in tolerance.
        let mut tilt = (16.0 * self.tolerance / self.size).clamp(1e-6, 1.0);
        let mut point = self.tilted(towards, tilt);
        while self.direction.dot(self.top - point) > self.tolerance {
            tilt /= 2.0;
            if tilt < LEAST_TILT {
                return self.top;
            }
            point = self.tilted(towards, tilt);
        }
        let jump = point.distance(self.top);
        let stays = |other: DVec3| other.distance(point) < 0.2 * jump;
        if !stays(self.tilted(towards, tilt * 0.7)) && !stays(self.tilted(towards, tilt * 1.4)) {
            return self.top;
        }
        // Where the face is level, a tiny tilt finds the same border without sliding along it.
        let level = self.tilted(towards, LEAST_TILT);
        if stays(level) { level } else { point }
    }

    /// Pushes the corners between two border points. A smooth rim has none, and keeps its samples.
    fn push_corners_between(
        &mut self,
        a: DVec3,
        b: DVec3,
        splits: u32,
        candidates: &mut Candidates,
    ) {
        let outward = vector::unit((b - a).cross(self.direction));
        let point = self.border(outward);
        if splits == 0 || outward.dot(point - a) <= 1e-8 * self.size {
            return;
        }
        // A corner stays the support point when the direction turns a little, one way at least.
        let nudge = self.direction.cross(outward) * 1e-4;
        if self.border(outward + nudge) == point || self.border(outward - nudge) == point {
            self.push_corners_between(a, point, splits - 1, candidates);
            candidates.push(point);
            self.push_corners_between(point, b, splits - 1, candidates);
        }
    }
}
