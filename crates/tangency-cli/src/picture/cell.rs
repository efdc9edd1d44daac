//! A triangle or a capsule, in the axes of the samples.

use glam::{Vec2, Vec3, Vec3A, Vec3Swizzles};

/// A point of a surface.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub(super) position: Vec3A,
    pub(super) normal: Vec3A,
    pub(super) color: Vec3A,
}

pub(super) enum Cell {
    Triangle([Point; 3]),
    /// With its radius.
    Capsule([Point; 2], f32),
}

/// What is seen of a capsule at `place`: the share of the way along its axis, and the offset from
/// there. That has no depth where it is missed.
pub(super) fn on_capsule(ends: [Vec3; 2], radius: f32, place: Vec2) -> (f32, Vec3) {
    let [a, b] = ends.map(Vec3Swizzles::xy);
    let along = ((place - a).dot(b - a) / a.distance_squared(b).max(1e-12)).clamp(0.0, 1.0);
    let offset = place - a.lerp(b, along);
    (
        along,
        offset.extend((radius * radius - offset.length_squared()).max(0.0).sqrt()),
    )
}

impl Cell {
    /// The point that is seen at `place`, with its normal on the viewer's side.
    pub(super) fn at(&self, place: Vec2) -> Point {
        match self {
            Self::Triangle([a, b, c]) => {
                let (to_b, to_c) = (
                    (b.position - a.position).xy(),
                    (c.position - a.position).xy(),
                );
                let (offset, inverse_area) = (place - a.position.xy(), to_b.perp_dot(to_c).recip());
                let [v, w] = [offset.perp_dot(to_c), to_b.perp_dot(offset)]
                    .map(|area| (area * inverse_area).clamp(0.0, 1.0));
                let blend = |a: Vec3A, b: Vec3A, c: Vec3A| a + v * (b - a) + w * (c - a);
                Point {
                    position: blend(a.position, b.position, c.position),
                    // A triangle that faces the viewer is clockwise here, since y points down.
                    normal: -inverse_area.signum() * blend(a.normal, b.normal, c.normal),
                    color: blend(a.color, b.color, c.color),
                }
            }
            Self::Capsule([from, to], radius) => {
                let (along, offset) =
                    on_capsule([from.position.into(), to.position.into()], *radius, place);
                Point {
                    position: from.position.lerp(to.position, along) + Vec3A::from(offset),
                    normal: offset.into(),
                    color: from.color.lerp(to.color, along),
                }
            }
        }
    }
}
