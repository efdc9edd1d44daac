use std::fmt;
use std::path::{Path, PathBuf};

/// Where in a file something is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// A line of a text file, counted from 1.
    Line(usize),
    /// An offset in bytes from the start of a binary file.
    Offset(usize),
}

/// A file that cannot be read, with the place and the cause.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Error {
    path: Option<PathBuf>,
    place: Option<Place>,
    cause: String,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(cause: impl fmt::Display) -> Self {
        Self {
            path: None,
            place: None,
            cause: cause.to_string(),
        }
    }

    pub(crate) fn at(mut self, place: Place) -> Self {
        self.place = Some(place);
        self
    }

    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        self.path = Some(path.to_owned());
        self
    }

    /// The place of the fault, unless it concerns the file as a whole.
    pub fn place(&self) -> Option<Place> {
        self.place
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            write!(f, "{}: ", path.display())?;
        }
        match self.place {
            Some(Place::Line(line)) => write!(f, "line {line}: ")?,
            Some(Place::Offset(offset)) => write!(f, "byte {offset}: ")?,
            None => {}
        }
        f.write_str(&self.cause)
    }
}
