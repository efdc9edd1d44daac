//! An output folder: who holds it, and what in it is ours.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::lock::Lock;
use super::names;
use crate::error::{Error, Result};
use crate::files::{make_folder, sync_folder};

/// A folder that no other run writes to while this value lives.
pub(super) struct Folder {
    pub(super) path: PathBuf,
    _lock: Lock,
}

impl Folder {
    pub(super) fn lock(path: &Path, warnings: &mut Vec<String>) -> Result<Self> {
        let shown = path.display();
        let lock = make_folder(path)
            .and_then(|()| Lock::take(path.join(names::LOCK)))
            .map_err(|cause| {
                Error::input(format!("cannot use {shown} as the output folder: {cause}"))
            })?
            .ok_or_else(|| Error::input(format!("another run is writing to {shown}")))?;
        if !lock.is_held {
            warnings.push(
                "the output folder's file system has no locks, so nothing keeps a second run out"
                    .into(),
            );
        }
        Ok(Self {
            path: path.to_owned(),
            _lock: lock,
        })
    }

    /// Puts the names of its files on the disk.
    pub(super) fn sync(&self) -> Result<()> {
        sync_folder(&self.path).map_err(|cause| Error::unwritable(&self.path, cause))
    }

    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// What is in the folder, its exports and its plots, as `(ours, others)`. `stems` are those of the exports.
    pub(super) fn contents(&self, stems: &[String]) -> Result<(Vec<PathBuf>, Vec<PathBuf>)> {
        let mut entries = list(&self.path)?;
        entries.retain(|path| name_of(path) != names::LOCK);
        let exports = self.file(names::EXPORTS);
        for inner in [&exports, &self.file(names::PLOTS)] {
            if inner.is_dir() {
                entries.retain(|path| path != inner);
                entries.extend(list(inner)?);
            }
        }
        Ok(entries
            .into_iter()
            .partition(|path| match path.parent() == Some(&exports) {
                true => names::is_export(name_of(path), stems),
                false => names::is_ours(name_of(path)) && !path.is_dir(),
            }))
    }
}

fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<_> = entries
        .map_err(|cause| Error::input(format!("cannot read {}: {cause}", folder.display())))?;
    paths.sort();
    Ok(paths)
}

pub(super) fn name_of(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

pub(super) fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
            Err(Error::unwritable(path, cause))
        }
        _ => Ok(()),
    }
}
