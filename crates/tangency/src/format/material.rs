//! The two ways of writing a material.

use std::num::NonZeroU32;

use deformable_model::{ElasticModel, SolverMode, XpbdMaterial};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
#[expect(dead_code, reason = "only its schema is used")]
pub(crate) enum EitherForm {
    Density(Material),
    TotalMass(TotalMassMaterial),
}

/// Physical constants, which mean the same on both solvers.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Material {
    /// The elastic law; `corotated` by default.
    model: Option<Law>,
    /// In kg/m³. Every body but an obstacle needs it.
    density: Option<f64>,
    /// Young's modulus in Pa. Solids, shells and rods need it.
    young: Option<f64>,
    /// Poisson's ratio, above −1 and below 0.5; 0.3 by default.
    poisson: Option<f64>,
    /// Of a shell, in metres.
    thickness: Option<f64>,
    /// Of a rod or a particle, in metres.
    radius: Option<f64>,
    /// Replaces the bending stiffness that the other constants give: D in N·m for a shell, EI in
    /// N·m² for a rod.
    bending: Option<f64>,
    /// Stiffness-proportional damping in seconds; 0 by default.
    damping: Option<f64>,
    /// Mass-proportional damping in 1/s; 0 by default.
    air_drag: Option<f64>,
    /// Whether a solid above a Poisson ratio of 0.3 averages its volume change around vertices, so
    /// as not to lock; on by default.
    average_volume: Option<bool>,
    /// On XPBD, the radius in metres of the spheres that keep a body from itself; by default 0.58
    /// of the mean edge length.
    collision_radius: Option<f64>,
}

impl Material {
    /// `base` with the values that are given here.
    pub(crate) fn over(self, mut base: deformable_model::Material) -> deformable_model::Material {
        base.model = self.model.map_or(base.model, Law::into);
        base.density = self.density.unwrap_or(base.density);
        base.young = self.young.unwrap_or(base.young);
        base.poisson = self.poisson.unwrap_or(base.poisson);
        base.thickness = self.thickness.or(base.thickness);
        base.radius = self.radius.or(base.radius);
        base.bending = self.bending.or(base.bending);
        base.damping = self.damping.unwrap_or(base.damping);
        base.air_drag = self.air_drag.unwrap_or(base.air_drag);
        base.average_volume = self.average_volume.unwrap_or(base.average_volume);
        base.collision_radius = self.collision_radius.or(base.collision_radius);
        base
    }
}

impl From<deformable_model::Material> for Material {
    fn from(used: deformable_model::Material) -> Self {
        Self {
            model: Some(if used.model == ElasticModel::NeoHookean {
                Law::NeoHookean
            } else {
                Law::Corotated
            }),
            density: Some(used.density),
            young: Some(used.young),
            poisson: Some(used.poisson),
            thickness: used.thickness,
            radius: used.radius,
            bending: used.bending,
            damping: Some(used.damping),
            air_drag: Some(used.air_drag),
            average_volume: Some(used.average_volume),
            collision_radius: used.collision_radius,
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
enum Law {
    Corotated,
    NeoHookean,
}

impl From<Law> for ElasticModel {
    fn from(law: Law) -> Self {
        match law {
            Law::Corotated => Self::Corotated,
            Law::NeoHookean => Self::NeoHookean,
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Mode {
    #[serde(alias = "XPBD")]
    Xpbd,
    #[serde(alias = "PBD")]
    Pbd,
}

/// A total mass with compliances. The implicit solver takes it only with `youngs_modulus`.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["total_mass"]))]
pub(crate) struct TotalMassMaterial {
    /// In kilograms. Giving it selects this form.
    total_mass: f64,
    /// Of each spring, in m/N; 0 is rigid, and a negative value defers to `distance_stiffness`.
    distance_compliance: f64,
    /// Of each spring, in N/m.
    distance_stiffness: f64,
    /// 1/D; 0 is rigid, and a negative value defers to `bend_stiffness`.
    bend_compliance: f64,
    /// D in N·m. Unless it is positive, nothing resists bending.
    bend_stiffness: f64,
    /// In Pa. If positive, the mesh is a continuum and its edges carry no springs.
    youngs_modulus: f64,
    /// Above −1 and below 0.5.
    poisson_ratio: f64,
    /// Of a membrane, in metres.
    thickness: f64,
    /// If positive, the area of a rod or strut, in m².
    cross_section_area: f64,
    /// Stiffness-proportional damping, in seconds.
    damping: f64,
    /// Mass-proportional damping, in 1/s.
    air_drag: f64,
    /// Of each particle, in metres.
    collision_radius: f64,
    /// Sweeps over the constraints in each substep.
    iterations: u32,
    /// In each step; by default enough for the stated stiffness.
    substeps: Option<NonZeroU32>,
    /// `pbd` treats every compliance as zero.
    solver_mode: Mode,
    /// Whether the body collides with itself.
    self_collision: bool,
    /// The elastic law of a solid.
    model: Law,
    /// Whether a solid averages its volume change around vertices, so as not to lock.
    average_volume: bool,
}

impl Default for TotalMassMaterial {
    fn default() -> Self {
        let usual = XpbdMaterial::default();
        Self {
            total_mass: usual.total_mass,
            distance_compliance: usual.distance_compliance,
            distance_stiffness: usual.distance_stiffness,
            bend_compliance: usual.bend_compliance,
            bend_stiffness: usual.bend_stiffness,
            youngs_modulus: usual.youngs_modulus,
            poisson_ratio: usual.poisson_ratio,
            thickness: usual.thickness,
            cross_section_area: usual.cross_section_area,
            damping: usual.damping,
            air_drag: usual.air_drag,
            collision_radius: usual.collision_radius,
            iterations: usual.iterations,
            self_collision: usual.self_collision,
            average_volume: usual.average_volume,
            substeps: None,
            solver_mode: Mode::Xpbd,
            model: Law::Corotated,
        }
    }
}

impl From<TotalMassMaterial> for XpbdMaterial {
    fn from(given: TotalMassMaterial) -> Self {
        let mut material = Self::default();
        material.total_mass = given.total_mass;
        material.distance_compliance = given.distance_compliance;
        material.distance_stiffness = given.distance_stiffness;
        material.bend_compliance = given.bend_compliance;
        material.bend_stiffness = given.bend_stiffness;
        material.youngs_modulus = given.youngs_modulus;
        material.poisson_ratio = given.poisson_ratio;
        material.thickness = given.thickness;
        material.cross_section_area = given.cross_section_area;
        material.damping = given.damping;
        material.air_drag = given.air_drag;
        material.collision_radius = given.collision_radius;
        material.iterations = given.iterations;
        material.self_collision = given.self_collision;
        material.average_volume = given.average_volume;
        material.substeps = given.substeps.map_or(1, NonZeroU32::get);
        material.auto_substeps = given.substeps.is_none();
        material.model = given.model.into();
        material.solver_mode = match given.solver_mode {
            Mode::Xpbd => SolverMode::Xpbd,
            Mode::Pbd => SolverMode::Pbd,
        };
        material
    }
}
