//! A preconditioner for meshes too large to factorise often: block Jacobi, plus an exact solve for
//! the rigid motions of small clusters of vertices.

use glam::{DMat3, DVec3};

use super::cholesky::Indefinite;
use super::direct::Direct;
use super::dissection::NOWHERE;
use super::matrix::{Matrix, cross_matrix, masked, masked_diagonal};

const LEAST_CLUSTER_SIZE: usize = 32;
/// Larger meshes get larger clusters, which bounds the cost of the exact solve.
const MOST_CLUSTERS: usize = 1000;

/// Cluster `c` moves by unknown `2c` and turns about its centre by unknown `2c + 1`.
pub(super) struct TwoLevel {
    cluster: Vec<u32>,
    /// From each vertex's cluster centre to it.
    arms: Vec<DVec3>,
    inverse_diagonal: Vec<DMat3>,
    coarse: Matrix,
    direct: Direct,
    all_free: Vec<DVec3>,
    unknowns: Vec<DVec3>,
}

impl TwoLevel {
    pub(super) fn new(matrix: &Matrix, free: &[DVec3], rest: &[DVec3]) -> Self {
        let (cluster, count) = clusters(matrix, free);
        let mut touching: Vec<[u32; 2]> = (0..count as u32).map(|c| [c, c]).collect();
        for (vertex, &own) in (0..).zip(&cluster) {
            let others = matrix
                .fixed_links(vertex)
                .iter()
                .map(|link| cluster[link.vertex as usize]);
            touching.extend(
                others
                    .filter(|&other| own < other && other != NOWHERE)
                    .map(|other| [own, other]),
            );
        }
        let pairs = touching
            .iter()
            .flat_map(|&[a, b]| [0, 1, 2, 3].map(|k| [2 * a + k / 2, 2 * b + k % 2]));
        let coarse = Matrix::new(2 * count, pairs);
        let all_free = vec![DVec3::ONE; 2 * count];
        let direct = Direct::new(&coarse, &all_free, &centres(&cluster, count, rest));
        let (arms, inverse_diagonal, unknowns) = Default::default();
        Self {
            cluster,
            arms,
            inverse_diagonal,
            coarse,
            direct,
            all_free,
            unknowns,
        }
    }

    pub(super) fn forget(&mut self) {
        self.direct.forget();
    }

    pub(super) fn update(
        &mut self,
        matrix: &Matrix,
        free: &[DVec3],
        positions: &[DVec3],
    ) -> Result<(), Indefinite> {
        let centres = centres(&self.cluster, self.coarse.size() / 2, positions);
        let arm = |(&cluster, &x): (&u32, &DVec3)| {
            centres.get(2 * cluster as usize).map_or(x, |&c| x - c)
        };
        self.arms = self.cluster.iter().zip(positions).map(arm).collect();
        let inverse = |(vertex, &free)| masked_diagonal(matrix.diagonal(vertex), free).inverse();
        self.inverse_diagonal = (0..).zip(free).map(inverse).collect();
        self.restrict(matrix, free);
        self.direct.analyze(&self.coarse, &self.all_free, &centres);
        self.direct.factorize(&self.coarse, &self.all_free)
    }

