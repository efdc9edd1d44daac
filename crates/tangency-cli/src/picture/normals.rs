//! Normals that shade a surface smoothly, and keep its creases sharp.

use glam::{DVec3, Vec3A};

/// A face shares a normal with those neighbours that turn from it by less than this cosine.
const CREASE: f32 = 0.77;
/// The same on a shell, whose folds are round however coarse its mesh.
const FOLD: f32 = -0.9;

/// The faces round each vertex.
pub(super) struct Fans(Vec<Vec<u32>>);

impl Fans {
    pub(super) fn new(triangles: &[[u32; 3]], vertex_count: usize) -> Self {
        let mut fans = vec![Vec::new(); vertex_count];
        for (face, &vertex) in (0..)
            .flat_map(|face| [face; 3])
            .zip(triangles.as_flattened())
        {
            fans[vertex as usize].push(face);
        }
        Self(fans)
    }

    /// At a corner of `face`, from the normals of all `faces`.
    pub(super) fn normal(
        &self,
        faces: &[Vec3A],
        face: usize,
        vertex: u32,
        is_shell: bool,
    ) -> Vec3A {
        let least = if is_shell { FOLD } else { CREASE };
        let round = self.0[vertex as usize]
            .iter()
            .map(|&other| faces[other as usize]);
        round
            .filter(|other| other.dot(faces[face]) > least)
            .sum::<Vec3A>()
            .normalize_or_zero()
    }
}

pub(super) fn face_normal(positions: &[DVec3], triangle: [u32; 3]) -> DVec3 {
    let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
    (b - a).cross(c - a).normalize_or_zero()
}
