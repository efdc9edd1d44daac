//! `fᵢ = −p Σ (b − a) × (c − a) / 6` over the triangles at a vertex: a follower load, against the
//! normal of the deformed surface.

use contact_math::{FieldError, FieldPoints};
use deformable_model::{AppliedLoad, Controls, Source};
use glam::DVec3;

use super::{Load, Response};

#[derive(Debug)]
pub(crate) struct Pressure {
    source: Source,
    /// Their corners are places among the load's points.
    triangles: Vec<[u32; 3]>,
}

impl Pressure {
    pub(crate) fn new(source: Source, load: &AppliedLoad) -> Self {
        let place = |vertex: u32| load.weights.partition_point(|other| other.0 < vertex) as u32;
        Self {
            source,
            triangles: load
                .triangles
                .iter()
                .map(|corners| corners.map(place))
                .collect(),
        }
    }
}

impl Load for Pressure {
    fn respond(
        &self,
        points: &FieldPoints,
        controls: &Controls,
        response: &mut Response,
    ) -> Result<(), FieldError> {
        let [pressure, ..] = controls.value(self.source, points.time());
        for corners in &self.triangles {
            let [a, b, c] = corners.map(|corner| DVec3::from(points.positions()[corner as usize]));
            let force = (b - a).cross(c - a) * (-pressure / 6.0);
            corners
                .iter()
                .for_each(|&corner| response.lagged[corner as usize] += force);
        }
        Ok(())
    }
}