    /// `Pᵀ A P`, where `P` takes a cluster's `(t, ω)` to `t + ω × arm`.
    fn restrict(&mut self, matrix: &Matrix, free: &[DVec3]) {
        self.coarse.clear();
        for (row, &own) in (0..).zip(&self.cluster).filter(|entry| *entry.1 != NOWHERE) {
            // The row's part of `A P`, for each cluster that it touches.
            let mut sums: Vec<(u32, [DMat3; 2])> = Vec::new();
            let others = matrix
                .links(row)
                .map(|link| (link.vertex, matrix.block(row, link)));
            for (column, block) in others.chain([(row, matrix.diagonal(row))]) {
                let other = self.cluster[column as usize];
                if other < own || other == NOWHERE {
                    continue;
                }
                let block = masked(block, free[row as usize], free[column as usize]);
                let turning = block * cross_matrix(-self.arms[column as usize]);
                match sums.iter_mut().find(|sum| sum.0 == other) {
                    Some((_, sum)) => *sum = [sum[0] + block, sum[1] + turning],
                    None => sums.push((other, [block, turning])),
                }
            }
            let lever = cross_matrix(self.arms[row as usize]);
            for (other, [moving, turning]) in sums {
                self.coarse.add(2 * own, 2 * other, moving);
                self.coarse.add(2 * own, 2 * other + 1, turning);
                self.coarse.add(2 * own + 1, 2 * other + 1, lever * turning);
                if other != own {
                    self.coarse.add(2 * own + 1, 2 * other, lever * moving);
                }
            }
        }
        self.coarse.finish();
        // A straight or partly held cluster has rigid motions that move nothing.
        for unknown in 0..self.coarse.size() as u32 {
            let largest = self.coarse.diagonal(unknown).diagonal().max_element();
            let shift = if largest > 0.0 { 1e-10 * largest } else { 1.0 };
            self.coarse.add_to_slot(unknown, &(DMat3::IDENTITY * shift));
        }
    }

    /// Replaces `vector`, whose held coordinates are zero, by an estimate of `A⁻¹ vector`.
    pub(super) fn solve(&mut self, free: &[DVec3], vector: &mut [DVec3]) {
        self.unknowns.clear();
        self.unknowns.resize(self.coarse.size(), DVec3::ZERO);
        let motions = self.unknowns.as_chunks_mut::<2>().0;
        for ((&cluster, arm), &force) in self.cluster.iter().zip(&self.arms).zip(&*vector) {
            if let Some([total, torque]) = motions.get_mut(cluster as usize) {
                *total += force;
                *torque += arm.cross(force);
            }
        }
        self.direct.solve(&mut self.unknowns);
        let motions = self.unknowns.as_chunks::<2>().0;
        for (vertex, value) in vector.iter_mut().enumerate() {
            *value = self.inverse_diagonal[vertex] * *value;
            if let Some(&[shift, turn]) = motions.get(self.cluster[vertex] as usize) {
                *value += (shift + turn.cross(self.arms[vertex])) * free[vertex];
            }
        }
    }
}

/// Each cluster's centre, twice over: once for each of its unknowns.
fn centres(cluster: &[u32], count: usize, positions: &[DVec3]) -> Vec<DVec3> {
    let mut sums = vec![(DVec3::ZERO, 0.0); count];
    for (&cluster, &position) in cluster.iter().zip(positions) {
        if let Some(sum) = sums.get_mut(cluster as usize) {
            *sum = (sum.0 + position, sum.1 + 1.0);
        }
    }
    sums.iter()
        .flat_map(|&(sum, count)| [sum / count; 2])
        .collect()
}

/// Grows connected clusters breadth first. Held and unconnected vertices are in none.
fn clusters(matrix: &Matrix, free: &[DVec3]) -> (Vec<u32>, usize) {
    let size = LEAST_CLUSTER_SIZE.max(matrix.size() / MOST_CLUSTERS);
    let (mut cluster, mut count) = (vec![NOWHERE; matrix.size()], 0);
    for seed in 0..matrix.size() {
        let alone = matrix.fixed_links(seed as u32).is_empty();
        if cluster[seed] != NOWHERE || free[seed] == DVec3::ZERO || alone {
            continue;
        }
        let (mut members, mut next, mut neighbour) = (vec![seed], 0, None);
        cluster[seed] = count;
        while next < members.len() && members.len() < size {
            for other in matrix
                .fixed_links(members[next] as u32)
                .iter()
                .map(|link| link.vertex as usize)
            {
                if cluster[other] < count {
                    neighbour = Some(cluster[other]);
                } else if cluster[other] == NOWHERE && free[other] != DVec3::ZERO {
                    cluster[other] = count;
                    members.push(other);
                }
            }
            next += 1;
        }
        match neighbour.filter(|_| members.len() < size / 3) {
            Some(larger) => members.iter().for_each(|&vertex| cluster[vertex] = larger),
            None => count += 1,
        }
    }
    (cluster, count as usize)
}
