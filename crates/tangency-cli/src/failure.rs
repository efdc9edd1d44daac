use std::fmt::{self, Display};

use tangency::ErrorKind;

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

/// Why a command ends early.
#[derive(Debug)]
pub(crate) enum Failure {
    Stopped(String),
    BadInput(String),
    Interrupted(String),
}

pub(crate) const INTERRUPTED: u8 = 130;

impl Failure {
    pub(crate) fn bad_input(cause: impl Display) -> Self {
        Self::BadInput(cause.to_string())
    }

    /// The exit status, and the word before the message.
    pub(crate) fn status(&self) -> (u8, &'static str) {
        match self {
            Self::Stopped(_) => (1, "error"),
            Self::BadInput(_) => (2, "error"),
            Self::Interrupted(_) => (INTERRUPTED, "interrupted"),
        }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Stopped(message) | Self::BadInput(message) | Self::Interrupted(message)) = self;
        f.write_str(message)
    }
}

impl From<tangency::Error> for Failure {
    fn from(error: tangency::Error) -> Self {
        match error.kind() {
            ErrorKind::Input => Self::bad_input(error),
            _ => Self::Stopped(error.to_string()),
        }
    }
}
