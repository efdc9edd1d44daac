//! What to look for.

/// Which pairs of cells a candidate set must hold.
///
/// These are all pairs without a common vertex whose distance, less their bodies' half
/// thicknesses, may be within `range`. By default pairs of two obstacle cells are left out, and so
/// are pairs that the mesh's filter hides.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Search {
    range: f64,
    obstacle_pairs: bool,
    filtered: bool,
}

impl Search {
    /// A search within `range`, in the units of the positions.
    ///
    /// It must be finite and not negative, which is checked where the search is used.
    pub const fn new(range: f64) -> Self {
        Self {
            range,
            obstacle_pairs: false,
            filtered: true,
        }
    }

    /// Whether to keep pairs of two obstacle cells.
    #[must_use]
    pub const fn with_obstacle_pairs(self, keep: bool) -> Self {
        Self {
            obstacle_pairs: keep,
            ..self
        }
    }

    /// Whether to apply the mesh's filter.
    #[must_use]
    pub const fn with_filter(self, apply: bool) -> Self {
        Self {
            filtered: apply,
            ..self
        }
    }

    /// The range, in the units of the positions.
    pub const fn range(&self) -> f64 {
        self.range
    }

    /// Whether pairs of two obstacle cells are kept.
    pub const fn keeps_obstacle_pairs(&self) -> bool {
        self.obstacle_pairs
    }

    /// Whether the mesh's filter applies.
    pub const fn is_filtered(&self) -> bool {
        self.filtered
    }

    /// Whether this search finds every pair that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        self.range >= other.range
            && (self.obstacle_pairs || !other.obstacle_pairs)
            && (!self.filtered || other.filtered)
    }
}

impl Default for Search {
    /// A range of zero: the pairs that may touch.
    fn default() -> Self {
        Self::new(0.0)
    }
}
