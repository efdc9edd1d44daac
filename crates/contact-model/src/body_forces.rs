use std::collections::BTreeMap;

use contact_math::space::lift;
use glam::DVec3;

/// The sum of what one source exerts on one body.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BodyForce {
    /// The body acted on.
    pub body: u32,
    /// The other body, or `None` for something outside the mesh, such as a half-space.
    pub source: Option<u32>,
    /// In N.
    pub force: [f64; 3],
    /// About the origin, in N·m.
    pub torque: [f64; 3],
}

/// Contact forces, summed per pair of bodies. Self-contact is left out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BodyForces(BTreeMap<(u32, Option<u32>), [DVec3; 2]>);

impl BodyForces {
    /// Adds a force that `source` exerts on `body` at `point`. The reaction is not added.
    pub fn add<const D: usize>(
        &mut self,
        body: u32,
        source: Option<u32>,
        point: [f64; D],
        force: [f64; D],
    ) {
        if source != Some(body) {
            let [total, torque] = self.0.entry((body, source)).or_default();
            *total += lift(force);
            *torque += lift(point).cross(lift(force));
        }
    }

    /// The sums, by body and then by source.
    pub fn iter(&self) -> impl Iterator<Item = BodyForce> + '_ {
        self.0
            .iter()
            .map(|(&(body, source), [force, torque])| BodyForce {
                body,
                source,
                force: force.to_array(),
                torque: torque.to_array(),
            })
    }

    /// Forgets all forces.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}
