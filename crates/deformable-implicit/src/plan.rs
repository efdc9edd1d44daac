//! A step to try, and what the adaptive integrator remembers for choosing the next.

use crate::settings::Integrator;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pace {
    /// The longest that the next step may be, in seconds.
    pub(crate) length: f64,
    /// Short Euler steps to take after a key, and full ones after an impact.
    pub(crate) restarts: u8,
    pub(crate) recoveries: u8,
}

impl Default for Pace {
    fn default() -> Self {
        Self {
            length: f64::MAX,
            restarts: 2,
            recoveries: 0,
        }
    }
}

/// A step to try.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub(crate) time: f64,
    pub(crate) integrator: Integrator,
    /// The length of the caller's step, of which this is a part.
    pub(crate) whole: f64,
    /// No step need be shorter to be accurate.
    pub(crate) least: f64,
    pub(crate) ends_on_key: bool,
}

impl Plan {
    pub(crate) fn fixed(time: f64, integrator: Integrator, whole: f64, least: f64) -> Self {
        Self {
            time,
            integrator,
            whole,
            least,
            ends_on_key: false,
        }
    }
}

impl Pace {
    pub(crate) fn pack(self) -> Vec<f64> {
        vec![self.length, self.restarts.into(), self.recoveries.into()]
    }

    pub(crate) fn unpack(numbers: &[f64]) -> Option<Self> {
        let &[length, restarts, recoveries] = numbers else {
            return None;
        };
        (length > 0.0).then_some(Self {
            length,
            restarts: restarts as u8,
            recoveries: recoveries as u8,
        })
    }
}
