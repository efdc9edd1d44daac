//! Surfaces to work on.

use convex_support::{Cuboid, Support};
use glam::DVec3;
use tet_mesher::{Filling, Mesh, MeshError, Remeshed};

pub(crate) fn surface(positions: Vec<[f64; 3]>, triangles: Vec<[u32; 3]>) -> Mesh {
    let mut mesh = Mesh::default();
    (mesh.positions, mesh.triangles) = (positions, triangles);
    mesh
}

pub(crate) fn filled(given: &Mesh, filling: Filling) -> Result<Remeshed, MeshError> {
    tet_mesher::fill(&given.positions, &given.triangles, filling)
}

pub(crate) fn moved(mesh: Mesh, offset: [f64; 3]) -> Mesh {
    mapped(mesh, |point| point + DVec3::from(offset))
}

pub(crate) fn corners<const N: usize>(mesh: &Mesh, cell: [u32; N]) -> [DVec3; N] {
    cell.map(|vertex| mesh.positions[vertex as usize].into())
}

pub(crate) fn skin(shape: impl Support, max_error: f64) -> Mesh {
    let mesh = shape.mesh(max_error).unwrap();
    surface(mesh.positions, mesh.triangles)
}

pub(crate) fn block(half_extents: [f64; 3]) -> Mesh {
    skin(Cuboid::new(half_extents).unwrap(), 1.0)
}

pub(crate) fn mapped(mut mesh: Mesh, map: impl FnMut(DVec3) -> DVec3) -> Mesh {
    mesh.positions = mesh
        .positions
        .into_iter()
        .map(DVec3::from)
        .map(map)
        .map(Into::into)
        .collect();
    mesh
}

pub(crate) fn joined(mut first: Mesh, second: Mesh) -> Mesh {
    let offset = first.positions.len() as u32;
    first.positions.extend(second.positions);
    first.triangles.extend(
        second
            .triangles
            .iter()
            .map(|triangle| triangle.map(|corner| corner + offset)),
    );
    first
}

pub(crate) fn area_and_volume(mesh: &Mesh) -> (f64, f64) {
    let origin = corners(mesh, mesh.triangles[0])[0];
    mesh.triangles
        .iter()
        .fold((0.0, 0.0), |(area, volume), &triangle| {
            let [a, b, c] = corners(mesh, triangle);
            let normal = (b - a).cross(c - a);
            (
                area + normal.length() / 2.0,
                volume + normal.dot(a - origin) / 6.0,
            )
        })
}
