//! Contact stiffness that needs no tuning: it starts from the bodies' weight and loads, and rises
//! whenever a gap falls below a quarter of the range.

use deformable_model::{BodyKind, LoadKind, Model};
use glam::DVec3;

use super::Contacts;
use crate::settings::size;

/// Of the range.
pub(super) const WANTED_GAP: f64 = 0.25;
/// In m/s². Without gravity, bodies still start as stiff as if they had this weight.
const USUAL_GRAVITY: f64 = 9.81;
/// In Pa at half the range: far beyond any material's strength.
const HIGHEST_PRESSURE: f64 = 1e14;
/// A raise aims at this multiple of the wanted gap,
const HEADROOM: f64 = 1.6;
/// with a factor within these bounds.
const RAISE: [f64; 2] = [2.0, 30.0];

/// The pressure to carry at half the range, to begin with.
pub(super) fn first_pressure(model: &Model, range: f64) -> f64 {
    // The barrier must yield no more than a layer of the softest solid's cells, or it would shape the pressure.
    let elastic = model
        .scene()
        .bodies
        .iter()
        .zip(model.bodies())
        .filter_map(|(body, layout)| match body.kind {
            BodyKind::Rigid | BodyKind::Obstacle => None,
            _ => {
                let cells = model.tetrahedra()[layout.tetrahedra.clone()].iter();
                let finest = cells
                    .map(|cell| (6.0 * cell.volume).cbrt())
                    .fold(f64::INFINITY, f64::min);
                let softest = model.materials()[layout.materials.clone()]
                    .iter()
                    .map(|material| material.young);
                Some(softest.fold(f64::INFINITY, f64::min) * range / finest)
            }
        });
    elastic
        .reduce(f64::min)
        .unwrap_or(0.0)
        .max(load_pressure(model))
}

/// The largest pressure that a body's weight and loads would put on one side of it.
fn load_pressure(model: &Model) -> f64 {
    let gravity =
        Some(DVec3::from(model.scene().gravity).length()).filter(|&gravity| gravity > 0.0);
    let side = |body: usize| model.bodies()[body].size.powi(2) / 3.0;
    let weights = model
        .bodies()
        .iter()
        .filter(|body| body.mass > 0.0)
        .map(|body| {
            let footprint = size(model, body).powi(2) / 3.0;
            let pieces = if size(model, body) < body.size {
                body.vertices.len()
            } else {
                1
            };
            gravity.unwrap_or(USUAL_GRAVITY) * body.mass / (pieces as f64 * footprint)
        });
    let loads = model.loads().iter().map(|load| match load.kind {
        LoadKind::Force(force) => DVec3::from(force).length() / side(load.body),
        LoadKind::Pressure(pressure) => pressure.abs(),
        LoadKind::Gas(gas) => gas.pressure.abs(),
        _ => 0.0,
    });
    weights.chain(loads).reduce(f64::max).unwrap_or(1.0)
}

impl Contacts {
    /// Raises the stiffness of each barrier with a gap below `urgency` times the wanted one, and
    /// says whether any changed. Unless `again`, one that was raised in this step is left alone.
    pub(crate) fn stiffen(&mut self, urgency: f64, again: bool) -> bool {
        let mut changed = false;
        for barrier in &mut self.barriers {
            let wanted = if barrier.plane.is_some() {
                WANTED_GAP
            } else {
                self.wanted_gap
            };
            let (gap, range) = (barrier.model.least_share(), barrier.model.range());
            if gap >= urgency * wanted || barrier.raised.is_some() && !again {
                continue;
            }
            // A gap that a raise did not move lies between held vertices.
            if let Some((_, earlier)) = barrier.raised.filter(|raised| raised.0 == gap) {
                changed |= std::mem::replace(&mut barrier.stiffness, earlier) != earlier;
                continue;
            }
            let pressure = |gap: f64| barrier.model.flat_pressure(gap * range, range * range);
            let highest = barrier
                .model
                .suggested_stiffness(&self.mesh, HIGHEST_PRESSURE);
            if highest.is_ok_and(|highest| barrier.stiffness < highest) {
                let factor = (pressure(gap) / pressure(HEADROOM * wanted)).max(RAISE[0]);
                barrier.raised = Some((gap, barrier.stiffness));
                barrier.stiffness *= factor.min(RAISE[1]);
                changed = true;
            }
        }
        changed
    }

    pub(crate) fn stiffnesses(&self) -> Vec<f64> {
        self.barriers
            .iter()
            .map(|barrier| barrier.stiffness)
            .collect()
    }

    /// Begins a step with these stiffnesses. One that the user gave stays as it is.
    pub(crate) fn set_stiffnesses(&mut self, values: &[f64]) {
        for (barrier, &value) in self.barriers.iter_mut().zip(values) {
            barrier.raised = None;
            if barrier.plane.is_some() || self.wanted_gap > 0.0 {
                barrier.stiffness = value;
            }
        }
    }
}
