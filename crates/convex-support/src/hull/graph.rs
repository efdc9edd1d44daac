//! Which vertices of a hull are joined, and walks over them.

use glam::DVec3;

use crate::skeleton::Skeleton;

/// A list of lists in two allocations.
#[derive(Clone, Debug)]
pub(super) struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// From `[list, item]` pairs.
    pub(super) fn new(count: usize, mut pairs: Vec<[u32; 2]>) -> Self {
        pairs.sort_unstable();
        let starts =
            (0..=count as u32).map(|list| pairs.partition_point(|pair| pair[0] < list) as u32);
        Self {
            starts: starts.collect(),
            items: pairs.iter().map(|pair| pair[1]).collect(),
        }
    }

    #[inline]
    pub(super) fn get(&self, list: u32) -> &[u32] {
        &self.items[self.starts[list as usize] as usize..self.starts[list as usize + 1] as usize]
    }
}

#[derive(Clone, Debug)]
pub(super) struct Graph {
    pub(super) skeleton: Skeleton,
    pub(super) neighbours: Lists,
}

impl Graph {
    pub(super) fn new(skeleton: Skeleton) -> Self {
        let edges = match skeleton.vertices.len() {
            2 => vec![[0, 1], [1, 0]],
            _ => skeleton
                .half_edges()
                .0
                .iter()
                .map(|&(edge, _)| edge)
                .collect(),
        };
        Self {
            neighbours: Lists::new(skeleton.vertices.len(), edges),
            skeleton,
        }
    }

    #[inline]
    pub(super) fn vertex(&self, index: u32) -> DVec3 {
        self.skeleton.vertices[index as usize]
    }

    /// Follows the steepest edges to the support vertex.
    ///
    /// Gains are measured along each edge, which stays accurate however short that is, and count
    /// only above their own rounding error, so the walk cannot loop.
    pub(super) fn climb(&self, mut current: u32, direction: DVec3) -> u32 {
        loop {
            let here = self.vertex(current);
            let mut best = (current, 0.0);
            for &neighbour in self.neighbours.get(current) {
                let terms = (self.vertex(neighbour) - here) * direction;
                let gain = terms.element_sum();
                if gain > best.1 && gain > 4.0 * f64::EPSILON * terms.abs().element_sum() {
                    best = (neighbour, gain);
                }
            }
            if best.0 == current {
                return current;
            }
            current = best.0;
        }
    }

    /// Fills `found` with the vertices that can be reached from `start` through those that `keep`
    /// accepts. Returns how many there are, or `None` if they do not fit.
    #[inline]
    pub(super) fn spread(
        &self,
        start: u32,
        found: &mut [u32],
        keep: impl Fn(u32) -> bool,
    ) -> Option<usize> {
        found[0] = start;
        let (mut next, mut count) = (0, 1);
        while next < count {
            for &neighbour in self.neighbours.get(found[next]) {
                if keep(neighbour) && !found[..count].contains(&neighbour) {
                    *found.get_mut(count)? = neighbour;
                    count += 1;
                }
            }
            next += 1;
        }
        Some(count)
    }
}
