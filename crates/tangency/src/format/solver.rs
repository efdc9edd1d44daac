use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::values::Positive;

/// Both solvers' tables may be present, so that one file runs on either.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Solver {
    /// `implicit` never lets surfaces cross; `xpbd` aims at real time.
    pub(crate) kind: SolverKind,
    /// Used when `kind` is `implicit`.
    pub(crate) implicit: Implicit,
    /// Used when `kind` is `xpbd`.
    pub(crate) xpbd: Xpbd,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub(crate) enum SolverKind {
    #[default]
    Implicit,
    Xpbd,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Implicit {
    /// `adaptive` divides each step as the motion needs, and `euler` and `bdf2` take it as it is.
    /// `static` finds the equilibrium at each step, without inertia.
    pub(crate) integrator: Integrator,
    /// In m/s: a step ends when no component of the Newton update exceeds this times the step. By
    /// default it ends when the forces balance.
    pub(crate) tolerance: Option<Positive>,
    /// With a barrier model, in m/s: what friction holds creeps more slowly than this. By default 5e-5 of the smallest
    /// body's diagonal per second.
    pub(crate) sticking_speed: Option<Positive>,
    /// With a barrier model, friction is iterated until it changes by less than this share of the forces on a body.
    pub(crate) friction_tolerance: Option<Positive>,
    /// The most such iterations in one step.
    pub(crate) friction_iterations: Option<u32>,
    /// Newton iterations after which a step is taken again in halves.
    pub(crate) max_iterations: Option<NonZeroU32>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub(crate) enum Integrator {
    #[default]
    Adaptive,
    Euler,
    Bdf2,
    Static,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Xpbd {
    /// In each step; by default enough for the stated stiffness.
    pub(crate) substeps: Option<NonZeroU32>,
    /// Sweeps over the constraints in each substep; by default 1, or as a material with
    /// `total_mass` says. With this or `substeps`, shells and rods are XPBD constraints in place of
    /// explicit forces, and may be softer than stated.
    pub(crate) iterations: Option<NonZeroU32>,
    /// Keeps surfaces from ever crossing, at some cost in time.
    pub(crate) intersection_free: bool,
}
