//! The overlap of two convex outlines in the xy plane.

use glam::DVec2;

use crate::vector::{larger, smaller};

/// Segments at an angle with a smaller sine are parallel.
const PARALLEL_SINE: f64 = 1e-6;

#[derive(Clone, Debug, Default)]
pub(super) struct Clipper {
    /// Holds two polygons, each in turn cut into the other.
    buffer: Vec<DVec2>,
}

/// The side of an edge that is to its left.
struct HalfPlane {
    start: DVec2,
    along: DVec2,
    /// Values of `inside` within this are on the edge.
    slack: f64,
}

impl HalfPlane {
    #[inline]
    fn inside(&self, point: DVec2) -> f64 {
        self.along.perp_dot(point - self.start)
    }

    /// Where the edge cuts the segment from a point that is kept to one that is not.
    #[inline]
    fn crossing(&self, kept: DVec2, dropped: DVec2) -> DVec2 {
        let inside = larger(self.inside(kept), 0.0);
        kept + (dropped - kept) * (inside / (inside - self.inside(dropped)))
    }
}

#[inline]
fn half_planes(polygon: &[DVec2], noise: f64) -> impl Iterator<Item = HalfPlane> {
    let mut start = polygon[polygon.len() - 1];
    polygon.iter().map(move |&end| {
        let along = end - start;
        HalfPlane {
            start: std::mem::replace(&mut start, end),
            along,
            slack: noise * along.abs().element_sum(),
        }
    })
}

impl Clipper {
    /// Fills the empty `out` with the overlap of two counter-clockwise outlines of at least two
    /// corners. It may repeat corners. Segments that are not parallel give nothing.
    pub(super) fn intersect(&mut self, a: &[DVec2], b: &[DVec2], noise: f64, out: &mut Vec<DVec2>) {
        let (subject, window) = if a.len() < b.len() { (a, b) } else { (b, a) };
        let flat = |ends: &[DVec2]| [ends[0], ends[1]];
        if window.len() == 2 {
            out.extend(shared_span(flat(a), flat(b)).into_iter().flatten());
        } else if subject.len() == 2 {
            out.extend(
                clip_segment(flat(subject), window, noise)
                    .into_iter()
                    .flatten(),
            );
        } else {
            out.extend_from_slice(self.clip_polygon(subject, window, noise));
        }
    }

    /// Sutherland and Hodgman (1974).
    fn clip_polygon<'a>(
        &'a mut self,
        subject: &[DVec2],
        window: &[DVec2],
        noise: f64,
    ) -> &'a [DVec2] {
        let room = subject.len() + window.len() + 2;
        if self.buffer.len() < 2 * room {
            self.buffer.resize(2 * room, DVec2::ZERO);
        }
        let (mut polygon, mut spare) = self.buffer[..2 * room].split_at_mut(room);
        polygon[..subject.len()].copy_from_slice(subject);
        let mut count = subject.len();
        for half_plane in half_planes(window, noise) {
            if let Some(left) = cut(&polygon[..count], &half_plane, spare) {
                (polygon, spare, count) = (spare, polygon, left);
            }
        }
        &polygon[..count]
    }
}

/// Writes what is left of a convex polygon, at most one corner more, and returns how many corners
/// that is. None if nothing is cut off.
#[inline(always)]
fn cut(polygon: &[DVec2], half_plane: &HalfPlane, out: &mut [DVec2]) -> Option<usize> {
    let drops = |point: &DVec2| half_plane.inside(*point) < -half_plane.slack;
    let count = polygon.len();
    let first = polygon.iter().position(drops)?;
    // The corners that go are in one run, which wraps round if it holds the first corner.
    let after = polygon[first..].iter().position(|point| !drops(point));
    let Some(after) = after
        .map(|run| first + run)
        .or((first > 0).then_some(count))
    else {
        return Some(0);
    };
    let wrapping = if first == 0 {
        polygon[after..]
            .iter()
            .rev()
            .take_while(|point| drops(point))
            .count()
    } else {
        0
    };
    let kept = polygon[after..count - wrapping]
        .iter()
        .chain(&polygon[..first]);
    let mut written = 0;
    kept.for_each(|&point| {
        out[written] = point;
        written += 1;
    });
    let leaving = if wrapping > 0 {
        count - wrapping
    } else {
        first
    };
    let entering = if after == count { 0 } else { after };
    let last_kept = if leaving == 0 { count } else { leaving } - 1;
    out[written] = half_plane.crossing(polygon[last_kept], polygon[leaving]);
    out[written + 1] = half_plane.crossing(polygon[entering], polygon[after - 1]);
    Some(written + 2)
}

fn clip_segment(mut ends: [DVec2; 2], window: &[DVec2], noise: f64) -> Option<[DVec2; 2]> {
    for half_plane in half_planes(window, noise) {
        match ends.map(|end| half_plane.inside(end) >= -half_plane.slack) {
            [true, true] => {}
            [true, false] => ends[1] = half_plane.crossing(ends[0], ends[1]),
            [false, true] => ends[0] = half_plane.crossing(ends[1], ends[0]),
            [false, false] => return None,
        }
    }
    Some(ends)
}

/// The stretch that two parallel segments share, midway between them: an error in the normal
/// shifts them apart sideways.
fn shared_span(a: [DVec2; 2], b: [DVec2; 2]) -> Option<[DVec2; 2]> {
    let (along_a, along_b) = ((a[1] - a[0]).normalize(), (b[1] - b[0]).normalize());
    if along_a.perp_dot(along_b).abs() > PARALLEL_SINE {
        return None;
    }
    let along = along_a + along_b * along_a.dot(along_b).signum();
    let (places_a, places_b) = (a.map(|end| along.dot(end)), b.map(|end| along.dot(end)));
    let from = larger(places_a[0], smaller(places_b[0], places_b[1]));
    let to = smaller(places_a[1], larger(places_b[0], places_b[1]));
    let on = |ends: [DVec2; 2], [start, end]: [f64; 2], place: f64| {
        ends[0].lerp(ends[1], (place - start) / (end - start))
    };
    (from < to).then(|| [from, to].map(|at| on(a, places_a, at).midpoint(on(b, places_b, at))))
}
