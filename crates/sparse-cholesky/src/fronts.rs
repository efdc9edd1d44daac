//! The symbolic Cholesky factor: one dense frontal matrix, or front, for each supernode.

use contact_math::lists::Lists;

use crate::aligned::LINE;
use crate::dissection::{Dissection, NOWHERE};
use crate::pattern::Pattern;

/// Moving a number between fronts costs about this many multiplications of a dense kernel. It is
/// a rough estimate, and enters only the predicted work.
const MOVE_WORK: f64 = 20.0;
/// A subtree with more numbers in the factor than this is split between threads: substitution then
/// takes tens of microseconds, far more than starting a task. No result depends on it.
const PARALLEL_SIZE: usize = 30_000;

/// Consecutive coordinates of a front's border that are also consecutive in its parent's front.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Run {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) len: usize,
}

/// A front's coordinates are those of its supernode's own vertices, then those of its border: the
/// later vertices that its subtree touches.
#[derive(Clone, Debug, Default)]
pub(crate) struct Fronts {
    pub(crate) tree: Dissection,
    /// Each vertex's place in the order of elimination.
    pub(crate) place: Vec<u32>,
    /// Places, rising.
    pub(crate) borders: Lists<u32>,
    pub(crate) runs: Vec<Vec<Run>>,
    /// Where each front's columns of the factor begin, and where the last ends.
    pub(crate) offsets: Vec<usize>,
    /// Multiplications to factorise.
    pub(crate) work: f64,
}

impl Fronts {
    /// `tree` must be valid for `pattern`.
    pub(crate) fn new(tree: Dissection, pattern: &Pattern) -> Self {
        let mut place = vec![NOWHERE; pattern.vertex_count()];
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
        let (mut seen_by, mut border) = (vec![usize::MAX; pattern.vertex_count()], Vec::new());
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
                pattern
                    .neighbours(vertex)
                    .for_each(|other| meet(fronts.place[other as usize]));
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
        self.work += k * k * k / 6.0 + k * b * (k + b) / 2.0 + MOVE_WORK * (k + b) * (k + b) / 2.0;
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
    pub(crate) fn shape(&self, node: usize) -> (usize, usize) {
        (
            3 * self.tree.vertices[node].len(),
            3 * self.borders[node].len(),
        )
    }

    /// Where the vertex at `place` begins in the front of `node`.
    pub(crate) fn coordinate(&self, node: usize, place: u32) -> usize {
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
    pub(crate) fn size(&self) -> usize {
        self.offsets[self.offsets.len() - 1]
    }

    /// Whether the subtree of `node` is worth splitting between threads.
    pub(crate) fn is_large(&self, node: usize) -> bool {
        self.offsets[node + 1] - self.offsets[self.tree.first[node] as usize] > PARALLEL_SIZE
    }

    /// Cuts the data of a subtree into that of its two branches and of its root. `start` says
    /// where a node's data begins.
    pub(crate) fn divide<'a, T>(
        &self,
        node: usize,
        data: &'a mut [T],
        start: impl Fn(usize) -> usize,
    ) -> [&'a mut [T]; 3] {
        let first = self.tree.first[node] as usize;
        let middle = self.tree.children(node).map_or(first, |[left, _]| left + 1);
        let (left, rest) = data.split_at_mut(start(middle) - start(first));
        let (right, own) = rest.split_at_mut(start(node) - start(middle));
        [left, right, own]
    }
}

pub(crate) fn join_if<A: Send, B: Send>(
    parallel: bool,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if parallel {
        rayon::join(first, second)
    } else {
        (first(), second())
    }
}
