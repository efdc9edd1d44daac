use plane_forcefield::{DampingLaw, PlaneForceField};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::PluginError;
use crate::values::{Fixed, Vector};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct PlaneForce {
    /// Vertices with x · normal < d are pushed along it. It is used as given, at any length.
    normal: Vector,
    /// In metres, for a normal of length one.
    d: f64,
    /// On each vertex, in N/m.
    stiffness: f64,
    /// In N·s/m²: the drag on a vertex grows with its depth.
    damping: f64,
    /// On each vertex, in newtons; 0 sets no limit.
    max_force: f64,
    /// Also pulls vertices back from the free side.
    bilateral: bool,
    /// With `bilateral`, `signed` damping adds energy on the free side and `dissipative` never does.
    damping_law: Damping,
    /// The first and last vertex acted on, in each body; −1 leaves an end open.
    local_range: Fixed<2, i64>,
    /// Whether pictures show the plane.
    show_plane: bool,
    /// Red, green, blue and optionally opacity, from 0 to 1.
    plane_color: Vec<f64>,
    /// Half the side of the square drawn, in metres.
    show_plane_size: f64,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Damping {
    Signed,
    Dissipative,
}

impl Default for PlaneForce {
    fn default() -> Self {
        let usual = PlaneForceField::<3>::default();
        Self {
            normal: Fixed(usual.normal()),
            d: usual.d(),
            stiffness: usual.stiffness(),
            damping: usual.damping(),
            max_force: 0.0,
            bilateral: usual.bilateral(),
            damping_law: Damping::Signed,
            local_range: Fixed([-1, -1]),
            show_plane: usual.show_plane(),
            plane_color: usual
                .plane_color()
                .map(|channel| (f64::from(channel) * 1e3).round() / 1e3)
                .to_vec(),
            show_plane_size: usual.show_plane_size(),
        }
    }
}

impl PlaneForce {
    pub(super) fn build(self) -> Result<PlaneForceField, PluginError> {
        let color = match self.plane_color[..] {
            [red, green, blue] => [red, green, blue, 1.0],
            [red, green, blue, opacity] => [red, green, blue, opacity],
            _ => return Err("plane_color takes 3 or 4 numbers".into()),
        };
        let [first, last] = self.local_range.0.map(|end| usize::try_from(end).ok());
        Ok(PlaneForceField::new(self.normal.0, self.d)?
            .with_stiffness(self.stiffness)?
            .with_damping(self.damping)?
            .with_max_force(self.max_force)?
            .with_bilateral(self.bilateral)
            .with_damping_law(match self.damping_law {
                Damping::Signed => DampingLaw::default(),
                Damping::Dissipative => DampingLaw::Dissipative,
            })
            .with_local_range(first.unwrap_or(0)..=last.unwrap_or(usize::MAX - 1))?
            .with_show_plane(self.show_plane)
            .with_plane_color(color.map(|channel| channel as f32))?
            .with_show_plane_size(self.show_plane_size)?)
    }
}
