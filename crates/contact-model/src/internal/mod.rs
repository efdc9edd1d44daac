//! What the contact models of Tangency's own crates share. Nothing here is covered by the
//! compatibility promise.

mod barriers;
mod chunks;
mod gradient;
pub mod near;
mod netting;
pub mod spacing;

pub use barriers::evaluate_barrier;
pub use chunks::Chunks;
use contact_detect::{Candidates, Search};
use contact_mesh::MeshCells;
pub use gradient::{Gradient, Pulls};
pub use netting::{Netting, push_load};

use crate::ContactError;

/// The value, if `holds`; else an error that states the rule.
pub fn require(
    holds: bool,
    name: &'static str,
    rule: &'static str,
    value: f64,
) -> Result<f64, ContactError> {
    if holds {
        Ok(value)
    } else {
        Err(ContactError::Parameter { name, rule, value })
    }
}

/// The value, if it is finite and positive.
pub fn positive(name: &'static str, value: f64) -> Result<f64, ContactError> {
    require(
        value.is_finite() && value > 0.0,
        name,
        "finite and positive",
        value,
    )
}

/// The value, if it is finite and not negative.
pub fn not_negative(name: &'static str, value: f64) -> Result<f64, ContactError> {
    require(
        value.is_finite() && value >= 0.0,
        name,
        "finite and not negative",
        value,
    )
}

/// Fails unless the candidates are for this mesh and cover the search.
pub fn check_candidates(
    mesh: &MeshCells,
    candidates: &Candidates,
    needed: Search,
) -> Result<(), ContactError> {
    candidates.check_mesh(mesh)?;
    let given = candidates.search();
    if given.covers(&needed) {
        Ok(())
    } else {
        Err(ContactError::IncompleteCandidates { needed, given })
    }
}

/// Fails unless contacts were found on this mesh and none of them touches.
pub fn check_differentiable(
    mesh: &MeshCells,
    found_on: Option<u64>,
    touching: Option<u32>,
) -> Result<(), ContactError> {
    if found_on != Some(mesh.id()) {
        return Err(ContactError::OtherMesh);
    }
    touching.map_or(Ok(()), |vertex| Err(ContactError::Touching { vertex }))
}

/// The error for a parameter that has changed since contacts were found.
pub fn other_parameter(name: &'static str) -> ContactError {
    ContactError::OtherParameter { name }
}

/// How wide a rod or particle at this vertex is to the things it meets.
pub fn contact_width(mesh: &MeshCells, vertex: u32, range: f64) -> f64 {
    2.0 * mesh.half_thicknesses()[mesh.bodies()[vertex as usize] as usize] + range
}

/// The area (in 2D, the length) that a vertex stands for, also on rods and particles.
pub fn contact_area(mesh: &MeshCells, vertex: u32, range: f64) -> f64 {
    let spanned = usize::from(!mesh.edges_at_vertex(vertex).is_empty())
        + usize::from(!mesh.faces_at_vertex(vertex).is_empty());
    mesh.vertex_measures()[vertex as usize]
        * contact_width(mesh, vertex, range).powi((mesh.dimension() - 1 - spanned) as i32)
}

/// Whether two cells have a vertex in common.
#[inline(always)]
pub fn share_a_vertex(first: &[u32], second: &[u32]) -> bool {
    first.iter().any(|vertex| second.contains(vertex))
}

/// Sorts a list of vertices and removes repeats.
#[inline]
pub fn sort_distinct(vertices: &mut Vec<u32>) {
    vertices.sort_unstable();
    vertices.dedup();
}
