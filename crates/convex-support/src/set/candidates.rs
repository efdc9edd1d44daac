//! What a shape fills when asked for its support set.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3};

use crate::Pose;

/// Collects the points that span a support set; see
/// [`Support::support_candidates`](crate::Support::support_candidates).
///
/// Points are in the shape's frame. Any order, repeats and interior points are fine, though a
/// polygon given corner by corner saves a sort.
#[derive(Clone, Debug)]
pub struct Candidates {
    frame: Pose,
    /// +1 along the frame's z axis, −1 against it.
    pub(crate) sign: f64,
    tolerance: f64,
    /// Cosine and sine of each sample angle.
    pub(super) circle: Vec<DVec2>,
    /// In the set's frame.
    pub(crate) points: Vec<DVec3>,
}

impl Candidates {
    pub(super) fn new(samples: usize) -> Self {
        let circle = (0..samples)
            .map(|i| DVec2::from_angle(TAU * i as f64 / samples as f64))
            .collect();
        Self {
            frame: Pose::IDENTITY,
            sign: 1.0,
            tolerance: 0.0,
            circle,
            points: Vec::new(),
        }
    }

    #[inline]
    pub(super) fn reset(&mut self, frame: &Pose, sign: f64, tolerance: f64) {
        (self.frame, self.sign, self.tolerance) = (*frame, sign, tolerance);
        self.points.clear();
    }

    /// The unit support direction.
    #[inline]
    pub fn direction(&self) -> [f64; 3] {
        (self.frame.rotation.z_axis * self.sign).into()
    }

    /// How far behind the support plane a point may be, with a few units of rounding error added.
    #[inline]
    pub fn tolerance(&self) -> f64 {
        self.tolerance
    }

    /// Adds a point.
    #[inline]
    pub fn push(&mut self, point: impl Into<[f64; 3]>) {
        self.points.push(self.frame.unapply(point.into().into()));
    }

    /// Adds those of a polytope's vertices that are within the tolerance of the furthest.
    pub fn push_vertices(&mut self, vertices: &[[f64; 3]]) {
        let direction = DVec3::from(self.direction());
        let height = |vertex: &[f64; 3]| direction.dot((*vertex).into());
        let floor = vertices
            .iter()
            .map(height)
            .fold(f64::NEG_INFINITY, f64::max)
            - self.tolerance;
        vertices
            .iter()
            .filter(|vertex| height(vertex) >= floor)
            .for_each(|&vertex| self.push(vertex));
    }

    /// Adds `centre + u cos θ + v sin θ` at the requested number of evenly spaced angles from 0.
    #[inline]
    pub fn push_circle(&mut self, centre: [f64; 3], u: [f64; 3], v: [f64; 3]) {
        let (centre, u, v) = (
            self.frame.unapply(centre.into()),
            self.frame.unrotate(u.into()),
            self.frame.unrotate(v.into()),
        );
        self.points.extend(
            self.circle
                .iter()
                .map(|turn| centre + u * turn.x + v * turn.y),
        );
    }

    #[inline]
    pub(crate) fn push_all(&mut self, points: impl IntoIterator<Item = DVec3>) {
        let frame = self.frame;
        self.points
            .extend(points.into_iter().map(|point| frame.unapply(point)));
    }
}
