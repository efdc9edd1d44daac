//! Import of SOFA scenes, which may hold values that SOFA replaces when it starts.

use std::fmt;

use crate::{PlaneError, PlaneForceField};

/// The fields of SOFA's `PlaneForceField`, unchecked. Start from `default()`, which has SOFA's
/// defaults, and pass it to [`PlaneForceField::from_sofa`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SofaParameters<const D: usize = 3> {
    /// `normal`: along the second axis by default, which in one dimension leaves it zero.
    pub normal: [f64; D],
    /// `d`
    pub d: f64,
    /// `stiffness`
    pub stiffness: f64,
    /// `damping`
    pub damping: f64,
    /// `maxForce`
    pub max_force: f64,
    /// `bilateral`
    pub bilateral: bool,
    /// `localRange`: the first and the last index, or `[-1, -1]` for all.
    pub local_range: [i64; 2],
    /// `rayleighStiffness`
    pub rayleigh_stiffness: f64,
    /// `showPlane`
    pub show_plane: bool,
    /// `planeColor`
    pub plane_color: [f32; 4],
    /// `showPlaneSize`
    pub show_plane_size: f64,
}

const ALL_POINTS: [i64; 2] = [-1, -1];

impl<const D: usize> Default for SofaParameters<D> {
    fn default() -> Self {
        let plane = PlaneForceField::with_defaults(std::array::from_fn(|k| f64::from(k == 1)), 0.0);
        Self {
            normal: plane.normal(),
            d: plane.d(),
            stiffness: plane.stiffness(),
            damping: plane.damping(),
            max_force: 0.0,
            bilateral: plane.bilateral(),
            local_range: ALL_POINTS,
            rayleigh_stiffness: plane.rayleigh_stiffness(),
            show_plane: plane.show_plane(),
            plane_color: plane.plane_color(),
            show_plane_size: plane.show_plane_size(),
        }
    }
}

/// A value that the import replaced, as SOFA would have.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Replacement {
    /// The field's name in a SOFA scene.
    pub field: &'static str,
    /// What was given.
    pub given: String,
    /// What is used instead.
    pub used: String,
}

impl fmt::Display for Replacement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} = {} is not valid; using {}",
            self.field, self.given, self.used
        )
    }
}

impl<const D: usize> PlaneForceField<D> {
    /// The plane that SOFA would make of these fields, and a list of what it would replace: a
    /// negative stiffness, damping or force limit by its default, and a range that is reversed or
    /// has a negative bound by all points.
    ///
    /// # Errors
    /// Fails on anything else that the other constructors refuse, such as NaN or a zero normal.
    pub fn from_sofa(given: &SofaParameters<D>) -> Result<(Self, Vec<Replacement>), PlaneError> {
        let defaults = SofaParameters::<D>::default();
        let mut replacements = Vec::new();
        let mut repaired = |field, value: f64, default: f64| {
            if value < 0.0 {
                replacements.push(Replacement {
                    field,
                    given: value.to_string(),
                    used: default.to_string(),
                });
                return default;
            }
            value
        };
        let mut plane = Self::new(given.normal, given.d)?
            .with_stiffness(repaired("stiffness", given.stiffness, defaults.stiffness))?
            .with_damping(repaired("damping", given.damping, defaults.damping))?
            .with_max_force(repaired("maxForce", given.max_force, defaults.max_force))?
            .with_bilateral(given.bilateral)
            .with_rayleigh_stiffness(given.rayleigh_stiffness)?
            .with_show_plane(given.show_plane)
            .with_plane_color(given.plane_color)?
            .with_show_plane_size(given.show_plane_size)?;
        match given.local_range.map(usize::try_from) {
            [Ok(first), Ok(last)] if first <= last => {
                plane = plane.with_local_range(first..=last)?
            }
            _ if given.local_range == ALL_POINTS => {}
            _ => replacements.push(Replacement {
                field: "localRange",
                given: format!("{:?}", given.local_range),
                used: "all points".into(),
            }),
        }
        Ok((plane, replacements))
    }
}
