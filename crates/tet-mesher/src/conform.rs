//! Delaunay tetrahedra whose boundary is a given surface.

use glam::DVec3;

use crate::delaunay::Delaunay;
use crate::error::{MeshError, pinched};
use crate::mesh::{Edge, edges};
use crate::surface::Surface;
use crate::tetrahedra::{NONE, Tetrahedra};

/// The solid inside `surface`, which gains the vertices that this takes, with the `inner` points.
pub(crate) fn enclosed_by(
    surface: &mut Surface,
    inner: &[DVec3],
    spacing: f64,
) -> Result<Tetrahedra, MeshError> {
    surface.flip_flat_edges();
    surface.refine(spacing)?;
    let mut space = Delaunay::default();
    for (&point, &weight) in surface.points.iter().zip(&surface.weights) {
        space.add_point(point, weight);
    }
    let mut vertices = surface.triangles.as_flattened().to_vec();
    vertices.sort_unstable();
    vertices.dedup();
    vertices.extend(inner.iter().map(|&point| space.add_point(point, 0.0)));
    let far_corner = space.enclose(surface.bounds);
    // Both number their points alike.
    surface.points.clone_from(&space.mesh.points);
    surface.weights.resize(surface.points.len(), 0.0);
    space.insert_all(vertices)?;
    recover(surface, &mut space, spacing)?;
    let mut mesh = space.mesh;
    carve(&mut mesh, surface, far_corner);
    Ok(mesh)
}

/// Splits the surface wherever one of its triangles is not a face, until all are.
fn recover(surface: &mut Surface, space: &mut Delaunay, spacing: f64) -> Result<(), MeshError> {
    let (most_points, mut star) = (
        surface.points.len() + 2 * surface.triangles.len() + 3000,
        Vec::new(),
    );
    while space.touched.contains(&true) {
        let changed = std::mem::replace(&mut space.touched, vec![false; surface.points.len()]);
        for index in 0..surface.triangles.len() {
            let triangle = surface.triangles[index];
            if !triangle
                .iter()
                .any(|&corner| changed.get(corner as usize) == Some(&true))
            {
                continue;
            }
            let Some(edge) = edge_to_split(surface, &mut space.mesh, triangle, &mut star) else {
                continue;
            };
            let edge = surface.or_crowded_crease(edge);
            if surface.points.len() > most_points || surface.length(edge) < 1e-3 * surface.flatness
            {
                return Err(pinched(surface.points[edge[0] as usize]));
            }
            // The triangle may have survived, and then needs another look.
            space.touched[triangle[0] as usize] = true;
            surface.split(edge, split_fraction(surface, edge));
            surface.refine(spacing)?;
            space.recent = edge[0];
            for vertex in space.mesh.points.len()..surface.points.len() {
                let vertex = space.add_point(surface.points[vertex], surface.weights[vertex]);
                space.insert(vertex)?;
            }
        }
    }
    Ok(())
}

/// None if the triangle is a face. Otherwise its longest edge, among the missing ones if it has any.
fn edge_to_split(
    surface: &Surface,
    mesh: &mut Tetrahedra,
    triangle: [u32; 3],
    star: &mut Vec<u32>,
) -> Option<Edge> {
    let mut joined = |vertices: &[u32]| {
        mesh.star(vertices[0], mesh.at_vertex[vertices[0] as usize], star);
        star.iter().any(|&cell| {
            vertices
                .iter()
                .all(|vertex| mesh.cells[cell as usize].contains(vertex))
        })
    };
    if joined(&triangle) {
        return None;
    }
    edges(triangle)
        .into_iter()
        .max_by_key(|&edge| (!joined(&edge), surface.length(edge).to_bits()))
}

/// Edges that leave a given vertex are split on shared spheres round it, so that two at a small
/// angle do not split each other for ever (Ruppert 1995).
fn split_fraction(surface: &Surface, edge @ [a, b]: Edge) -> f64 {
    if a as usize >= surface.given || (b as usize) < surface.given {
        return 0.5;
    }
    let length = surface.length(edge) / surface.size();
    (length / 2.0).log2().round().exp2() / length
}

/// Removes the cells that an even number of walls part from the outside.
fn carve(mesh: &mut Tetrahedra, surface: &Surface, far_corner: u32) {
    let start = mesh.at_vertex[far_corner as usize];
    let (mut pending, mut outside) = (vec![(start, false)], Vec::new());
    mesh.unmark_all();
    mesh.mark(start);
    while let Some((cell, inside)) = pending.pop() {
        outside.extend((!inside).then_some(cell));
        for wall in mesh.walls(cell) {
            if wall.outside != NONE && mesh.mark(wall.outside) {
                pending.push((wall.outside, inside != surface.has(wall.corners)));
            }
        }
    }
    outside.into_iter().for_each(|cell| mesh.remove_cell(cell));
}
