//! `f = −∇E(x) + d(x, v)`, for the energy and the dissipation of a plugin's [`ForceField`].

use std::sync::Arc;

use bytemuck::cast_slice_mut;
use contact_math::{FieldError, FieldPoints, ForceField};
use deformable_model::Controls;
use glam::DMat3;

use super::{Load, Response};

#[derive(Debug)]
pub(super) struct Field(pub(super) Arc<dyn ForceField>);

impl Load for Field {
    fn energy(&self, points: &FieldPoints, _: &Controls) -> Result<f64, FieldError> {
        self.0.energy(points)
    }

    fn respond(
        &self,
        points: &FieldPoints,
        _: &Controls,
        response: &mut Response,
    ) -> Result<(), FieldError> {
        let Response {
            gradient,
            lagged,
            stiffness,
            damping,
        } = response;
        stiffness.resize(gradient.len(), DMat3::ZERO);
        damping.resize(gradient.len(), DMat3::ZERO);
        self.0.add_gradient(points, cast_slice_mut(gradient))?;
        self.0.add_hessian(points, cast_slice_mut(stiffness))?;
        self.0
            .add_dissipation(points, cast_slice_mut(lagged), cast_slice_mut(damping))
    }

    fn name(&self) -> &str {
        self.0.name()
    }
}
