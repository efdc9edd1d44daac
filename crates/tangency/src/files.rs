//! Files that appear whole, and that outlast a power cut.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use crate::error::{Error, Result};

/// Begins the name of a file that is still being written.
pub(crate) const PARTIAL: &str = ".tangency-partial-";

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

/// Like [`write_whole`]. The content is on the disk before it replaces anything, and the name is
/// after the next [`sync_folder`].
pub(crate) fn write_synced(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    replace(path, |out| {
        write(out)?;
        out.flush()?;
        out.get_ref().sync_data()
    })
}

/// Like [`write_whole`], and both content and name are on the disk when it returns.
pub(crate) fn write_durably(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    write_synced(path, write)?;
    sync_folder(parent(path)).map_err(|cause| Error::unwritable(path, cause))
}

fn replace(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let partial = path.with_file_name(format!("{PARTIAL}{name}"));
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

/// Makes a folder and those above it, each with its name on the disk.
pub(crate) fn make_folder(path: &Path) -> io::Result<()> {
    let is_new = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
    let new: Vec<_> = path.ancestors().take_while(is_new).collect();
    fs::create_dir_all(path)?;
    new.into_iter().map(parent).try_for_each(sync_folder)
}

/// Puts a folder's list of names on the disk, which syncing a file does not.
pub(crate) fn sync_folder(path: &Path) -> io::Result<()> {
    use ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match File::open(path).and_then(|folder| folder.sync_all()) {
        // Windows does not open a folder as a file, and some file systems cannot sync one.
        Err(cause) if matches!(cause.kind(), PermissionDenied | InvalidInput | Unsupported) => {
            Ok(())
        }
        synced => synced,
    }
}

fn parent(path: &Path) -> &Path {
    let named = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty());
    named.unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_durable_write_syncs_the_folder_that_holds_the_name() {
        assert_eq!(parent(Path::new("run.out")), Path::new("."));
        let top = tempfile::tempdir().unwrap();
        let (folder, away) = (top.path().join("a/b"), top.path().join("a/c"));
        make_folder(&folder).unwrap();
        write_durably(&folder.join("file"), |out| out.write_all(b"text")).unwrap();
        assert_eq!(fs::read(folder.join("file")).unwrap(), b"text");
        assert_eq!(sync_folder(&away).unwrap_err().kind(), ErrorKind::NotFound);
    }
}
