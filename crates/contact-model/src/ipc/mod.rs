mod mollifier;
mod narrow;
mod term;

use std::sync::Arc;

use barrier_core::{Barrier, ClampedLog, Derivatives};
use contact_detect::{Candidates, PairKind, Search};
use contact_math::assembly::Assembler;
use contact_math::checks::check_points;
use contact_math::space::lift;
use contact_math::{BlockMatrix, Projection};
use contact_mesh::{CollisionMesh, MeshCells};
use glam::DVec3;
use narrow::Narrow;
use rayon::prelude::*;
use term::Term;

use crate::cells::sort_distinct;
use crate::sums::{Chunks, Gradient, Netting, evaluate_barrier, push_load};
use crate::validation::{check_candidates, check_differentiable, not_negative, positive};
use crate::{BodyForces, ContactError, ContactModel, NormalLoads, near};

/// Candidates, or terms, handled in one task.
const CHUNK: usize = 2048;
/// In a flat 3D contact a vertex of each side meets a face, and about this many edges cross.
const PAIRS_PER_VERTEX: f64 = 6.0;

/// How [`Ipc`] weighs its pairs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IpcVariant {
    /// Each pair counts once (Li et al. 2020), so forces grow as the mesh is refined. With the default
    /// barrier the stiffness is in N/m³.
    #[default]
    Plain,
    /// Pairs are weighed by area and repeats are taken away (Li et al. 2023), so the energy converges
    /// under refinement. The stiffness is in Pa. As in ipc-toolkit, the rim vertices of an open
    /// surface count twice.
    Convergent,
}

/// The incremental potential contact barrier, summed over face-vertex and edge-edge pairs (in 2D,
/// edge-vertex pairs) and those of particles. Two obstacles do not interact.
///
/// The barrier is called with **squared** lengths: `b(d² − m², (2m + range) range)` for a pair that is
/// `d` apart and touches at `m`.
#[derive(Clone, Debug)]
pub struct Ipc {
    range: f64,
    variant: IpcVariant,
    barrier: Arc<dyn Barrier>,
    found_on: Option<u64>,
    touching: Option<u32>,
    positions: Vec<DVec3>,
    terms: Vec<Term>,
    chunks: Chunks<Vec<Term>>,
    gradient: Gradient,
    assembler: Assembler,
}

impl Ipc {
    /// The potential with the clamped log barrier, acting within `range` metres.
    ///
    /// # Errors
    /// Fails unless the range is finite and positive.
    pub fn new(range: f64, variant: IpcVariant) -> Result<Self, ContactError> {
        Ok(Self {
            range: positive("range", range)?,
            variant,
            barrier: Arc::new(ClampedLog),
            found_on: None,
            touching: None,
            positions: Vec::new(),
            terms: Vec::new(),
            chunks: Chunks::default(),
            gradient: Gradient::default(),
            assembler: Assembler::default(),
        })
    }

    /// Replaces the barrier.
    #[must_use]
    pub fn with_barrier(self, barrier: Arc<dyn Barrier>) -> Self {
        Self { barrier, ..self }
    }

    /// The number of terms at the last update, pairs with the same closest features counting once.
    pub fn term_count(&self) -> usize {
        self.terms.len()
    }

    fn find_terms(&mut self, mesh: &MeshCells, candidates: &Candidates) {
        let (positions, range, convergent) = (
            &self.positions[..],
            self.range,
            self.variant == IpcVariant::Convergent,
        );
        self.terms.clear();
        for (kind, pairs) in [
            (PairKind::FaceVertex, candidates.face_vertex()),
            (PairKind::EdgeEdge, candidates.edge_edge()),
            (PairKind::EdgeVertex, candidates.edge_vertex()),
            (PairKind::VertexVertex, candidates.vertex_vertex()),
        ] {
            self.chunks
                .append(pairs, CHUNK, &mut self.terms, |pairs, terms| {
                    let mut narrow = Narrow {
                        mesh,
                        positions,
                        range,
                        convergent,
                        terms,
                    };
                    match kind {
                        PairKind::FaceVertex => {
                            near::face_vertex(mesh, positions, range, pairs, &mut |pair| {
                                narrow.face_vertex(pair)
                            })
                        }
                        PairKind::EdgeEdge => {
                            near::edge_edge(mesh, positions, range, pairs, &mut |pair| {
                                narrow.edge_edge(pair)
                            })
                        }
                        PairKind::EdgeVertex => {
                            pairs.iter().for_each(|&pair| narrow.edge_vertex(pair))
                        }
                        _ => pairs.iter().for_each(|&pair| narrow.vertex_vertex(pair)),
                    }
                });
        }
        self.touching = self
            .terms
            .iter()
            .filter(|term| term.distance <= term.thickness)
            .map(Term::host)
            .min();
        narrow::merge(&mut self.terms);
    }

    /// The squared range for pairs that touch at `thickness`, and the factor on their barrier.
    fn scaling(&self, thickness: f64) -> (f64, f64) {
        let range_squared = (2.0 * thickness + self.range) * self.range;
        let physical = self.variant == IpcVariant::Convergent;
        (
            range_squared,
            if physical {
                self.range / self.barrier.units(range_squared)
            } else {
                1.0
            },
        )
    }

    fn evaluate(&self, terms: &mut [Term]) -> Result<(), ContactError> {
        terms
            .chunk_by_mut(|a, b| a.thickness == b.thickness)
            .try_for_each(|terms| {
                let (range_squared, factor) = self.scaling(terms[0].thickness);
                let argument = |term: &Term| {
                    (term.distance - term.thickness) * (term.distance + term.thickness)
                };
                evaluate_barrier(&*self.barrier, range_squared, terms, argument, |term, b| {
                    let (weight, rate) = (factor * term.weight, 2.0 * term.distance);
                    term.energy = Derivatives::new(
                        weight * b.value,
                        weight * rate * b.first,
                        weight * (rate * rate * b.second + 2.0 * b.first),
                    );
                })
            })
    }

