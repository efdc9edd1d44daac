//! A built set of samples and terms, and what can be asked of it.

use contact_detect::{Candidates, Detector};
use contact_math::checks::check_points;
use contact_math::space::{lift_all, lower};
use contact_mesh::CollisionMesh;
use contact_model::ContactError;
use contact_model::validation::other_parameter;

use crate::find::{Keep, SampleSet};
use crate::{Parameters, Site, Term, proximity};

/// A point on the mesh at which the potential is evaluated.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sample<'a> {
    /// Where it lies.
    pub site: Site,
    /// Its terms. Only an edge-edge sample is kept when it has none.
    pub terms: &'a [Term],
}

/// The samples of a mesh and their terms, at some positions.
///
/// Build afresh whenever the positions change, also within a line search: terms that cancel at one
/// position need not at the next. The positions must be free of intersections.
#[derive(Clone, Debug, Default)]
pub struct Collisions<const D: usize = 3> {
    set: SampleSet,
    /// Those of the last build.
    parameters: Option<Parameters>,
    candidates: Candidates,
    detector: Detector<D>,
}

impl<const D: usize> Collisions<D> {
    /// An empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces the set, reusing its memory.
    ///
    /// # Errors
    /// Fails, leaving the set empty, unless there is one finite position per vertex, or in 2D if the edge
    /// order is zero.
    pub fn build(
        &mut self,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
        parameters: &Parameters,
    ) -> Result<(), ContactError> {
        self.clear();
        check_points("positions", positions, mesh.vertex_count())?;
        // The minimum distance counts two obstacles too.
        self.detector.find(
            mesh,
            positions,
            parameters.search(mesh).with_obstacle_pairs(true),
            &mut self.candidates,
        )?;
        self.sample(mesh, positions, parameters)
    }

    /// Like [`Self::build`], from candidates that cover [`Parameters::search`] at these positions.
    ///
    /// # Errors
    /// Also fails, with [`ContactError::IncompleteCandidates`], if they were found by a lesser search.
    pub fn build_from_candidates(
        &mut self,
        candidates: &Candidates,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
        parameters: &Parameters,
    ) -> Result<(), ContactError> {
        self.clear();
        check_points("positions", positions, mesh.vertex_count())?;
        self.candidates.clone_from(candidates);
        self.sample(mesh, positions, parameters)
    }

    fn sample(
        &mut self,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
        parameters: &Parameters,
    ) -> Result<(), ContactError> {
        self.set.build(
            mesh,
            lift_all(positions, &mut Vec::new()),
            &self.candidates,
            parameters,
            Keep::All,
        )?;
        self.parameters = Some(parameters.clone());
        Ok(())
    }

    /// Empties the set, which then suits any mesh and parameters.
    pub fn clear(&mut self) {
        self.set.clear();
        self.parameters = None;
    }

    /// The number of terms over all samples.
    pub fn term_count(&self) -> usize {
        self.set.terms.len()
    }

    /// Whether there is neither a term nor an edge-edge sample.
    pub fn is_empty(&self) -> bool {
        self.set.samples.is_empty()
    }

    /// The number of edge-edge samples: two for each pair of edges that cross.
    pub fn crossing_count(&self) -> usize {
        self.samples()
            .filter(|sample| sample.site.other_edge().is_some())
            .count()
    }

    /// The candidates of the last build, unless the set has been cleared since.
    pub fn candidates(&self) -> Option<&Candidates> {
        self.parameters.as_ref().map(|_| &self.candidates)
    }

    /// The number of those candidates.
    pub fn candidate_count(&self) -> usize {
        self.candidates().map_or(0, Candidates::len)
    }

    /// How many pairs of a sample and a face, rod or particle the build examined: a measure of its work.
    pub fn examined_count(&self) -> usize {
        self.set.examined
    }

    /// The samples, in the order of their hosts.
    pub fn samples(&self) -> impl ExactSizeIterator<Item = Sample<'_>> + Clone {
        self.set.samples.iter().map(|sample| Sample {
            site: sample.site,
            terms: &self.set.terms[sample.terms()],
        })
    }

    /// Where each of [`Self::samples`] lies.
    ///
    /// # Errors
    /// Fails on another mesh than that of the build, or unless there is one finite position per vertex.
    pub fn sample_points(
        &self,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
    ) -> Result<Vec<[f64; D]>, ContactError> {
        let (set, mut buffer) = (self.set_on(mesh, positions)?, Vec::new());
        let positions = lift_all(positions, &mut buffer);
        let points = self.parameters.iter().flat_map(|parameters| {
            set.samples
                .iter()
                .map(|sample| lower(sample.site.anchor(mesh, positions, parameters).point))
        });
        Ok(points.collect())
    }

    /// The least **squared** distance, in m², between two cells that share no vertex and pass the filter;
    /// infinite if no two are near. It ignores thickness, and counts neighbours such as the two ends of a 3D
    /// edge. Values beyond the squared range depend on the candidates.
    ///
    /// # Errors
    /// As [`Self::sample_points`].
    pub fn minimum_distance_squared(
        &self,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
    ) -> Result<f64, ContactError> {
        self.set_on(mesh, positions)?;
        Ok(self
            .parameters
            .as_ref()
            .map_or(f64::INFINITY, |parameters| {
                proximity::least_distance_squared(
                    mesh,
                    lift_all(positions, &mut Vec::new()),
                    &self.candidates,
                    parameters.range(),
                )
            }))
    }

    /// Checks that the parameters have the quadrature that the set was built with: the edge order in 2D,
    /// and the face rule in 3D.
    ///
    /// # Errors
    /// Fails with [`ContactError::OtherParameter`] if they do not.
    pub fn check_quadrature(&self, parameters: &Parameters) -> Result<(), ContactError> {
        match &self.parameters {
            Some(built) if D == 2 && built.edge_order() != parameters.edge_order() => {
                Err(other_parameter("edge order"))
            }
            Some(built) if D == 3 && built.face_rule() != parameters.face_rule() => {
                Err(other_parameter("face rule"))
            }
            _ => Ok(()),
        }
    }

    /// The samples, if they can be evaluated on this mesh at these positions.
    pub(crate) fn set_on(
        &self,
        mesh: &CollisionMesh<D>,
        positions: &[[f64; D]],
    ) -> Result<&SampleSet, ContactError> {
        check_points("positions", positions, mesh.vertex_count())?;
        if self.set.mesh_id.is_some_and(|id| id != mesh.id()) {
            return Err(ContactError::OtherMesh);
        }
        Ok(&self.set)
    }
}
