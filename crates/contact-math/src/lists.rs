//! Many short lists in one allocation.

/// A list of lists, stored end to end.
#[derive(Clone, Debug, PartialEq)]
pub struct Lists<T = u32> {
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self {
            starts: vec![0],
            items: Vec::new(),
        }
    }
}

impl<T: Copy> Lists<T> {
    /// The number of lists.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there is no list.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Removes all lists and keeps the memory.
    pub fn clear(&mut self) {
        self.starts.truncate(1);
        self.items.clear();
    }

    /// Adds a list.
    #[inline]
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.starts.push(self.items.len());
    }

    /// Adds all lists of `other`.
    pub fn append(&mut self, other: &Self) {
        let offset = self.items.len();
        self.starts
            .extend(other.starts[1..].iter().map(|start| start + offset));
        self.items.extend_from_slice(&other.items);
    }

    /// Where list `index` lies in [`Self::items`].
    #[inline(always)]
    pub fn span(&self, index: usize) -> std::ops::Range<usize> {
        self.starts[index]..self.starts[index + 1]
    }

    /// Where each list begins, and where the last one ends.
    pub fn starts(&self) -> &[usize] {
        &self.starts
    }

    /// All lists, end to end.
    #[inline(always)]
    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// Each list in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> + Clone {
        self.starts
            .windows(2)
            .map(|ends| &self.items[ends[0]..ends[1]])
    }
}

impl<T: Copy + Default> Lists<T> {
    /// `count` lists from `(list, item)` pairs, each in the order given.
    pub fn grouped(count: usize, pairs: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut lists = Self::default();
        lists.regroup(count, pairs);
        lists
    }

    /// Like [`Self::grouped`], reusing the memory. This is a counting sort.
    pub fn regroup(&mut self, count: usize, pairs: impl Iterator<Item = (u32, T)> + Clone) {
        // Counts sit two places up, so that filling leaves each start in its final place.
        self.starts.clear();
        self.starts.resize(count + 2, 0);
        pairs
            .clone()
            .for_each(|(list, _)| self.starts[list as usize + 2] += 1);
        for list in 2..count + 2 {
            self.starts[list] += self.starts[list - 1];
        }
        self.items.resize(self.starts[count + 1], T::default());
        pairs.for_each(|(list, item)| {
            let next = &mut self.starts[list as usize + 1];
            self.items[*next] = item;
            *next += 1;
        });
        self.starts.pop();
    }
}

impl<T: Copy> std::ops::Index<usize> for Lists<T> {
    type Output = [T];

    #[inline(always)]
    fn index(&self, index: usize) -> &[T] {
        &self.items[self.span(index)]
    }
}
