//! Stress at the nodes of solids, and the error that its jumps there point to (Zienkiewicz and Zhu 1987).

use deformable_model::quadratic::{EDGES, GAUSS_SHARES};
use deformable_model::{Material, MeshError, Model};
use glam::{DMat3, DVec3};

use crate::elasticity::elements::Stressed;

/// A strain below this is rounding, or the error of a solve.
const LEAST_STRAIN: f64 = 1e-7;

/// The volume of a point or an element, and its stress and strain.
pub(super) type Sample = (f64, [DMat3; 2]);

pub(super) struct Recovery<const N: usize> {
    /// The nodes and the material of each.
    elements: Vec<([u32; N], u32)>,
    /// Each node's number among the pairs of a node and a material: stress may jump between those.
    slots: Vec<[u32; N]>,
    slot_count: usize,
}

/// The energy per volume of a stress, by Hooke's law.
fn energy(stress: DMat3, material: &Material) -> f64 {
    let ((mu, lambda), mean) = (material.lame(), stress.diagonal().element_sum() / 3.0);
    let deviator = (stress - DMat3::IDENTITY * mean).to_cols_array();
    deviator.iter().map(|entry| entry * entry).sum::<f64>() / (4.0 * mu)
        + mean * mean / (2.0 * lambda + 4.0 * mu / 3.0)
}

impl<const N: usize> Recovery<N> {
    const POINTS: usize = if N == 4 { 1 } else { 4 };

    pub(super) fn new(elements: Vec<([u32; N], u32)>) -> Self {
        let keys = |&(nodes, material): &([u32; N], u32)| nodes.map(|node| (node, material));
        let mut distinct: Vec<_> = elements.iter().flat_map(keys).collect();
        distinct.sort_unstable();
        distinct.dedup();
        let slots = elements.iter().map(|element| {
            keys(element).map(|key| distinct.partition_point(|other| *other < key) as u32)
        });
        Self {
            slots: slots.collect(),
            slot_count: distinct.len(),
            elements,
        }
    }

    /// An element's volume, and at each node the linear function through the stresses (0) or strains (1) of its `points`.
    fn at_nodes(points: &[Sample], which: usize) -> (f64, [DMat3; N]) {
        let volume = points.iter().map(|point| point.0).sum();
        if N == 4 {
            return (volume, [points[0].1[which]; N]);
        }
        let ([near, far], sum) = (
            GAUSS_SHARES,
            points.iter().map(|point| point.1[which]).sum::<DMat3>(),
        );
        let corners =
            [0, 1, 2, 3].map(|corner| (points[corner].1[which] - sum * far) / (near - far));
        let at = |node: usize| match node.checked_sub(4).map(|edge| EDGES[edge]) {
            None => corners[node],
            Some([a, b]) => (corners[a] + corners[b]) * 0.5,
        };
        (volume, std::array::from_fn(at))
    }

    pub(super) fn visit(&self, samples: &[Sample], visit: &mut dyn FnMut(Stressed<'_>)) {
        for ((nodes, _), points) in self.elements.iter().zip(samples.chunks(Self::POINTS)) {
            let [(volume, stresses), (_, strains)] =
                [0, 1].map(|which| Self::at_nodes(points, which));
            for (place, vertices) in nodes.chunks(1).enumerate() {
                visit(Stressed {
                    vertices,
                    volume,
                    stress: stresses[place],
                    strain: strains[place],
                });
            }
        }
    }

    pub(super) fn errors(&self, model: &Model, samples: &[Sample]) -> Vec<MeshError> {
        let intact = || {
            let stresses = samples
                .chunks(Self::POINTS)
                .map(|points| (points, Self::at_nodes(points, 0)));
            stresses
                .enumerate()
                .filter(|(_, (_, (_, stresses)))| stresses[0].is_finite())
        };
        let mut means = vec![(0.0, DMat3::ZERO); self.slot_count];
        for (index, (_, (volume, stresses))) in intact() {
            for (&slot, stress) in self.slots[index].iter().zip(stresses) {
                let mean = &mut means[slot as usize];
                *mean = (mean.0 + volume, mean.1 + stress * volume);
            }
        }
        means.iter_mut().for_each(|mean| mean.1 /= mean.0);
        // With the largest error of an element, and the energy at the least strain.
        let mut bodies = vec![(MeshError::default(), 0.0, 0.0); model.bodies().len()];
        for (index, (points, (volume, stresses))) in intact() {
            let (nodes, material) = self.elements[index];
            let (material, body) = (
                &model.materials()[material as usize],
                model.vertex_bodies()[nodes[0] as usize] as usize,
            );
            let jumps: [DMat3; N] = std::array::from_fn(|place| {
                means[self.slots[index][place] as usize].1 - stresses[place]
            });
            // The integral of a linear function's square, or the mean over the middles of the edges.
            let squares = |jumps: &[DMat3]| {
                jumps
                    .iter()
                    .map(|&jump| energy(jump, material))
                    .sum::<f64>()
            };
            let error = volume
                * if N == 4 {
                    (squares(&jumps) + energy(jumps.iter().sum(), material)) / 20.0
                } else {
                    squares(&jumps[4..]) / 6.0
                };
            let (sum, largest, least) = &mut bodies[body];
            (sum.body, sum.error) = (body, sum.error + error);
            sum.energy += points
                .iter()
                .map(|(volume, [stress, _])| volume * energy(*stress, material))
                .sum::<f64>();
            *least += volume * material.young * LEAST_STRAIN.powi(2) / 2.0;
            if error > *largest {
                let corners = nodes[..4]
                    .iter()
                    .map(|&node| DVec3::from(model.rest_positions()[node as usize]));
                (*largest, sum.place) = (error, (corners.sum::<DVec3>() / 4.0).into());
            }
        }
        let is_continuum = |body: usize| {
            model.scene().bodies[body]
                .beyond_physical_constants()
                .is_none()
        };
        let strained = bodies
            .into_iter()
            .filter(|(sum, _, least)| sum.energy > *least && is_continuum(sum.body));
        strained.map(|entry| entry.0).collect()
    }
}
