//! The highest frequency of quadratic tetrahedra at rest, by power iteration on `M⁻¹ K`.

use deformable_model::Material;
use deformable_model::quadratic::QuadraticTetrahedron;
use glam::{DMat3, DVec3};

/// For a whole mesh, and for one element. Each falls a little short, which the substep allows for.
const ROUNDS: [usize; 2] = [40, 12];

pub(super) struct Stiffness {
    nodes: [u32; 10],
    points: [(f64, [DVec3; 10]); 4],
}

impl Stiffness {
    pub(super) fn new(element: &QuadraticTetrahedron, rest: &[[f64; 3]]) -> Self {
        let points = element
            .gauss_points(rest)
            .map(|(volume, gradients)| (volume, gradients.map(DVec3::from)));
        Self {
            nodes: element.nodes,
            points,
        }
    }

    /// `K u`.
    fn times(&self, material: &Material, moves: [DVec3; 10]) -> [DVec3; 10] {
        let (mu, (kept, averaged)) = (material.lame().0, material.split_quadratic_lambda());
        let outer = |(u, b): (&DVec3, &DVec3)| DMat3::from_cols(u * b.x, u * b.y, u * b.z);
        let slopes = self
            .points
            .each_ref()
            .map(|(_, gradients)| moves.iter().zip(gradients).map(outer).sum::<DMat3>());
        let volumes = self.points.each_ref().map(|point| point.0);
        let mean = (0..4)
            .map(|k| volumes[k] * slopes[k].diagonal().element_sum())
            .sum::<f64>()
            / volumes.iter().sum::<f64>();
        let mut forces = [DVec3::ZERO; 10];
        for ((volume, gradients), slope) in self.points.iter().zip(slopes) {
            let pressure = kept * slope.diagonal().element_sum() + averaged * mean;
            let stress = ((slope + slope.transpose()) * mu + DMat3::IDENTITY * pressure) * *volume;
            forces
                .iter_mut()
                .zip(gradients)
                .for_each(|(force, &gradient)| *force += stress * gradient);
        }
        forces
    }

    /// `ω²` of the element alone, whose nodes have these inverse masses. It bounds that of any mesh (Irons 1970).
    pub(super) fn own_frequency_squared(&self, material: &Material, weights: [f64; 10]) -> f64 {
        largest(&weights, ROUNDS[1], |moves, forces| {
            forces.copy_from_slice(&self.times(material, std::array::from_fn(|k| moves[k])))
        })
    }
}

/// `ω²` of a mesh whose nodes have these inverse masses.
pub(super) fn frequency_squared(
    elements: &[Stiffness],
    material: &Material,
    weights: &[f64],
) -> f64 {
    largest(weights, ROUNDS[0], |moves, forces| {
        for element in elements {
            let own = element.times(material, element.nodes.map(|node| moves[node as usize]));
            element
                .nodes
                .iter()
                .zip(own)
                .for_each(|(&node, force)| forces[node as usize] += force);
        }
    })
}

/// The largest eigenvalue of `√W K √W`.
fn largest(weights: &[f64], rounds: usize, add_product: impl Fn(&[DVec3], &mut [DVec3])) -> f64 {
    let scattered =
        |k: usize| DVec3::from([1, 2, 3].map(|axis| ((3 * k + axis).pow(2) % 101) as f64 - 49.7));
    let (mut vector, mut size) = (Vec::from_iter((0..weights.len()).map(scattered)), 1.0);
    let mut moves = vector.clone();
    for _ in 0..rounds {
        for ((moved, part), weight) in moves.iter_mut().zip(&mut vector).zip(weights) {
            *moved = std::mem::take(part) / size * weight.sqrt();
        }
        add_product(&moves, &mut vector);
        vector
            .iter_mut()
            .zip(weights)
            .for_each(|(part, weight)| *part *= weight.sqrt());
        size = vector
            .iter()
            .map(|part| part.length_squared())
            .sum::<f64>()
            .sqrt();
        if size == 0.0 {
            break;
        }
    }
    size
}
