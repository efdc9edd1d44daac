//! The material that is given by its total mass and its compliances.

use std::f64::consts::PI;

use crate::error::{Problem, finite, not_negative, positive, require};
use crate::kind::BodyKind;
use crate::laws::ElasticModel;
use crate::material::Material;
use crate::mesh::{Mesh, area_vector};
use crate::rest::distinct_edges;

/// How constraints are projected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SolverMode {
    /// With compliances (Macklin et al. 2016): the stiffness is the stated one.
    #[default]
    Xpbd,
    /// Every compliance is zero and `damping` is ignored (Müller et al. 2007), so the stiffness
    /// depends on the step and the iterations.
    Pbd,
}

/// The material and solver parameters of one object.
///
/// Start from [`Default`] and set fields. The defaults make a 1 kg network of springs of 10 kN/m
/// that does not resist bending.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct XpbdMaterial {
    /// In kilograms, pinned particles included. It is shared by volume among the corners of
    /// tetrahedra, else by area among those of triangles, else evenly. Default 1.
    pub total_mass: f64,
    /// Of each spring, whatever its length, in m/N. Zero is rigid; negative, the default, defers
    /// to `distance_stiffness`.
    pub distance_compliance: f64,
    /// In N/m. Default 10⁴.
    pub distance_stiffness: f64,
    /// `1/D` in 1/(N·m), or `1/EI` for a rod. Zero is rigid; negative, the default, defers to
    /// `bend_stiffness`.
    pub bend_compliance: f64,
    /// `D` in N·m, or `EI` in N·m² for a rod. Unless positive there is no bending. Default 0.
    pub bend_stiffness: f64,
    /// In Pa. If positive, tetrahedra form a solid, or else triangles a membrane, in place of
    /// springs along the edges. Default −1.
    pub youngs_modulus: f64,
    /// Above −1 and below 0.5. Default 0.3.
    pub poisson_ratio: f64,
    /// Of a membrane, in metres; also sets the default area of struts. Default 0.01.
    pub thickness: f64,
    /// If positive, the area in m² of struts and added springs. Default −1.
    pub cross_section_area: f64,
    /// Stiffness-proportional damping, in seconds: a mode of frequency `ω` gets the ratio
    /// `damping · ω / 2`. Rigid motion is not damped. Default 0.
    pub damping: f64,
    /// The rate at which velocities decay, in 1/s. Default 0.
    pub air_drag: f64,
    /// Of each particle's sphere, in metres. Default 0.01.
    pub collision_radius: f64,
    /// Gauss-Seidel iterations over the constraints in each substep; 0 leaves the particles in free
    /// flight. Default 6.
    pub iterations: u32,
    /// In each step. Objects that touch all take the largest number among them. Default 1.
    pub substeps: u32,
    /// Takes more than `substeps` if the stated stiffness needs them. Default off.
    pub auto_substeps: bool,
    /// Default [`SolverMode::Xpbd`].
    pub solver_mode: SolverMode,
    /// Whether the particles collide with each other, except those that overlap at rest.
    /// Default off.
    pub self_collision: bool,
    /// The law of a solid or a membrane. Default [`ElasticModel::Corotated`].
    pub model: ElasticModel,
    /// Whether a solid above a Poisson ratio of 0.3 averages its volume change around particles,
    /// so as not to lock. Default on.
    pub average_volume: bool,
}

impl Default for XpbdMaterial {
    fn default() -> Self {
        Self {
            total_mass: 1.0,
            distance_compliance: -1.0,
            distance_stiffness: 1e4,
            bend_compliance: -1.0,
            bend_stiffness: 0.0,
            youngs_modulus: -1.0,
            poisson_ratio: 0.3,
            thickness: 0.01,
            cross_section_area: -1.0,
            damping: 0.0,
            air_drag: 0.0,
            collision_radius: 0.01,
            iterations: 6,
            substeps: 1,
            auto_substeps: false,
            solver_mode: SolverMode::Xpbd,
            self_collision: false,
            model: ElasticModel::Corotated,
            average_volume: true,
        }
    }
}

impl XpbdMaterial {
    /// Checks every field.
    ///
    /// # Errors
    /// Names the first that is out of range or not finite.
    pub fn validate(&self) -> Result<(), Problem> {
        positive("total_mass", self.total_mass)?;
        finite("distance_compliance", &[self.distance_compliance])?;
        finite("distance_stiffness", &[self.distance_stiffness])?;
        finite("bend_compliance", &[self.bend_compliance])?;
        finite("bend_stiffness", &[self.bend_stiffness])?;
        finite("youngs_modulus", &[self.youngs_modulus])?;
        finite("cross_section_area", &[self.cross_section_area])?;
        if self.distance_compliance < 0.0 && !self.is_continuum() {
            positive("distance_stiffness", self.distance_stiffness)?;
        }
        let holds = self.poisson_ratio > -1.0 && self.poisson_ratio < 0.5;
        require(
            "poisson_ratio",
            self.poisson_ratio,
            holds,
            "above -1 and below 0.5",
        )?;
        self.model
            .check_modulus("youngs_modulus", self.youngs_modulus, self.poisson_ratio)?;
        positive("thickness", self.thickness)?;
        not_negative("damping", self.damping)?;
        not_negative("air_drag", self.air_drag)?;
        positive("collision_radius", self.collision_radius)?;
        require(
            "substeps",
            self.substeps.into(),
            self.substeps > 0,
            "at least 1",
        )
        .map(drop)
    }