    fn update_lifted(
        &mut self,
        mesh: &MeshCells,
        candidates: &Candidates,
    ) -> Result<f64, ContactError> {
        self.found_on = None;
        check_candidates(mesh, candidates, Search::new(self.range))?;
        self.find_terms(mesh, candidates);
        let mut terms = std::mem::take(&mut self.terms);
        let failure = terms
            .par_chunks_mut(CHUNK)
            .find_map_first(|terms| self.evaluate(terms).err());
        self.terms = terms;
        failure.map_or(Ok(()), Err)?;
        self.found_on = Some(mesh.id());
        if self.touching.is_some() {
            return Ok(f64::INFINITY);
        }
        Ok(self.terms.iter().fold(0.0, |sum, term| {
            sum + term.fade(mesh, &self.positions) * term.energy.value
        }))
    }

    fn differentiate(&mut self, mesh: &MeshCells) -> Result<(), ContactError> {
        check_differentiable(mesh, self.found_on, self.touching)?;
        self.gradient.compute(self.terms.len(), |index, pulls| {
            self.terms[index].gradient(mesh, &self.positions, pulls)
        });
        Ok(())
    }

    fn list_stencils(&mut self, mesh: &MeshCells) {
        let mut vertices = Vec::new();
        self.assembler.stencils.clear();
        for term in &self.terms {
            term.list_vertices(mesh, &mut vertices);
            sort_distinct(&mut vertices);
            self.assembler.stencils.push(vertices.drain(..));
        }
    }

    /// Negative terms are netted within each pair of bodies, since merging has lost whose they were.
    fn push_loads(&self, mesh: &MeshCells, stiffness: f64, loads: &mut NormalLoads) {
        let mut netting = Netting::default();
        for (index, term) in self.terms.iter().enumerate() {
            let [a, b] = term
                .features
                .sides()
                .map(|side| u64::from(mesh.bodies()[side[0] as usize]));
            netting.push(
                a.min(b) << 32 | a.max(b),
                index,
                -stiffness * term.fade(mesh, &self.positions) * term.energy.first,
            );
        }
        netting.settle(|index, force| {
            push_load(
                loads,
                &self.terms[index].features.separation(&self.positions),
                force,
            )
        });
    }
}

impl<const D: usize> ContactModel<D> for Ipc {
    fn name(&self) -> &str {
        "ipc"
    }

    fn range(&self) -> f64 {
        self.range
    }

    fn update(
        &mut self,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
        candidates: &Candidates,
    ) -> Result<f64, ContactError> {
        check_points("positions", positions, mesh.vertex_count())?;
        self.positions.clear();
        self.positions.extend(positions.iter().copied().map(lift));
        self.update_lifted(mesh, candidates)
    }

    fn least_gap(&self) -> f64 {
        self.terms.iter().fold(f64::INFINITY, |least, term| {
            least.min(term.distance - term.thickness)
        })
    }

    fn add_gradient(
        &mut self,
        mesh: &CollisionMesh<D>,
        stiffness: f64,
        gradient: &mut [[f64; D]],
    ) -> Result<(), ContactError> {
        self.differentiate(mesh)?;
        self.gradient.add_to(mesh, stiffness, gradient)
    }

    fn hessian(
        &mut self,
        mesh: &CollisionMesh<D>,
        stiffness: f64,
        projection: Projection,
        hessian: &mut BlockMatrix<D>,
    ) -> Result<(), ContactError> {
        check_differentiable(mesh, self.found_on, self.touching)?;
        not_negative("stiffness", stiffness)?;
        self.list_stencils(mesh);
        let (terms, positions) = (&self.terms, &self.positions);
        self.assembler.assemble(
            mesh.vertex_count(),
            projection,
            &|index, local| terms[index].add_hessian(mesh, positions, stiffness, local),
            hessian,
        );
        Ok(())
    }

    fn add_body_forces(
        &mut self,
        mesh: &CollisionMesh<D>,
        stiffness: f64,
        forces: &mut BodyForces,
    ) -> Result<(), ContactError> {
        self.differentiate(mesh)?;
        self.gradient
            .add_body_forces(mesh, &self.positions, stiffness, forces)
    }

    fn add_normal_loads(
        &mut self,
        mesh: &CollisionMesh<D>,
        stiffness: f64,
        loads: &mut NormalLoads,
    ) -> Result<(), ContactError> {
        check_differentiable(mesh, self.found_on, self.touching)?;
        self.push_loads(mesh, not_negative("stiffness", stiffness)?, loads);
        Ok(())
    }

    fn flat_pressure(&self, gap: f64, vertex_area: f64) -> f64 {
        let (range_squared, factor) = self.scaling(0.0);
        // Weight per area: a quarter from the vertices of each side, and a sixth of a
        // vertex's area from each two edges that cross.
        let density = match (self.variant, D) {
            (IpcVariant::Plain, 2) => 2.0 / vertex_area,
            (IpcVariant::Plain, _) => (2.0 + PAIRS_PER_VERTEX) / vertex_area,
            (IpcVariant::Convergent, 2) => 1.0,
            (IpcVariant::Convergent, _) => 0.5 + PAIRS_PER_VERTEX / 6.0,
        };
        -density * factor * 2.0 * gap * self.barrier.first_derivative(gap * gap, range_squared)
    }
}
