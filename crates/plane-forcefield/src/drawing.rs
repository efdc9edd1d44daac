//! Geometry for a viewer.

use glam::DVec3;

use crate::PlaneForceField;
use crate::law::dot;

/// What a viewer shows of the plane.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Drawing {
    /// The two halves of the [`square`](PlaneForceField::square).
    pub triangles: [[[f64; 3]; 3]; 2],
    /// The plane's colour at half its alpha, so that what sinks in stays visible.
    pub triangle_color: [f32; 4],
    /// From each point behind the plane, within the local range, to the nearest point on it.
    pub segments: Vec<[[f64; 3]; 2]>,
    /// Red.
    pub segment_color: [f32; 4],
}

/// Pads with zeros or cuts.
pub(crate) fn to_3d(vector: &[f64]) -> DVec3 {
    DVec3::from_array(std::array::from_fn(|k| {
        vector.get(k).copied().unwrap_or(0.0)
    }))
}

/// # Geometry
/// All of it is in 3D. In other dimensions, vectors are padded with zeros or cut.
impl<const D: usize> PlaneForceField<D> {
    /// The corners of the drawn square, which is centred on the point of the plane nearest to the
    /// origin. Seen from the free side they run clockwise.
    pub fn square(&self) -> [[f64; 3]; 4] {
        let normal = to_3d(&self.normal());
        let along = if normal.x == 0.0 {
            DVec3::X
        } else {
            DVec3::new(-normal.y, normal.x, 0.0) / normal.x.hypot(normal.y).copysign(normal.x)
        };
        let across = along.cross(normal).normalize_or_zero();
        let centre = self.step_per_height() * self.d();
        [
            -along - across,
            along - across,
            along + across,
            across - along,
        ]
        .map(|corner| (centre + corner * self.show_plane_size()).into())
    }

    /// The least and the greatest corner of the box around the [`square`](Self::square).
    pub fn bounding_box(&self) -> [[f64; 3]; 2] {
        let [a, b, c, d] = self.square().map(DVec3::from);
        [a.min(b).min(c).min(d).into(), a.max(b).max(c).max(d).into()]
    }

    /// The [`bounding_box`](Self::bounding_box) if the plane is shown.
    pub fn visible_bounding_box(&self) -> Option<[[f64; 3]; 2]> {
        self.show_plane().then(|| self.bounding_box())
    }

    /// The square and a segment for each point that has sunk in, if the plane is shown.
    pub fn drawing<const P: usize>(&self, positions: &[[f64; P]]) -> Option<Drawing> {
        if !self.show_plane() {
            return None;
        }
        let ([a, b, c, d], step) = (self.square(), self.step_per_height());
        let [red, green, blue, alpha] = self.plane_color();
        let segment = |position: &[f64; P]| {
            let (height, start) = (self.law.height(position), to_3d(&position[..D]));
            (height < 0.0).then(|| [start.into(), (start - step * height).into()])
        };
        Some(Drawing {
            triangles: [[a, b, c], [a, c, d]],
            triangle_color: [red, green, blue, 0.5 * alpha],
            segments: positions[self.local_range(positions.len())]
                .iter()
                .filter_map(segment)
                .collect(),
            segment_color: [1.0, 0.0, 0.0, 1.0],
        })
    }

    /// `n / |n|²`: the shortest move that raises `x·n` by one.
    fn step_per_height(&self) -> DVec3 {
        let normal = self.normal();
        to_3d(&normal) / dot(&normal, &normal)
    }
}
