//! One contact: which cells, how far apart they belong, and its multipliers.

use glam::DVec3;

use super::law::Multiplier;
use super::stencil::{Key, Proximity, Stencil};

/// Cells get a row this share of their thickness and gap before they touch.
pub(super) const REACH: f64 = 0.25;

/// The distances that matter to a pair of cells, in metres.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clearance {
    /// The radii of exact spheres, which nothing enters.
    pub(super) core: f64,
    /// That of shells, rods and particles, which an iterate may enter.
    pub(super) thickness: f64,
    /// What keeps bare surfaces apart.
    pub(super) gap: f64,
    /// How far [rims](super::rims) may stand out from the cells. A deformable body has −∞: it takes forces only at its own points.
    pub(super) bulge: f64,
}

impl Clearance {
    /// The distance of cells in contact.
    pub(super) fn contact(&self) -> f64 {
        self.core + self.thickness + self.gap
    }

    /// Cells that are nearer get a row.
    pub(super) fn reach(&self) -> f64 {
        self.contact() + (self.thickness + self.gap) * REACH + self.bulge
    }

    /// However near they began, a step parts thick cells by more than counts as a hit.
    pub(super) fn least_target(&self) -> f64 {
        self.core + 0.7 * self.thickness
    }

    /// How far a step may end from its target.
    pub(super) fn tolerance(&self) -> f64 {
        0.1 * self.thickness + 0.2 * self.gap
    }

    /// The distances between which cells that start `distance` apart count as having hit.
    pub(super) fn hit_band(&self, distance: f64) -> [f64; 2] {
        let kept = if self.thickness > 0.0 {
            [0.5, 0.6]
        } else {
            [0.3, 0.4]
        };
        kept.map(|share| self.core + share * (distance.min(self.contact()) - self.core))
    }

    /// Whether the cells are bare surfaces on both sides.
    pub(super) fn is_bare(&self) -> bool {
        self.core + self.thickness == 0.0
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Row {
    pub(super) key: Key,
    pub(super) stencil: Stencil,
    /// Where it was linearised.
    pub(super) at: Proximity,
    pub(super) clearance: Clearance,
    /// The distance that it holds, and the distance at the iterate, both along its normal.
    pub(super) target: f64,
    pub(super) distance: f64,
    /// How deep a rim began the step, as it does when placed on a facet. It stays so until it rolls.
    pub(super) sunk: f64,
    pub(super) multiplier: Multiplier,
    pub(super) trend: Trend,
    /// How often its way has been blocked since the safe state last reached the iterate.
    pub(super) detours: i32,
}

/// How a row has been converging in this step.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Trend {
    /// The friction that its last tangent led to.
    pub(super) dual: DVec3,
    /// Its gap and the change of its load, when its multipliers were last updated.
    pub(super) error: f64,
    pub(super) load_change: f64,
    /// How often that change has been reversed.
    pub(super) reversals: f64,
}

impl Row {
    pub(super) fn is_loaded(&self) -> bool {
        self.multiplier.normal > 0.0
    }

    /// The numbers of a row in a checkpoint.
    const NUMBERS: usize = 15;

    pub(crate) fn pack(&self) -> [f64; Self::NUMBERS] {
        let (
            Stencil {
                vertices,
                sizes,
                plane,
            },
            held,
        ) = (self.stencil, self.multiplier);
        let ([a, b, c, d], [x, y, z]) = (vertices.map(f64::from), held.tangential.to_array());
        let plane = plane.map_or(-1.0, |plane| plane as f64);
        [
            a,
            b,
            c,
            d,
            sizes[0] as f64,
            sizes[1] as f64,
            plane,
            held.is_stuck.into(),
            held.normal,
            held.load,
            held.doublings,
            held.age.into(),
            x,
            y,
            z,
        ]
    }

    /// The rows that [`Self::pack`] gave, but for those that do not fit these counts.
    pub(crate) fn unpack(numbers: &[f64], vertex_count: usize, plane_count: usize) -> Vec<Self> {
        let row = |&[
            a,
            b,
            c,
            d,
            first,
            second,
            plane,
            is_stuck,
            normal,
            load,
            doublings,
            age,
            x,
            y,
            z,
        ]: &[f64; Self::NUMBERS]| {
            let stencil = Stencil {
                vertices: [a, b, c, d].map(|vertex| vertex as u32),
                sizes: [first as usize, second as usize],
                plane: (plane >= 0.0).then_some(plane as usize),
            };
            let fits = match stencil.plane {
                Some(plane) => plane < plane_count && stencil.sizes == [1, 0],
                None => matches!(stencil.sizes, [1..=3, 1] | [2, 2]),
            };
            let multiplier = Multiplier {
                doublings,
                age: age as u8,
                is_stuck: is_stuck != 0.0,
                normal,
                load,
                tangential: DVec3::new(x, y, z),
            };
            (fits
                && normal.min(load) >= 0.0
                && stencil
                    .vertices
                    .iter()
                    .all(|&vertex| (vertex as usize) < vertex_count))
            .then(|| Self {
                stencil,
                multiplier,
                ..Self::default()
            })
        };
        numbers.as_chunks().0.iter().filter_map(row).collect()
    }
}
