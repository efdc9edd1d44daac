use super::Numbered;
use crate::locate::corners;

/// A tetrahedron is flat if its volume is below this share of the cube of its longest edge.
const FLAT: f64 = 1e-12;

pub(crate) fn signed_volume(positions: &[[f64; 3]], cell: [u32; 4]) -> f64 {
    let [a, b, c, d] = corners(positions, cell);
    (b - a).cross(c - a).dot(d - a) / 6.0
}

/// What the user calls a tetrahedron: its Gmsh tag, or else its number from 0.
pub(crate) fn tetrahedron_name(given: &mesh_formats::Mesh, index: u32) -> String {
    given
        .tetrahedron_tags
        .get(index as usize)
        .map_or(index.to_string(), |tag| format!("tag {tag}"))
}

/// Tetrahedra by their numbers in the file.
pub(crate) struct TetrahedronFaults {
    pub(crate) flat: Vec<u32>,
    /// Wound against the majority.
    pub(crate) flipped: Vec<u32>,
    pub(crate) mostly_inverted: bool,
}

impl TetrahedronFaults {
    pub(crate) fn new(positions: &[[f64; 3]], tetrahedra: &Numbered<4>) -> Self {
        let (mut flat, mut upright, mut inverted) = (Vec::new(), Vec::new(), Vec::new());
        for (&cell, &origin) in tetrahedra.cells.iter().zip(&tetrahedra.origins) {
            let points = corners(positions, cell);
            let longest = points
                .iter()
                .flat_map(|a| points.map(|b| a.distance(b)))
                .fold(0.0, f64::max);
            match signed_volume(positions, cell) {
                volume if volume.abs() <= FLAT * longest.powi(3) => flat.push(origin),
                volume if volume > 0.0 => upright.push(origin),
                _ => inverted.push(origin),
            }
        }
        let mostly_inverted = inverted.len() > upright.len();
        Self {
            flat,
            flipped: if mostly_inverted { upright } else { inverted },
            mostly_inverted,
        }
    }
}
