//! Cylinders and cones roll on their circles, and not on the corners of their meshes.
//!
//! A row at a corner acts at the point of that corner's arc which is nearest to the other body. The mesh lies within
//! the circle, so what proves it free of hits is unchanged.

use std::ops::Range;

use deformable_model::{Model, Round};
use glam::{DQuat, DVec3};

use super::row::Row;
use crate::contact::Contacts;

/// Arcs shrink to their corners as the sine between the normal and the axis falls from this to 0: a flat end has no nearest point.
const UPRIGHT: f64 = 0.1;
/// An edge lies in a plane through the axis if it leaves that by less than this sine.
const STRAIGHT: f64 = 1e-6;

/// With each body's vertices, all as the collision mesh numbers them.
#[derive(Default)]
pub(super) struct Rims(Vec<(Range<u32>, Round)>);

impl Rims {
    pub(super) fn new(model: &Model, contacts: &Contacts) -> Self {
        let of_body = |body: usize| {
            let mut round = model.round(body)?;
            let [first, end] = [body, body + 1].map(|body| {
                contacts
                    .mesh
                    .bodies()
                    .partition_point(|&own| (own as usize) < body) as u32
            });
            round.poles = round
                .poles
                .map(|pole| first + pole - model.bodies()[body].vertices.start as u32);
            Some((first..end, round))
        };
        Self((0..model.bodies().len()).filter_map(of_body).collect())
    }

    /// From a row's point on each of its cells to that on the true surface.
    pub(super) fn shifts(&self, row: &Row, points: &[[f64; 3]]) -> [DVec3; 2] {
        if row.clearance.bulge == 0.0 || !row.at.is_planar {
            return [DVec3::ZERO; 2];
        }
        let (corners, [first, second]) = (row.stencil.gather(points), row.stencil.sizes);
        [(0..first, 1.0), (first..first + second, -1.0)].map(|(places, sign)| {
            // A face would give the row its own normal, which the circle does not have.
            let vertex = row.stencil.vertices[places.start];
            let found = self
                .0
                .get(self.0.partition_point(|own| own.0.end <= vertex));
            let Some((_, round)) =
                found.filter(|own| own.0.contains(&vertex) && matches!(places.len(), 1 | 2))
            else {
                return DVec3::ZERO;
            };
            let [origin, tip] = round.poles.map(|pole| DVec3::from(points[pole as usize]));
            let (axis, edge) = (
                (tip - origin).normalize(),
                corners[places.end - 1] - corners[places.start],
            );
            let point: DVec3 = places
                .map(|place| corners[place] * (sign * row.at.weights[place]))
                .sum();
            let [arm, facing] =
                [point - origin, -sign * row.at.normal].map(|own| own.reject_from_normalized(axis));
            if edge.dot(axis.cross(arm)).abs() > STRAIGHT * edge.length() * arm.length() {
                return DVec3::ZERO;
            }
            let most = round.half_facet * (facing.length() / UPRIGHT).min(1.0);
            let angle = axis.dot(arm.cross(facing)).atan2(arm.dot(facing));
            DQuat::from_axis_angle(axis, angle.clamp(-most, most)) * arm - arm
        })
    }

    /// By how much the true surfaces are nearer than the row's cells, beyond the gap: a circle placed flush needs no room.
    pub(super) fn bulge(&self, row: &Row, points: &[[f64; 3]]) -> f64 {
        let [first, second] = self.shifts(row, points);
        (row.at.normal.dot(second - first) - row.clearance.gap).max(0.0)
    }
}
