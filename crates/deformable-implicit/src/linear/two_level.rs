//! A two-level additive preconditioner for meshes too large to factorise often: block Jacobi, plus
//! an exact solve on a coarse space, the rigid motions of small aggregates of vertices.

use glam::{DMat3, DVec3};
use sparse_cholesky::Indefinite;

use super::direct::Direct;
use deformable_system::hessian::{Hessian, cross_matrix, masked, masked_diagonal};

/// The aggregate of a vertex that is in none.
const NOWHERE: u32 = u32::MAX;
/// About a vertex and two rings of neighbours, which leaves the coarse space a sixteenth of the
/// DOFs. This and the next trade iterations against the coarse solve, and are not measured optima.
const LEAST_AGGREGATE_SIZE: usize = 32;
/// Larger meshes get larger aggregates, which bounds the cost of the coarse solve.
const MOST_AGGREGATES: usize = 1000;
/// Regularises the coarse matrix, relative to its diagonal: far above rounding, far below stiffness.
const REGULARISATION: f64 = 1e-10;

/// Aggregate `c` has its translation in coarse block `2c`, and its rotation vector in `2c + 1`.
pub(super) struct TwoLevel {
    aggregate: Vec<u32>,
    /// From each vertex's aggregate centre to it.
    arms: Vec<DVec3>,
    inverse_diagonal: Vec<DMat3>,
    coarse: Hessian,
    direct: Direct,
    all_free: Vec<DVec3>,
    coarse_dofs: Vec<DVec3>,
}

impl TwoLevel {
    pub(super) fn new(matrix: &Hessian, free: &[DVec3], rest: &[DVec3]) -> Self {
        let (aggregate, count) = aggregates(matrix, free);
        let mut touching: Vec<[u32; 2]> = (0..count as u32).map(|c| [c, c]).collect();
        for (vertex, &own) in (0..).zip(&aggregate) {
            let others = matrix
                .fixed_links(vertex)
                .iter()
                .map(|link| aggregate[link.vertex as usize]);
            touching.extend(
                others
                    .filter(|&other| own < other && other != NOWHERE)
                    .map(|other| [own, other]),
            );
        }
        let pairs = touching
            .iter()
            .flat_map(|&[a, b]| [0, 1, 2, 3].map(|k| [2 * a + k / 2, 2 * b + k % 2]));
        let coarse = Hessian::new(2 * count, pairs);
        let all_free = vec![DVec3::ONE; 2 * count];
        let direct = Direct::new(&coarse, &all_free, &centres(&aggregate, count, rest));
        let (arms, inverse_diagonal, coarse_dofs) = Default::default();
        Self {
            aggregate,
            arms,
            inverse_diagonal,
            coarse,
            direct,
            all_free,
            coarse_dofs,
        }
    }

    pub(super) fn forget(&mut self) {
        self.direct.forget();
    }

    pub(super) fn update(
        &mut self,
        matrix: &Hessian,
        free: &[DVec3],
        positions: &[DVec3],
    ) -> Result<(), Indefinite> {
        let centres = centres(&self.aggregate, self.coarse.size() / 2, positions);
        let arm = |(&aggregate, &x): (&u32, &DVec3)| {
            centres.get(2 * aggregate as usize).map_or(x, |&c| x - c)
        };
        self.arms = self.aggregate.iter().zip(positions).map(arm).collect();
        let inverse = |(vertex, &free)| masked_diagonal(matrix.diagonal(vertex), free).inverse();
        self.inverse_diagonal = (0..).zip(free).map(inverse).collect();
        self.restrict(matrix, free);
        self.direct.analyze(&self.coarse, &centres);
        self.direct.factorize(&self.coarse, &self.all_free)
    }

