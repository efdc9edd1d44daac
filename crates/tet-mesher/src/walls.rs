//! Finer triangles where a solid is thin.

use std::collections::HashMap;

use glam::DVec3;

use crate::error::MeshError;
use crate::mesh::{Edge, area_vector, bounds, corners, edges};
use crate::search::{Triangles, tree, within};
use crate::surface::{SLACK, Surface};

/// No further round begins once this many vertices have been added, and none goes past twice as many.
const BUDGET: usize = 2000;
/// Each round allows edges shorter by `√2`, down to the ratio that was asked for.
const ROUNDS: i32 = 12;
/// The least cosine between the two sides of a wall. A sharper wedge than that counts as one.
const PARALLEL: f64 = 0.9;

/// Halves edges until none is over `ratio` times the thickness of the solid behind its triangles.
pub(crate) fn refine(surface: &mut Surface, ratio: f64) -> Result<(), MeshError> {
    let (points, triangles) = (surface.points.clone(), surface.triangles.clone());
    let boxes = tree(triangles.iter().map(|&cell| corners(&points, cell)), 0.0)?;
    let (solid, owners) = (
        Triangles::new(&points, &triangles, 0.0)?,
        vec![0; triangles.len()],
    );
    let is_inside = |point| {
        solid
            .windings(point, 2, &owners, u32::MAX)
            .values()
            .sum::<i32>()
            % 2
            != 0
    };
    // Infinite if it is beyond `reach`.
    let thickness = |own: [DVec3; 3], reach: f64| {
        let (centre, normal) = (
            own.iter().sum::<DVec3>() / 3.0,
            area_vector(own).normalize_or_zero(),
        );
        let near = within(
            &boxes,
            bounds([centre - normal * reach, centre + normal * reach]),
        );
        let hits: Vec<_> = near
            .iter()
            .filter_map(|&other| hit(centre, normal, corners(&points, triangles[other as usize])))
            .collect();
        let towards = |sign: f64| {
            let ahead = hits.iter().filter(|hit| sign * hit.0 > 1e-3 * reach);
            let &(distance, cosine) = ahead.min_by(|a, b| a.0.abs().total_cmp(&b.0.abs()))?;
            (cosine > PARALLEL && is_inside(centre + normal * (distance / 2.0)))
                .then_some(distance.abs())
        };
        towards(1.0)
            .or_else(|| towards(-1.0))
            .unwrap_or(f64::INFINITY)
    };
    let mut known = HashMap::new();
    for round in (0..ROUNDS).rev() {
        let (allowed, mut index) = (ratio * 2_f64.powf(f64::from(round) / 2.0), 0);
        if surface.points.len() > points.len() + BUDGET {
            break;
        }
        while index < surface.triangles.len() && surface.points.len() < points.len() + 2 * BUDGET {
            let triangle = surface.triangles[index];
            let edge = longest(surface, triangle);
            let length = surface.length(edge);
            let depth = *known
                .entry(triangle)
                .or_insert_with(|| thickness(surface.corners(triangle), length / ratio));
            if length > SLACK * allowed * depth {
                surface.split(end_of_path(surface, edge), 0.5);
            } else {
                index += 1;
            }
        }
    }
    Ok(())
}

fn longest(surface: &Surface, triangle: [u32; 3]) -> Edge {
    let [a, b, c] = edges(triangle);
    [b, c].into_iter().fold(a, |best, edge| {
        if surface.length(edge) > surface.length(best) {
            edge
        } else {
            best
        }
    })
}

/// Where ever longer edges lead from `edge`. Halving only such ones keeps triangles in shape (Rivara 1997).
fn end_of_path(surface: &Surface, mut edge: Edge) -> Edge {
    loop {
        let mut beside = surface
            .sides(edge)
            .iter()
            .map(|&side| longest(surface, surface.triangles[side as usize]));
        match beside.find(|&other| surface.length(other) > SLACK * surface.length(edge)) {
            Some(longer) => edge = longer,
            None => return edge,
        }
    }
}

/// How far along a line it meets a triangle, and the cosine with its normal.
fn hit(origin: DVec3, direction: DVec3, [a, b, c]: [DVec3; 3]) -> Option<(f64, f64)> {
    let normal = area_vector([a, b, c]).try_normalize()?;
    let cosine = normal.dot(direction);
    let distance = normal.dot(a - origin) / cosine;
    let point = origin + direction * distance;
    let is_left = |[from, to]: [DVec3; 2]| {
        (to - from).cross(point - from).dot(normal) >= -1e-9 * from.distance_squared(to)
    };
    [[a, b], [b, c], [c, a]]
        .into_iter()
        .all(is_left)
        .then_some((distance, cosine.abs()))
}
