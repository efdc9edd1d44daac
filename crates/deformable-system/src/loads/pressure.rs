//! `fᵢ = −p ∫ Nᵢ (x_u × x_v) du dv` over the faces at a node: a follower load, against the normal of
//! the deformed surface. On a closed surface, or one with a fixed rim, its energy is `p` times the volume.

use contact_math::{FieldError, FieldPoints};
use deformable_model::{AppliedLoad, Cavity, Controls, LoadKind, Source};
use glam::{DMat3, DVec3};

use super::{Chamber, Load, Response};
use crate::hessian::cross_matrix;

/// A rule of degree 4 (Dunavant 1985): for each `(a, weight)`, the three points like `(a, a, 1 − 2a)`.
const RULE: [(f64, f64); 2] = [
    (0.445_948_490_915_965, 0.223_381_589_678_011),
    (0.091_576_213_509_771, 0.109_951_743_655_322),
];

#[derive(Debug)]
pub(crate) struct Pressure {
    source: Source,
    kind: LoadKind,
    /// The model's numbers of the load's points, in rising order.
    vertices: Vec<u32>,
    /// With its volume at the start.
    cavity: Option<(Cavity, f64)>,
    /// Their nodes are places among the load's points.
    faces: [Faces; 2],
}

/// At a quadrature point, for each node of a face: `weight × N`, `∂N/∂u` and `∂N/∂v`.
type Sample = Vec<[f64; 3]>;

/// Faces of one order.
#[derive(Debug)]
struct Faces {
    nodes: Vec<u32>,
    samples: Vec<Sample>,
}

impl Faces {
    fn each(&self) -> impl Iterator<Item = (&[u32], &[Sample])> {
        let faces = self.nodes.chunks(self.samples[0].len());
        faces.map(|face| (face, self.samples.as_slice()))
    }

    /// See [`area_terms`].
    fn area_terms(&self) -> Vec<([u32; 3], f64)> {
        let count = self.samples[0].len();
        let pairs = (0..count).flat_map(|b| (b + 1..count).map(move |c| [b, c]));
        let places = pairs.flat_map(|[b, c]| {
            let others = (0..count).filter(move |&a| a != b && a != c);
            others.map(move |a| [a, b, c])
        });
        let weight = |[a, b, c]: [usize; 3]| {
            let part = |at: &Sample| at[a][0] * (at[b][1] * at[c][2] - at[c][1] * at[b][2]);
            self.samples.iter().map(part).sum()
        };
        let terms: Vec<(_, f64)> = places.map(|places| (places, weight(places))).collect();
        let of_face = |face: &[u32]| {
            let named = |(places, weight): &([usize; 3], f64)| (places.map(|k| face[k]), *weight);
            Vec::from_iter(terms.iter().map(named))
        };
        self.nodes.chunks(count).flat_map(of_face).collect()
    }
}

/// The linear faces of `load` and the quadratic ones, with each vertex `renamed`.
fn quadrature(load: &AppliedLoad, renamed: impl Fn(&u32) -> u32) -> [Faces; 2] {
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
    let faces = |nodes: &[u32], samples| Faces {
        nodes: nodes.iter().map(&renamed).collect(),
        samples,
    };
    let points = (0..6).map(|point| quadratic(RULE[point / 3], point % 3));
    [
        faces(
            load.triangles.as_flattened(),
            vec![slopes.map(|[u, v]| [1.0 / 6.0, u, v]).to_vec()],
        ),
        faces(load.quadratic_faces.as_flattened(), points.collect()),
    ]
}

/// The vector area of each vertex of a pressure, as a sum of terms `([a, b, c], w)` that each add
/// `w (b − a) × (c − a)` to that of `a`.
pub fn area_terms(load: &AppliedLoad) -> Vec<([u32; 3], f64)> {
    let faces = quadrature(load, |&vertex| vertex);
    faces.iter().flat_map(Faces::area_terms).collect()
}

