use std::fmt;
use std::path::Path;

/// What a plugin's constructor may fail with.
pub type PluginError = Box<dyn std::error::Error + Send + Sync>;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Which part of a run went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A scene, a mesh, a checkpoint or an option is unusable. Nothing was simulated.
    Input,
    /// The solver could not go on.
    Simulation,
    /// A result could not be written.
    Output,
}

/// A failure, in words for the user. A fault in a scene file is shown with its line.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    /// The line at fault, drawn with a mark.
    excerpt: Option<String>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self {
            kind,
            message: message.to_string(),
            excerpt: None,
        }
    }

    pub(crate) fn input(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn unwritable(path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(
            ErrorKind::Output,
            format!("cannot write {}: {cause}", path.display()),
        )
    }

    pub(crate) fn showing(mut self, excerpt: Option<String>) -> Self {
        self.excerpt = excerpt;
        self
    }

    /// Which part of the run went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl From<deformable_model::SolverError> for Error {
    fn from(error: deformable_model::SolverError) -> Self {
        match error {
            deformable_model::SolverError::Input(_) => Self::input(error),
            _ => Self::new(ErrorKind::Simulation, error),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        (self.excerpt.iter()).try_for_each(|excerpt| write!(f, "\n{excerpt}"))
    }
}
