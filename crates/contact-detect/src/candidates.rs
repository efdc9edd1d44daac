//! Stored pairs of nearby cells.

use std::cell::Cell;

use contact_math::checks::{check_index, check_points};
use contact_math::space::lift;
use contact_mesh::{CollisionMesh, MeshCells};
use rayon::prelude::*;

use crate::ccd::Earliest;
use crate::distance::distance_squared;
use crate::error::check_distance;
use crate::groups::Pairing;
use crate::path::{Path, trace};
use crate::{ClosestPair, DetectError, Pair, PairKind, SafeStep, Search};

/// In the order of their discriminants, which index the lists.
pub(crate) const KINDS: [PairKind; 4] = [
    PairKind::FaceVertex,
    PairKind::EdgeEdge,
    PairKind::EdgeVertex,
    PairKind::VertexVertex,
];

/// Pairs worth a task of their own.
pub(crate) const GRAIN: usize = 4096;

/// The pairs of cells that a [`Search`] wants, and perhaps some further apart.
///
/// In 3D these are face-vertex and edge-edge pairs, rods with particles (edge-vertex) and
/// particles with particles (vertex-vertex). In 2D they are edge-vertex pairs and particles with
/// particles. Each pair occurs once, and its cells share no vertex. Two cells of one kind are
/// in rising order. Keep the set between searches to reuse its memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Candidates {
    lists: [Vec<[u32; 2]>; KINDS.len()],
    search: Search,
    mesh_sizes: [usize; 3],
}

impl Candidates {
    /// Takes the pairs from a broad phase of your own, which must hold all that `search` wants.
    ///
    /// Give a list, even an empty one, for each kind of pair that the mesh can have. Repeats are
    /// dropped, as are pairs that share a vertex, that `search` does not want, or that are not of
    /// the kinds above.
    ///
    /// # Errors
    /// Fails if a kind is missing, an index is out of range, or the range is negative or not finite.
    pub fn from_lists(
        mesh: &MeshCells,
        search: Search,
        lists: &[(PairKind, &[[u32; 2]])],
    ) -> Result<Self, DetectError> {
        check_distance("range", search.range())?;
        let mut candidates = Self::default();
        candidates.restart(mesh, search);
        for Pairing { kind, groups } in Pairing::for_contact(mesh) {
            let mut given = lists.iter().filter(|list| list.0 == kind).peekable();
            given.peek().ok_or(DetectError::MissingKind { kind })?;
            let kept = candidates.list_mut(kind);
            for &cells in given.flat_map(|list| list.1) {
                (0..2).try_for_each(|i| {
                    check_index(
                        "a list of candidates",
                        cells[i],
                        groups[i].index_limit(mesh),
                    )
                })?;
                let pair = Pair::new(kind, cells);
                let [first, second] = pair.vertices(mesh);
                let is_standard = (0..2).all(|i| groups[i].contains(mesh, cells[i]));
                if is_standard
                    && first.iter().all(|v| !second.contains(v))
                    && pair.is_wanted(mesh, search)
                {
                    kept.push(pair.cells);
                }
            }
            kept.par_sort_unstable();
            kept.dedup();
        }
        Ok(candidates)
    }

    /// Pairs of a face and a vertex.
    pub fn face_vertex(&self) -> &[[u32; 2]] {
        &self.lists[PairKind::FaceVertex as usize]
    }

    /// Pairs of two edges.
    pub fn edge_edge(&self) -> &[[u32; 2]] {
        &self.lists[PairKind::EdgeEdge as usize]
    }

    /// Pairs of an edge and a vertex.
    pub fn edge_vertex(&self) -> &[[u32; 2]] {
        &self.lists[PairKind::EdgeVertex as usize]
    }

    /// Pairs of two vertices.
    pub fn vertex_vertex(&self) -> &[[u32; 2]] {
        &self.lists[PairKind::VertexVertex as usize]
    }

    /// Every pair, a kind at a time.
    pub fn iter(&self) -> impl Iterator<Item = Pair> + Clone {
        let lists = KINDS.into_iter().zip(&self.lists);
        lists.flat_map(|(kind, list)| list.iter().map(move |&cells| Pair { kind, cells }))
    }