    /// Whether `youngs_modulus` is set, so that the mesh's edges carry no springs.
    pub fn is_continuum(&self) -> bool {
        self.youngs_modulus > 0.0
    }

    /// The compliance in m/N of a spring of this rest length, which is zero for a weld.
    ///
    /// In a continuum that is `L / (E A)` if there is a `cross_section_area`, or else `1 / (E t)`.
    pub fn spring_compliance(&self, rest_length: f64) -> f64 {
        match self.is_continuum() {
            true if self.cross_section_area > 0.0 => {
                rest_length / (self.youngs_modulus * self.cross_section_area)
            }
            true => (self.youngs_modulus * self.thickness).recip(),
            false if self.distance_compliance >= 0.0 => self.distance_compliance,
            false => self.distance_stiffness.recip(),
        }
    }

    /// The bending compliance in use, if there is any bending.
    pub fn bending_compliance(&self) -> Option<f64> {
        if self.bend_compliance >= 0.0 {
            return Some(self.bend_compliance);
        }
        (self.bend_stiffness > 0.0).then(|| self.bend_stiffness.recip())
    }

    /// The physical constants that come nearest to this material on `mesh`.
    pub(crate) fn nearest_physical(&self, kind: BodyKind, mesh: &Mesh) -> Material {
        let (thickness, radius) = (self.thickness, self.collision_radius);
        let length = |&edge: &[u32; 2]| {
            let [a, b] = mesh.corners(edge);
            a.distance(b)
        };
        let mean = |edges: &[[u32; 2]]| edges.iter().map(length).sum::<f64>() / edges.len() as f64;
        let stiffness = |length| self.spring_compliance(length).recip();
        let (volume, spring_modulus) = match kind {
            BodyKind::Solid => {
                let volumes = mesh.tetrahedra.iter().map(|&cell| {
                    let [a, b, c, d] = mesh.corners(cell);
                    area_vector([a, b, c]).dot(d - a).abs() / 3.0
                });
                let edge = mean(&distinct_edges(&mesh.tetrahedra));
                (volumes.sum(), stiffness(edge) / edge)
            }
            BodyKind::Shell => {
                let areas = mesh
                    .triangles
                    .iter()
                    .map(|&t| area_vector(mesh.corners(t)).length());
                (areas.sum::<f64>() * thickness, stiffness(0.0) / thickness)
            }
            BodyKind::Rod => {
                let (edge, area) = (mean(&mesh.segments), PI * radius * radius);
                (
                    edge * mesh.segments.len() as f64 * area,
                    stiffness(edge) * edge / area,
                )
            }
            _ => (
                mesh.positions.len() as f64 * 4.0 / 3.0 * PI * radius.powi(3),
                0.0,
            ),
        };
        let (young, poisson) = match self.is_continuum() && kind != BodyKind::Rod {
            true => (self.youngs_modulus, self.poisson_ratio),
            false => (spring_modulus, 0.0),
        };
        // An empty or collapsed mesh is reported as such, not through a density that is not finite.
        let usable = |value: f64| {
            if value.is_finite() {
                value
            } else {
                f64::from(f32::MAX)
            }
        };
        Material {
            model: self.model,
            thickness: (kind == BodyKind::Shell).then_some(thickness),
            radius: matches!(kind, BodyKind::Rod | BodyKind::Particles).then_some(radius),
            collision_radius: Some(radius),
            bending: Some(self.bending_compliance().map_or(0.0, |c| usable(c.recip()))),
            damping: self.damping,
            air_drag: self.air_drag,
            average_volume: self.average_volume,
            ..Material::new(usable(self.total_mass / volume), usable(young), poisson)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Body;
    use crate::{Model, Scene};

    #[test]
    fn every_kind_of_body_weighs_its_total_mass() {
        let material = XpbdMaterial {
            total_mass: 2.5,
            ..XpbdMaterial::default()
        };
        for (kind, mesh) in [
            (
                BodyKind::Solid,
                Mesh::cuboid([1.0, 2.0, 3.0], [1, 2, 1]).unwrap(),
            ),
            (BodyKind::Shell, Mesh::sheet([1.0, 2.0], [2, 2]).unwrap()),
            (BodyKind::Rod, Mesh::line(2.0, 4).unwrap()),
            (BodyKind::Particles, Mesh::points(vec![[0.0; 3], [1.0; 3]])),
        ] {
            let bodies = vec![Body::with_total_mass("body", kind, mesh, material).unwrap()];
            let model = Model::new(Scene {
                bodies,
                ..Scene::default()
            })
            .unwrap();
            assert!((model.bodies()[0].mass - 2.5).abs() < 1e-12, "{kind:?}");
            if kind == BodyKind::Rod {
                assert!(model.masses().iter().all(|mass| (mass - 0.5).abs() < 1e-12));
            }
        }
    }
}