impl Pressure {
    /// With the model's vertices starting at `start`.
    pub(crate) fn new(source: Source, load: &AppliedLoad, start: &[[f64; 3]]) -> Self {
        let vertices: Vec<_> = load.weights.iter().map(|entry| entry.0).collect();
        let place = |vertex: &u32| vertices.partition_point(|other| other < vertex) as u32;
        let start: Vec<_> = vertices
            .iter()
            .map(|&vertex| start[vertex as usize])
            .collect();
        let mut pressure = Self {
            source,
            kind: load.kind,
            faces: quadrature(load, place),
            vertices,
            cavity: None,
        };
        pressure.cavity =
            (load.cavity.as_ref()).map(|cavity| (cavity.clone(), pressure.volume(cavity, &start)));
        pressure
    }

    /// Visits each point's parts of the vector area.
    fn visit_areas(&self, positions: &[[f64; 3]], mut visit: impl FnMut(usize, DVec3)) {
        for (face, samples) in self.faces() {
            let mut areas = [DVec3::ZERO; 6];
            for sample in samples {
                let [u, v] = tangents(positions, face, sample);
                let normal = u.cross(v);
                areas
                    .iter_mut()
                    .zip(sample)
                    .for_each(|(area, shape)| *area += normal * shape[0]);
            }
            face.iter()
                .zip(areas)
                .for_each(|(&node, area)| visit(node as usize, area));
        }
    }

    fn volume(&self, cavity: &Cavity, positions: &[[f64; 3]]) -> f64 {
        let mut areas = vec![DVec3::ZERO; positions.len()];
        self.visit_areas(positions, |point, area| areas[point] += area);
        let place = |vertex: u32| positions[self.vertices.partition_point(|&other| other < vertex)];
        cavity.volume(
            place,
            self.vertices
                .iter()
                .copied()
                .zip(areas.into_iter().map(Into::into)),
        )
    }

    /// Against the normal, for one pascal inside.
    fn sense(&self) -> f64 {
        if self
            .cavity
            .as_ref()
            .is_none_or(|cavity| cavity.0.faces_inwards)
        {
            1.0
        } else {
            -1.0
        }
    }

    /// Against the normal.
    fn pressure(&self, points: &FieldPoints, controls: &Controls) -> f64 {
        if self.is_sealed() {
            self.sense()
        } else {
            controls.value(self.source, points.time())[0]
        }
    }

    fn faces(&self) -> impl Iterator<Item = (&[u32], &[Sample])> {
        self.faces.iter().flat_map(Faces::each)
    }
}

/// `x_u` and `x_v` at a sample of a face.
fn tangents(positions: &[[f64; 3]], face: &[u32], sample: &[[f64; 3]]) -> [DVec3; 2] {
    let position = |node: u32| DVec3::from(positions[node as usize]);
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
        let pressure = self.pressure(points, controls);
        self.visit_areas(points.positions(), |point, area| {
            response.lagged[point] -= area * pressure
        });
        Ok(())
    }

    fn is_sealed(&self) -> bool {
        !matches!(self.kind, LoadKind::Pressure(_))
    }

    fn chamber(&self, points: &FieldPoints, controls: &Controls) -> Option<Chamber> {
        let ((cavity, start), [amount, ..]) = (
            self.cavity.as_ref()?,
            controls.value(self.source, points.time()),
        );
        let amount = if self.is_sealed() {
            amount
        } else {
            amount * self.sense()
        };
        Some(Chamber::new(
            self.kind,
            amount,
            self.volume(cavity, points.positions()),
            *start,
        ))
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
        let pressure = self.pressure(points, controls);
        let mut frames = Vec::new();
        for (face, samples) in self.faces() {
            frames.clear();
            frames.extend(
                samples
                    .iter()
                    .map(|sample| tangents(points.positions(), face, sample)),
            );
            for (i, j) in (0..face.len()).flat_map(|i| (i + 1..face.len()).map(move |j| (i, j))) {
                // `−∂fᵢ/∂xⱼ` is a cross product, so its transpose is its negative.
                let axis =
                    |a: &[f64; 3], b: &[f64; 3], [u, v]: [DVec3; 2]| (u * b[2] - v * b[1]) * a[0];
                let parts = samples.iter().zip(&frames).map(|(sample, &frame)| {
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
