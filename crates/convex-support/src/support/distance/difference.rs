//! The Minkowski difference `A − B` of two cores, in A's frame.

use glam::DVec3;

use crate::{Hint, Pose, Support};

/// A support point of the difference.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Vertex {
    pub(super) point: DVec3,
    /// The point of A that it came from.
    pub(super) on_a: DVec3,
    /// The direction that it answers.
    pub(super) direction: DVec3,
}

/// A convex set that GJK and EPA can search.
pub(super) trait Searchable {
    fn vertex(&mut self, direction: DVec3) -> Vertex;
}

pub(super) struct Difference<'a, A: ?Sized, B: ?Sized> {
    pub(super) a: &'a A,
    pub(super) b: &'a B,
    /// B's pose in A's frame.
    pub(super) pose: Pose,
    pub(super) hints: [Hint; 2],
}

impl<A: Support + ?Sized, B: Support + ?Sized> Searchable for Difference<'_, A, B> {
    #[inline(always)] // GJK's inner loop, where a call would pass everything through memory.
    fn vertex(&mut self, direction: DVec3) -> Vertex {
        let on_a = DVec3::from(self.a.support_from(direction.into(), &mut self.hints[0]));
        let on_b = self
            .b
            .support_from(self.pose.unrotate(-direction).into(), &mut self.hints[1]);
        Vertex {
            point: on_a - self.pose.apply(on_b.into()),
            on_a,
            direction,
        }
    }
}

/// The difference after B has moved by `shift`.
pub(super) struct Shifted<'a> {
    pub(super) set: &'a mut dyn Searchable,
    pub(super) shift: DVec3,
}

impl Searchable for Shifted<'_> {
    fn vertex(&mut self, direction: DVec3) -> Vertex {
        let vertex = self.set.vertex(direction);
        Vertex {
            point: vertex.point - self.shift,
            ..vertex
        }
    }
}
