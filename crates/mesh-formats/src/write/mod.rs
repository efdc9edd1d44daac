pub(crate) mod glb;
pub(crate) mod obj;
pub(crate) mod vtu;

use std::io;

pub(crate) fn invalid(cause: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, cause)
}

fn check_indices(indices: &[u32], vertices: usize) -> io::Result<()> {
    match indices.iter().find(|&&index| index as usize >= vertices) {
        Some(index) => Err(invalid(format!(
            "vertex {index} is not among the {vertices} given"
        ))),
        None => Ok(()),
    }
}

pub(crate) fn check_pose(positions: usize, vertices: usize) -> io::Result<()> {
    if positions == vertices {
        return Ok(());
    }
    Err(invalid(format!(
        "a pose has {positions} positions, but the mesh has {vertices} vertices"
    )))
}
