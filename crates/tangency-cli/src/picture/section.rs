//! What is left of a frame's cells behind a plane.

use std::collections::BTreeMap;
use std::str::FromStr;

use glam::DVec3;

/// Takes away the material whose coordinate in the first frame is above a value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cut {
    axis: usize,
    /// By default the middle of the bodies that are shown.
    at: Option<f64>,
}

impl FromStr for Cut {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "write x, y or z, or one of them with a place in metres, such as z=0.01";
        let (axis, at) = text
            .split_once('=')
            .map_or((text, None), |(axis, at)| (axis, Some(at)));
        let at = at.map(|at| {
            at.trim()
                .parse()
                .ok()
                .filter(|at: &f64| at.is_finite())
                .ok_or(FORM)
        });
        let axis = ["x", "y", "z"]
            .iter()
            .position(|name| name.eq_ignore_ascii_case(axis.trim()));
        Ok(Self {
            axis: axis.ok_or(FORM)?,
            at: at.transpose()?,
        })
    }
}

/// The point at a share of the way from one vertex of a frame to another.
pub(super) type Blend = ([u32; 2], f64);

/// Numbers the points of the cells that it is given.
pub(super) struct Section {
    /// Of each vertex over the plane.
    heights: Vec<f64>,
    normal: DVec3,
    numbers: BTreeMap<[u32; 2], u32>,
    pub(super) points: Vec<Blend>,
}

impl Section {
    /// Without a `cut`, all is left.
    pub(super) fn new(
        cut: Option<Cut>,
        positions: &[[f64; 3]],
        shown: impl Iterator<Item = usize>,
    ) -> Self {
        let Cut { axis, at } = cut.unwrap_or(Cut {
            axis: 0,
            at: Some(f64::INFINITY),
        });
        let [low, high] = shown.fold([f64::MAX, f64::MIN], |[low, high], vertex| {
            [
                low.min(positions[vertex][axis]),
                high.max(positions[vertex][axis]),
            ]
        });
        let at = at.unwrap_or(low.midpoint(high));
        let heights = positions.iter().map(|point| point[axis] - at).collect();
        Self {
            heights,
            normal: DVec3::AXES[axis],
            numbers: BTreeMap::new(),
            points: Vec::new(),
        }
    }

    fn is_left(&self, vertex: u32) -> bool {
        self.heights[vertex as usize] <= 0.0
    }

    /// `kept` itself if `other` is the same, and otherwise where the way between them meets the plane.
    fn point(&mut self, kept: u32, other: u32) -> u32 {
        let [low, high] = [kept, other].map(|vertex| self.heights[vertex as usize]);
        *self.numbers.entry([kept, other]).or_insert_with(|| {
            self.points.push((
                [kept, other],
                if kept == other {
                    0.0
                } else {
                    low / (low - high)
                },
            ));
            self.points.len() as u32 - 1
        })
    }

    pub(super) fn of_segment(&mut self, [a, b]: [u32; 2]) -> Option<[u32; 2]> {
        let [a, b] = if self.is_left(a) { [a, b] } else { [b, a] };
        let from = if self.is_left(b) { b } else { a };
        self.is_left(a)
            .then(|| [self.point(a, a), self.point(from, b)])
    }

    pub(super) fn of_triangle(&mut self, corners: [u32; 3]) -> Vec<[u32; 3]> {
        let mut outline = Vec::new();
        for k in 0..3 {
            let (a, b) = (corners[k], corners[(k + 1) % 3]);
            match (self.is_left(a), self.is_left(b)) {
                (true, true) => outline.push(self.point(a, a)),
                (true, false) => outline.extend([self.point(a, a), self.point(a, b)]),
                (false, true) => outline.push(self.point(b, a)),
                (false, false) => {}
            }
        }
        fan(&outline)
    }

    /// The face that the plane lays bare in a tetrahedron.
    pub(super) fn through(&mut self, corners: [u32; 4], positions: &[[f64; 3]]) -> Vec<[u32; 3]> {
        let (left, gone): (Vec<_>, Vec<_>) = corners
            .into_iter()
            .partition(|&corner| self.is_left(corner));
        let mut outline: Vec<_> = left
            .iter()
            .flat_map(|&a| gone.iter().map(move |&b| (a, b)))
            .map(|(a, b)| self.point(a, b))
            .collect();
        if outline.len() == 4 {
            outline.swap(2, 3);
        }
        let place = |point: u32| {
            let (ends, share) = self.points[point as usize];
            let [a, b] = ends.map(|end| DVec3::from(positions[end as usize]));
            a.lerp(b, share)
        };
        let outward = |[a, b, c]: [u32; 3]| match (place(b) - place(a))
            .cross(place(c) - place(a))
            .dot(self.normal)
            < 0.0
        {
            true => [a, c, b],
            false => [a, b, c],
        };
        fan(&outline).into_iter().map(outward).collect()
    }
}

fn fan(outline: &[u32]) -> Vec<[u32; 3]> {
    (2..outline.len())
        .map(|k| [outline[0], outline[k - 1], outline[k]])
        .collect()
}

#[cfg(test)]
mod tests {
    use deformable_model::Mesh;

    use super::*;

    #[test]
    fn what_is_left_of_a_block_is_closed_and_has_its_volume() {
        let mesh = Mesh::cuboid([1.0; 3], [2, 3, 2]).unwrap();
        for (cut, expected) in [("x", 0.5), ("Y = 0.2", 0.7), ("z=7", 1.0)] {
            let mut section =
                Section::new(cut.parse().ok(), &mesh.positions, 0..mesh.positions.len());
            let mut faces: Vec<_> = mesh
                .boundary()
                .into_iter()
                .flat_map(|face| section.of_triangle(face))
                .collect();
            faces.extend(
                mesh.tetrahedra
                    .iter()
                    .flat_map(|&cell| section.through(cell, &mesh.positions)),
            );
            let place = |point: u32| {
                let ([a, b], share) = section.points[point as usize];
                DVec3::from(mesh.positions[a as usize])
                    .lerp(mesh.positions[b as usize].into(), share)
                    + 3.0
            };
            let volume: f64 = faces
                .iter()
                .map(|&[a, b, c]| place(a).dot(place(b).cross(place(c))) / 6.0)
                .sum();
            assert!((volume - expected).abs() < 1e-12, "{cut}: {volume}");
        }
    }
}
