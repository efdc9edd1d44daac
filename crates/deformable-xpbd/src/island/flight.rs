//! Free flight with exact drag, and the forces that act in it.

use std::sync::Arc;

use contact_math::{FieldPoints, ForceField};
use glam::{DMat3, DVec3};

use crate::object::Pressing;

/// One substep of a step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    /// At its end, in seconds.
    pub(crate) time: f64,
    /// How much of the step is then done.
    pub(crate) share: f64,
    pub(crate) gravity: DVec3,
}

/// `φ = (1 − e^(−c h)) / (c h)`. Then `v ← (1 − φ c h) v + φ h a` solves `v′ = a − c v` exactly.
pub fn drag_factor(drag: f64, substep: f64) -> f64 {
    let decay = drag * substep;
    if decay > 0.0 {
        -(-decay).exp_m1() / decay
    } else {
        1.0
    }
}

/// The impulse that drag gave a unit mass over a step of such substeps.
pub(crate) fn drag_impulse(
    drag: f64,
    factor: f64,
    substep: f64,
    displacement: DVec3,
    gain: DVec3,
) -> DVec3 {
    (gain * substep - displacement) * drag + gain * (1.0 - factor.recip())
}

/// Points in the user's order and coordinates, for a field or a load to read.
#[derive(Debug, Default)]
pub(super) struct Probe {
    pub(super) positions: Vec<[f64; 3]>,
    pub(super) velocities: Vec<[f64; 3]>,
    /// `h² W`.
    pub(super) responses: Vec<f64>,
    pub(super) forces: Vec<[f64; 3]>,
    gradients: Vec<[f64; 3]>,
    hessians: Vec<[[f64; 3]; 3]>,
    dampings: Vec<[[f64; 3]; 3]>,
}

fn zero<T: Clone + Default>(list: &mut Vec<T>, count: usize) {
    list.clear();
    list.resize(count, T::default());
}

impl Probe {
    /// Sets `forces` to what the field gives once each point has yielded to it, from one Newton
    /// step: `(I + h² W (H + C/h))⁻¹ f`. Returns false if some had to be left out.
    pub(super) fn feel(
        &mut self,
        field: &Arc<dyn ForceField>,
        masses: &[f64],
        time: f64,
        substep: f64,
    ) -> bool {
        let count = masses.len();
        zero(&mut self.forces, count);
        zero(&mut self.gradients, count);
        zero(&mut self.hessians, count);
        zero(&mut self.dampings, count);
        let answered =
            FieldPoints::new(time, &self.positions, &self.velocities, masses).and_then(|points| {
                field.add_gradient(&points, &mut self.gradients)?;
                field.add_hessian(&points, &mut self.hessians)?;
                field.add_dissipation(&points, &mut self.forces, &mut self.dampings)
            });
        let mut sound = answered.is_ok();
        for (k, &mass) in masses.iter().enumerate() {
            let mut force = DVec3::from(self.forces[k]) - DVec3::from(self.gradients[k]);
            if force != DVec3::ZERO {
                let [hessian, damping] =
                    [&self.hessians[k], &self.dampings[k]].map(DMat3::from_cols_array_2d);
                let system = DMat3::IDENTITY + (hessian + damping / substep) * self.responses[k];
                // Where the field is unstable, the plain force is the safer guess.
                if !(system.determinant() < 1.0 || system.diagonal().min_element() < 1.0) {
                    force = system.inverse() * force;
                }
            }
            sound &= force.is_finite() || !DVec3::from(self.positions[k]).is_finite();
            let usable = answered.is_ok() && force.is_finite() && mass > 0.0;
            self.forces[k] = if usable { force.into() } else { [0.0; 3] };
        }
        sound
    }

    /// Sets `forces` to the load on its own particles.
    pub(super) fn press(
        &mut self,
        pressing: &Pressing,
        time: f64,
        position: impl Fn(u32) -> DVec3,
    ) {
        self.positions.clear();
        self.positions.extend(
            pressing
                .particles
                .iter()
                .map(|&particle| position(particle).to_array()),
        );
        zero(&mut self.forces, pressing.particles.len());
        pressing
            .load
            .for_each_force(time, &self.positions, |place, force| {
                self.forces[place] = (DVec3::from(self.forces[place]) + DVec3::from(force)).into();
            });
    }
}
