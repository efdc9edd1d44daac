//! The stretching of shells: the solids' two materials in plane stress, `λ ← 2μλ / (λ + 2μ)`, in the
//! frames of `F = U diag(σ) Vᵀ`.

use deformable_model::internal::MembraneTriangle;
use deformable_model::{ElasticModel, Model};
use glam::{DMat2, DMat3, DVec2, DVec3};
use rayon::prelude::*;

use super::{Cells, Elements, Energy, Stressed, along_axes, corner_pairs};
use crate::linear::Matrix;

const TRIANGLES_PER_TASK: usize = 256;

#[derive(Default)]
struct Triangle {
    vertices: [u32; 3],
    gradients: [DVec2; 3],
    volume: f64,
    /// The Lamé constants times the rest volume.
    mu: f64,
    lambda: f64,
    neo_hookean: bool,
    damping: f64,
    /// `Ŝ − I`.
    anchor: DMat2,
    /// Its third column is the normal.
    u: DMat3,
    v: DMat2,
    stretch: DVec2,
    /// `∂E/∂σ`.
    tension: DVec2,
    /// `λ θ`.
    pressure: f64,
    energy: Energy,
    forces: [DVec3; 3],
}

pub(super) struct Membranes {
    triangles: Vec<Triangle>,
    /// For each triangle, the blocks of [`UPPER`].
    blocks: Vec<[DMat3; 6]>,
}

const UPPER: [[usize; 2]; 6] = [[0, 0], [0, 1], [0, 2], [1, 1], [1, 2], [2, 2]];

impl Membranes {
    pub(super) fn new(model: &Model, shells: &Cells<'_, 3>) -> Option<Self> {
        let triangles: Vec<_> = (shells.vertices.iter().zip(&shells.materials))
            .filter_map(|(&vertices, material)| {
                let rest =
                    MembraneTriangle::new(vertices.map(|v| model.rest_positions()[v as usize]))?;
                let ((mu, lambda), volume) = (material.lame(), rest.area * material.thickness?);
                Some(Triangle {
                    vertices,
                    gradients: rest.gradients.map(DVec2::from),
                    volume,
                    mu: volume * mu,
                    lambda: volume * 2.0 * mu * lambda / (lambda + 2.0 * mu),
                    neo_hookean: material.model == ElasticModel::NeoHookean,
                    damping: material.damping,
                    anchor: DMat2::ZERO,
                    ..Triangle::default()
                })
            })
            .collect();
        (!triangles.is_empty()).then_some(Self {
            triangles,
            blocks: Vec::new(),
        })
    }
}

impl Triangle {
    fn deform(&mut self, positions: &[DVec3]) {
        let [a, b, c] = self.vertices.map(|vertex| positions[vertex as usize]);
        let [f, g] =
            [0, 1].map(|k| (b - a) * self.gradients[1][k] + (c - a) * self.gradients[2][k]);
        // The eigenvector of the larger eigenvalue of FᵀF, from the row that does not cancel.
        let (half, off) = ((f.dot(f) - g.dot(g)) / 2.0, f.dot(g));
        let reach = half.abs() + (half * half + off * off).sqrt();
        let major = if half >= 0.0 {
            DVec2::new(reach, off)
        } else {
            DVec2::new(off, reach)
        };
        let major = major.normalize_or(DVec2::X);
        let [first, second] = [major, major.perp()].map(|axis| f * axis.x + g * axis.y);
        self.v = DMat2::from_cols(major, major.perp());
        self.stretch = DVec2::new(first.length(), second.length());
        let (first, second) = (first / self.stretch.x, second / self.stretch.y);
        self.u = DMat3::from_cols(first, second, first.cross(second));
    }

    fn evaluate(&mut self, positions: &[DVec3], rate: f64) {
        self.deform(positions);
        let (mu, lambda, strain) = (self.mu, self.lambda, self.stretch - 1.0);
        let (distortion, change);
        if self.neo_hookean {
            change = (strain.element_sum() + strain.element_product()).ln_1p();
            distortion = strain.dot(strain / 2.0 + 1.0) - change;
            self.tension = (mu * strain * (self.stretch + 1.0) + lambda * change) / self.stretch;
        } else {
            (distortion, change) = (strain.length_squared(), strain.element_sum());
            self.tension = 2.0 * mu * strain + lambda * change;
        }
        self.pressure = lambda * change;
        let gamma = self.damping * rate;
        let slip = DMat2::from_diagonal(strain) - self.v.transpose() * self.anchor * self.v;
        let (normal, shear) = (DVec2::new(slip.x_axis.x, slip.y_axis.y), slip.x_axis.y);
        let trace = normal.element_sum();
        self.energy = Energy {
            stored: mu * distortion + lambda * change * change / 2.0,
            viscous: gamma
                * (mu * (normal.length_squared() + 2.0 * shear * shear)
                    + lambda * trace * trace / 2.0),
        };
        let diagonal = self.tension + gamma * (2.0 * mu * normal + lambda * trace);
        let across = self.stretch * (4.0 * gamma * mu * shear / self.stretch.element_sum());
        self.forces = self
            .corners()
            .map(|w| self.u * (diagonal * w + across * swapped(w)).extend(0.0));
    }

