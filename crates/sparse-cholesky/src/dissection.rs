//! Nested dissection (George 1973): a binary tree of separators. Each is a supernode, and the tree
//! serves as their elimination tree.

use contact_math::lists::Lists;
use glam::DVec3;

use crate::pattern::Pattern;
use crate::separator::{CUT, split};

/// Parts of at most this many vertices are factorised as dense. Smaller leaves have less fill, but
/// more calls to the dense kernels. The value is a compromise, not a measured optimum.
const LEAF_SIZE: usize = 12;
/// The node of a vertex that is not in the tree.
pub(crate) const NOWHERE: u32 = u32::MAX;

/// Nodes are numbered children first, so each subtree is a range that ends at its root.
#[derive(Clone, Debug, Default)]
pub(crate) struct Dissection {
    /// The first node of each node's subtree.
    pub(crate) first: Vec<u32>,
    /// The vertices of each node.
    pub(crate) vertices: Lists<u32>,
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
    /// Dissects the graph on the `included` vertices.
    pub(crate) fn new(pattern: &Pattern, included: &[bool], positions: &[[f64; 3]]) -> Self {
        let names: Vec<u32> = (0..pattern.vertex_count() as u32).collect();
        let neighbours = |vertex: usize| pattern.neighbours(vertex as u32);
        let whole = Part::select(&names, |vertex| included[vertex], neighbours);
        let positions = bytemuck::cast_slice(positions);
        let mut dissection = Self::default();
        for (end, (size, vertices)) in (1..).zip(whole.dissect(positions)) {
            dissection.first.push(end - size);
            dissection.vertices.push(vertices);
        }
        dissection
    }

    pub(crate) fn root(&self) -> usize {
        self.first.len() - 1
    }

    pub(crate) fn children(&self, node: usize) -> Option<[usize; 2]> {
        (self.first[node] as usize != node).then(|| [self.first[node - 1] as usize - 1, node - 1])
    }

    /// The same tree, made valid for the transient edges of `pattern`: wherever one joins two
    /// subtrees, one of its vertices moves up to their lowest common ancestor.
    pub(crate) fn mended(&self, pattern: &Pattern) -> Self {
        let mut owner = vec![NOWHERE; pattern.vertex_count()];
        for (node, vertices) in (0..).zip(self.vertices.iter()) {
            vertices
                .iter()
                .for_each(|&vertex| owner[vertex as usize] = node);
        }
        let transient = &pattern.transient;
        let edges = (0..)
            .zip(transient.iter())
            .flat_map(|(a, others)| others.iter().map(move |&b| [a, b]));
        for [a, b] in edges.filter(|[a, b]| a < b) {
            let (first, second) = (owner[a as usize], owner[b as usize]);
            let (low, high) = (first.min(second), first.max(second));
            if high != NOWHERE && self.first[high as usize] > low {
                let busier = transient[a as usize].len() >= transient[b as usize].len();
                owner[if busier { a } else { b } as usize] =
                    self.common_ancestor(low as usize, high as usize);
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
    fn common_ancestor(&self, low: usize, high: usize) -> u32 {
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
