use std::collections::BTreeMap;
use std::path::Path;

use crate::error::Result;
use crate::files::write_whole;

/// Offending cells, gathered to be looked at.
#[derive(Clone, Debug, Default)]
pub(crate) struct Faces {
    mesh: mesh_formats::Mesh,
    vertices: BTreeMap<[u64; 3], u32>,
}

impl Faces {
    /// Adds a point, a segment, a triangle or the faces of a tetrahedron.
    pub(crate) fn add(&mut self, positions: &[[f64; 3]], cell: &[u32]) {
        let vertex = |&vertex: &u32| {
            let point = positions[vertex as usize];
            *self
                .vertices
                .entry(point.map(f64::to_bits))
                .or_insert_with(|| {
                    self.mesh.positions.push(point);
                    self.mesh.positions.len() as u32 - 1
                })
        };
        match cell.iter().map(vertex).collect::<Vec<_>>()[..] {
            [a, b] => self.mesh.segments.push([a, b]),
            [a, b, c] => self.mesh.triangles.push([a, b, c]),
            [a, b, c, d] => {
                self.mesh
                    .triangles
                    .extend([[a, c, b], [a, b, d], [b, c, d], [a, d, c]])
            }
            ref points => self.mesh.points.extend(points),
        }
    }

    /// Writes an OBJ file, and says so, unless there is nothing to show.
    pub(crate) fn write(&self, path: &Path) -> Result<bool> {
        if self.vertices.is_empty() {
            return Ok(false);
        }
        write_whole(path, |out| {
            mesh_formats::write_obj(out, &self.mesh, &self.mesh.positions)
        })
        .map(|()| true)
    }
}
