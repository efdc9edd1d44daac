use std::f64::consts::{PI, TAU};

use glam::DVec3;

use crate::mesh::corners;

/// An edge with exactly two faces.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hinge {
    /// `[a, b, c, d]`: the edge runs from `a` to `b`, between the faces `abc` and `bad`.
    pub vertices: [u32; 4],
    /// The triangles that hold `c` and `d`. The first is wound as `abc`; the second either way.
    pub faces: [u32; 2],
    /// [`dihedral_angle`] at rest.
    pub rest_angle: f64,
}

impl Hinge {
    /// The hinges of a surface, ordered by edge.
    ///
    /// An edge with one face, with more than two, or between two copies of a face is no hinge.
    ///
    /// # Panics
    /// If a triangle names a vertex that `rest` lacks.
    pub fn find_all(rest: &[[f64; 3]], triangles: &[[u32; 3]]) -> Vec<Self> {
        let mut sides = Vec::with_capacity(3 * triangles.len());
        for (face, corners) in (0u32..).zip(triangles) {
            for k in 0..3 {
                let (a, b) = (corners[k], corners[(k + 1) % 3]);
                sides.push(([a.min(b), a.max(b)], face, k as u8));
            }
        }
        sides.sort_unstable();
        let corner = |face: u32, k: u8| triangles[face as usize][usize::from(k % 3)];
        let hinge = |edge: &[([u32; 2], u32, u8)]| {
            let &[(_, first, i), (_, second, j)] = edge else {
                return None;
            };
            let [a, b, c] = [i, i + 1, i + 2].map(|k| corner(first, k));
            let vertices = [a, b, c, corner(second, j + 2)];
            (vertices[3] != c).then(|| Self {
                vertices,
                faces: [first, second],
                rest_angle: dihedral_angle(vertices.map(|vertex| rest[vertex as usize])),
            })
        };
        sides
            .chunk_by(|a, b| a.0 == b.0)
            .filter_map(hinge)
            .collect()
    }

    /// The dihedral angle less its rest value, wrapped into (−π, π].
    #[inline]
    pub fn bend(&self, positions: &[[f64; 3]]) -> f64 {
        let [a, b, c, d] = self.vertices;
        let change = dihedral_angle([
            positions[a as usize],
            positions[b as usize],
            positions[c as usize],
            positions[d as usize],
        ]) - self.rest_angle;
        change + TAU * (f64::from(change <= -PI) - f64::from(change > PI))
    }

    /// `|e|² / (A₁ + A₂)`: times a bending modulus, the stiffness of a plain hinge spring.
    pub fn spring_weight(&self, rest: &[[f64; 3]]) -> f64 {
        let [a, b, c, d] = corners(rest, self.vertices);
        let edge = b - a;
        2.0 * edge.length_squared() / (edge.cross(c - a).length() + edge.cross(d - a).length())
    }

    /// Inverse inertia, in 1/(kg·m²), of the hinge's [edge rotation](super::Plate):
    /// `Σ |∇ₖθ|² / (16 mₖ)`.
    ///
    /// `masses` holds every vertex's own mass, pinned or not.
    pub fn edge_rotation_inverse_inertia(&self, rest: &[[f64; 3]], masses: &[f64]) -> f64 {
        let gradient = dihedral_gradient(self.vertices.map(|v| rest[v as usize]));
        let terms = gradient.into_iter().flatten().zip(self.vertices);
        terms
            .map(|(g, v)| DVec3::from(g).length_squared() / masses[v as usize])
            .sum::<f64>()
            / 16.0
    }
}

/// The angle, in radians, by which the face `bad` turns out of the plane of `abc`.
///
/// It is zero when flat, and positive on a ridge seen from the side to which the normals point.
#[inline]
pub fn dihedral_angle(vertices: [[f64; 3]; 4]) -> f64 {
    let [a, b, c, d] = vectors(vertices);
    let edge = b - a;
    let (n, m) = (edge.cross(c - a), (d - a).cross(edge));
    // (n × m)·e / |e| = −|e| n·(d − a)
    (-edge.length() * n.dot(d - a)).atan2(n.dot(m))
}

/// The gradient of [`dihedral_angle`] at each vertex, in 1/m; `None` while a face is collapsed.
#[inline]
pub fn dihedral_gradient(vertices: [[f64; 3]; 4]) -> Option<[[f64; 3]; 4]> {
    let [a, b, c, d] = vectors(vertices);
    let edge = b - a;
    let (n, m) = (edge.cross(c - a), (d - a).cross(edge));
    let (at_c, at_d) = (
        n * (-edge.length() / n.length_squared()),
        m * (-edge.length() / m.length_squared()),
    );
    let along = edge * edge.length_squared().recip();
    let (p, q) = (along.dot(c - a), along.dot(d - a));
    let at_b = -p * at_c - q * at_d;
    let at_a = -(at_b + at_c + at_d);
    at_a.is_finite()
        .then(|| [at_a.into(), at_b.into(), at_c.into(), at_d.into()])
}

/// `map` is not inlined here.
#[inline]
fn vectors([a, b, c, d]: [[f64; 3]; 4]) -> [DVec3; 4] {
    [a.into(), b.into(), c.into(), d.into()]
}

#[cfg(test)]
mod tests {
    use super::*;

    const BENT: [[f64; 3]; 4] = [
        [0.0; 3],
        [1.0, 0.1, 0.0],
        [0.3, 0.9, -0.2],
        [0.8, -0.7, -0.4],
    ];

    #[test]
    fn a_right_angled_ridge_is_a_quarter_turn() {
        let ridge = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, -1.0]];
        assert!((dihedral_angle(ridge) - PI / 2.0).abs() < 1e-15);
    }

    #[test]
    fn the_gradient_matches_finite_differences() {
        let gradient = dihedral_gradient(BENT).unwrap();
        for (vertex, axis) in (0..12).map(|k| (k / 3, k % 3)) {
            let [ahead, behind] = [1e-6, -1e-6].map(|step| {
                let mut moved = BENT;
                moved[vertex][axis] += step;
                dihedral_angle(moved)
            });
            assert!(((ahead - behind) / 2e-6 - gradient[vertex][axis]).abs() < 1e-8);
        }
        assert_eq!(
            dihedral_gradient([BENT[0], BENT[1], BENT[0], BENT[3]]),
            None
        );
    }

    #[test]
    fn only_edges_between_two_distinct_faces_are_hinges() {
        let rest = [BENT.as_slice(), &[[0.5, 0.0, 1.0]]].concat();
        let count = |triangles: &[[u32; 3]]| Hinge::find_all(&rest, triangles).len();
        assert_eq!(count(&[[0, 1, 2], [1, 0, 3]]), 1);
        assert_eq!(count(&[[0, 1, 2], [1, 0, 3], [0, 1, 4]]), 0);
        assert_eq!(count(&[[0, 1, 2], [1, 0, 2]]), 0);
    }
}
