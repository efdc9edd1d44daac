//! A depth buffer that keeps, for each pixel, what the nearest surface looks like.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec3Swizzles};

/// A point of a surface, in the axes of the pixels.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub(super) position: Vec3,
    pub(super) normal: Vec3,
    pub(super) color: Vec3,
}

/// Holds a `T` made from the nearest sample at each pixel.
pub(super) struct Raster<T> {
    pub(super) size: [usize; 2],
    /// Larger is nearer, and minus infinity is nothing.
    pub(super) depths: Vec<f32>,
    pub(super) pixels: Vec<T>,
}

pub(super) trait Pixel: Copy + Default {
    fn new(normal: Vec3, color: Vec3) -> Self;
}

/// For a shadow map, which needs only depths.
impl Pixel for () {
    fn new(_: Vec3, _: Vec3) {}
}

impl Pixel for [Vec3; 2] {
    fn new(normal: Vec3, color: Vec3) -> Self {
        [normal, color]
    }
}

impl<T: Pixel> Raster<T> {
    pub(super) fn new(size: [usize; 2]) -> Self {
        Self {
            size,
            depths: vec![f32::NEG_INFINITY; size[0] * size[1]],
            pixels: vec![T::default(); size[0] * size[1]],
        }
    }

    /// The pixels along `axis` whose centres lie from `low` to `high`.
    fn span(&self, axis: usize, low: Vec2, high: Vec2) -> Range<usize> {
        (low[axis] + 0.5) as usize..((high[axis] + 0.5) as usize).min(self.size[axis])
    }

    /// Offers each pixel in a box to `hit`, which gives the depth there and the pixel.
    fn cover(&mut self, low: Vec2, high: Vec2, hit: impl Fn(Vec2) -> Option<(f32, T)>) {
        for y in self.span(1, low, high) {
            for x in self.span(0, low, high) {
                let index = y * self.size[0] + x;
                if let Some((depth, pixel)) = hit(Vec2::new(x as f32, y as f32) + 0.5)
                    && depth > self.depths[index]
                {
                    (self.depths[index], self.pixels[index]) = (depth, pixel);
                }
            }
        }
    }

    pub(super) fn triangle(&mut self, corners: [Sample; 3]) {
        let [a, b, c] = corners.map(|corner| corner.position.xy());
        let inverse_area = (b - a).perp_dot(c - a).recip();
        // A triangle that faces the viewer is clockwise here, since y points down.
        let facing = -inverse_area.signum();
        self.cover(a.min(b).min(c), a.max(b).max(c), |point| {
            let [u, v, w] = [[b, c], [c, a], [a, b]]
                .map(|[from, to]| (from - point).perp_dot(to - point) * inverse_area);
            let blend = |part: fn(&Sample) -> Vec3| {
                u * part(&corners[0]) + v * part(&corners[1]) + w * part(&corners[2])
            };
            (u >= 0.0 && v >= 0.0 && w >= 0.0 && inverse_area.is_finite()).then(|| {
                (
                    blend(|s| s.position).z,
                    T::new(facing * blend(|s| s.normal), blend(|s| s.color)),
                )
            })
        });
    }

    /// The points within `radius` pixels of a segment.
    pub(super) fn capsule(&mut self, [from, to]: [Sample; 2], radius: f32) {
        let (a, b) = (from.position.xy(), to.position.xy());
        self.cover(a.min(b) - radius, a.max(b) + radius, |point| {
            let along = ((point - a).dot(b - a) / a.distance_squared(b).max(1e-12)).clamp(0.0, 1.0);
            let center = from.position.lerp(to.position, along);
            let offset = point - center.xy();
            let height_squared = radius * radius - offset.length_squared();
            (height_squared > 0.0).then(|| {
                let height = height_squared.sqrt();
                (
                    center.z + height,
                    T::new(offset.extend(height), from.color.lerp(to.color, along)),
                )
            })
        });
    }
}
