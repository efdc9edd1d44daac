//! Cylinders and cones roll on their circles, and not on the corners of their meshes.
//!
//! A row at a corner acts at the point of that corner's arc which is nearest to the other body. Between parallel cylinders it
//! acts on the line of their axes. A mesh lies within its circles, so what proves it free of hits is unchanged.

use std::ops::Range;

use deformable_model::{Model, Round};
use glam::{DQuat, DVec3};

use super::row::Row;
use super::stencil::between;
use crate::contact::Contacts;

/// Arcs shrink to their corners as the sine between the normal and the axis falls from this to 0: a flat end has no nearest point.
const UPRIGHT: f64 = 0.1;
/// An edge runs along the axis if it leaves that by less than this sine.
const STRAIGHT: f64 = 1e-6;
/// Cylinders lie side by side if their axes are parallel, and square to the normal, within this sine.
const PARALLEL: f64 = 0.05;

/// One cell of a row, on a cylinder or a cone.
#[derive(Clone, Copy)]
struct Side {
    round: Round,
    axis: DVec3,
    /// The row's point is `centre + arm`, with `centre` on the axis.
    centre: DVec3,
    arm: DVec3,
    /// Whether the cell is a corner, or an edge along the axis. Any other gives the row a normal that the circle does not have.
    is_on_circle: bool,
}

impl Side {
    /// Along its arc, as far towards `way` as that goes.
    fn shift(self, way: DVec3) -> DVec3 {
        let facing = way.reject_from_normalized(self.axis);
        let most = self.round.half_facet * (facing.length() / UPRIGHT).min(1.0);
        let angle = self
            .axis
            .dot(self.arm.cross(facing))
            .atan2(self.arm.dot(facing));
        // A corner that faces elsewhere is near only what its body overhangs.
        if angle.abs() > 2.0 * self.round.half_facet {
            return DVec3::ZERO;
        }
        DQuat::from_axis_angle(self.axis, angle.clamp(-most, most)) * self.arm - self.arm
    }

    /// Whether it is on the side of a cylinder, where that faces `way`.
    fn is_lateral(self, way: DVec3) -> bool {
        self.round.is_cylinder
            && self.axis.dot(way).abs() < PARALLEL
            && self.arm.dot(way) > self.round.radius / 2.0
    }
}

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

    fn sides(&self, row: &Row, points: &[[f64; 3]]) -> [Option<Side>; 2] {
        let (corners, [first, second]) = (row.stencil.gather(points), row.stencil.sizes);
        [(0..first, 1.0), (first..first + second, -1.0)].map(|(places, sign)| {
            let vertex = row.stencil.vertices[places.start];
            let found = self
                .0
                .get(self.0.partition_point(|own| own.0.end <= vertex));
            let &(_, round) = found.filter(|own| own.0.contains(&vertex) && !places.is_empty())?;
            let [origin, tip] = round.poles.map(|pole| DVec3::from(points[pole as usize]));
            let (axis, edge) = (
                (tip - origin).normalize(),
                corners[places.end - 1] - corners[places.start],
            );
            let is_on_circle =
                places.len() < 3 && edge.cross(axis).length() <= STRAIGHT * edge.length();
            let point: DVec3 = places
                .map(|place| corners[place] * (sign * row.at.weights[place]))
                .sum();
            let arm = (point - origin).reject_from_normalized(axis);
            Some(Side {
                round,
                axis,
                centre: point - arm,
                arm,
                is_on_circle,
            })
        })
    }

    /// The normal of the true surfaces, and the way to those from the row's point on each of its cells.
    pub(super) fn true_contact(&self, row: &Row, points: &[[f64; 3]]) -> (DVec3, [DVec3; 2]) {
        let normal = row.at.normal;
        if row.clearance.bulge == 0.0 || !row.at.is_planar {
            return (normal, [DVec3::ZERO; 2]);
        }
        let sides = self.sides(row, points);
        if let [Some(a), Some(b)] = sides
            && a.is_lateral(-normal)
            && b.is_lateral(normal)
            && a.axis.cross(b.axis).length() < PARALLEL
        {
            let normal = (a.centre - b.centre)
                .reject_from_normalized(b.axis)
                .normalize_or(normal);
            let shift = |side: Side, way: DVec3| {
                way.reject_from_normalized(side.axis).normalize_or_zero() * side.round.radius
                    - side.arm
            };
            return (normal, [shift(a, -normal), shift(b, normal)]);
        }
        let shifts = [(sides[0], -normal), (sides[1], normal)].map(|(side, way)| {
            side.filter(|side| side.is_on_circle)
                .map_or(DVec3::ZERO, |side| side.shift(way))
        });
        // Beyond the other cell, its plane says nothing of the surface.
        let share = row
            .stencil
            .room(&row.at, &row.stencil.gather(points), shifts[1] - shifts[0]);
        (normal, shifts.map(|shift| shift * share))
    }

    /// Gives a row its true normal, and its distance along that. A circle placed flush needs no room for the gap.
    /// Returns how far that lies within the distance of its cells.
    pub(super) fn measure(&self, model: &Model, row: &mut Row, points: &[[f64; 3]]) -> f64 {
        let ((normal, [first, second]), corners) =
            (self.true_contact(row, points), row.stencil.gather(points));
        let bulge = (normal.dot(second - first) - row.clearance.gap - row.sunk).max(0.0);
        row.at.normal = normal;
        row.distance = match row.stencil.plane {
            Some(plane) => normal.dot(corners[0]) - model.planes()[plane].d,
            None => normal.dot(between(&row.at.weights, &corners)),
        } - bulge;
        bulge
    }
}
