use std::fmt;
use std::sync::Arc;

/// Which pairs of vertices may collide. Two cells may collide if any pair of their vertices may.
///
/// A filter that hides whole bodies from each other is always safe. One that cuts through a body can
/// leave ESP with terms of either sign that would otherwise have cancelled.
#[derive(Clone)]
pub struct Filter(Rule);

#[derive(Clone)]
enum Rule {
    /// The blocked pairs are sorted, each with its smaller group first.
    Groups {
        groups: Vec<u32>,
        blocked: Vec<[u32; 2]>,
    },
    Cells(Arc<AllowsCells>),
}

type AllowsCells = dyn Fn(&[u32], &[u32]) -> bool + Send + Sync;

fn any_pair(first: &[u32], second: &[u32], allows: impl Fn(u32, u32) -> bool) -> bool {
    first.iter().any(|&a| second.iter().any(|&b| allows(a, b)))
}

impl Filter {
    /// Gives each vertex a group, and blocks the listed unordered pairs of groups. A pair `[g, g]`
    /// switches off contact within group `g`.
    pub fn groups(vertex_groups: &[u32], blocked_pairs: &[[u32; 2]]) -> Self {
        let mut blocked: Vec<_> = blocked_pairs
            .iter()
            .map(|&[a, b]| [a.min(b), a.max(b)])
            .collect();
        blocked.sort_unstable();
        Self(Rule::Groups {
            groups: vertex_groups.to_vec(),
            blocked,
        })
    }

    /// Asks `allows` about each pair of vertices, the smaller index first. Slower than groups.
    pub fn predicate(allows: impl Fn(u32, u32) -> bool + Send + Sync + 'static) -> Self {
        Self::cells(move |first, second| any_pair(first, second, |a, b| allows(a.min(b), a.max(b))))
    }

    /// Asks `allows` about each pair of cells, given by their vertices, in either order.
    pub fn cells(allows: impl Fn(&[u32], &[u32]) -> bool + Send + Sync + 'static) -> Self {
        Self(Rule::Cells(Arc::new(allows)))
    }

    /// Whether two cells, given by their vertices, may collide.
    #[inline]
    pub fn allows(&self, first: &[u32], second: &[u32]) -> bool {
        match &self.0 {
            Rule::Groups { groups, blocked } => any_pair(first, second, |a, b| {
                let (a, b) = (groups[a as usize], groups[b as usize]);
                blocked.binary_search(&[a.min(b), a.max(b)]).is_err()
            }),
            Rule::Cells(allows) => allows(first, second),
        }
    }

    pub(crate) fn vertex_groups(&self) -> Option<&[u32]> {
        match &self.0 {
            Rule::Groups { groups, .. } => Some(groups),
            Rule::Cells(_) => None,
        }
    }
}

impl fmt::Debug for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Rule::Groups { blocked, .. } => f
                .debug_struct("Filter")
                .field("blocked", blocked)
                .finish_non_exhaustive(),
            Rule::Cells(_) => f.debug_struct("Filter").finish_non_exhaustive(),
        }
    }
}