    /// `Vᵀ b` for each corner.
    fn corners(&self) -> [DVec2; 3] {
        self.gradients.map(|gradient| self.v.transpose() * gradient)
    }

    fn hessian(&self, rate: f64, floor: f64) -> [DMat3; 6] {
        let (mu, lambda, gamma, stretch) =
            (self.mu, self.lambda, self.damping * rate, self.stretch);
        let (swelling, own, symmetric) = if self.neo_hookean {
            let (inverse, by_log) = (stretch.recip(), mu - self.pressure);
            (
                inverse,
                mu + by_log * inverse * inverse,
                mu + by_log * inverse.element_product(),
            )
        } else {
            (DVec2::ONE, DVec2::splat(2.0 * mu), 2.0 * mu)
        };
        let own = own.max(floor - 2.0 * lambda.min(0.0) * swelling * swelling);
        let normal = own + lambda * swelling * swelling + gamma * (2.0 * mu + lambda);
        let between = lambda * (swelling.element_product() + gamma);
        let symmetric = symmetric.max(floor);
        let skew = (self.tension.element_sum() / stretch.element_sum()).max(floor);
        let viscous = 4.0 * gamma * mu / stretch.element_sum().powi(2);
        let same = (symmetric + skew) / 2.0 + viscous * stretch * stretch;
        let crossed = (symmetric - skew) / 2.0 + viscous * stretch.element_product();
        let out_of_plane = (self.tension / stretch).max(DVec2::splat(floor));
        let corners = self.corners();
        UPPER.map(|pair| {
            let [a, b] = pair.map(|corner| corners[corner]);
            let diagonal = normal * a * b + same * swapped(a * b);
            let off = between * a * swapped(b) + crossed * swapped(a) * b;
            let local = [
                diagonal.x,
                off.y,
                0.0,
                off.x,
                diagonal.y,
                0.0,
                0.0,
                0.0,
                out_of_plane.dot(a * b),
            ];
            self.u * DMat3::from_cols_array(&local) * self.u.transpose()
        })
    }
}

fn swapped(vector: DVec2) -> DVec2 {
    DVec2::new(vector.y, vector.x)
}

impl Elements for Membranes {
    fn pairs(&mut self, _inertia: f64, pairs: &mut Vec<[u32; 2]>) {
        pairs.extend(
            self.triangles
                .iter()
                .flat_map(|triangle| corner_pairs(triangle.vertices)),
        );
    }

    fn evaluate(&mut self, positions: &[DVec3], rate: f64, gradient: &mut [DVec3]) -> Energy {
        let triangles = self
            .triangles
            .par_iter_mut()
            .with_min_len(TRIANGLES_PER_TASK);
        triangles.for_each(|triangle| triangle.evaluate(positions, rate));
        let add = |triangle: &Triangle| {
            (0..3).for_each(|k| gradient[triangle.vertices[k] as usize] += triangle.forces[k]);
            triangle.energy
        };
        self.triangles.iter().map(add).sum()
    }

    fn anchor(&mut self, keep: f64, weight: f64) {
        for triangle in &mut self.triangles {
            let strain =
                triangle.v * DMat2::from_diagonal(triangle.stretch - 1.0) * triangle.v.transpose();
            triangle.anchor = triangle.anchor * keep + strain * weight;
        }
    }

    fn visit_stresses(&self, visit: &mut dyn FnMut(Stressed<'_>)) {
        for Triangle {
            vertices,
            volume,
            u,
            stretch,
            tension,
            ..
        } in &self.triangles
        {
            let principal = tension * stretch / (volume * stretch.element_product());
            let [stress, strain] =
                [principal, stretch - 1.0].map(|values| along_axes(*u, values.extend(0.0)));
            visit(Stressed {
                vertices,
                volume: *volume,
                stress,
                strain,
            });
        }
    }

    fn add_hessian(&mut self, rate: f64, projected: bool, matrix: &mut Matrix) {
        let floor = if projected { 0.0 } else { f64::NEG_INFINITY };
        let triangles = self.triangles.par_iter().with_min_len(TRIANGLES_PER_TASK);
        triangles
            .map(|triangle| triangle.hessian(rate, floor))
            .collect_into_vec(&mut self.blocks);
        for (triangle, blocks) in self.triangles.iter().zip(&self.blocks) {
            for ([a, b], &block) in UPPER.into_iter().zip(blocks) {
                matrix.add(triangle.vertices[a], triangle.vertices[b], block);
            }
        }
    }
}
