//! The file by which one run keeps others out of its folder.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use same_file::Handle;

pub(super) struct Lock {
    path: PathBuf,
    _file: Handle,
    /// False on a file system that has no locks.
    pub(super) is_held: bool,
}

impl Lock {
    /// `None` if another run holds it.
    pub(super) fn take(path: PathBuf) -> io::Result<Option<Self>> {
        loop {
            // Windows cannot lock a file that is open only for appending.
            let mut options = File::options();
            let file = options
                .create(true)
                .write(true)
                .truncate(false)
                .open(&path)?;
            let is_held = match file.try_lock() {
                Ok(()) => true,
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(cause)) if means_no_locks(&cause) => false,
                Err(TryLockError::Error(cause)) => return Err(cause),
            };
            // A run that ended meanwhile has removed the file, and a lock on that keeps nobody out.
            let _file = Handle::from_file(file)?;
            match Handle::from_path(&path) {
                Ok(named) if named == _file => {
                    return Ok(Some(Self {
                        path,
                        _file,
                        is_held,
                    }));
                }
                Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause),
                _ => {}
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

fn means_no_locks(cause: &io::Error) -> bool {
    // `ENOLCK` is the answer of NFS without its lock service.
    #[cfg(unix)]
    const CODES: [i32; 2] = [libc::ENOTSUP, libc::ENOLCK];
    // `ERROR_INVALID_FUNCTION` and `ERROR_NOT_SUPPORTED`.
    #[cfg(not(unix))]
    const CODES: [i32; 2] = [1, 50];
    cause.kind() == ErrorKind::Unsupported
        || cause
            .raw_os_error()
            .is_some_and(|code| CODES.contains(&code))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_system_without_locks_is_tolerated() {
        let tolerated = |code| means_no_locks(&io::Error::from_raw_os_error(code));
        assert!(
            [libc::ENOSYS, libc::EOPNOTSUPP, libc::ENOLCK]
                .into_iter()
                .all(tolerated)
        );
        assert!(
            ![libc::EACCES, libc::EBADF, libc::EIO]
                .into_iter()
                .any(tolerated)
        );
    }
}
