//! Forces and pressures on regions.

use std::collections::{BTreeMap, BTreeSet};

use super::{Cavity, Model};
use crate::error::{Problem, finite, not_negative, positive};
use crate::mesh::{area_vector, corners};
use crate::motion::Ramp;
use crate::scene::{Body, Load, LoadKind};

/// A load in the model's numbering.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AppliedLoad {
    /// As in the scene.
    pub name: String,
    /// The body loaded.
    pub body: usize,
    /// What is applied at a factor of 1.
    pub kind: LoadKind,
    /// The factor over time.
    pub ramp: Ramp,
    /// The vertices in rising order, each with its fraction of a force; those sum to 1.
    pub weights: Vec<(u32, f64)>,
    /// The surface triangles of the region, but for the pieces of `quadratic_faces`.
    pub triangles: Vec<[u32; 3]>,
    /// On a quadratic solid, its whole faces: three corners, then the middles of the sides that leave each.
    pub quadratic_faces: Vec<[u32; 6]>,
    /// What a pressure's faces enclose, if anything.
    pub cavity: Option<Cavity>,
}

/// The volume within `wall`, if that is closed.
fn enclosed(positions: &[[f64; 3]], wall: &[[u32; 3]]) -> Option<f64> {
    let sides = wall.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let sides: BTreeSet<_> = sides.collect();
    let [origin, ..] = corners(positions, *wall.first()?);
    let cones = wall.iter().map(|&cell| {
        let [a, b, c] = corners(positions, cell).map(|corner| corner - origin);
        a.dot(b.cross(c)) / 6.0
    });
    (sides.iter().all(|&[a, b]| sides.contains(&[b, a]))).then(|| cones.sum::<f64>().abs())
}

impl Model {
    pub(super) fn add_load(
        &mut self,
        body: usize,
        described: &Body,
        load: &Load,
    ) -> Result<(), Problem> {
        let region = self.region(body, &load.vertices)?;
        let inside = |cell: &[u32]| {
            cell.iter()
                .all(|vertex| region.binary_search(vertex).is_ok())
        };
        let layout = &self.bodies[body];
        let surface = &self.triangles[layout.triangles.clone()];
        let mut triangles: Vec<_> = surface
            .iter()
            .copied()
            .filter(|cell| inside(cell))
            .collect();
        let faces = self.quadratic_faces[layout.quadratic_faces.clone()].iter();
        let quadratic_faces: Vec<_> = faces.copied().filter(|face| inside(face)).collect();
        let times = load.ramp.key_times().iter().chain([&0.0]);
        let factors = times.map(|&time| load.ramp.factor(time));
        match load.kind {
            LoadKind::Force(force) => finite("force", &force)?,
            LoadKind::Pressure(pressure) => finite("pressure", &[pressure])?,
            LoadKind::Volume(volume) => finite("volume", &[volume])?,
            LoadKind::Gas(gas) => {
                not_negative("ambient", gas.ambient)?;
                positive("exponent", gas.exponent)?;
                factors.clone().try_for_each(|factor| {
                    not_negative(
                        "the gas's absolute pressure",
                        gas.ambient + factor * gas.pressure,
                    )
                    .map(drop)
                })?;
            }
        }
        let mut cavity = None;
        if !matches!(load.kind, LoadKind::Force(_)) {
            triangles.first().ok_or(Problem::EmptyRegion {
                name: "whole surface triangle",
            })?;
            cavity = match (
                self.cavity(body, described.kind, &triangles, load.kind),
                load.kind,
            ) {
                (found, LoadKind::Pressure(_)) => found.ok(),
                (found, _) => Some(found?),
            };
        }
        if let LoadKind::Volume(volume) = load.kind
            && let Some(held) = enclosed(&self.rest, &triangles)
            && { factors }.any(|factor| factor * volume <= -held)
        {
            return Err(Problem::Invalid(format!(
                "`volume` draws off more than the {held:.3e} m³ that the cavity holds"
            )));
        }
        let has_area = !triangles.is_empty();
        let sorted = |mut cell: [u32; 3]| {
            cell.sort_unstable();
            cell
        };
        let pieces = |&[a, b, c, ab, bc, ca]: &[u32; 6]| {
            [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]].map(sorted)
        };
        let covered: BTreeSet<_> = quadratic_faces.iter().flat_map(pieces).collect();
        triangles.retain(|&cell| !covered.contains(&sorted(cell)));
        let mut weights = BTreeMap::new();
        let mut weigh = |cell: &[u32], measure: f64| {
            cell.iter()
                .for_each(|&vertex| *weights.entry(vertex).or_insert(0.0) += measure);
        };
        // A uniform traction puts nothing on the corners of a quadratic face.
        for face in &quadratic_faces {
            weigh(&face[..3], 0.0);
            weigh(
                &face[3..],
                area_vector(corners(&self.rest, [face[0], face[1], face[2]])).length(),
            );
        }
        for &triangle in &triangles {
            weigh(
                &triangle,
                area_vector(corners(&self.rest, triangle)).length(),
            );
        }
        if !has_area {
            let sides = surface
                .iter()
                .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
            let all = sides.chain(self.segments[layout.segments.clone()].iter().copied());
            let edges: BTreeSet<_> = all
                .filter(|edge| inside(edge))
                .map(|[a, b]| [a.min(b), a.max(b)])
                .collect();
            for edge in &edges {
                let [a, b] = corners(&self.rest, *edge);
                weigh(edge, a.distance(b));
            }
            if edges.is_empty() {
                weigh(&region, 1.0);
            }
        }
        let total: f64 = weights.values().sum();
        let weights = weights
            .into_iter()
            .map(|(vertex, weight)| (vertex, weight / total))
            .collect();
        let (name, kind, ramp) = (load.name.clone(), load.kind, load.ramp.clone());
        self.loads.push(AppliedLoad {
            name,
            body,
            kind,
            ramp,
            weights,
            triangles,
            quadratic_faces,
            cavity,
        });
        Ok(())
    }
}
