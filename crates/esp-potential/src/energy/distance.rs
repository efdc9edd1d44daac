//! [`Separation`](contact_math::separation::Separation)'s distances, eight at a time and in low-rank form.
//!
//! With `τᵢ = Σₖ βₖᵢ wₖ`, `aₖ = βₖ ⊗ n` and `pₖ = c ⊗ wₖ`, the Hessian is `Σₖ (uₖ vₖᵀ + vₖ uₖᵀ)` over two
//! directions `wₖ`. Where the closest points slide along one, `uₖ = aₖ` and `vₖ = pₖ − d Σₗ (wₖ·wₗ) aₗ / 2`.
//! Where they do not, it is a unit vector, `βₖ = 0`, `uₖ = pₖ / 2d` and `vₖ = pₖ`.

use contact_math::lanes::{LANES, Points};
use contact_math::predicates::orient_3d;
use fearless_simd::{f64x8, mask64x8, prelude::*};
use glam::DVec3;

/// A vertex's part in a [`Distance`].
#[derive(Clone, Copy)]
pub(super) struct Share<S: Simd> {
    /// `c`.
    pub(super) weight: f64x8<S>,
    /// `β`.
    pub(super) slides: [f64x8<S>; 2],
}

impl<S: Simd> Share<S> {
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn new(weight: f64x8<S>, slides: [f64; 2]) -> Self {
        let simd = weight.token();
        Self {
            weight,
            slides: [f64x8::splat(simd, slides[0]), f64x8::splat(simd, slides[1])],
        }
    }

    /// Adds another in the lanes of the mask.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn add_where(&mut self, mask: mask64x8<S>, other: &Self) {
        self.weight = mask.select(self.weight + other.weight, self.weight);
        for k in 0..2 {
            self.slides[k] = mask.select(self.slides[k] + other.slides[k], self.slides[k]);
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Distance<S: Simd> {
    /// `d`, not squared.
    pub(super) length: f64x8<S>,
    /// `n`.
    pub(super) normal: Points<S>,
    /// `w`.
    pub(super) directions: [Points<S>; 2],
    /// `1 / 2d` for each direction in which nothing slides, and zero for the others.
    curvatures: [f64x8<S>; 2],
    pub(super) shares: [Share<S>; 4],
}

impl<S: Simd> Distance<S> {
    /// From the point `a`, or in the lanes of the masks the line `ab` or the plane `abc`, to `point`. The
    /// shares are those of `a`, `b`, `c` and the point.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn to_point(
        point: Points<S>,
        [a, b, c]: [Points<S>; 3],
        is_line: mask64x8<S>,
        is_plane: mask64x8<S>,
    ) -> Self {
        let simd = point.x.token();
        let (zero, one, none) = (
            f64x8::splat(simd, 0.0),
            f64x8::splat(simd, 1.0),
            Points::splat(simd, DVec3::ZERO),
        );
        let (u, offset) = (b - a, point - a);
        let (mut across, mut duals, mut height) = (offset, [none; 2], zero);
        if is_line.any_true() {
            duals[0] = Points::choose(is_line, u * u.length_squared().recip(), none);
            // Cross products keep the direction at gaps where a difference of points has none.
            across = Points::choose(is_line, u.cross(offset).cross(duals[0]), across);
        }
        if is_plane.any_true() {
            let (area, [dual_u, dual_v]) = dual_basis(u, c - a);
            height = signed_height(area, offset, [a, b, c, point], is_plane);
            across = Points::choose(is_plane, area, across);
            duals = [
                Points::choose(is_plane, dual_u, duals[0]),
                Points::choose(is_plane, dual_v, none),
            ];
        }
        let size = across.length_squared().sqrt();
        let scale = is_plane.select(size.recip().copysign(height), size.recip());
        let (normal, slides) = (across * scale, is_line | is_plane);

        let mut directions = duals;
        if !is_plane.all_true() {
            // Any vector across the normal would do for a point, and this one is never short.
            let is_upright = normal.x.abs().simd_lt(0.5);
            let axis = Points::choose(
                is_upright,
                Points::splat(simd, DVec3::X),
                Points::splat(simd, DVec3::Y),
            );
            let second = Points::choose(is_line, u, axis).cross(normal);
            let second = second * second.length_squared().sqrt().recip();
            directions = [
                Points::choose(slides, duals[0], second.cross(normal)),
                Points::choose(is_plane, duals[1], second),
            ];
        }
        let along = [duals[0].dot(offset), duals[1].dot(offset)];
        let rates = [slides.select(one, zero), is_plane.select(one, zero)];
        Self {
            length: is_plane.select(height * scale, size),
            normal,
            directions,
            curvatures: [
                slides.select(zero, scale * 0.5),
                is_plane.select(zero, scale * 0.5),
            ],
            shares: [
                Share {
                    weight: along[0] - 1.0 + along[1],
                    slides: rates,
                },
                Share {
                    weight: -along[0],
                    slides: [-rates[0], zero],
                },
                Share {
                    weight: -along[1],
                    slides: [zero, -rates[1]],
                },
                Share::new(one, [0.0; 2]),
            ],
        }
    }

    /// From the line through the last two points to that through the first two, which must not be parallel.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn of_lines(ends: [Points<S>; 4]) -> Self {
        let ([a0, a1, b0, b1], simd) = (ends, ends[0].x.token());
        let ((area, directions), offset) = (dual_basis(a1 - a0, b1 - b0), a0 - b0);
        let s = (-directions[0].dot(offset)).max(0.0).min(1.0);
        let t = directions[1].dot(offset).max(0.0).min(1.0);
        let height = signed_height(area, offset, ends, mask64x8::splat(simd, true));
        let scale = area.length_squared().sqrt().recip().copysign(height);
        Self {
            length: height * scale,
            normal: area * scale,
            directions,
            curvatures: [f64x8::splat(simd, 0.0); 2],
            shares: [
                Share::new(-s + 1.0, [1.0, 0.0]),
                Share::new(s, [-1.0, 0.0]),
                Share::new(t - 1.0, [0.0, 1.0]),
                Share::new(-t, [0.0, -1.0]),
            ],
        }
    }

