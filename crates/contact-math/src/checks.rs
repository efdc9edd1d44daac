//! Argument checks that also hold in release builds.

use crate::ArrayError;

/// Fails unless `actual == expected`.
pub fn check_length(name: &'static str, actual: usize, expected: usize) -> Result<(), ArrayError> {
    if actual == expected {
        return Ok(());
    }
    Err(ArrayError::WrongLength {
        name,
        expected,
        actual,
    })
}

/// Fails unless `index < count`.
pub fn check_index(name: &'static str, index: u32, count: usize) -> Result<(), ArrayError> {
    let index = index as usize;
    if index < count {
        return Ok(());
    }
    Err(ArrayError::OutOfRange { name, index, count })
}

/// Fails unless there are `expected` points, all finite.
pub fn check_points<const D: usize>(
    name: &'static str,
    points: &[[f64; D]],
    expected: usize,
) -> Result<(), ArrayError> {
    check_length(name, points.len(), expected)?;
    match first_non_finite(points.as_flattened()) {
        None => Ok(()),
        Some(entry) => Err(ArrayError::NotFinite {
            name,
            index: entry / D,
        }),
    }
}

/// The index of the first NaN or infinity.
pub fn first_non_finite(values: &[f64]) -> Option<usize> {
    // No early exit in the common pass, so that it vectorises.
    if values.iter().fold(true, |all, x| all & x.is_finite()) {
        return None;
    }
    values.iter().position(|x| !x.is_finite())
}
