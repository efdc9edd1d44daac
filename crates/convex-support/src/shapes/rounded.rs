use crate::support::inscribed_mesh;
use crate::{
    Aabb, Candidates, Error, Hint, MassProperties, Mesh, PointDistance, Support, error, mass,
};

/// Any shape with a sphere swept over it: the points within a radius of that shape.
///
/// Distances are computed between cores, so shallow contact between rounded shapes needs no EPA.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rounded<S> {
    shape: S,
    radius: f64,
}

impl<S: Support> Rounded<S> {
    /// # Errors
    /// Fails if `radius` is negative or not finite.
    pub fn new(shape: S, radius: f64) -> Result<Self, Error> {
        Ok(Self {
            shape,
            radius: error::non_negative("swept-sphere radius", radius)?,
        })
    }

    /// The shape inside.
    pub fn shape(&self) -> &S {
        &self.shape
    }

    /// The radius added to it.
    pub fn radius(&self) -> f64 {
        self.radius
    }
}

impl<S: Support> Support for Rounded<S> {
    #[inline]
    fn support(&self, direction: [f64; 3]) -> [f64; 3] {
        self.shape.support(direction)
    }

    #[inline]
    fn support_from(&self, direction: [f64; 3], hint: &mut Hint) -> [f64; 3] {
        self.shape.support_from(direction, hint)
    }

    #[inline]
    fn rounding(&self) -> f64 {
        self.shape.rounding() + self.radius
    }

    #[inline]
    fn core_bounds(&self) -> Aabb {
        self.shape.core_bounds()
    }

    #[inline]
    fn support_candidates(&self, candidates: &mut Candidates, hint: &mut Hint) {
        self.shape.support_candidates(candidates, hint);
    }

    #[inline]
    fn closed_form_distance(&self, point: [f64; 3]) -> Option<PointDistance> {
        self.shape
            .closed_form_distance(point)
            .map(|found| found.grown(self.radius))
    }

    #[inline]
    fn point_distance(&self, point: [f64; 3]) -> PointDistance {
        self.shape.point_distance(point).grown(self.radius)
    }

    fn mass_properties(&self) -> Result<MassProperties, Error> {
        if self.radius == 0.0 {
            return self.shape.mass_properties();
        }
        mass::of_support(
            &|direction| self.support(direction.into()).into(),
            self.rounding(),
        )
    }

    fn mesh(&self, max_error: f64) -> Result<Mesh, Error> {
        if self.radius == 0.0 {
            self.shape.mesh(max_error)
        } else {
            inscribed_mesh(self, max_error)
        }
    }
}
