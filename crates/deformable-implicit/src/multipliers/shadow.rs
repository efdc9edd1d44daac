//! Contacts that a neighbouring cell would meet first.
//!
//! Edges that lie along each other, or a vertex that has sunk in, can be closest in any direction. A
//! row along such a one pushes surfaces sideways, against the rows that hold them apart.

use arrayvec::ArrayVec;
use contact_mesh::CollisionMesh;
use glam::DVec3;

use super::row::Row;

/// The sine of the angle by which a face beside a contact may rise out of its plane.
const RISE: f64 = 0.7;

impl Row {
    /// Whether its cells are bare, and a face beside one of them leans well towards the other, with
    /// each vertex at `place(vertex)`.
    pub(super) fn is_shadowed(&self, mesh: &CollisionMesh, place: impl Fn(u32) -> DVec3) -> bool {
        let rises = |cell: &[u32], towards: DVec3| {
            let (origin, last) = (place(cell[0]), cell[cell.len() - 1]);
            let along = (place(last) - origin).normalize_or_zero();
            let faces = mesh
                .faces_at_vertex(cell[0])
                .iter()
                .map(|&face| mesh.faces()[face as usize]);
            let mut beside = faces
                .filter(|face| face.contains(&last))
                .flatten()
                .filter(|vertex| !cell.contains(vertex));
            beside.any(|vertex| {
                let arm = (place(vertex) - origin).reject_from_normalized(along);
                arm.dot(towards) > RISE * arm.length()
            })
        };
        let (vertices, normal) = (&self.stencil.vertices, self.at.normal);
        self.clearance.is_bare()
            && match self.stencil.sizes {
                [2, 2] => rises(&vertices[..2], -normal) || rises(&vertices[2..], normal),
                [3, 1] => {
                    // A rim reaches so far that it can meet the side of a face from behind, across the neighbour that it stands on.
                    let nearest: ArrayVec<_, 3> = (0..3)
                        .filter(|&place| self.at.weights[place] != 0.0)
                        .map(|place| vertices[place])
                        .collect();
                    rises(&vertices[3..], normal)
                        || self.clearance.bulge > 0.0
                            && matches!(nearest.len(), 1 | 2)
                            && rises(&nearest, -normal)
                }
                _ => false,
            }
    }
}
