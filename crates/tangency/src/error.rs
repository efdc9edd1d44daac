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
    excerpt: Option<Box<Excerpt>>,
}

/// A stretch of one line of the user's text.
#[derive(Clone, Debug)]
pub(crate) struct Excerpt {
    /// Such as `scene.toml:12:5`.
    pub(crate) origin: String,
    pub(crate) before: String,
    pub(crate) marked: String,
    pub(crate) after: String,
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

    pub(crate) fn showing(mut self, excerpt: Option<Excerpt>) -> Self {
        self.excerpt = excerpt.map(Box::new);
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
        let Some(Excerpt {
            origin,
            before,
            marked,
            after,
        }) = self.excerpt.as_deref()
        else {
            return Ok(());
        };
        let indent = " ".repeat(before.chars().count());
        let underline = "^".repeat(marked.chars().count().max(1));
        write!(
            f,
            "\n --> {origin}\n  | {before}{marked}{after}\n  | {indent}{underline}"
        )
    }
}
