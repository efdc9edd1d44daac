//! An output folder: who holds it, what in it is ours, and files that appear whole.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::names;
use crate::error::{Error, Result};

/// Writes a file that appears whole or not at all.
///
/// # Errors
/// Fails if `write` or the file system does. An earlier file of that name is then unchanged.
pub fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    replace(path, |out| write(out))
}

/// Like [`write_whole`], and the content is on the disk before it replaces anything.
pub(super) fn write_durably(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    replace(path, |out| {
        write(out)?;
        out.flush()?;
        out.get_ref().sync_data()
    })
}

fn replace(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let partial = path.with_file_name(format!("{}{name}", names::PARTIAL));
    let written = File::create(&partial).and_then(|file| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        write(&mut out)?;
        out.flush()
    });
    written
        .and_then(|()| fs::rename(&partial, path))
        .map_err(|cause| {
            let _ = fs::remove_file(&partial);
            Error::unwritable(path, cause)
        })
}

/// A folder that no other run writes to while this value lives.
pub(super) struct Folder {
    pub(super) path: PathBuf,
    _lock: File,
}

impl Folder {
    pub(super) fn lock(path: &Path) -> Result<Self> {
        let unusable = |cause| {
            Error::input(format!(
                "cannot use {} as the output folder: {cause}",
                path.display()
            ))
        };
        fs::create_dir_all(path).map_err(unusable)?;
        let lock = File::options()
            .create(true)
            .append(true)
            .open(path.join(names::LOCK))
            .map_err(unusable)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => Err(Error::input(format!(
                "another run is writing to {}",
                path.display()
            ))),
            // Some network file systems have no locks.
            _ => Ok(Self {
                path: path.to_owned(),
                _lock: lock,
            }),
        }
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

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.file(names::LOCK));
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
