use std::f64::consts::PI;

use glam::{DVec2, DVec3, dvec2};

use super::axial::{self, Circle};
use crate::support::inscribed_mesh;
use crate::{
    Aabb, Candidates, Error, Hint, MassProperties, Mesh, PointDistance, Support, error, mesh,
};

/// A cylinder about the z axis, centred on the origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cylinder {
    radius: f64,
    half_length: f64,
}

impl Cylinder {
    /// The caps lie at `z = ±half_length`.
    ///
    /// # Errors
    /// Fails if a length is negative or not finite.
    pub fn new(radius: f64, half_length: f64) -> Result<Self, Error> {
        Ok(Self {
            radius: error::non_negative("cylinder radius", radius)?,
            half_length: error::non_negative("cylinder half length", half_length)?,
        })
    }

    /// The radius.
    pub fn radius(&self) -> f64 {
        self.radius
    }

    /// Half the distance between the caps.
    pub fn half_length(&self) -> f64 {
        self.half_length
    }
}

impl Support for Cylinder {
    #[inline]
    fn support(&self, direction: [f64; 3]) -> [f64; 3] {
        let (rim, _) = axial::rim(direction.into(), self.radius);
        [rim.x, rim.y, self.half_length.copysign(direction[2])]
    }

    #[inline]
    fn core_bounds(&self) -> Aabb {
        Aabb::centred(DVec3::new(self.radius, self.radius, self.half_length))
    }

    #[inline]
    fn support_candidates(&self, candidates: &mut Candidates, _hint: &mut Hint) {
        let direction = DVec3::from(candidates.direction());
        let z = self.half_length.copysign(direction.z);
        let near = Circle::new(direction, self.radius, z);
        let floor = near.highest - candidates.tolerance();
        near.push_above(floor, candidates);
        near.mirrored(direction).push_above(floor, candidates);
    }

    #[inline]
    fn closed_form_distance(&self, point: [f64; 3]) -> Option<PointDistance> {
        Some(axial::revolved_distance(point, |point| {
            let excess = point.abs() - dvec2(self.radius, self.half_length);
            let (distance, normal) = if excess.min_element() > 0.0 {
                let corner = PointDistance::along(excess.extend(0.0));
                (corner.distance, DVec3::from(corner.normal).truncate())
            } else if excess.x > excess.y {
                (excess.x, DVec2::X)
            } else {
                (excess.y, DVec2::Y)
            };
            (distance, normal.copysign(point))
        }))
    }

    fn mass_properties(&self) -> Result<MassProperties, Error> {
        let (r, h) = (self.radius, self.half_length);
        let variances = DVec3::new(r * r / 4.0, r * r / 4.0, h * h / 3.0);
        Ok(MassProperties::from_variances(
            2.0 * PI * r * r * h,
            DVec3::ZERO,
            variances,
        ))
    }

    fn mesh(&self, max_error: f64) -> Result<Mesh, Error> {
        let (r, h) = (self.radius, self.half_length);
        if r == 0.0 || h == 0.0 {
            return inscribed_mesh(self, max_error);
        }
        let profile = [dvec2(0.0, -h), dvec2(r, -h), dvec2(r, h), dvec2(0.0, h)];
        mesh::revolve(&profile, mesh::circle_sides(r, max_error, 1.0)?, max_error)
    }
}
