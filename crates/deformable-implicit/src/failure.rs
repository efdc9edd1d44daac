//! Why one attempt at a step ended early.

use contact_detect::DetectError;
use contact_model::ContactError;

#[derive(Clone, Debug)]
pub(crate) enum Failure {
    /// Newton's method did not get there; a shorter step might.
    Stalled(String),
    /// No shorter step would help.
    Fatal(String),
}

impl Failure {
    pub(crate) fn into_reason(self) -> String {
        let (Self::Stalled(reason) | Self::Fatal(reason)) = self;
        reason
    }
}

impl From<DetectError> for Failure {
    fn from(error: DetectError) -> Self {
        match error {
            DetectError::TooClose { .. } => Self::Stalled("a gap has closed".into()),
            _ => Self::Stalled(error.to_string()),
        }
    }
}

impl From<ContactError> for Failure {
    fn from(error: ContactError) -> Self {
        match error {
            ContactError::Detect(error) => error.into(),
            ContactError::Touching { .. } => Self::Stalled("a gap has closed".into()),
            _ => Self::Fatal(format!("contact failed: {error}")),
        }
    }
}
