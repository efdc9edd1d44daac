use std::io::{self, Write};
use std::ops::Range;

use crate::mesh::Mesh;

/// Writes `mesh` in the pose `positions`, with its polygons, texture coordinates and OBJ names.
///
/// A mesh without polygons is written as its triangles. OBJ has no tetrahedra.
///
/// # Errors
/// Fails if `positions` is not as long as the mesh's own, or if `out` fails.
pub fn write_obj(mut out: impl Write, mesh: &Mesh, positions: &[[f64; 3]]) -> io::Result<()> {
    super::check_pose(positions.len(), mesh.positions.len())?;
    let polygons = &mesh.polygons;
    for [x, y, z] in positions {
        writeln!(out, "v {x:?} {y:?} {z:?}")?;
    }
    for [u, v] in &polygons.uvs {
        writeln!(out, "vt {u:?} {v:?}")?;
    }
    let mut done = [0, 0];
    for (next, statement) in &polygons.statements {
        elements(&mut out, mesh, done[0]..next[0], done[1]..next[1])?;
        writeln!(out, "{statement}")?;
        done = *next;
    }
    elements(
        &mut out,
        mesh,
        done[0]..polygons.len(),
        done[1]..mesh.segments.len(),
    )?;
    if polygons.is_empty() {
        for [a, b, c] in &mesh.triangles {
            writeln!(out, "f {} {} {}", a + 1, b + 1, c + 1)?;
        }
    }
    mesh.points
        .iter()
        .try_for_each(|point| writeln!(out, "p {}", point + 1))
}

fn elements(
    out: &mut impl Write,
    mesh: &Mesh,
    polygons: Range<usize>,
    segments: Range<usize>,
) -> io::Result<()> {
    for polygon in polygons {
        write!(out, "f")?;
        for corner in mesh.polygons.corner_range(polygon) {
            write!(out, " {}", mesh.polygons.corners[corner] + 1)?;
            if let Some(uv) = mesh.polygons.corner_uv(corner) {
                write!(out, "/{}", uv + 1)?;
            }
        }
        writeln!(out)?;
    }
    let segments = mesh.segments.get(segments).unwrap_or_default();
    segments
        .iter()
        .try_for_each(|[a, b]| writeln!(out, "l {} {}", a + 1, b + 1))
}
