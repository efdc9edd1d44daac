//! Queries over a whole mesh.

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use contact_mesh::{CollisionMesh, MeshCells};

use crate::error::check_distance;
use crate::forest::Forest;
use crate::groups::Pairing;
use crate::path::{Path, check_motion, trace};
use crate::{Candidates, DetectError, Pair, PairKind, SafeStep, Search, apart, step, touch};

/// Finds nearby, approaching and crossing cells of a mesh.
///
/// Keep one between calls: it reuses its memory, and the trees of obstacles that have not moved.
/// No result, nor its order, depends on earlier calls or on the size of the rayon pool.
///
/// Every method fails unless it gets one finite position per vertex.
#[derive(Clone, Debug, Default)]
pub struct Detector<const D: usize = 3> {
    paths: Vec<Path>,
    /// Boxes grown by a range. Those without are apart, so that neither evicts the other's obstacles.
    ranged: Forest,
    tight: Forest,
}

impl<const D: usize> Detector<D> {
    /// Replaces `candidates` with the pairs that `search` wants at `positions`.
    ///
    /// These are the pairs whose boxes overlap, once each is grown by half the range and by its
    /// body's half thickness.
    ///
    /// # Errors
    /// Fails, leaving `candidates` as they were, on bad positions or a bad range.
    pub fn find(
        &mut self,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
        search: Search,
        candidates: &mut Candidates,
    ) -> Result<(), DetectError> {
        build_trees(self, mesh, positions, None, search)?;
        collect_pairs(self, mesh, search, candidates);
        Ok(())
    }

    /// Like [`Self::find`], for all positions on the straight way from `start` to `end` at once.
    ///
    /// One such set serves [`Candidates::safe_step`] and every trial of a line search.
    ///
    /// # Errors
    /// As [`Self::find`].
    pub fn find_swept(
        &mut self,
        mesh: &CollisionMesh<D>,
        start: &[[f64; D]],
        end: &[[f64; D]],
        search: Search,
        candidates: &mut Candidates,
    ) -> Result<(), DetectError> {
        build_trees(self, mesh, start, Some(end), search)?;
        collect_pairs(self, mesh, search, candidates);
        Ok(())
    }

    /// How much of the motion from `start` to `end` keeps all pairs beyond their separation.
    ///
    /// It stores no pairs, and searches no more of a long motion than it must. Pairs of two
    /// obstacle cells, and those that the filter hides, do not count. Cells that already cross are
    /// not noticed: see [`Self::has_intersections`].
    ///
    /// # Errors
    /// Fails on bad positions, and with [`DetectError::TooClose`] if a pair has no gap at the start.
    pub fn safe_step(
        &mut self,
        mesh: &CollisionMesh<D>,
        start: &[[f64; D]],
        end: &[[f64; D]],
    ) -> Result<SafeStep, DetectError> {
        trace(mesh, start, Some(end), &mut self.paths)?;
        step::safe_step(&mut self.tight, mesh, &self.paths)
    }

    /// Whether [`Self::intersections`] would list any pair. It stops at the first.
    ///
    /// # Errors
    /// Fails on bad positions.
    pub fn has_intersections(
        &mut self,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
    ) -> Result<bool, DetectError> {
        trace(mesh, positions, None, &mut self.paths)?;
        Ok(visit_touching(&mut self.tight, mesh, &self.paths, &|_| {
            ControlFlow::Break(())
        })?
        .is_break())
    }

    /// The pairs of cells that cross or touch, exactly and without regard to thickness, sorted.
    ///
    /// Faces are tested against edges and particles, and rods (which all 2D edges are) and
    /// particles against each other. Left out are cells that share a vertex, pairs of two obstacle
    /// cells, and those that the filter hides.
    ///
    /// # Errors
    /// Fails on bad positions.
    pub fn intersections(
        &mut self,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
    ) -> Result<Vec<Pair>, DetectError> {
        trace(mesh, positions, None, &mut self.paths)?;
        let found = Mutex::new(Vec::new());
        let _never_breaks = visit_touching(&mut self.tight, mesh, &self.paths, &|pair| {
            found
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(pair);
            ControlFlow::Continue(())
        })?;
        let mut found = found.into_inner().unwrap_or_else(PoisonError::into_inner);
        found.sort_unstable();
        Ok(found)
    }
}

/// The first half of a search.
///
/// # Errors
/// As [`Detector::find`].
pub fn build_trees<const D: usize>(
    detector: &mut Detector<D>,
    mesh: &CollisionMesh<D>,
    start: &[[f64; D]],
    end: Option<&[[f64; D]]>,
    search: Search,
) -> Result<(), DetectError> {
    check_distance("range", search.range())?;
    check_motion(mesh, start, end)?;
    let end = end.unwrap_or(start);
    detector.ranged.grow(
        mesh,
        |vertex| Path::new(start[vertex], end[vertex]),
        search.range(),
        &mut Pairing::for_contact(mesh),
    )
}

/// The second half of a search, after [`build_trees`] with the same mesh and search.
pub fn collect_pairs<const D: usize>(
    detector: &mut Detector<D>,
    mesh: &CollisionMesh<D>,
    search: Search,
    candidates: &mut Candidates,
) {
    candidates.restart(mesh, search);
    for pairing in Pairing::for_contact(mesh) {
        detector
            .ranged
            .collect(mesh, pairing, search, candidates.list_mut(pairing.kind));
    }
}

fn visit_touching(
    forest: &mut Forest,
    mesh: &MeshCells,
    paths: &[Path],
    visit: &(dyn Fn(Pair) -> ControlFlow<()> + Sync),
) -> Result<ControlFlow<()>, DetectError> {
    forest.grow(
        mesh,
        |vertex| paths[vertex],
        0.0,
        &mut Pairing::for_intersection(mesh),
    )?;
    Ok(Pairing::for_intersection(mesh).try_for_each(|pairing| {
        let examine = |cells| {
            let pair = Pair::new(pairing.kind, cells);
            if touch::cells_touch(pair.vertices(mesh), paths)
                && pair.is_wanted(mesh, Search::default())
            {
                visit(pair)?;
            }
            ControlFlow::Continue(())
        };
        forest.visit(pairing, &|batch| match pairing.kind {
            PairKind::FaceEdge => apart::visit_doubtful(mesh, paths, batch, &examine),
            _ => batch.iter().copied().try_for_each(examine),
        })
    }))
}
