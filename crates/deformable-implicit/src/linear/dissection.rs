//! Nested dissection (George 1973): a binary tree of separators.

use glam::DVec3;

use super::matrix::Matrix;
use super::separator::{CUT, split};
use contact_math::internal::lists::Lists;

/// Parts of at most this many vertices are factorised as dense.
const LEAF_SIZE: usize = 12;
/// The node of a vertex that is not in the tree.
pub(super) const NOWHERE: u32 = u32::MAX;

/// Nodes are numbered children first, so each subtree is a range that ends at its root.
#[derive(Clone, Debug, Default)]
pub(super) struct Dissection {
    /// The first node of each node's subtree.
    pub(super) first: Vec<u32>,
    /// The vertices of each node.
    pub(super) vertices: Lists<u32>,
}

/// A subgraph in its own numbering.
#[derive(Default)]
struct Part {
    vertices: Vec<u32>,
    graph: Lists<u32>,
}

impl Part {
    /// The vertices that `keep` accepts, and the edges between them.
    fn select<I: Iterator<Item = u32>>(
        names: &[u32],
        keep: impl Fn(usize) -> bool,
        neighbours: impl Fn(usize) -> I,
    ) -> Self {
        let kept: Vec<usize> = (0..names.len()).filter(|&vertex| keep(vertex)).collect();
        let mut number = vec![NOWHERE; names.len()];
        (0..).zip(&kept).for_each(|(new, &old)| number[old] = new);
        let mut graph = Lists::default();
        for &old in &kept {
            graph.push(
                neighbours(old)
                    .map(|v| number[v as usize])
                    .filter(|&v| v != NOWHERE),
            );
        }
        Self {
            vertices: kept.iter().map(|&old| names[old]).collect(),
            graph,
        }
    }

    /// Each node's subtree size and vertices, children first.
    fn dissect(self, positions: &[DVec3]) -> Vec<(u32, Vec<u32>)> {
        if self.vertices.len() <= LEAF_SIZE {
            return vec![(1, along_longest_axis(self.vertices, positions))];
        }
        let points: Vec<_> = self
            .vertices
            .iter()
            .map(|&v| positions[v as usize])
            .collect();
        let sides = split(&self.graph, &points);
        let half = |side: u8| {
            let neighbours = |vertex: usize| self.graph[vertex].iter().copied();
            Self::select(&self.vertices, |v| sides[v] == side, neighbours).dissect(positions)
        };
        let (mut nodes, second) = rayon::join(|| half(0), || half(1));
        nodes.extend(second);
        let cut = self
            .vertices
            .iter()
            .zip(&sides)
            .filter(|entry| *entry.1 == CUT);
        let cut = along_longest_axis(cut.map(|entry| *entry.0).collect(), positions);
        nodes.push((nodes.len() as u32 + 1, cut));
        nodes
    }
}

/// Neighbours in a row make long runs when fronts are added to each other.
fn along_longest_axis(mut vertices: Vec<u32>, positions: &[DVec3]) -> Vec<u32> {
    let points = || vertices.iter().map(|&vertex| positions[vertex as usize]);
    let extent =
        points().fold(DVec3::NEG_INFINITY, DVec3::max) - points().fold(DVec3::INFINITY, DVec3::min);
    let axis = extent.max_position();
    vertices.sort_by(|&a, &b| positions[a as usize][axis].total_cmp(&positions[b as usize][axis]));
    vertices
}

impl Dissection {
    /// Dissects the graph of `matrix` on the vertices with a free coordinate.
    pub(super) fn new(
        matrix: &Matrix,
        with_loose: bool,
        free: &[DVec3],
        positions: &[DVec3],
    ) -> Self {
        let names: Vec<u32> = (0..matrix.size() as u32).collect();
        let neighbours = |vertex: usize| {
            let loose = if with_loose {
                matrix.loose_links(vertex as u32)
            } else {
                &[]
            };
            matrix
                .fixed_links(vertex as u32)
                .iter()
                .chain(loose)
                .map(|link| link.vertex)
        };
        let whole = Part::select(&names, |vertex| free[vertex] != DVec3::ZERO, neighbours);
        let mut dissection = Self::default();
        for (end, (size, vertices)) in (1..).zip(whole.dissect(positions)) {
            dissection.first.push(end - size);
            dissection.vertices.push(vertices);
        }
        dissection
    }

    pub(super) fn root(&self) -> usize {
        self.first.len() - 1
    }

    pub(super) fn children(&self, node: usize) -> Option<[usize; 2]> {
        (self.first[node] as usize != node).then(|| [self.first[node - 1] as usize - 1, node - 1])
    }

    /// The same tree, made valid for the loose blocks of `matrix`: wherever one joins two branches,
    /// one of its vertices moves up to where they fork.
    pub(super) fn mended(&self, matrix: &Matrix) -> Self {
        let mut owner = vec![NOWHERE; matrix.size()];
        for (node, vertices) in (0..).zip(self.vertices.iter()) {
            vertices
                .iter()
                .for_each(|&vertex| owner[vertex as usize] = node);
        }
        for &[a, b] in matrix.loose_pairs() {
            let (first, second) = (owner[a as usize], owner[b as usize]);
            let (low, high) = (first.min(second), first.max(second));
            if high != NOWHERE && self.first[high as usize] > low {
                let busier = matrix.loose_links(a).len() >= matrix.loose_links(b).len();
                owner[if busier { a } else { b } as usize] = self.fork(low as usize, high as usize);
            }
        }
        let entries = self
            .vertices
            .items()
            .iter()
            .map(|&vertex| (owner[vertex as usize], vertex));
        Self {
            first: self.first.clone(),
            vertices: Lists::grouped(self.first.len(), entries),
        }
    }

    /// The lowest node above both `low` and `high`.
    fn fork(&self, low: usize, high: usize) -> u32 {
        let mut node = self.root();
        while let Some([left, right]) = self.children(node) {
            match (low > left, high <= left) {
                (true, _) => node = right,
                (_, true) => node = left,
                _ => break,
            }
        }
        node as u32
    }
}
