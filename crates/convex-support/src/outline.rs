//! Convex outlines in the xy plane. The z of each point rides along.

use glam::{DVec2, DVec3};

use crate::vector::{self, larger, smaller};

/// How to read a list of corners counter-clockwise, from the lowest y and then the lowest x.
#[derive(Clone, Copy)]
pub(crate) struct Order {
    pub(crate) first: usize,
    pub(crate) backwards: bool,
}

/// Their order, if the points already run round a convex polygon whose corners all stand clear of
/// `noise`.
#[inline(always)]
pub(crate) fn order_if_convex(points: &[DVec3], noise: f64) -> Option<Order> {
    let forwards = |first| Order {
        first,
        backwards: false,
    };
    let (before_last, last) = match points {
        [] | [_] => return Some(forwards(0)),
        [a, b] => {
            let distinct = a.truncate().distance_squared(b.truncate()) > noise * noise;
            return distinct.then(|| forwards(usize::from(is_lower(b.truncate(), a.truncate()))));
        }
        [.., a, b] => (a.truncate(), b.truncate()),
    };
    let (mut corner, mut incoming) = (last, last - before_last);
    let (mut least, mut most, mut longest) = (f64::INFINITY, f64::NEG_INFINITY, 0.0);
    let (mut valleys, mut valley, mut was_falling) = (0, 0, is_lower(last, before_last));
    for (index, point) in points.iter().enumerate() {
        let outgoing = point.truncate() - corner;
        let turn = incoming.perp_dot(outgoing);
        (least, most) = (smaller(least, turn), larger(most, turn));
        longest = larger(longest, outgoing.length_squared());
        // A star also turns one way only, but has more than one lowest corner.
        let falling = is_lower(outgoing, DVec2::ZERO);
        let past_valley = usize::from(was_falling & !falling);
        (valleys, valley) = (valleys + past_valley, valley + past_valley * index);
        (corner, incoming, was_falling) = (point.truncate(), outgoing, falling);
    }
    let clearance = larger(least, -most);
    let convex =
        valleys == 1 && clearance > 0.0 && clearance * clearance > 8.0 * noise * noise * longest;
    convex.then(|| Order {
        first: if valley == 0 { points.len() } else { valley } - 1,
        backwards: most < 0.0,
    })
}

#[inline(always)]
fn is_lower(a: DVec2, b: DVec2) -> bool {
    (a.y < b.y) | ((a.y == b.y) & (a.x < b.x))
}

/// The counter-clockwise hull of `points`, which get sorted, by the monotone chain (Andrew 1979)
/// with exact turns. Corners within `noise` of the outline without them are dropped afterwards.
pub(crate) fn convex_outline(points: &mut [DVec3], noise: f64, outline: &mut Vec<DVec3>) {
    // Adding zero makes −0 sort as +0.
    let order = |a: f64, b: f64| (a + 0.0).total_cmp(&(b + 0.0));
    points.sort_unstable_by(|a, b| order(a.x, b.x).then_with(|| order(a.y, b.y)));
    outline.clear();
    let exact = |DVec3 { x, y, .. }| robust::Coord { x, y };
    let mut extend_chain = |chain: &mut dyn Iterator<Item = &DVec3>| {
        let start = outline.len();
        for &point in chain {
            while let [.., a, b] = outline[start..]
                && robust::orient2d(exact(a), exact(b), exact(point)) <= 0.0
            {
                outline.pop();
            }
            outline.push(point);
        }
        // The other chain starts with this point.
        outline.pop();
    };
    extend_chain(&mut points.iter());
    extend_chain(&mut points.iter().rev());
    if outline.is_empty() {
        outline.extend(points.first());
    }
    drop_redundant(outline, noise, DVec3::truncate);
}

/// Removes the corners of a convex polygon that are within `noise` of the chord between their neighbours.
#[inline]
pub(crate) fn drop_redundant<P: Copy>(outline: &mut Vec<P>, noise: f64, xy: impl Fn(P) -> DVec2) {
    let mut kept = 0;
    for index in 0..outline.len() {
        let count = outline.len();
        let before = outline[if kept > 0 { kept - 1 } else { count - 1 }];
        let after = outline[if index + 1 < count { index + 1 } else { 0 }];
        let (a, b) = (
            xy(before) - xy(outline[index]),
            xy(after) - xy(outline[index]),
        );
        let clear = a.perp_dot(b).abs() > 2.0 * noise * (a.abs() + b.abs()).element_sum();
        let alone = kept == 0 && index + 1 == count;
        if clear
            || alone
            || a.lerp(b, vector::nearest_fraction(a.extend(0.0), b.extend(0.0)))
                .length()
                > noise
        {
            outline[kept] = outline[index];
            kept += 1;
        }
    }
    outline.truncate(kept);
}

/// Where a thin shape gave several points at one corner, takes the height of the front one.
/// `sorted` is in order of x.
pub(crate) fn raise_to_front(outline: &mut [DVec3], sorted: &[DVec3], sign: f64, noise: f64) {
    for corner in outline {
        let DVec3 { x, y, .. } = *corner;
        let from = sorted.partition_point(|point| point.x < x - noise);
        for point in sorted[from..]
            .iter()
            .take_while(|point| point.x <= x + noise)
        {
            if (point.y - y).abs() <= noise && sign * point.z > sign * corner.z {
                corner.z = point.z;
            }
        }
    }
}

/// The order of a counter-clockwise outline.
pub(crate) fn order_of(outline: &[DVec3]) -> Order {
    let lower = |best: usize, next: usize| {
        if is_lower(outline[next].truncate(), outline[best].truncate()) {
            next
        } else {
            best
        }
    };
    Order {
        first: (1..outline.len()).fold(0, lower),
        backwards: false,
    }
}
