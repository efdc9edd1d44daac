use glam::DVec3;
use serde::{Deserialize, Serialize};
use tangency::plugin::{Body, Constraints, PluginError};

/// The keys of `[[body.constraint]] kind = "acme.leash"`.
#[derive(Debug, Deserialize, Serialize)]
pub struct Leash {
    /// In metres.
    pub length: f64,
}

/// Keeps each vertex near its place at rest: `C = max(0, |x − x₀| − length)`.
#[derive(Debug)]
pub struct Leashes {
    length: f64,
    vertices: Vec<u32>,
    anchors: Vec<[f64; 3]>,
}

impl Leashes {
    /// One for each vertex of `body`.
    ///
    /// # Errors
    /// Fails unless the length is positive.
    pub fn new(&Leash { length }: &Leash, body: &Body) -> Result<Self, PluginError> {
        crate::positive("length", length)?;
        let anchors = body.mesh.positions.clone();
        Ok(Self {
            length,
            vertices: (0..anchors.len() as u32).collect(),
            anchors,
        })
    }
}

impl Constraints for Leashes {
    fn arity(&self) -> usize {
        1
    }

    fn particles(&self) -> &[u32] {
        &self.vertices
    }

    fn compliance(&self, _: u32) -> f64 {
        0.0
    }

    fn evaluate(
        &self,
        constraints: &[u32],
        positions: &[[f64; 3]],
        values: &mut [f64],
        gradients: &mut [[f64; 3]],
    ) {
        for (k, &constraint) in constraints.iter().enumerate() {
            let away = DVec3::from(positions[k]) - DVec3::from(self.anchors[constraint as usize]);
            (values[k], gradients[k]) = match away.length() - self.length {
                excess if excess > 0.0 => (excess, away.normalize().into()),
                _ => (0.0, [0.0; 3]),
            };
        }
    }
}
