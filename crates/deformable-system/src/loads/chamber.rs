//! How the pressure in a cavity answers its volume.

use deformable_model::LoadKind;

/// A gas is never squeezed below this share of its starting volume.
const LEAST_VOLUME: f64 = 1e-6;

/// A cavity at one instant. If its volume grows by a further `d`, its pressure `p` meets
/// `excess + d + compliance (p − pressure) = 0`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Chamber {
    /// In m³.
    pub volume: f64,
    /// Since the start.
    pub growth: f64,
    /// The volume beyond that of its liquid.
    pub excess: f64,
    /// Above that outside, in pascals, unless it holds a liquid.
    pub pressure: f64,
    /// `−dV/dp`: zero for a liquid, and infinite if the pressure is prescribed.
    pub compliance: f64,
}

impl Chamber {
    /// `amount` is the load's present value; a pressure counts as that inside.
    pub(super) fn new(kind: LoadKind, amount: f64, volume: f64, start: f64) -> Self {
        let empty = Self {
            volume,
            growth: volume - start,
            ..Self::default()
        };
        match kind {
            LoadKind::Volume(_) => Self {
                excess: empty.growth - amount,
                ..empty
            },
            LoadKind::Gas(gas) => {
                let volume = volume.max(LEAST_VOLUME * start);
                let absolute =
                    (gas.ambient + amount).max(0.0) * (start / volume).powf(gas.exponent);
                Self {
                    pressure: absolute - gas.ambient,
                    compliance: volume / (gas.exponent * absolute),
                    ..empty
                }
            }
            _ => Self {
                pressure: amount,
                compliance: f64::INFINITY,
                ..empty
            },
        }
    }

    /// The pressure at which it holds, if the volume first grows by `shift`, and then by `yielding` for each pascal.
    pub fn settled(&self, shift: f64, yielding: f64) -> f64 {
        self.pressure
            - (self.excess + shift + yielding * self.pressure) / (yielding + self.compliance)
    }
}
