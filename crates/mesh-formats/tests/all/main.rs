//! `tests/files` holds one 2 × 1 × 1.5 box as Gmsh 4.15, meshio 5.3 and VTK 9 write it.

mod damaged;
mod gmsh;
mod surfaces;
mod volumes;
mod vtk;
mod writers;

use std::path::PathBuf;

use glam::DVec3;
use mesh_formats::{Format, Mesh};

fn files() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/files")
}

fn load(name: &str) -> Mesh {
    mesh_formats::read(files().join(name)).unwrap_or_else(|error| panic!("{error}"))
}

fn obj(text: &str) -> Mesh {
    mesh_formats::parse(text.as_bytes(), Format::Obj).unwrap()
}

fn names(mesh: &Mesh) -> Vec<&str> {
    mesh.groups.iter().map(|group| &group.name[..]).collect()
}

fn corners<const N: usize>(mesh: &Mesh, cell: [u32; N]) -> [DVec3; N] {
    cell.map(|vertex| mesh.positions[vertex as usize].into())
}
