//! The least safe step over batches of pairs that arrive from many threads.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use contact_math::lanes::LANES;
use contact_mesh::MeshCells;
use fearless_simd::{Level, dispatch, prelude::*};

use super::{
    Corners, EDGE_EDGE, EDGE_VERTEX, FACE_VERTEX, VERTEX_VERTEX, advance, lane_vertices, screen,
};
use crate::distance::distance_squared;
use crate::path::Path;
use crate::{DetectError, Pair, PairKind, SafeStep, Search};

/// Each pair's step is a function of that pair alone, and the best so far only spares work on pairs
/// that cannot win. So the result does not depend on the order of arrival.
pub(crate) struct Earliest<'a> {
    mesh: &'a MeshCells,
    paths: &'a [Path],
    level: Level,
    has_thickness: bool,
    /// The bits of the best step, which order as the numbers do.
    step: AtomicU64,
    limit: Mutex<Option<(u64, Pair)>>,
}

impl<'a> Earliest<'a> {
    pub(crate) fn new(mesh: &'a MeshCells, paths: &'a [Path]) -> Self {
        Self {
            mesh,
            paths,
            level: Level::new(),
            has_thickness: mesh.half_thicknesses().iter().any(|&half| half > 0.0),
            step: AtomicU64::new(1f64.to_bits()),
            limit: Mutex::new(None),
        }
    }

    /// The best step so far.
    #[inline]
    pub(crate) fn step(&self) -> f64 {
        f64::from_bits(self.step.load(Relaxed))
    }

    /// Takes in pairs. Those of two obstacle cells, and those that the filter hides, do not count.
    pub(crate) fn add(&self, kind: PairKind, pairs: &[[u32; 2]]) {
        let level = self.level;
        match kind {
            PairKind::FaceVertex => {
                dispatch!(level, simd => self.screen::<_, 3, 4, 3>(simd, kind, FACE_VERTEX, pairs))
            }
            PairKind::EdgeEdge => {
                dispatch!(level, simd => self.screen::<_, 2, 4, 4>(simd, kind, EDGE_EDGE, pairs))
            }
            PairKind::EdgeVertex => {
                dispatch!(level, simd => self.screen::<_, 2, 3, 2>(simd, kind, EDGE_VERTEX, pairs))
            }
            PairKind::VertexVertex => {
                dispatch!(level, simd => self.screen::<_, 1, 2, 1>(simd, kind, VERTEX_VERTEX, pairs))
            }
            PairKind::FaceEdge => unreachable!("no contact pairing is of this kind"),
        }
    }

    pub(crate) fn finish(self) -> Result<SafeStep, DetectError> {
        let step = self.step();
        match self
            .limit
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
        {
            Some((0, pair)) => {
                let [first, second] = pair.vertices(self.mesh);
                let position = |vertex: u32| self.paths[vertex as usize].start();
                Err(DetectError::TooClose {
                    pair,
                    distance: distance_squared(self.mesh, pair, position).sqrt(),
                    separation: self.mesh.vertex_separation(first[0], second[0]),
                })
            }
            limit => Ok(SafeStep {
                step,
                limit: limit.map(|(_, pair)| pair),
            }),
        }
    }

    /// For pairs of `N` vertices, `FIRST` of them in the first cell.
    #[inline(always)]
    fn screen<S: Simd, const FIRST: usize, const N: usize, const K: usize>(
        &self,
        simd: S,
        kind: PairKind,
        corners: Corners<K>,
        pairs: &[[u32; 2]],
    ) {
        for batch in pairs.chunks(LANES) {
            let vertices = lane_vertices::<FIRST, N>(self.mesh, batch);
            let mut separations = [0.0; LANES];
            if self.has_thickness {
                for (separation, vertices) in separations.iter_mut().zip(&vertices) {
                    *separation = self.mesh.vertex_separation(vertices[0], vertices[FIRST]);
                }
            }
            let times = screen::safe_times(
                simd,
                self.paths,
                &vertices,
                corners,
                separations,
                self.step(),
            );
            let doubtful = times.simd_le(self.step()) & times.simd_lt(1.0);
            if doubtful.any_true() {
                for (lane, &cells) in batch
                    .iter()
                    .enumerate()
                    .filter(|&(lane, _)| doubtful.test(lane))
                {
                    let ends = corners.map(|ends| ends.map(|v| vertices[lane][v]));
                    self.examine(Pair::new(kind, cells), ends, separations[lane], times[lane]);
                }
            }
        }
    }

    /// Both the screen's time and the full advancement's are safe, so the later one is.
    #[inline(never)]
    fn examine<const K: usize>(
        &self,
        pair: Pair,
        ends: [[u32; 2]; K],
        separation: f64,
        screened: f64,
    ) {
        if !pair.is_wanted(self.mesh, Search::default()) {
            return;
        }
        let paths = ends.map(|ends| ends.map(|vertex| self.paths[vertex as usize]));
        let step = advance::safe_step(paths, separation, self.step());
        let step = if screened > step { screened } else { step };
        if step < 1.0 && step <= self.step() {
            self.step.fetch_min(step.to_bits(), Relaxed);
            let mut limit = self.limit.lock().unwrap_or_else(PoisonError::into_inner);
            let found = (step.to_bits(), pair);
            *limit = Some(limit.map_or(found, |best| best.min(found)));
        }
    }
}
