//! What can be chosen, and the defaults that follow from a model.

use deformable_model::{BodyKind, BodyLayout, Model, SolverError};

/// The default gap of contact by multipliers, over the size of a body.
const RELATIVE_GAP: f64 = 1e-6;

/// How velocities and accelerations follow from positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Integrator {
    /// BDF2 with error control. It divides a step where the motion needs that, lands on the keys of
    /// ramps and motions, and gains no energy at impacts.
    #[default]
    Adaptive,
    /// Implicit Euler: first order, and strongly damped.
    Euler,
    /// The second-order backward difference formula, on steps of any length. It starts with one Euler step.
    Bdf2,
    /// Equilibrium at each step, without inertia, damping or drag.
    Static,
}

impl Integrator {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Adaptive => "adaptive",
            Self::Euler => "euler",
            Self::Bdf2 => "bdf2",
            Self::Static => "static",
        }
    }
}

/// The solver's settings. The defaults need no tuning.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The time integration scheme.
    pub integrator: Integrator,
    /// In m/s: a step ends when no component of the Newton update exceeds this times the step. By
    /// default it ends when the forces on every body balance.
    pub tolerance: Option<f64>,
    /// Without a contact model: the gap in metres at which surfaces in contact are held. By default
    /// a millionth of the size of the smaller body of each pair.
    pub contact_gap: Option<f64>,
    /// With a contact model, as are the next three: the factor of the contact energy, in the contact model's units. By default it starts from
    /// the bodies' weight and rises as needed to keep gaps above a quarter of the range.
    pub contact_stiffness: Option<f64>,
    /// In m/s: friction reaches its full value at this sliding speed, so a held body creeps more
    /// slowly. By default 5e-5 of the diagonal of the smallest body per second.
    pub sticking_speed: Option<f64>,
    /// Friction uses the normal forces of an earlier iterate. They are refreshed until that changes
    /// a body's friction by less than this fraction of the forces on it.
    pub friction_tolerance: f64,
    /// The most such refreshes in one step.
    pub friction_iterations: u32,
    /// Newton iterations after which a step is given up and taken again in halves.
    pub max_iterations: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            integrator: Integrator::default(),
            tolerance: None,
            contact_gap: None,
            contact_stiffness: None,
            sticking_speed: None,
            friction_tolerance: 2e-3,
            friction_iterations: 20,
            max_iterations: 200,
        }
    }
}

impl Settings {
    pub(crate) fn validate(&self) -> Result<(), SolverError> {
        let values = [
            ("tolerance", self.tolerance),
            ("contact gap", self.contact_gap),
            ("contact stiffness", self.contact_stiffness),
            ("sticking_speed", self.sticking_speed),
            ("friction_tolerance", Some(self.friction_tolerance)),
            ("max_iterations", Some(self.max_iterations.into())),
        ];
        for (name, value) in values {
            if let Some(value) = value.filter(|value| !(value.is_finite() && *value > 0.0)) {
                return Err(SolverError::Input(format!(
                    "{name} must be finite and positive, got {value}"
                )));
            }
        }
        Ok(())
    }

    /// For each body. A gap must also be well above the rounding of coordinates.
    pub(crate) fn contact_gaps(&self, model: &Model) -> Vec<f64> {
        let gap = |body: &BodyLayout| {
            let coordinates = model.start_positions()[body.vertices.clone()].as_flattened();
            let extent = coordinates.iter().fold(0.0, |most, x| x.abs().max(most));
            self.contact_gap
                .unwrap_or((RELATIVE_GAP * size(model, body)).max(1e-12 * extent))
        };
        model.bodies().iter().map(gap).collect()
    }

    pub(crate) fn sticking_speed_for(&self, model: &Model) -> f64 {
        let sizes = model.bodies().iter().map(|body| size(model, body));
        self.sticking_speed.unwrap_or(5e-5 * least(sizes))
    }
}

/// A body's size; for particles, that of one of them.
pub(crate) fn size(model: &Model, body: &BodyLayout) -> f64 {
    let kind = model.scene().bodies[model.vertex_bodies()[body.vertices.start] as usize].kind;
    if kind == BodyKind::Particles {
        2.0 * body.half_thickness
    } else {
        body.size
    }
}

/// The size of the smallest body, passing over obstacles if there is any other.
pub(crate) fn least_size(model: &Model) -> f64 {
    let any_moves = model.bodies().iter().any(|body| body.mass > 0.0);
    let bodies = model
        .bodies()
        .iter()
        .filter(|body| body.mass > 0.0 || !any_moves);
    least(bodies.map(|body| size(model, body)))
}

fn least(sizes: impl Iterator<Item = f64>) -> f64 {
    sizes
        .filter(|&size| size > 0.0)
        .reduce(f64::min)
        .unwrap_or(1.0)
}