    /// Keeps only the pairs that `keep` accepts, as if the mesh's filter hid the others.
    pub fn retain(&mut self, keep: impl Fn(Pair) -> bool) {
        for (kind, list) in KINDS.into_iter().zip(&mut self.lists) {
            list.retain(|&cells| keep(Pair { kind, cells }));
        }
    }

    /// The number of pairs of all kinds.
    pub fn len(&self) -> usize {
        self.lists.iter().map(Vec::len).sum()
    }

    /// Whether there is no pair.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What the set was made to hold.
    pub fn search(&self) -> Search {
        self.search
    }

    /// Checks that the set was made for a mesh of this size, so that its indices are in range.
    ///
    /// # Errors
    /// Fails if it was not.
    pub fn check_mesh(&self, mesh: &MeshCells) -> Result<(), DetectError> {
        match sizes(mesh) {
            given if given == self.mesh_sizes => Ok(()),
            given => Err(DetectError::WrongMesh {
                made_for: self.mesh_sizes,
                given,
            }),
        }
    }

    /// How much of the motion from `start` to `end` keeps these pairs beyond their separation.
    ///
    /// That is safe for the whole mesh if the set was swept over this motion or a longer one along
    /// the same lines. Pairs of two obstacle cells, and those that the filter hides, never count.
    ///
    /// # Errors
    /// Fails if a pair has no gap at the start, if the set is for another mesh, or unless there is
    /// one finite position per vertex.
    pub fn safe_step<const D: usize>(
        &self,
        mesh: &CollisionMesh<D>,
        start: &[[f64; D]],
        end: &[[f64; D]],
    ) -> Result<SafeStep, DetectError> {
        thread_local!(static PATHS: Cell<Vec<Path>> = const { Cell::new(Vec::new()) });
        self.check_mesh(mesh)?;
        let mut paths = PATHS.take();
        let step =
            trace(mesh, start, Some(end), &mut paths).and_then(|()| self.step_along(mesh, &paths));
        PATHS.set(paths);
        step
    }

    /// The nearest pair of the set, if it has any.
    ///
    /// It is the nearest of the whole mesh if it is within the range that was searched.
    ///
    /// # Errors
    /// Fails if the set is for another mesh, or unless there is one finite position per vertex.
    pub fn closest_pair<const D: usize>(
        &self,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
    ) -> Result<Option<ClosestPair>, DetectError> {
        self.check_mesh(mesh)?;
        check_points("positions", positions, mesh.vertex_count())?;
        let order = |a: &ClosestPair, b: &ClosestPair| {
            a.distance_squared
                .total_cmp(&b.distance_squared)
                .then_with(|| a.pair.cmp(&b.pair))
        };
        let nearest_of_kind = |(kind, list): (PairKind, &Vec<[u32; 2]>)| {
            let measured = list.par_iter().with_min_len(GRAIN).map(|&cells| {
                let pair = Pair { kind, cells };
                let distance_squared =
                    distance_squared(mesh, pair, |v| lift(positions[v as usize]));
                ClosestPair {
                    distance_squared,
                    pair,
                }
            });
            measured.min_by(order)
        };
        Ok(KINDS
            .into_iter()
            .zip(&self.lists)
            .filter_map(nearest_of_kind)
            .min_by(order))
    }

    fn step_along(&self, mesh: &MeshCells, paths: &[Path]) -> Result<SafeStep, DetectError> {
        let earliest = Earliest::new(mesh, paths);
        for (kind, list) in KINDS.into_iter().zip(&self.lists) {
            list.par_chunks(GRAIN)
                .for_each(|pairs| earliest.add(kind, pairs));
        }
        earliest.finish()
    }

    /// Empties the set, to be filled for this mesh and search.
    pub(crate) fn restart(&mut self, mesh: &MeshCells, search: Search) {
        self.lists.iter_mut().for_each(Vec::clear);
        (self.search, self.mesh_sizes) = (search, sizes(mesh));
    }

    pub(crate) fn list(&self, kind: PairKind) -> &[[u32; 2]] {
        &self.lists[kind as usize]
    }

    pub(crate) fn list_mut(&mut self, kind: PairKind) -> &mut Vec<[u32; 2]> {
        &mut self.lists[kind as usize]
    }
}

fn sizes(mesh: &MeshCells) -> [usize; 3] {
    [mesh.vertex_count(), mesh.edges().len(), mesh.faces().len()]
}
