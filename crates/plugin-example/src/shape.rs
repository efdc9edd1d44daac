use glam::DVec3;
use serde::{Deserialize, Serialize};
use tangency::plugin::{PluginError, Support};

/// A regular octahedron.
#[derive(Debug, Deserialize, Serialize)]
pub struct Gem {
    /// From the centre to a corner, in metres.
    pub radius: f64,
}

impl Gem {
    pub(crate) fn checked(self) -> Result<Self, PluginError> {
        crate::positive("radius", self.radius).map(|()| self)
    }
}

impl Support for Gem {
    fn support(&self, direction: [f64; 3]) -> [f64; 3] {
        let axis = DVec3::from(direction).abs().max_position();
        (DVec3::AXES[axis] * self.radius.copysign(direction[axis])).into()
    }
}
