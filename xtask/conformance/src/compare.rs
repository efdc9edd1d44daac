//! Reading golden files and comparing numbers. A NaN never compares equal.

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(path)?)?);
    read().with_context(|| path.display().to_string())
}

/// The files with an extension in a folder and below it, sorted.
pub(crate) fn files_under(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(files_under(&path, extension)?);
        } else if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

pub(crate) fn equal<T: PartialEq + Debug>(what: &str, got: T, expected: T) -> Result<()> {
    ensure!(got == expected, "{what} is {got:?}, expected {expected:?}");
    Ok(())
}

/// Each entry is within `tolerance` of the expected one, or is the same infinity.
pub(crate) fn within(what: &str, got: &[f64], expected: &[f64], tolerance: f64) -> Result<()> {
    equal(&format!("the length of {what}"), got.len(), expected.len())?;
    for (index, (got, expected)) in got.iter().zip(expected).enumerate() {
        let close = got == expected || (got - expected).abs() <= tolerance;
        ensure!(
            close,
            "{what}[{index}] is {got:e}, expected {expected:e} within {tolerance:.1e}"
        );
    }
    Ok(())
}

/// [`within`] a share of the largest finite expected entry.
pub(crate) fn close(what: &str, got: &[f64], expected: &[f64], relative: f64) -> Result<()> {
    let largest = expected
        .iter()
        .filter(|entry| entry.is_finite())
        .fold(0.0, |largest, entry| entry.abs().max(largest));
    within(what, got, expected, relative * largest)
}
