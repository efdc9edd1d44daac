//! The built-in constraints.

mod fabric;
mod hinge;
mod membrane;
mod plate;
mod rod;
mod solid;
mod spring;
mod upright;

pub(super) use fabric::Fabric;
pub(super) use hinge::HingeSpring;
pub(super) use membrane::Membrane;
pub(super) use plate::PlateBending;
pub(super) use rod::RodBending;
pub(super) use solid::{Solid, deformation_gradient, nodal_forces, strains};
pub(super) use spring::{Spring, Weld};
pub(super) use upright::Upright;

use crate::lanes::*;

/// Hooke's law, as the compliance of a unit volume against normal and engineering shear strains.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hooke {
    /// `(1 + ν) / E`; a shear row has twice this.
    direct: f64,
    /// `ν / E`.
    lateral: f64,
}

impl Hooke {
    pub(super) fn new(young: f64, poisson: f64) -> Self {
        Self {
            direct: (1.0 + poisson) / young,
            lateral: poisson / young,
        }
    }

    /// The normal strains of the normal stresses `stress · scale`.
    #[cfg_attr(optimized, inline(always))]
    fn normal_strains<S: Simd, const D: usize>(
        self,
        mut stress: [F<S>; D],
        scale: F<S>,
    ) -> [F<S>; D] {
        let mut trace = stress[0];
        for &entry in &stress[1..] {
            trace += entry;
        }
        unrolled!(D, |k| stress[k] =
            stress[k].mul_sub(self.direct, trace * self.lateral) * scale);
        stress
    }
}

/// The eigenvalues of `B = Σ wᵢ bᵢ bᵢᵀ`, ready for [`Factors`](super::element::Factors).
///
/// A direction in which pins leave no freedom has none. In PBD mode its row would be 0/0, so there
/// it is made too light to exert any force.
fn mobilities<const D: usize>(eigenvalues: [f64; D], rigid: bool) -> [f64; D] {
    let largest = eigenvalues.into_iter().fold(0.0, f64::max);
    let stuck = if rigid { 1e30 * largest } else { 0.0 };
    eigenvalues.map(|value| {
        if value > 1e-12 * largest {
            value
        } else {
            stuck
        }
    })
}