    /// `τ`.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn slide(&self, share: &Share<S>) -> Points<S> {
        self.directions[0].mul_add(share.slides[0], self.directions[1] * share.slides[1])
    }

    /// One vertex's part of `[uₖ, slope × vₖ]`, given its part of `pₖ`.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn pair(
        &self,
        k: usize,
        share: &Share<S>,
        p: Points<S>,
        slope: f64x8<S>,
    ) -> [Points<S>; 2] {
        let [along, other] = [
            self.directions[k].dot(self.directions[0]),
            self.directions[k].dot(self.directions[1]),
        ];
        // A direction in which nothing slides is normal to the other.
        let sag = along.mul_add(share.slides[0], other * share.slides[1]) * (self.length * -0.5);
        [
            self.normal.mul_add(share.slides[k], p * self.curvatures[k]),
            self.normal.mul_add(sag, p) * slope,
        ]
    }
}

/// `u × v`, and the vectors in the plane of `u` and `v` that give a point's coordinates along them.
#[cfg_attr(optimized, inline(always))]
fn dual_basis<S: Simd>(u: Points<S>, v: Points<S>) -> (Points<S>, [Points<S>; 2]) {
    let area = u.cross(v);
    let scaled = area * area.length_squared().recip();
    (area, [v.cross(scaled), scaled.cross(u)])
}

/// `normal · offset`, which equals `orient_3d(points)`; exact in sign where it cancels in a wanted lane.
#[cfg_attr(optimized, inline(always))]
fn signed_height<S: Simd>(
    normal: Points<S>,
    offset: Points<S>,
    points: [Points<S>; 4],
    wanted: mask64x8<S>,
) -> f64x8<S> {
    let [x, y, z] = [
        normal.x * offset.x,
        normal.y * offset.y,
        normal.z * offset.z,
    ];
    let mut height = x + y + z;
    let cancels =
        (wanted & !height.abs().simd_gt((x.abs() + y.abs() + z.abs()) * 1e-12)).to_bitmask();
    if cancels != 0 {
        for lane in (0..LANES).filter(|lane| cancels >> lane & 1 == 1) {
            let [a, b, c, d] = points.map(|point| point.lane(lane));
            height[lane] = orient_3d(a, b, c, d);
        }
    }
    height
}
