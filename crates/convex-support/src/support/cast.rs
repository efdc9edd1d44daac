//! Rays and moving shapes, by conservative advancement (van den Bergen 2004).
//!
//! The distance along a straight way is convex, so Newton's steps on it never pass the first touch.

use glam::DVec3;

use super::placed::Form;
use crate::{DistanceSolver, Placed, Pose, Support};

/// A touch is a distance under this share of the way, or of the coordinates.
const TOUCH: [f64; 2] = [1e-10, 1e-14];
/// A grazing approach at worst quarters its distance in each.
const MOST_ADVANCES: usize = 64;

/// Where a ray or a moving shape first touches a shape, in world coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// Of the way; 0 if it starts inside.
    pub fraction: f64,
    /// On the shape that is hit.
    pub point: [f64; 3],
    /// That shape's outward unit normal.
    pub normal: [f64; 3],
}

/// `measure` gives the distance, the normal and the nearest point after a fraction of the way.
#[inline]
fn advance(way: DVec3, mut measure: impl FnMut(f64) -> (f64, DVec3, DVec3)) -> Option<Hit> {
    let mut hit = Hit {
        fraction: 0.0,
        point: [0.0; 3],
        normal: [0.0; 3],
    };
    for round in 0..MOST_ADVANCES {
        let (distance, normal, point) = measure(hit.fraction);
        let touch = TOUCH[0] * way.length() + TOUCH[1] * point.abs().max_element();
        hit.point = point.into();
        // At a touch the normal may be that of any face there. The last one led to it.
        if round == 0
            || distance > touch
            || distance.abs() <= touch && normal.dot(hit.normal.into()) > 0.7
        {
            hit.normal = normal.into();
        }
        if distance <= touch {
            break;
        }
        let closing = -normal.dot(way);
        hit.fraction += distance / closing;
        if !(closing > 0.0 && hit.fraction <= 1.0) {
            return None;
        }
    }
    Some(hit)
}

impl<S: Support + ?Sized> Placed<'_, S> {
    /// Where the ray from `origin` to `origin + way` first meets the whole shape. One that is not finite
    /// meets nothing.
    pub fn cast_ray(&self, origin: impl Into<[f64; 3]>, way: impl Into<[f64; 3]>) -> Option<Hit> {
        let (origin, way) = (DVec3::from(origin.into()), DVec3::from(way.into()));
        (origin + way).is_finite().then_some(())?;
        advance(way, |fraction| {
            let point = origin + way * fraction;
            let found = self.point_distance(point);
            (
                found.distance,
                found.normal.into(),
                point - DVec3::from(found.normal) * found.distance,
            )
        })
    }
}

impl DistanceSolver {
    /// Where `a` first touches `b` as it moves by `way`, without turning.
    pub fn cast<A: Support + ?Sized, B: Support + ?Sized>(
        &mut self,
        a: Placed<'_, A>,
        way: impl Into<[f64; 3]>,
        b: Placed<'_, B>,
    ) -> Option<Hit> {
        let (way, form): (_, Form<'_, A>) = (DVec3::from(way.into()), a.form);
        way.is_finite().then_some(())?;
        advance(way, |fraction| {
            let pose = &Pose {
                translation: a.pose.translation + way * fraction,
                ..*a.pose
            };
            let found = self.distance(Placed { form, pose }, b);
            (
                found.lower_bound,
                -DVec3::from(found.normal),
                found.point_b.into(),
            )
        })
    }
}
