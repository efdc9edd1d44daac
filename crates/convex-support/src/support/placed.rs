//! A shape at a pose.

use glam::DVec3;

use crate::unbounded::Slab;
use crate::{Aabb, HalfSpace, Plane, PointDistance, Pose, Support, vector};

/// A shape at a pose in the world: what pair queries take.
///
/// With a concrete `S` the queries are compiled for that shape. Plain `Placed<'_>` holds any shape,
/// half-spaces and planes included, chosen at run time.
#[derive(Debug)]
pub struct Placed<'a, S: ?Sized = dyn Support + 'a> {
    pub(crate) form: Form<'a, S>,
    pub(crate) pose: &'a Pose,
}

#[derive(Debug)]
pub(crate) enum Form<'a, S: ?Sized> {
    Bounded(&'a S),
    Unbounded(&'a Slab),
}

// Deriving these would demand `S: Copy`.
impl<S: ?Sized> Copy for Form<'_, S> {}
impl<S: ?Sized> Clone for Form<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<S: ?Sized> Copy for Placed<'_, S> {}
impl<S: ?Sized> Clone for Placed<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a> Placed<'a> {
    /// Places a half-space.
    pub fn half_space(shape: &'a HalfSpace, pose: &'a Pose) -> Self {
        Self {
            form: Form::Unbounded(&shape.0),
            pose,
        }
    }

    /// Places a plane.
    pub fn plane(shape: &'a Plane, pose: &'a Pose) -> Self {
        Self {
            form: Form::Unbounded(&shape.0),
            pose,
        }
    }
}

impl<'a, S: Support + ?Sized> Placed<'a, S> {
    /// Places a bounded shape.
    #[inline]
    pub fn new(shape: &'a S, pose: &'a Pose) -> Self {
        Self {
            form: Form::Bounded(shape),
            pose,
        }
    }

    /// The largest `p·n` over the whole shape, for the unit vector `n` along `direction`. It is
    /// infinite where a half-space or plane has no end.
    pub fn reach(&self, direction: impl Into<[f64; 3]>) -> f64 {
        let direction = vector::unit(direction.into().into());
        let local = self.pose.unrotate(direction);
        let reach = match self.form {
            Form::Bounded(shape) => {
                local.dot(shape.support(local.into()).into()) + shape.rounding()
            }
            Form::Unbounded(slab) => slab.reach(local),
        };
        reach + direction.dot(self.pose.translation)
    }

    /// The tight box around the whole shape, in world axes.
    pub fn bounds(&self) -> Aabb {
        Aabb::of_reach(|axis| self.reach(axis))
    }

    /// The signed distance to a world point, negative inside, and the outward normal in world axes.
    #[inline]
    pub fn point_distance(&self, point: impl Into<[f64; 3]>) -> PointDistance {
        let local = self.pose.unapply(point.into().into());
        let found = match self.form {
            Form::Bounded(shape) => shape.point_distance(local.into()),
            Form::Unbounded(slab) => slab.point_distance(local),
        };
        PointDistance {
            normal: (self.pose.rotation * DVec3::from(found.normal)).into(),
            ..found
        }
    }
}
