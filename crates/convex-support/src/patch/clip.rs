//! The overlap of two convex outlines in the xy plane.

use glam::{DVec2, DVec3};

use crate::vector::{larger, smaller};

/// Segments at an angle with a smaller sine are parallel.
const PARALLEL_SINE: f64 = 1e-6;

#[derive(Clone, Debug, Default)]
pub(super) struct Clipper {
    spare: Vec<DVec2>,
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
fn half_planes(polygon: &[DVec3], noise: f64) -> impl Iterator<Item = HalfPlane> {
    let mut start = polygon[polygon.len() - 1].truncate();
    polygon.iter().map(move |end| {
        let along = end.truncate() - start;
        HalfPlane {
            start: std::mem::replace(&mut start, end.truncate()),
            along,
            slack: noise * along.abs().element_sum(),
        }
    })
}

impl Clipper {
    /// Fills the empty `out` with the overlap of two counter-clockwise outlines of at least two
    /// corners. It may repeat corners. Segments that are not parallel give nothing.
    pub(super) fn intersect(&mut self, a: &[DVec3], b: &[DVec3], noise: f64, out: &mut Vec<DVec2>) {
        let (subject, window) = if a.len() < b.len() { (a, b) } else { (b, a) };
        let flat = |ends: &[DVec3]| [ends[0].truncate(), ends[1].truncate()];
        if window.len() == 2 {
            out.extend(shared_span(flat(a), flat(b)).into_iter().flatten());
        } else if subject.len() == 2 {
            out.extend(
                clip_segment(flat(subject), window, noise)
                    .into_iter()
                    .flatten(),
            );
        } else {
            out.extend(subject.iter().map(|corner| corner.truncate()));
            for half_plane in half_planes(window, noise) {
                self.cut(out, &half_plane);
            }
        }
    }

    /// One step of Sutherland and Hodgman (1974).
    #[inline]
    fn cut(&mut self, polygon: &mut Vec<DVec2>, half_plane: &HalfPlane) {
        let keeps = |point: DVec2| half_plane.inside(point) >= -half_plane.slack;
        let Some(&(mut previous)) = polygon.last() else {
            return;
        };
        let mut was_kept = keeps(previous);
        self.spare.clear();
        for &point in polygon.iter() {
            let kept = keeps(point);
            if kept != was_kept {
                let (inner, outer) = if kept {
                    (point, previous)
                } else {
                    (previous, point)
                };
                self.spare.push(half_plane.crossing(inner, outer));
            }
            if kept {
                self.spare.push(point);
            }
            (previous, was_kept) = (point, kept);
        }
        std::mem::swap(polygon, &mut self.spare);
    }
}

fn clip_segment(mut ends: [DVec2; 2], window: &[DVec3], noise: f64) -> Option<[DVec2; 2]> {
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
