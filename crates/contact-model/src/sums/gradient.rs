use std::ops::Range;

use contact_math::checks::check_length;
use contact_math::space::accumulate;
use contact_mesh::MeshCells;
use glam::DVec3;

use super::Chunks;
use crate::validation::not_negative;
use crate::{BodyForces, ContactError};

/// Contacts differentiated in one task.
const CHUNK: usize = 512;

/// Parts of a gradient, each as `(host, vertex, part)`. The host is a vertex of the body whose
/// contact this is, and all parts of one contact sum to zero force and torque.
#[derive(Clone, Debug, Default)]
pub struct Pulls(Vec<(u32, u32, DVec3)>);

impl Pulls {
    /// Adds `(vertex, part)` pairs.
    #[inline]
    pub fn extend(&mut self, host: u32, parts: impl IntoIterator<Item = (u32, DVec3)>) {
        self.0
            .extend(parts.into_iter().map(|(vertex, part)| (host, vertex, part)));
    }
}

/// A gradient at unit stiffness, computed in parallel and summed in a fixed order. `T` is scratch space.
#[derive(Clone, Debug, Default)]
pub struct Gradient<T = ()>(Chunks<(Pulls, T)>);

impl Gradient {
    /// Replaces the gradient by what `differentiate` gives for each of `count` contacts.
    pub fn compute(
        &mut self,
        count: usize,
        differentiate: impl Fn(usize, &mut Pulls) + Sync,
    ) -> &Self {
        self.compute_many(count, |span, pulls, ()| {
            span.for_each(|index| differentiate(index, pulls))
        });
        self
    }
}

impl<T: Default + Send> Gradient<T> {
    /// Like [`Gradient::compute`], for a model that works on a run of contacts at once.
    pub fn compute_many(
        &mut self,
        count: usize,
        differentiate: impl Fn(Range<usize>, &mut Pulls, &mut T) + Sync,
    ) {
        self.0.run(count, CHUNK, |span, (pulls, scratch)| {
            pulls.0.clear();
            differentiate(span, pulls, scratch);
        });
    }

    fn parts(&self) -> impl Iterator<Item = (u32, u32, DVec3)> + '_ {
        self.0
            .results()
            .iter()
            .flat_map(|(pulls, _)| pulls.0.iter().copied())
    }

    /// `gradient += stiffness × self`.
    pub fn add_to<const D: usize>(
        &self,
        mesh: &MeshCells,
        stiffness: f64,
        gradient: &mut [[f64; D]],
    ) -> Result<(), ContactError> {
        check_length("gradient", gradient.len(), mesh.vertex_count())?;
        not_negative("stiffness", stiffness)?;
        self.parts().for_each(|(_, vertex, part)| {
            accumulate(&mut gradient[vertex as usize], part * stiffness)
        });
        Ok(())
    }

    /// Counts each force on a vertex as coming from the host's body, which takes the reaction.
    pub fn add_body_forces(
        &self,
        mesh: &MeshCells,
        positions: &[DVec3],
        stiffness: f64,
        forces: &mut BodyForces,
    ) -> Result<(), ContactError> {
        not_negative("stiffness", stiffness)?;
        for (host, vertex, part) in self.parts() {
            let [host, body] = [host, vertex].map(|vertex| mesh.bodies()[vertex as usize]);
            let point = positions[vertex as usize].to_array();
            forces.add(body, Some(host), point, (part * -stiffness).to_array());
            forces.add(host, Some(body), point, (part * stiffness).to_array());
        }
        Ok(())
    }
}
