use glam::DVec3;

use crate::{Aabb, Candidates, Error, Hint, Mesh, PointDistance, Support, error, mesh, vector};

/// A triangle with no thickness. Its corners may coincide or lie in line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Triangle {
    corners: [DVec3; 3],
}

impl Triangle {
    /// # Errors
    /// Fails if a corner is not finite.
    pub fn new(
        a: impl Into<[f64; 3]>,
        b: impl Into<[f64; 3]>,
        c: impl Into<[f64; 3]>,
    ) -> Result<Self, Error> {
        let corners = [a.into(), b.into(), c.into()];
        error::finite_points(&corners)?;
        Ok(Self {
            corners: corners.map(DVec3::from),
        })
    }

    /// The corners.
    pub fn vertices(&self) -> [[f64; 3]; 3] {
        self.corners.map(Into::into)
    }
}

impl Support for Triangle {
    #[inline]
    fn support(&self, direction: [f64; 3]) -> [f64; 3] {
        let direction = vector::tame(direction.into());
        let heights = DVec3::from(self.corners.map(|corner| corner.dot(direction)));
        self.corners[heights.max_position()].into()
    }

    #[inline]
    fn core_bounds(&self) -> Aabb {
        Aabb::of_points(&self.corners)
    }

    fn support_candidates(&self, candidates: &mut Candidates, _hint: &mut Hint) {
        candidates.push_vertices(&self.vertices());
    }

    fn closed_form_distance(&self, point: [f64; 3]) -> Option<PointDistance> {
        let [a, b, c] = self.corners;
        let normal = vector::area_normal(a, b, c).try_normalize()?;
        let around = self.corners.map(|corner| corner - DVec3::from(point));
        let weights = vector::nearest_weights(around);
        let offset = -vector::blend(around, weights);
        // On the triangle itself `offset` is rounding noise, and only the face normal is safe.
        let touching = offset.length() <= 16.0 * f64::EPSILON * self.core_bounds().magnitude();
        Some(if touching || weights.min_element() > 0.0 {
            let height = normal.dot(offset);
            PointDistance::new(height.abs(), normal * height.signum())
        } else if weights.max_element() < 1.0 {
            let opposite = weights.min_position();
            let edge = self.corners[(opposite + 1) % 3] - self.corners[(opposite + 2) % 3];
            PointDistance::along(offset.reject_from(edge))
        } else {
            PointDistance::along(offset)
        })
    }

    fn mesh(&self, max_error: f64) -> Result<Mesh, Error> {
        mesh::of_points(&self.corners, max_error)
    }
}
