//! Everything that a build decides: which samples exist, and their terms.

mod crossings;
pub(crate) mod extrema;
mod neighbours;
mod sampler;
pub(crate) mod weights;

use std::ops::Range;

use contact_detect::Candidates;
use contact_math::lists::Lists;
use contact_mesh::MeshCells;
use contact_model::ContactError;
use contact_model::sums::Chunks;
use contact_model::validation::{check_candidates, require};
use extrema::Surface;
use glam::DVec3;
use neighbours::{Neighbours, Reach};
use sampler::{Found, Sampler};
use weights::CellWeights;

use crate::{Cell, Parameters, Site, Term};

/// Hosts sampled in one task.
const CHUNK: usize = 512;

#[derive(Clone, Debug)]
pub(crate) struct Sample {
    pub(crate) site: Site,
    terms: Range<u32>,
}

impl Sample {
    /// Where its terms are in [`SampleSet::terms`].
    #[cfg_attr(optimized, inline(always))]
    pub(crate) fn terms(&self) -> Range<usize> {
        self.terms.start as usize..self.terms.end as usize
    }
}

/// Which terms of edge-edge samples to keep.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keep {
    All,
    /// Those that have energy under the parameters of the build.
    Contributing,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct SampleSet {
    /// In the order of their hosts.
    pub(crate) samples: Vec<Sample>,
    pub(crate) terms: Vec<Term>,
    /// The elements that have samples, and the samples of each.
    pub(crate) elements: Vec<Cell>,
    pub(crate) members: Lists,
    /// How many pairs of a sample and an element were looked at.
    pub(crate) examined: usize,
    pub(crate) mesh_id: Option<u64>,
    weights: CellWeights,
    neighbours: Neighbours,
    found: Chunks<Found>,
    /// For each cell its place in `elements`, which is stale unless that place names it.
    element_places: Vec<u32>,
    memberships: Vec<(u32, u32)>,
}

impl SampleSet {
    pub(crate) fn clear(&mut self) {
        self.samples.clear();
        self.terms.clear();
        self.elements.clear();
        self.members.clear();
        (self.examined, self.mesh_id) = (0, None);
    }

    pub(crate) fn build(
        &mut self,
        mesh: &MeshCells,
        positions: &[DVec3],
        candidates: &Candidates,
        parameters: &Parameters,
        keep: Keep,
    ) -> Result<(), ContactError> {
        self.clear();
        let order = parameters.edge_order();
        require(
            mesh.dimension() == 3 || order > 0,
            "edge_order",
            "at least 1 in 2D",
            order as f64,
        )?;
        check_candidates(mesh, candidates, parameters.search(mesh))?;
        let only_near = parameters.near_factor() == 0.0
            || keep == Keep::Contributing && parameters.splits(mesh);
        let crossing_reach = if only_near {
            parameters.crossing_range()
        } else {
            parameters.range()
        };
        let has_rule = !parameters.face_rule().is_empty();
        let reach = Reach {
            vertices: parameters.range(),
            edges: if has_rule || !mesh.rods().is_empty() {
                parameters.range()
            } else {
                crossing_reach
            },
            from_faces: has_rule || !mesh.particles().is_empty(),
        };
        self.weights.update(mesh);
        let surface = Surface { mesh, positions };
        self.neighbours
            .update(surface, parameters, candidates, reach);
        let sampler = Sampler {
            surface,
            weights: &self.weights,
            neighbours: &self.neighbours,
            parameters,
            crossing_reach,
        };
        let hosts = Cell::count(mesh) - if has_rule { 0 } else { mesh.faces().len() };
        let parts = self.found.run(hosts, CHUNK, |slots, found| {
            found.clear();
            slots.for_each(|slot| sampler.sample(Cell::in_slot(mesh, slot as u32), found));
        });
        for found in parts {
            let offset = self.terms.len() as u32;
            self.samples
                .extend(found.samples.iter().map(|Sample { site, terms }| Sample {
                    site: *site,
                    terms: terms.start + offset..terms.end + offset,
                }));
            self.terms.extend_from_slice(&found.terms);
            self.examined += found.examined;
        }
        self.group_by_element(mesh, parameters);
        self.mesh_id = Some(mesh.id());
        Ok(())
    }

    fn group_by_element(&mut self, mesh: &MeshCells, parameters: &Parameters) {
        self.element_places.resize(Cell::count(mesh), 0);
        self.memberships.clear();
        for (sample, index) in self.samples.iter().zip(0..) {
            sample.site.for_each_element(mesh, parameters, |element| {
                let place = &mut self.element_places[element.slot(mesh) as usize];
                if self.elements.get(*place as usize) != Some(&element) {
                    *place = self.elements.len() as u32;
                    self.elements.push(element);
                }
                self.memberships.push((*place, index));
            });
        }
        self.members
            .regroup(self.elements.len(), self.memberships.iter().copied());
    }
}
