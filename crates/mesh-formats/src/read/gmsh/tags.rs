use std::collections::HashMap;

/// Finds a node by its tag, in memory that grows with the number of nodes only.
#[derive(Default)]
pub(super) struct NodeTags {
    /// The file begins with this many consecutive tags, from `first`. Usually that is all of them.
    consecutive: u32,
    first: i64,
    others: HashMap<i64, u32>,
}

impl NodeTags {
    /// Gives the next index to `tag`, unless it has one already.
    pub(super) fn push(&mut self, tag: i64) -> bool {
        if self.index(tag).is_some() {
            return false;
        }
        if self.consecutive == 0 {
            self.first = tag;
        }
        if self.others.is_empty() && tag.checked_sub(self.first) == Some(self.consecutive.into()) {
            self.consecutive += 1;
        } else {
            self.others
                .insert(tag, self.consecutive + self.others.len() as u32);
        }
        true
    }

    #[inline]
    pub(super) fn index(&self, tag: i64) -> Option<u32> {
        let offset = tag
            .checked_sub(self.first)
            .and_then(|offset| u32::try_from(offset).ok());
        offset
            .filter(|&offset| offset < self.consecutive)
            .or_else(|| self.others.get(&tag).copied())
    }
}
