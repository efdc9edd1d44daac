//! The symbolic Cholesky factor: one dense front for each node of a dissection.

use super::dissection::{Dissection, NOWHERE};
use super::matrix::Matrix;
use contact_math::internal::lists::Lists;

/// Numbers in a cache line. Every front starts on one, so that the dense kernels meet the same
/// alignment, and round alike, in every run.
pub(super) const LINE: usize = 8;

/// Consecutive coordinates of a front's border that are also consecutive in its parent's front.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Run {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) len: usize,
}

/// A front's coordinates are those of its node's own vertices, then those of its border: the later
/// vertices that its subtree touches.
#[derive(Clone, Debug, Default)]
pub(super) struct Fronts {
    pub(super) tree: Dissection,
    /// Each vertex's place in the order of elimination.
    pub(super) place: Vec<u32>,
    /// Places, rising.
    pub(super) borders: Lists<u32>,
    pub(super) runs: Vec<Vec<Run>>,
    /// Where each front's columns of the factor begin, and where the last ends.
    pub(super) offsets: Vec<usize>,
    /// Multiplications to factorise.
    pub(super) work: f64,
}

impl Fronts {
    /// `tree` must be valid for the whole pattern, or for the fixed one unless `with_loose`.
    pub(super) fn new(tree: Dissection, matrix: &Matrix, with_loose: bool) -> Self {
        let mut place = vec![NOWHERE; matrix.size()];
        (0..)
            .zip(tree.vertices.items())
            .for_each(|(new, &old)| place[old as usize] = new);
        let runs = vec![Vec::new(); tree.first.len()];
        let mut fronts = Self {
            tree,
            place,
            runs,
            offsets: vec![0],
            ..Self::default()
        };
        let (mut seen_by, mut border) = (vec![usize::MAX; matrix.size()], Vec::new());
        for node in 0..fronts.runs.len() {
            let end = fronts.tree.vertices.starts()[node + 1] as u32;
            let mut meet = |place: u32| {
                if place >= end && place != NOWHERE && seen_by[place as usize] != node {
                    seen_by[place as usize] = node;
                    border.push(place);
                }
            };
            for child in fronts.tree.children(node).into_iter().flatten() {
                fronts.borders[child].iter().for_each(|&place| meet(place));
            }
            for &vertex in &fronts.tree.vertices[node] {
                let loose = if with_loose {
                    matrix.loose_links(vertex)
                } else {
                    &[]
                };
                let links = matrix.fixed_links(vertex).iter().chain(loose);
                links.for_each(|link| meet(fronts.place[link.vertex as usize]));
            }
            border.sort_unstable();
            fronts.borders.push(border.drain(..));
            fronts.lay_out(node);
        }
        fronts
    }

    fn lay_out(&mut self, node: usize) {
        let (own, border) = self.shape(node);
        self.offsets
            .push((self.offsets[node] + own * (own + border)).next_multiple_of(LINE));
        let (k, b) = (own as f64, border as f64);
        // Moving a number between fronts costs about as much as 20 multiplications.
        self.work += k * k * k / 6.0 + k * b * (k + b) / 2.0 + 20.0 * (k + b) * (k + b) / 2.0;
        for child in self.tree.children(node).into_iter().flatten() {
            let mut runs: Vec<Run> = Vec::new();
            for (index, &place) in self.borders[child].iter().enumerate() {
                let to = self.coordinate(node, place);
                match runs.last_mut() {
                    Some(run) if run.to + run.len == to && to != own => run.len += 3,
                    _ => runs.push(Run {
                        from: 3 * index,
                        to,
                        len: 3,
                    }),
                }
            }
            self.runs[child] = runs;
        }
    }

    /// The numbers of own and border coordinates.
    pub(super) fn shape(&self, node: usize) -> (usize, usize) {
        (
            3 * self.tree.vertices[node].len(),
            3 * self.borders[node].len(),
        )
    }

    /// Where the vertex at `place` begins in the front of `node`.
    pub(super) fn coordinate(&self, node: usize, place: u32) -> usize {
        let (start, own) = (
            self.tree.vertices.starts()[node],
            self.tree.vertices[node].len(),
        );
        if (place as usize) < start + own {
            return 3 * (place as usize - start);
        }
        3 * (own + self.borders[node].partition_point(|&other| other < place))
    }

    /// Numbers in the factor.
    pub(super) fn size(&self) -> usize {
        self.offsets[self.offsets.len() - 1]
    }

    /// Whether the subtree of `node` is worth sharing between threads.
    pub(super) fn is_large(&self, node: usize) -> bool {
        self.offsets[node + 1] - self.offsets[self.tree.first[node] as usize] > 30_000
    }

    /// Cuts the data of a subtree into that of its two branches and of its root. `start` says
    /// where a node's data begins.
    pub(super) fn divide<'a>(
        &self,
        node: usize,
        data: &'a mut [f64],
        start: impl Fn(usize) -> usize,
    ) -> [&'a mut [f64]; 3] {
        let first = self.tree.first[node] as usize;
        let middle = self.tree.children(node).map_or(first, |[left, _]| left + 1);
        let (left, rest) = data.split_at_mut(start(middle) - start(first));
        let (right, own) = rest.split_at_mut(start(node) - start(middle));
        [left, right, own]
    }
}
