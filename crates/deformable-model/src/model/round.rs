//! The circles that the meshes of cylinders and cones stand for.

use std::f64::consts::PI;

use glam::DVec3;

use super::Model;
use crate::kind::BodyKind;

/// Lengths agree within this share of the body's size.
const SAME: f64 = 1e-9;

/// Of a cylinder or cone that does not deform. Each vertex but its poles stands for an arc round its axis.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Round {
    /// The two vertices on its axis.
    pub poles: [u32; 2],
    /// In metres.
    pub radius: f64,
    /// Or else a cone.
    pub is_cylinder: bool,
    /// How far an arc reaches to either side, in radians.
    pub half_facet: f64,
    /// How far the circle stands out from the middle of a facet, in metres.
    pub sagitta: f64,
}

impl Model {
    /// That of body number `body`, if it is a rigid body or an obstacle of such a shape.
    pub fn round(&self, body: usize) -> Option<Round> {
        let (described, layout) = (&self.scene.bodies[body], &self.bodies[body]);
        let convex = (described.convex.as_ref())
            .filter(|_| matches!(described.kind, BodyKind::Rigid | BodyKind::Obstacle))?;
        let [origin, tip] =
            [0.0, 1.0].map(|z| DVec3::from(convex.pose.transform_point([0.0, 0.0, z])));
        let radius = convex.shape.support([1.0, 0.0, 0.0])[0];
        let is_at = |distance: f64, expected: f64| (distance - expected).abs() < SAME * layout.size;
        let (mut poles, mut heights) = (Vec::new(), Vec::new());
        for vertex in layout.vertices.clone() {
            let arm = DVec3::from(self.rest[vertex]) - origin;
            match arm.cross(tip - origin).length() {
                distance if is_at(distance, 0.0) => poles.push(vertex as u32),
                distance if is_at(distance, radius) => heights.push(arm.dot(tip - origin)),
                _ => return None,
            }
        }
        let sides = heights
            .iter()
            .filter(|&&own| is_at(own, heights[0]))
            .count();
        let half_facet = PI / sides as f64;
        // A prism has the same vertices, but nothing between them.
        let (sine, cosine) = half_facet.sin_cos();
        let [x, y, _] = convex.shape.support([cosine, sine, 0.0]);
        (sides > 2 && is_at(x * cosine + y * sine, radius)).then_some(Round {
            poles: poles.try_into().ok()?,
            radius,
            is_cylinder: heights.len() > sides,
            half_facet,
            sagitta: radius * (1.0 - cosine),
        })
    }
}
