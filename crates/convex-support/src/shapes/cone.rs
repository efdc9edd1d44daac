use std::f64::consts::PI;

use glam::{DVec2, DVec3, dvec2};

use super::axial::{self, Circle};
use crate::support::inscribed_mesh;
use crate::vector::{self, larger};
use crate::{
    Aabb, Candidates, Error, Hint, MassProperties, Mesh, PointDistance, Support, error, mesh,
};

/// A cone about the z axis, pointing up. The origin is at half height, above the centroid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cone {
    radius: f64,
    half_length: f64,
}

impl Cone {
    /// The apex lies at `z = half_length` and the base at `z = -half_length`.
    ///
    /// # Errors
    /// Fails if a length is negative or not finite.
    pub fn new(radius: f64, half_length: f64) -> Result<Self, Error> {
        Ok(Self {
            radius: error::non_negative("cone radius", radius)?,
            half_length: error::non_negative("cone half length", half_length)?,
        })
    }

    /// The radius of the base.
    pub fn radius(&self) -> f64 {
        self.radius
    }

    /// Half the height.
    pub fn half_length(&self) -> f64 {
        self.half_length
    }

    fn is_solid(&self) -> bool {
        self.radius > 0.0 && self.half_length > 0.0
    }

    /// Signed distance and normal in the half-plane of (distance from the axis, z).
    fn profile_distance(&self, point: DVec2) -> (f64, DVec2) {
        let (corner, apex) = (
            dvec2(self.radius, -self.half_length),
            dvec2(0.0, self.half_length),
        );
        let slant = apex - corner;
        let side_normal = -slant.perp().normalize();
        let (above_side, below_base) = (side_normal.dot(point - corner), corner.y - point.y);
        let along_side = slant.dot(point - corner);
        let from = |vertex: DVec2| {
            let found = PointDistance::along((point - vertex).extend(0.0));
            (found.distance, DVec3::from(found.normal).truncate())
        };
        if point.x > self.radius && along_side < 0.0 {
            from(corner)
        } else if slant.dot(point - apex) > 0.0 && above_side > 0.0 {
            from(apex)
        } else if below_base > above_side {
            (below_base, DVec2::NEG_Y)
        } else {
            (above_side, side_normal)
        }
    }
}

impl Support for Cone {
    #[inline]
    fn support(&self, direction: [f64; 3]) -> [f64; 3] {
        let direction = vector::tame(direction.into());
        let (rim, across) = axial::rim(direction, self.radius);
        if 2.0 * self.half_length * direction.z > self.radius * across {
            [0.0, 0.0, self.half_length]
        } else {
            [rim.x, rim.y, -self.half_length]
        }
    }

    #[inline]
    fn core_bounds(&self) -> Aabb {
        Aabb::centred(DVec3::new(self.radius, self.radius, self.half_length))
    }

    #[inline]
    fn support_candidates(&self, candidates: &mut Candidates, _hint: &mut Hint) {
        let direction = DVec3::from(candidates.direction());
        let base = Circle::new(direction, self.radius, -self.half_length);
        let apex = self.half_length * direction.z;
        let floor = larger(base.highest, apex) - candidates.tolerance();
        base.push_above(floor, candidates);
        if apex >= floor {
            candidates.push([0.0, 0.0, self.half_length]);
        }
    }

    fn closed_form_distance(&self, point: [f64; 3]) -> Option<PointDistance> {
        self.is_solid()
            .then(|| axial::revolved_distance(point, |point| self.profile_distance(point)))
    }

    fn mass_properties(&self) -> Result<MassProperties, Error> {
        let (r, h) = (self.radius, self.half_length);
        let variances = DVec3::new(r * r, r * r, h * h) * 0.15;
        Ok(MassProperties::from_variances(
            2.0 / 3.0 * PI * r * r * h,
            DVec3::Z * (-0.5 * h),
            variances,
        ))
    }

    fn mesh(&self, max_error: f64) -> Result<Mesh, Error> {
        if !self.is_solid() {
            return inscribed_mesh(self, max_error);
        }
        let (r, h) = (self.radius, self.half_length);
        mesh::revolve(
            &[dvec2(0.0, -h), dvec2(r, -h), dvec2(0.0, h)],
            mesh::circle_sides(r, max_error, 1.0)?,
            max_error,
        )
    }
}
