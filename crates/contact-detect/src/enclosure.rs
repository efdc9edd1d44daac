//! Parts of a mesh that lie wholly inside a closed one, which no pair of cells reveals.

use broadphase_lbvh::{Aabb, Bvh};
use contact_math::checks::check_points;
use contact_math::predicates::{orient_2d, orient_3d};
use contact_math::space::{corners, lift_all};
use contact_mesh::{CollisionMesh, MeshCells};
use glam::DVec3;

use crate::DetectError;

/// A connected part of a mesh inside a closed part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Enclosure {
    /// The first vertex of the inner part.
    pub inner: u32,
    /// The first vertex of a closed part around it.
    pub outer: u32,
}

/// The connected parts that lie inside a body: one entry for each such part and body.
///
/// A part is closed if each of its edges (in 2D, vertices) has an even number of faces (edges). A
/// body holds a point if its closed parts wind around it an odd number of times, counted exactly
/// along a ray. So a cavity is outside, and faces may be wound any way. A body's own closed part
/// that is wound against the one around it is taken for the wall of a cavity, and not listed.
/// Nor are obstacles in obstacles, or parts that the filter hides from each other.
///
/// One vertex stands for each part, so first make sure that the mesh does not intersect itself.
///
/// # Errors
/// Fails unless there is one finite position per vertex.
pub fn enclosures<const D: usize>(
    mesh: &CollisionMesh<D>,
    positions: &[[f64; D]],
) -> Result<Vec<Enclosure>, DetectError> {
    check_points("positions", positions, mesh.vertex_count())?;
    find(mesh, lift_all(positions, &mut Vec::new()))
}

fn find(mesh: &MeshCells, positions: &[DVec3]) -> Result<Vec<Enclosure>, DetectError> {
    let parts = Parts::new(mesh, positions);
    let boxes: Vec<_> = (parts.walls.iter().map(|&wall| corners(positions, wall)))
        .map(|[a, b, c]| Aabb::new(a.min(b).min(c), a.max(b).max(c)))
        .collect();
    let tree = Bvh::new(&boxes).map_err(|_| DetectError::Overflow)?;
    let (mut found, mut crossed) = (Vec::new(), Vec::new());
    for inner in (0..)
        .zip(&parts.first_vertex)
        .filter_map(|(v, &first)| (v == first).then_some(v))
    {
        let point = positions[inner as usize];
        crossed.clear();
        let ray = Aabb::new(point, point.with_x(f64::INFINITY));
        tree.query_box(&ray, |wall| {
            let wall = parts.walls[wall as usize];
            let outer = parts.first_vertex[wall[0] as usize];
            if outer != inner && ray_crosses(point, corners(positions, wall), mesh.dimension()) {
                crossed.push((mesh.bodies()[outer as usize], outer));
            }
        })
        .map_err(|_| DetectError::Overflow)?;
        crossed.sort_unstable();
        for body in crossed
            .chunk_by(|a, b| a.0 == b.0)
            .filter(|body| body.len() % 2 == 1)
        {
            let around = body
                .chunk_by(PartialEq::eq)
                .filter(|part| part.len() % 2 == 1)
                .map(|part| part[0].1);
            let size = |part: &u32| parts.volumes[*part as usize].abs();
            let innermost = around.min_by(|a, b| size(a).total_cmp(&size(b)));
            found.extend(
                innermost
                    .map(|outer| Enclosure { inner, outer })
                    .filter(|&e| parts.conflict(mesh, e)),
            );
        }
    }
    Ok(found)
}

/// The connected parts, each named by its first vertex.
struct Parts {
    /// For each vertex, its part.
    first_vertex: Vec<u32>,
    /// The faces of closed parts; in 2D their edges, with the last vertex repeated.
    walls: Vec<[u32; 3]>,
    /// By part: a multiple of the signed volume or area, or zero if it is open.
    volumes: Vec<f64>,
}

impl Parts {
    fn new(mesh: &MeshCells, positions: &[DVec3]) -> Self {
        let first_vertex = label_parts(mesh);
        let part_of = |vertex: u32| first_vertex[vertex as usize] as usize;
        let mut is_open = vec![false; first_vertex.len()];
        let mut walls = mesh.faces().to_vec();
        for (edge, &[a, b]) in (0..).zip(mesh.edges()) {
            if mesh.dimension() == 2 {
                walls.push([a, b, b]);
                is_open[part_of(a)] |= [a, b]
                    .iter()
                    .any(|&v| mesh.edges_at_vertex(v).len() % 2 == 1);
            } else {
                is_open[part_of(a)] |= mesh.faces_on_edge(edge).len() % 2 == 1;
            }
        }
        walls.retain(|wall| !is_open[part_of(wall[0])]);
        let mut volumes = vec![0.0; first_vertex.len()];
        for &wall in &walls {
            let part = part_of(wall[0]);
            let [a, b, c] = corners(positions, wall).map(|corner| corner - positions[part]);
            volumes[part] += a
                .cross(b)
                .dot(if mesh.dimension() == 2 { DVec3::Z } else { c });
        }
        Self {
            first_vertex,
            walls,
            volumes,
        }
    }

    fn conflict(&self, mesh: &MeshCells, Enclosure { inner, outer }: Enclosure) -> bool {
        let (i, o) = (inner as usize, outer as usize);
        let is_cavity = mesh.bodies()[i] == mesh.bodies()[o]
            && self.volumes[i] * self.volumes[o].signum() < 0.0;
        let are_obstacles = mesh.obstacles()[i] && mesh.obstacles()[o];
        !is_cavity && !are_obstacles && mesh.filter_allows(&[inner], &[outer])
    }
}

fn label_parts(mesh: &MeshCells) -> Vec<u32> {
    const UNSEEN: u32 = u32::MAX;
    let mut labels = vec![UNSEEN; mesh.vertex_count()];
    let mut pending = Vec::new();
    for first in 0..labels.len() as u32 {
        pending.push(first);
        while let Some(vertex) = pending.pop() {
            if labels[vertex as usize] == UNSEEN {
                labels[vertex as usize] = first;
                pending.extend(
                    mesh.edges_at_vertex(vertex)
                        .iter()
                        .flat_map(|&edge| mesh.edges()[edge as usize]),
                );
            }
        }
    }
    labels
}

/// Whether the ray from `point` along +x crosses a wall. A ray through a side or corner counts as
/// passing just beside it, the same way for every wall.
fn ray_crosses(point: DVec3, [a, b, c]: [DVec3; 3], dimension: usize) -> bool {
    if dimension == 2 {
        let [point, a, b] = [point, a, b].map(|p| [p.x, p.y]);
        return crosses_in_plane(point, a, b);
    }
    let [p, u, v, w] = [point, a, b, c].map(|p| [p.y, p.z]);
    let is_in_shadow =
        crosses_in_plane(p, u, v) ^ crosses_in_plane(p, v, w) ^ crosses_in_plane(p, w, u);
    is_in_shadow && orient_3d(a, b, c, point) * orient_2d(u, v, w).signum() < 0.0
}

fn crosses_in_plane(point: [f64; 2], a: [f64; 2], b: [f64; 2]) -> bool {
    let [low, high] = if a[1] < b[1] { [a, b] } else { [b, a] };
    low[1] <= point[1] && point[1] < high[1] && orient_2d(low, high, point) > 0.0
}
