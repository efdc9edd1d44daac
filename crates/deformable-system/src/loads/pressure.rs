//! `fᵢ = −p ∫ Nᵢ (x_u × x_v) du dv` over the faces at a node: a follower load, against the normal of
//! the deformed surface. On a closed surface, or one with a fixed rim, its energy is `p` times the volume.

use contact_math::{FieldError, FieldPoints};
use deformable_model::{AppliedLoad, Controls, Source};
use glam::{DMat3, DVec3};

use super::{Load, Response};
use crate::hessian::cross_matrix;

/// A rule of degree 4 (Dunavant 1985): for each `(a, weight)`, the three points like `(a, a, 1 − 2a)`.
const RULE: [(f64, f64); 2] = [
    (0.445_948_490_915_965, 0.223_381_589_678_011),
    (0.091_576_213_509_771, 0.109_951_743_655_322),
];

#[derive(Debug)]
pub(crate) struct Pressure {
    source: Source,
    /// The nodes of one face after another, as places among the load's points.
    faces: Vec<u32>,
    /// At each quadrature point, for each node of a face: `weight × N`, `∂N/∂u` and `∂N/∂v`.
    samples: Vec<Vec<[f64; 3]>>,
}

impl Pressure {
    pub(crate) fn new(source: Source, load: &AppliedLoad) -> Self {
        let place = |&vertex: &u32| load.weights.partition_point(|other| other.0 < vertex) as u32;
        let slopes = [[-1.0, -1.0], [1.0, 0.0], [0.0, 1.0]];
        let quadratic = |(a, weight): (f64, f64), apart: usize| {
            let share = |corner: usize| if corner == apart { 1.0 - 2.0 * a } else { a };
            let corners = (0..3).map(|i| {
                (
                    share(i) * (2.0 * share(i) - 1.0),
                    slopes[i].map(|slope| slope * (4.0 * share(i) - 1.0)),
                )
            });
            let sides = (0..3).map(|i| (i, (i + 1) % 3)).map(|(i, j)| {
                (
                    4.0 * share(i) * share(j),
                    [0, 1].map(|k| 4.0 * (slopes[i][k] * share(j) + slopes[j][k] * share(i))),
                )
            });
            corners
                .chain(sides)
                .map(|(value, [u, v])| [value * weight / 2.0, u, v])
                .collect()
        };
        let (nodes, samples) = if load.quadratic_faces.is_empty() {
            (
                load.triangles.as_flattened(),
                vec![slopes.map(|[u, v]| [1.0 / 6.0, u, v]).to_vec()],
            )
        } else {
            (
                load.quadratic_faces.as_flattened(),
                (0..6)
                    .map(|point| quadratic(RULE[point / 3], point % 3))
                    .collect(),
            )
        };
        Self {
            source,
            faces: nodes.iter().map(place).collect(),
            samples,
        }
    }

    fn faces(&self) -> impl Iterator<Item = &[u32]> {
        self.faces.chunks(self.samples[0].len())
    }
}

/// `x_u` and `x_v` at a sample of a face.
fn tangents(points: &FieldPoints, face: &[u32], sample: &[[f64; 3]]) -> [DVec3; 2] {
    let position = |node: u32| DVec3::from(points.positions()[node as usize]);
    [1, 2].map(|k| {
        face.iter()
            .zip(sample)
            .map(|(&node, shape)| (position(node) - position(face[0])) * shape[k])
            .sum()
    })
}

impl Load for Pressure {
    fn respond(
        &self,
        points: &FieldPoints,
        controls: &Controls,
        response: &mut Response,
    ) -> Result<(), FieldError> {
        let [pressure, ..] = controls.value(self.source, points.time());
        for face in self.faces() {
            for sample in &self.samples {
                let [u, v] = tangents(points, face, sample);
                let force = u.cross(v) * -pressure;
                face.iter()
                    .zip(sample)
                    .for_each(|(&node, shape)| response.lagged[node as usize] += force * shape[0]);
            }
        }
        Ok(())
    }

    fn is_follower(&self) -> bool {
        true
    }

    fn visit_stiffness(
        &self,
        points: &FieldPoints,
        controls: &Controls,
        visit: &mut dyn FnMut([usize; 2], DMat3),
    ) {
        let [pressure, ..] = controls.value(self.source, points.time());
        let mut frames = Vec::new();
        for face in self.faces() {
            frames.clear();
            frames.extend(
                self.samples
                    .iter()
                    .map(|sample| tangents(points, face, sample)),
            );
            for (i, j) in (0..face.len()).flat_map(|i| (i + 1..face.len()).map(move |j| (i, j))) {
                // `−∂fᵢ/∂xⱼ` is a cross product, so its transpose is its negative.
                let axis =
                    |a: &[f64; 3], b: &[f64; 3], [u, v]: [DVec3; 2]| (u * b[2] - v * b[1]) * a[0];
                let parts = self.samples.iter().zip(&frames).map(|(sample, &frame)| {
                    axis(&sample[i], &sample[j], frame) - axis(&sample[j], &sample[i], frame)
                });
                visit(
                    [face[i] as usize, face[j] as usize],
                    cross_matrix(parts.sum::<DVec3>() * (pressure / 2.0)),
                );
            }
        }
    }
}
