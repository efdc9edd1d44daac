//! The rest data of linear tetrahedra.

use glam::{DMat3, DVec3};

use crate::error::Problem;
use crate::mesh::{Mesh, corners};

/// One element of a solid.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tetrahedron {
    /// In an order of positive volume.
    pub vertices: [u32; 4],
    /// Gradients `bᵢ` of the shape functions of corners 1 to 3, in 1/m, so that
    /// `F = Σ (xᵢ − x₀) bᵢᵀ`. That of corner 0 is minus their sum.
    pub gradients: [[f64; 3]; 3],
    /// At rest, in m³.
    pub volume: f64,
    /// Index into [`Model::materials`](crate::Model::materials).
    pub material: u32,
}

impl Tetrahedron {
    pub(crate) fn new(rest: &[[f64; 3]], vertices: [u32; 4], material: u32) -> Self {
        let [a, b, c, d] = corners(rest, vertices);
        let edges = DMat3::from_cols(b - a, c - a, d - a);
        let gradients = edges.inverse().transpose().to_cols_array_2d();
        Self {
            vertices,
            gradients,
            volume: edges.determinant() / 6.0,
            material,
        }
    }

    /// The columns of `F` at `positions`.
    pub fn deformation(&self, positions: &[[f64; 3]]) -> [[f64; 3]; 3] {
        let [a, b, c, d] = corners(positions, self.vertices);
        let gradients = DMat3::from_cols_array_2d(&self.gradients);
        (DMat3::from_cols(b - a, c - a, d - a) * gradients.transpose()).to_cols_array_2d()
    }
}

/// The volume, area or length of a simplex, unless it has collapsed.
pub fn measure<const N: usize>(corners: [DVec3; N]) -> Option<f64> {
    let edge = |corner: usize| corners[corner] - corners[0];
    let measure = match N {
        2 => edge(1).length(),
        3 => edge(1).cross(edge(2)).length() / 2.0,
        _ => edge(1).cross(edge(2)).dot(edge(3)).abs() / 6.0,
    };
    let lengths = corners
        .iter()
        .flat_map(|a| corners.iter().map(|b| a.distance_squared(*b)));
    let longest = lengths.fold(0.0, f64::max).sqrt();
    (measure > 1e-12 * longest.powi(N as i32 - 1)).then_some(measure)
}

/// Fails if two tetrahedra lie on the same side of a face that they share. An element has so many `pieces`.
pub(super) fn check_unfolded(mesh: &Mesh, pieces: u32) -> Result<(), Problem> {
    let rising = |[a, b, c]: [u32; 3]| u8::from(a < b) + u8::from(b < c) + u8::from(c < a);
    for run in mesh
        .faces_by_corners()
        .chunk_by(|a, b| a.corners == b.corners)
    {
        if run.len() > 2 || run.len() == 2 && rising(run[0].outward) == rising(run[1].outward) {
            let (first, second) = (run[0].tetrahedron / pieces, run[1].tetrahedron / pieces);
            return Err(Problem::Invalid(format!(
                "tetrahedra {first} and {second} overlap at a shared face, so the mesh folds over \
                 itself or repeats an element; remesh it"
            )));
        }
    }
    Ok(())
}
