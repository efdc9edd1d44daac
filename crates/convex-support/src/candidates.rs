//! What a shape fills when asked for its support set.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3, dvec2};

use crate::Pose;

/// Collects the points that span a support set; see
/// [`Support::support_candidates`](crate::Support::support_candidates).
///
/// Points are in the shape's frame. Any order, repeats and interior points are fine, though a
/// polygon given corner by corner saves a sort.
#[derive(Clone, Debug)]
pub struct Candidates {
    frame: Projection,
    /// +1 along the frame's z axis, −1 against it.
    pub(crate) sign: f64,
    tolerance: f64,
    /// Cosine and sine of each sample angle.
    pub(crate) circle: Vec<DVec2>,
    /// In the set's frame.
    pub(crate) points: Vec<DVec3>,
}

/// A frame, laid out so that a point's x and y are found together.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
struct Projection {
    /// What the shape's three axes add to x and y.
    across: [DVec2; 3],
    /// For each of the shape's axes, what it adds to z and where the frame's origin is on it.
    along: [DVec2; 3],
}

impl Projection {
    #[inline(always)]
    fn new(frame: &Pose) -> Self {
        let axes = &frame.rotation;
        let pairs = |a: DVec3, b: DVec3| [dvec2(a.x, b.x), dvec2(a.y, b.y), dvec2(a.z, b.z)];
        Self {
            across: pairs(axes.x_axis, axes.y_axis),
            along: pairs(axes.z_axis, frame.translation),
        }
    }

    #[inline(always)]
    fn z_axis(&self) -> DVec3 {
        DVec3::new(self.along[0].x, self.along[1].x, self.along[2].x)
    }

    #[inline(always)]
    fn vector(&self, v: DVec3) -> DVec3 {
        let [x, y, z] = self.across;
        (x * v.x + y * v.y + z * v.z).extend(self.z_axis().dot(v))
    }

    #[inline(always)]
    fn point(&self, point: DVec3) -> DVec3 {
        self.vector(point - DVec3::new(self.along[0].y, self.along[1].y, self.along[2].y))
    }
}

impl Candidates {
    pub(crate) fn new(samples: usize) -> Self {
        let circle = (0..samples)
            .map(|i| DVec2::from_angle(TAU * i as f64 / samples as f64))
            .collect();
        Self {
            frame: Projection::new(&Pose::IDENTITY),
            sign: 1.0,
            tolerance: 0.0,
            circle,
            points: Vec::new(),
        }
    }

    #[inline(always)]
    pub(crate) fn reset(&mut self, frame: &Pose, sign: f64, tolerance: f64) {
        (self.frame, self.sign, self.tolerance) = (Projection::new(frame), sign, tolerance);
        self.points.clear();
    }

    /// The unit support direction.
    #[inline(always)]
    pub fn direction(&self) -> [f64; 3] {
        (self.frame.z_axis() * self.sign).into()
    }

    /// How far behind the support plane a point may be, with a few units of rounding error added.
    #[inline(always)]
    pub fn tolerance(&self) -> f64 {
        self.tolerance
    }

    /// Adds a point.
    #[inline(always)]
    pub fn push(&mut self, point: impl Into<[f64; 3]>) {
        self.points.push(self.frame.point(point.into().into()));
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
    #[inline(always)]
    pub fn push_circle(&mut self, centre: [f64; 3], u: [f64; 3], v: [f64; 3]) {
        let (centre, u, v) = (
            self.frame.point(centre.into()),
            self.frame.vector(u.into()),
            self.frame.vector(v.into()),
        );
        for turn in &self.circle {
            self.points.push(centre + u * turn.x + v * turn.y);
        }
    }

    #[inline(always)]
    pub(crate) fn push_all(&mut self, points: impl IntoIterator<Item = DVec3>) {
        let frame = self.frame;
        for point in points {
            self.points.push(frame.point(point));
        }
    }
}
