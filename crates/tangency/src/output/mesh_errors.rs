//! How far each solid's mesh has been too coarse, over all frames.

use std::collections::BTreeMap;

use deformable_model::MeshError;
use serde::{Deserialize, Serialize};

use crate::scene::Scene;

/// An error above this share gets a warning.
const NOTABLE: f64 = 0.1;

/// By body.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(super) struct MeshErrors(BTreeMap<usize, Sum>);

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
struct Sum {
    energy: f64,
    error: f64,
    /// The error of the worst frame, and its place.
    worst: (f64, [f64; 3]),
}

impl MeshErrors {
    pub(super) fn add(&mut self, errors: &[MeshError]) {
        for found in errors {
            let sum = self.0.entry(found.body).or_default();
            // Anything else would not survive in JSON.
            if (sum.energy + found.energy + sum.error + found.error).is_finite() {
                (sum.energy, sum.error) = (sum.energy + found.energy, sum.error + found.error);
                if found.error > sum.worst.0 {
                    sum.worst = (found.error, found.place);
                }
            }
        }
    }

    /// Roughly the share by which a body's stiffness is off, and where the error is largest.
    pub(super) fn of(&self, body: usize) -> Option<(f64, [f64; 3])> {
        self.0
            .get(&body)
            .map(|sum| (sum.error / (sum.error + sum.energy), sum.worst.1))
    }

    pub(super) fn warnings(&self, scene: &Scene) -> Vec<String> {
        let warning = |(index, body): (usize, &deformable_model::Body)| {
            let (share, [x, y, z]) = self.of(index).filter(|error| error.0 > NOTABLE)?;
            let levels = scene.settings["body"][index]["refine"]
                .as_u64()
                .unwrap_or(0);
            let remedy = match body.quadratic_elements().is_empty() {
                true => "order = 2".into(),
                false => format!("refine = {}", levels + 1),
            };
            Some(format!(
                "body {:?}: the mesh is too coarse for its stress, most of all near [{x:.4}, {y:.4}, {z:.4}] at rest; \
                 the estimated error in its elastic energy is {:.0}%. Give it `{remedy}`",
                body.name,
                100.0 * share
            ))
        };
        scene
            .model
            .scene()
            .bodies
            .iter()
            .enumerate()
            .filter_map(warning)
            .collect()
    }
}
