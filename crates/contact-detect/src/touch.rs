//! Whether two cells share a point, from exact signs alone.

use contact_math::predicates::{orient_2d, orient_3d};
use glam::DVec3;

use crate::path::Path;

/// The first cell as a triangle and the second as a segment, either of which may have collapsed.
#[inline]
pub(crate) fn cells_touch([first, second]: [&[u32]; 2], paths: &[Path]) -> bool {
    let corner = |cell: &[u32], i: usize| paths[cell[i.min(cell.len() - 1)] as usize].start();
    let triangle = [corner(first, 0), corner(first, 1), corner(first, 2)];
    segment_touches_triangle([corner(second, 0), corner(second, 1)], triangle)
}

#[inline]
fn segment_touches_triangle([p, q]: [DVec3; 2], [a, b, c]: [DVec3; 3]) -> bool {
    let heights = [orient_3d(a, b, c, p), orient_3d(a, b, c, q)];
    if have_one_sign(heights) {
        return false;
    }
    let turns = || {
        [
            orient_3d(p, q, a, b),
            orient_3d(p, q, b, c),
            orient_3d(p, q, c, a),
        ]
    };
    if heights != [0.0; 2] {
        let turns = turns();
        return turns.iter().all(|&turn| turn >= 0.0) || turns.iter().all(|&turn| turn <= 0.0);
    }
    // Figures in one plane meet if their shadows along all three axes do, since one of those
    // projections is one to one. Only a collapsed triangle can be skew to the segment here.
    let shadows_touch = |axis: usize| {
        let shadow = |point: DVec3| [point[(axis + 1) % 3], point[(axis + 2) % 3]];
        touches_in_plane([p, q].map(shadow), [a, b, c].map(shadow))
    };
    (0..3).rev().all(shadows_touch) && turns() == [0.0; 3]
}

fn touches_in_plane(segment: [[f64; 2]; 2], [a, b, c]: [[f64; 2]; 3]) -> bool {
    let sides = [[a, b], [b, c], [c, a]];
    sides.iter().any(|&side| segments_touch(segment, side))
        || have_one_sign(sides.map(|[from, to]| orient_2d(from, to, segment[0])))
}

fn segments_touch([p, q]: [[f64; 2]; 2], [a, b]: [[f64; 2]; 2]) -> bool {
    let boxes_overlap =
        (0..2).all(|k| p[k].min(q[k]) <= a[k].max(b[k]) && a[k].min(b[k]) <= p[k].max(q[k]));
    boxes_overlap
        && !have_one_sign([orient_2d(p, q, a), orient_2d(p, q, b)])
        && !have_one_sign([orient_2d(a, b, p), orient_2d(a, b, q)])
}

/// All above zero, or all below.
#[inline]
fn have_one_sign<const N: usize>(values: [f64; N]) -> bool {
    values.iter().all(|&value| value > 0.0) || values.iter().all(|&value| value < 0.0)
}
