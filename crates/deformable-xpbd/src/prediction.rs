//! The explicit prediction of a substep, with exact drag, and the forces that act in it.

use contact_math::FieldPoints;
use deformable_model::Controls;
use deformable_system::loads::{Load, Response};
use glam::{DMat3, DVec3};

/// One substep of a step.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment<'a> {
    /// At its end, in seconds.
    pub(crate) time: f64,
    /// How much of the step is then done.
    pub(crate) fraction: f64,
    pub(crate) gravity: DVec3,
    pub(crate) controls: &'a Controls,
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

/// The points of one load, in the user's coordinates.
#[derive(Debug, Default)]
pub(crate) struct Probe {
    positions: Vec<[f64; 3]>,
    velocities: Vec<[f64; 3]>,
    masses: Vec<f64>,
    /// `h² W`.
    mobilities: Vec<f64>,
    response: Response,
    pub(crate) forces: Vec<DVec3>,
    /// Of a sealed fluid.
    pub(crate) pressure: f64,
}

/// One of them.
pub(crate) struct Point {
    pub(crate) position: DVec3,
    pub(crate) velocity: DVec3,
    pub(crate) mass: f64,
    /// `W`.
    pub(crate) weight: f64,
}

impl Probe {
    /// Sets `forces` to what the load gives once each point has yielded to it, from one Newton
    /// step: `(I + h² W (H + C/h))⁻¹ f`. Returns false if some had to be left out.
    pub(crate) fn feel(
        &mut self,
        load: &dyn Load,
        points: impl Iterator<Item = Point>,
        moment: Moment,
        substep: f64,
    ) -> bool {
        let Self {
            positions,
            velocities,
            masses,
            mobilities,
            response,
            forces,
            pressure,
        } = self;
        positions.clear();
        velocities.clear();
        masses.clear();
        mobilities.clear();
        for point in points {
            positions.push(point.position.into());
            velocities.push(point.velocity.into());
            masses.push(point.mass);
            mobilities.push(point.weight * substep * substep);
        }
        forces.clear();
        let points = FieldPoints::new(moment.time, positions, velocities, masses);
        let Ok(points) = points else { return false };
        if response.take(load, &points, moment.controls).is_err() {
            return false;
        }
        *pressure = 0.0;
        if load.is_sealed()
            && let Some(chamber) = load.chamber(&points, moment.controls)
        {
            let yielding = response
                .lagged
                .iter()
                .zip(&*mobilities)
                .map(|(area, mobility)| area.length_squared() * mobility);
            let swept = (response.lagged.iter().zip(&*velocities))
                .map(|(area, &velocity)| area.dot(velocity.into()) * substep);
            *pressure = chamber.settled(swept.sum(), yielding.sum());
            response
                .lagged
                .iter_mut()
                .for_each(|force| *force *= *pressure);
        }
        let mut sound = true;
        for (k, &mass) in masses.iter().enumerate() {
            let mut force = response.force(k);
            if force != DVec3::ZERO && k < response.stiffness.len() {
                let system = DMat3::IDENTITY
                    + (response.stiffness[k] + response.damping[k] / substep) * mobilities[k];
                // Where the load is unstable, the plain force is the safer guess.
                if !(system.determinant() < 1.0 || system.diagonal().min_element() < 1.0) {
                    force = system.inverse() * force;
                }
            }
            sound &= force.is_finite() || !DVec3::from(positions[k]).is_finite();
            forces.push(if force.is_finite() && mass > 0.0 {
                force
            } else {
                DVec3::ZERO
            });
        }
        sound
    }
}
