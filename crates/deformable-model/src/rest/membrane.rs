use glam::{DVec2, DVec3};

use super::DEGENERATE;

/// A constant-strain triangle, described in an orthonormal frame of its rest plane.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MembraneTriangle {
    /// Rest area, in m².
    pub area: f64,
    /// Gradients `bᵢ` of the three shape functions, in 1/m. They sum to zero.
    pub gradients: [[f64; 2]; 3],
}

impl MembraneTriangle {
    /// The triangle with these rest corners, or `None` if it has no area to speak of.
    pub fn new(rest: [[f64; 3]; 3]) -> Option<Self> {
        let [a, b, c] = rest.map(DVec3::from);
        let (first, second) = (b - a, c - a);
        let area = first.cross(second).length() / 2.0;
        let longest = [first, second, c - b].map(DVec3::length_squared);
        (area > DEGENERATE * DVec3::from(longest).max_element()).then(|| {
            // In the frame along the first edge, the edges are (base, 0) and (offset, height).
            let base = first.length();
            let (offset, height) = (first.dot(second) / base, 2.0 * area / base);
            let b1 = DVec2::new(1.0, -offset / height) / base;
            let b2 = DVec2::new(0.0, 1.0 / height);
            Self {
                area,
                gradients: [-b1 - b2, b1, b2].map(Into::into),
            }
        })
    }

    /// The two columns of `F = Σ xᵢ bᵢᵀ`.
    pub fn deformation_gradient(&self, corners: [[f64; 3]; 3]) -> [[f64; 3]; 2] {
        let [a, b, c] = corners.map(DVec3::from);
        [0, 1].map(|k| ((b - a) * self.gradients[1][k] + (c - a) * self.gradients[2][k]).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rest_shape_is_unstrained() {
        let rest = [[0.1, 0.2, 0.3], [1.0, -0.5, 0.2], [0.4, 0.9, -0.7]];
        let triangle = MembraneTriangle::new(rest).unwrap();
        let [u, v] = triangle.deformation_gradient(rest).map(DVec3::from);
        for error in [u.length() - 1.0, v.length() - 1.0, u.dot(v)] {
            assert!(error.abs() < 1e-14);
        }
    }

    #[test]
    fn degeneracy_does_not_depend_on_the_unit() {
        for unit in [1e-9, 1.0, 1e9] {
            let with_height =
                |y| MembraneTriangle::new([[0.0; 3], [unit, 0.0, 0.0], [0.0, y, 0.0]]);
            assert!(with_height(1e-11 * unit).is_some());
            assert!(with_height(1e-13 * unit).is_none());
        }
    }
}
