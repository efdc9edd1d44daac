//! For measuring the solver, checking its shaders, and rehearsing a device's failures.

use deformable_model::Material;
use deformable_xpbd::backend::Hyperelastic;

pub use crate::solver::Probe;
use crate::{laws, shaders};

/// The name and the whole WGSL text of each shader that is the same for all materials.
pub fn fixed_shaders() -> impl Iterator<Item = (&'static str, String)> {
    shaders::FIXED.iter().map(shaders::Shader::listing)
}

/// The same for the shaders of a linear solid, a quadratic one and a shell of this material.
pub fn element_shaders(material: &Material) -> [(&'static str, String); 3] {
    let (mu, lambda) = material.lame();
    let law = Hyperelastic::new(material.model, mu, lambda);
    [laws::solid(law), laws::quadratic(law), laws::membrane(law)].map(|shader| shader.listing())
}
