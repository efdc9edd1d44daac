//! Checks of a contact model's parameters and inputs.

use contact_detect::{Candidates, Search};
use contact_mesh::MeshCells;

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
