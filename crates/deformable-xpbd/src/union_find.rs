//! Disjoint sets. The root of a set is its lowest member.

#[derive(Clone, Debug, Default)]
pub(crate) struct UnionFind {
    parents: Vec<u32>,
}

impl UnionFind {
    pub(crate) fn reset(&mut self, count: usize) {
        self.parents.clear();
        self.parents.extend(0..count as u32);
    }

    pub(crate) fn root(&mut self, mut item: u32) -> u32 {
        while self.parents[item as usize] != item {
            let above = self.parents[self.parents[item as usize] as usize];
            (self.parents[item as usize], item) = (above, above);
        }
        item
    }

    /// Returns whether they were apart.
    pub(crate) fn join(&mut self, first: u32, second: u32) -> bool {
        let (first, second) = (self.root(first), self.root(second));
        self.parents[first.max(second) as usize] = first.min(second);
        first != second
    }
}
