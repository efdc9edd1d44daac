//! Greedy colouring of constraints.

use super::Stencils;

/// Working memory for colouring over a fixed set of nodes.
pub(crate) struct Palette {
    /// The colours taken at each node, as bits; all zero between calls.
    taken: Vec<u64>,
}

impl Palette {
    pub(crate) fn new(node_count: usize) -> Self {
        Self {
            taken: vec![0; node_count],
        }
    }

    /// `[colour, constraint]` for each of `chosen`, sorted. No two of a colour share a node.
    pub(crate) fn colour(&mut self, stencils: Stencils<'_>, chosen: &[u32]) -> Vec<[u32; 2]> {
        let mut coloured = Vec::with_capacity(chosen.len());
        let (mut waiting, mut first) = (chosen.to_vec(), 0);
        while !waiting.is_empty() {
            let before = coloured.len();
            waiting.retain(|&constraint| {
                let nodes = stencils.of(constraint);
                let taken = nodes
                    .iter()
                    .fold(0, |bits, &node| bits | self.taken[node as usize]);
                let free = taken.trailing_ones();
                if free < u64::BITS {
                    nodes
                        .iter()
                        .for_each(|&node| self.taken[node as usize] |= 1 << free);
                    coloured.push([first + free, constraint]);
                }
                free == u64::BITS
            });
            for &[_, constraint] in &coloured[before..] {
                stencils
                    .of(constraint)
                    .iter()
                    .for_each(|&node| self.taken[node as usize] = 0);
            }
            first += u64::BITS;
        }
        coloured.sort_unstable();
        coloured
    }
}
