//! `fᵢ = wᵢ F`: a dead load of `F` in all, spread by rest area.

use contact_math::{FieldError, FieldPoints};
use deformable_model::{AppliedLoad, Controls, Source};
use glam::DVec3;

use super::{Load, Response};

#[derive(Debug)]
pub(crate) struct TotalForce {
    source: Source,
    weights: Vec<f64>,
}

impl TotalForce {
    pub(crate) fn new(source: Source, load: &AppliedLoad) -> Self {
        Self {
            source,
            weights: load.weights.iter().map(|&(_, weight)| weight).collect(),
        }
    }
}

impl Load for TotalForce {
    fn respond(
        &self,
        points: &FieldPoints,
        controls: &Controls,
        response: &mut Response,
    ) -> Result<(), FieldError> {
        let total = DVec3::from(controls.value(self.source, points.time()));
        for (force, &weight) in response.lagged.iter_mut().zip(&self.weights) {
            *force += total * weight;
        }
        Ok(())
    }
}
