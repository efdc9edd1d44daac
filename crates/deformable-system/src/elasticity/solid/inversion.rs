//! How far a tetrahedron may move before it loses most of its volume.

use glam::DVec3;

/// No single move leaves an element less than this fraction of the volume it had.
/// Any value well between 0 and 1 will do: it only paces the approach to a barrier.
const KEPT_VOLUME: f64 = 0.2;

/// The step length along the changes `u, v, w` to the sides `a, b, c`, at most 1, after which the volume first
/// falls to [`KEPT_VOLUME`].
#[inline]
pub(super) fn max_step([a, b, c]: [DVec3; 3], [u, v, w]: [DVec3; 3]) -> f64 {
    let (still, mixed, moving) = (b.cross(c), b.cross(w) + v.cross(c), v.cross(w));
    let scale = a.dot(still).recip();
    let (linear, square) = (u.dot(still) + a.dot(mixed), u.dot(mixed) + a.dot(moving));
    first_root([
        1.0 - KEPT_VOLUME,
        linear * scale,
        square * scale,
        u.dot(moving) * scale,
    ])
}

/// Just below the first root in (0, 1] of a cubic that is positive at 0, or else 1.
fn first_root([c0, c1, c2, c3]: [f64; 4]) -> f64 {
    if c0 + c1.min(0.0) + c2.min(0.0) + c3.min(0.0) > 0.0 {
        return 1.0;
    }
    let value = |t: f64| c0 + t * (c1 + t * (c2 + t * c3));
    // A first root lies before a stationary point or the end, and is the only one before it.
    let q = -(c2 + (c2 * c2 - 3.0 * c3 * c1).sqrt().copysign(c2));
    let ends = [q / (3.0 * c3), c1 / q, 1.0].into_iter();
    let Some(mut high) = ends
        .filter(|&t| t > 0.0 && t <= 1.0 && value(t) <= 0.0)
        .reduce(f64::min)
    else {
        return 1.0;
    };
    let mut low = 0.0;
    while high - low > 1e-3 * high {
        let middle = f64::midpoint(low, high);
        *(if value(middle) > 0.0 {
            &mut low
        } else {
            &mut high
        }) = middle;
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tetrahedron_that_inverts_and_recovers_is_stopped_the_first_time() {
        let sides = [DVec3::X, DVec3::Y, DVec3::Z];
        // The volume is (1 − 4t)(1 − 2t), which is positive again at the end.
        let step = max_step(sides, [-4.0 * DVec3::X, -2.0 * DVec3::Y, DVec3::ZERO]);
        let volume = (1.0 - 4.0 * step) * (1.0 - 2.0 * step);
        assert!(step < 0.25 && (KEPT_VOLUME..KEPT_VOLUME + 0.01).contains(&volume));
        assert_eq!(max_step(sides, sides), 1.0);
    }
}
