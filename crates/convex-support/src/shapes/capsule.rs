use std::f64::consts::FRAC_PI_2;

use glam::{DVec2, DVec3};

use crate::{Aabb, Candidates, Error, Hint, Mesh, PointDistance, Support, error, mesh};

/// The points within a radius of a segment on the z axis, centred on the origin. Its core is the
/// segment, and its radius counts as rounding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Capsule {
    radius: f64,
    half_length: f64,
}

impl Capsule {
    /// The segment runs from `z = -half_length` to `z = half_length`; the round ends add to that.
    ///
    /// # Errors
    /// Fails if a length is negative or not finite.
    pub fn new(radius: f64, half_length: f64) -> Result<Self, Error> {
        Ok(Self {
            radius: error::non_negative("capsule radius", radius)?,
            half_length: error::non_negative("capsule half length", half_length)?,
        })
    }

    /// The radius.
    pub fn radius(&self) -> f64 {
        self.radius
    }

    /// Half the length of the segment.
    pub fn half_length(&self) -> f64 {
        self.half_length
    }
}

impl Support for Capsule {
    #[inline]
    fn support(&self, direction: [f64; 3]) -> [f64; 3] {
        [0.0, 0.0, self.half_length.copysign(direction[2])]
    }

    #[inline]
    fn rounding(&self) -> f64 {
        self.radius
    }

    #[inline]
    fn core_bounds(&self) -> Aabb {
        Aabb::centred(DVec3::Z * self.half_length)
    }

    fn support_candidates(&self, candidates: &mut Candidates, _hint: &mut Hint) {
        candidates.push_vertices(&[[0.0, 0.0, -self.half_length], [0.0, 0.0, self.half_length]]);
    }

    #[inline]
    fn closed_form_distance(&self, [x, y, z]: [f64; 3]) -> Option<PointDistance> {
        let past_end = z - z.clamp(-self.half_length, self.half_length);
        Some(PointDistance::along(DVec3::new(x, y, past_end)).grown(self.radius))
    }

    fn mesh(&self, max_error: f64) -> Result<Mesh, Error> {
        if self.half_length == 0.0 || self.radius == 0.0 {
            return mesh::geodesic(DVec3::splat(self.radius), max_error);
        }
        // The chords around the axis and those along the profile each take half of the error.
        let sides = mesh::circle_sides(self.radius, max_error, 0.5)?;
        let steps = sides / 4;
        let dome = (0..steps).map(|step| DVec2::from_angle(FRAC_PI_2 * step as f64 / steps as f64));
        let upper = dome
            .chain([DVec2::Y])
            .map(|normal| normal * self.radius + DVec2::Y * self.half_length);
        let lower = upper.clone().rev().map(|point| point.with_y(-point.y));
        mesh::revolve(&lower.chain(upper).collect::<Vec<_>>(), sides, max_error)
    }
}
