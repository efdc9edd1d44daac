//! Where generated vertices lie on the given surface.

use contact_math::closest::triangle_distance_squared;
use glam::DVec3;

use crate::error::MeshError;
use crate::mesh::{Mesh, SurfacePoint};
use crate::search::tree;
use crate::surface::Surface;

/// For a surface whose triangles have only been split.
pub(crate) fn of_parts(given: &Mesh, surface: &Surface) -> Vec<Option<SurfacePoint>> {
    let mut sources = vec![None; surface.points.len() - surface.given];
    let noise = 64.0
        * f64::EPSILON
        * surface.bounds[0]
            .abs()
            .max(surface.bounds[1].abs())
            .max_element();
    for (triangle, &origin) in surface.triangles.iter().zip(&surface.origins) {
        for &vertex in triangle
            .iter()
            .filter(|&&vertex| vertex as usize >= surface.given)
        {
            sources[vertex as usize - surface.given].get_or_insert_with(|| {
                locate(given, origin, surface.points[vertex as usize], noise)
            });
        }
    }
    sources
}

/// For a solid whose boundary is within `reach` of the given surface.
pub(crate) fn of_boundary(
    given: &Mesh,
    solid: &Mesh,
    flatness: f64,
    reach: f64,
) -> Result<Vec<Option<SurfacePoint>>, MeshError> {
    let first = given.positions.len();
    let tree = tree(
        given
            .triangles
            .iter()
            .map(|&triangle| given.corners(triangle)),
        reach,
    )?;
    let mut sources = vec![None; solid.positions.len() - first];
    for vertex in solid
        .triangles
        .as_flattened()
        .iter()
        .map(|&vertex| vertex as usize)
    {
        if vertex < first || sources[vertex - first].is_some() {
            continue;
        }
        let (point, mut nearest) = (DVec3::from(solid.positions[vertex]), (f64::INFINITY, 0));
        let compare = |triangle: u32| {
            let distance =
                triangle_distance_squared(point, given.corners(given.triangles[triangle as usize]));
            if (distance, triangle) < nearest {
                nearest = (distance, triangle);
            }
        };
        tree.query_point(point, compare)
            .map_err(|error| MeshError::NotASolid(error.to_string()))?;
        sources[vertex - first] = Some(locate(given, nearest.1, point, flatness));
    }
    Ok(sources)
}

/// A point within `noise` of an edge is on it.
fn locate(given: &Mesh, triangle: u32, point: DVec3, noise: f64) -> SurfacePoint {
    let corners = given.corners(given.triangles[triangle as usize]);
    let mut weights = DVec3::ZERO;
    for corner in 0..3 {
        let (from, to) = ((corner + 1) % 3, (corner + 2) % 3);
        let (edge, offset) = (corners[to] - corners[from], point - corners[from]);
        let fraction = (offset.dot(edge) / edge.length_squared()).clamp(0.0, 1.0);
        if offset.distance(edge * fraction) <= noise {
            weights = DVec3::AXES[from].lerp(DVec3::AXES[to], fraction);
            break;
        }
        weights[corner] = edge.cross(offset).length();
    }
    SurfacePoint {
        triangle,
        weights: (weights / weights.element_sum()).into(),
    }
}
