//! The graph of a symmetric matrix: an edge for each block off the diagonal.

use contact_math::lists::Lists;

use crate::error::InputError;

/// Edges that stay, and edges that come and go. Each vertex's neighbours rise.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    fixed: Lists<u32>,
    pub(crate) transient: Lists<u32>,
}

impl Pattern {
    pub(crate) fn new(count: usize, pairs: &[[u32; 2]]) -> Result<Self, InputError> {
        Ok(Self {
            fixed: adjacency(count, pairs)?,
            transient: adjacency(count, &[])?,
        })
    }

    pub(crate) fn vertex_count(&self) -> usize {
        self.fixed.len()
    }

    /// Blocks on and below the diagonal.
    pub(crate) fn block_count(&self) -> usize {
        self.vertex_count() + (self.fixed.items().len() + self.transient.items().len()) / 2
    }

    pub(crate) fn neighbours(&self, vertex: u32) -> impl Iterator<Item = u32> {
        let vertex = vertex as usize;
        self.fixed[vertex]
            .iter()
            .chain(&self.transient[vertex])
            .copied()
    }
}

/// The neighbours of each of `count` vertices, rising and distinct.
pub(crate) fn adjacency(count: usize, pairs: &[[u32; 2]]) -> Result<Lists<u32>, InputError> {
    if let Some(&vertex) = pairs.as_flattened().iter().find(|&&v| v as usize >= count) {
        return Err(InputError::NoSuchVertex { vertex, count });
    }
    let edges = pairs.iter().filter(|[a, b]| a != b);
    let mut edges: Vec<_> = edges.map(|&[a, b]| [a.min(b), a.max(b)]).collect();
    edges.sort_unstable();
    edges.dedup();
    let both_ways = edges.iter().flat_map(|&[a, b]| [(a, b), (b, a)]);
    Ok(Lists::grouped(count, both_ways))
}