    /// The Galerkin product `Pᵀ A P`, where `P` takes an aggregate's `(t, ω)` to `t + ω × arm`.
    fn restrict(&mut self, matrix: &Hessian, free: &[DVec3]) {
        self.coarse.clear();
        for (row, &own) in (0..)
            .zip(&self.aggregate)
            .filter(|entry| *entry.1 != NOWHERE)
        {
            // The row's part of `A P`, for each aggregate that it touches.
            let mut sums: Vec<(u32, [DMat3; 2])> = Vec::new();
            let others = matrix
                .links(row)
                .map(|link| (link.vertex, matrix.block(row, link)));
            for (column, block) in others.chain([(row, matrix.diagonal(row))]) {
                let other = self.aggregate[column as usize];
                if other < own || other == NOWHERE {
                    continue;
                }
                let block = masked(block, free[row as usize], free[column as usize]);
                let rotating = block * cross_matrix(-self.arms[column as usize]);
                match sums.iter_mut().find(|sum| sum.0 == other) {
                    Some((_, sum)) => *sum = [sum[0] + block, sum[1] + rotating],
                    None => sums.push((other, [block, rotating])),
                }
            }
            let lever = cross_matrix(self.arms[row as usize]);
            for (other, [translating, rotating]) in sums {
                self.coarse.add(2 * own, 2 * other, translating);
                self.coarse.add(2 * own, 2 * other + 1, rotating);
                self.coarse
                    .add(2 * own + 1, 2 * other + 1, lever * rotating);
                if other != own {
                    self.coarse.add(2 * own + 1, 2 * other, lever * translating);
                }
            }
        }
        self.coarse.finish();
        // A straight or partly prescribed aggregate has rigid motions that move nothing.
        for block in 0..self.coarse.size() as u32 {
            let largest = self.coarse.diagonal(block).diagonal().max_element();
            let regularisation = if largest > 0.0 {
                REGULARISATION * largest
            } else {
                1.0
            };
            self.coarse
                .add_to_slot(block, &(DMat3::IDENTITY * regularisation));
        }
    }

    /// Replaces `vector`, whose Dirichlet DOFs are zero, by an estimate of `A⁻¹ vector`.
    pub(super) fn solve(&mut self, free: &[DVec3], vector: &mut [DVec3]) {
        self.coarse_dofs.clear();
        self.coarse_dofs.resize(self.coarse.size(), DVec3::ZERO);
        let motions = self.coarse_dofs.as_chunks_mut::<2>().0;
        for ((&aggregate, arm), &force) in self.aggregate.iter().zip(&self.arms).zip(&*vector) {
            if let Some([total, torque]) = motions.get_mut(aggregate as usize) {
                *total += force;
                *torque += arm.cross(force);
            }
        }
        self.direct.solve(&mut self.coarse_dofs);
        let motions = self.coarse_dofs.as_chunks::<2>().0;
        for (vertex, value) in vector.iter_mut().enumerate() {
            *value = self.inverse_diagonal[vertex] * *value;
            if let Some(&[translation, rotation]) = motions.get(self.aggregate[vertex] as usize) {
                *value += (translation + rotation.cross(self.arms[vertex])) * free[vertex];
            }
        }
    }
}

/// Each aggregate's centre, twice over: once for each of its coarse blocks.
fn centres(aggregate: &[u32], count: usize, positions: &[DVec3]) -> Vec<DVec3> {
    let mut sums = vec![(DVec3::ZERO, 0.0); count];
    for (&aggregate, &position) in aggregate.iter().zip(positions) {
        if let Some(sum) = sums.get_mut(aggregate as usize) {
            *sum = (sum.0 + position, sum.1 + 1.0);
        }
    }
    sums.iter()
        .flat_map(|&(sum, count)| [sum / count; 2])
        .collect()
}

/// Grows connected aggregates breadth first. Prescribed and unconnected vertices are in none.
fn aggregates(matrix: &Hessian, free: &[DVec3]) -> (Vec<u32>, usize) {
    let size = LEAST_AGGREGATE_SIZE.max(matrix.size() / MOST_AGGREGATES);
    let (mut aggregate, mut count) = (vec![NOWHERE; matrix.size()], 0);
    for seed in 0..matrix.size() {
        let alone = matrix.fixed_links(seed as u32).is_empty();
        if aggregate[seed] != NOWHERE || free[seed] == DVec3::ZERO || alone {
            continue;
        }
        let (mut members, mut next, mut neighbour) = (vec![seed], 0, None);
        aggregate[seed] = count;
        while next < members.len() && members.len() < size {
            for other in matrix
                .fixed_links(members[next] as u32)
                .iter()
                .map(|link| link.vertex as usize)
            {
                if aggregate[other] < count {
                    neighbour = Some(aggregate[other]);
                } else if aggregate[other] == NOWHERE && free[other] != DVec3::ZERO {
                    aggregate[other] = count;
                    members.push(other);
                }
            }
            next += 1;
        }
        match neighbour.filter(|_| members.len() < size / 3) {
            Some(larger) => members
                .iter()
                .for_each(|&vertex| aggregate[vertex] = larger),
            None => count += 1,
        }
    }
    (aggregate, count as usize)
}
