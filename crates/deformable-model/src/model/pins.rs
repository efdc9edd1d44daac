//! Prescribed coordinates: pins and obstacles.

use glam::{DQuat, DVec3};

use super::Model;
use crate::error::{Problem, in_range};
use crate::frame::MotionRow;
use crate::motion::Motion;
use crate::scene::{BodyKind, Pin};

/// A pin in the model's numbering.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HeldPin {
    /// As in the scene.
    pub name: String,
    /// The body held.
    pub body: usize,
    /// Its vertices in rising order, each with the axes whose reaction counts for this pin. Where
    /// pins overlap, that is the first one's. An [`Attachment`](crate::internal::Attachment) holds none.
    pub vertices: Vec<(u32, [bool; 3])>,
    /// Measured from where the vertices start.
    pub motion: Motion,
}

impl Model {
    pub(super) fn move_held(&self, time: f64, positions: &mut [[f64; 3]]) {
        for (body, layout) in self.scene.bodies.iter().zip(&self.bodies) {
            if let Some(animation) = &body.animation {
                animation.write(time, &mut positions[layout.vertices.clone()]);
                continue;
            }
            let pose = body.motion.pose(time);
            for vertex in layout
                .vertices
                .clone()
                .filter(|&v| self.held[v] == [true; 3])
            {
                positions[vertex] = pose.apply(self.start[vertex]);
            }
        }
        for pin in &self.pins {
            let pose = pin.motion.pose(time);
            for &(vertex, axes) in &pin.vertices {
                let target = pose.apply(self.start[vertex as usize]);
                (0..3)
                    .filter(|&k| axes[k])
                    .for_each(|k| positions[vertex as usize][k] = target[k]);
            }
        }
    }

    /// The used vertices of a region of `body`, in rising order and the model's numbering.
    pub(super) fn region(&self, body: usize, vertices: &[u32]) -> Result<Vec<u32>, Problem> {
        let range = &self.bodies[body].vertices;
        in_range("vertex", vertices, range.len())?;
        let mut region: Vec<u32> = vertices.iter().map(|v| v + range.start as u32).collect();
        region.retain(|&vertex| self.used[vertex as usize]);
        region.sort_unstable();
        region.dedup();
        region.first().ok_or(Problem::EmptyRegion {
            name: "vertex of the body",
        })?;
        Ok(region)
    }

    pub(super) fn add_pin(&mut self, body: usize, pin: &Pin) -> Result<(), Problem> {
        if pin.axes == [false; 3] {
            return Err(Problem::Invalid("it holds no axis".into()));
        }
        if pin.to.is_some() && (pin.axes != [true; 3] || pin.motion != Motion::default()) {
            let text = "a pin to another body follows that body, so it takes no axes or motion";
            return Err(Problem::Invalid(text.into()));
        }
        let axes = pin.axes.map(|held| held && pin.to.is_none());
        let region = self.region(body, &pin.vertices)?;
        for earlier in self.pins.iter().filter(|earlier| earlier.body == body) {
            self.check_agreement(earlier, pin, &region)?;
        }
        let claim = |vertex: u32| {
            let held = &mut self.held[vertex as usize];
            let claimed: [bool; 3] = std::array::from_fn(|k| axes[k] && !held[k]);
            *held = std::array::from_fn(|k| axes[k] || held[k]);
            (vertex, claimed)
        };
        let vertices = region.into_iter().map(claim).collect();
        self.pins.push(HeldPin {
            name: pin.name.clone(),
            body,
            vertices,
            motion: pin.motion.clone(),
        });
        Ok(())
    }

    /// Fails if `pin` sends a coordinate elsewhere than `earlier` does.
    fn check_agreement(&self, earlier: &HeldPin, pin: &Pin, region: &[u32]) -> Result<(), Problem> {
        let layout = &self.bodies[earlier.body];
        // Whole turns look alike at the keys, so also look at an odd share of each key's time.
        let keys = earlier
            .motion
            .key_times()
            .iter()
            .chain(pin.motion.key_times());
        for time in keys.flat_map(|&time| [time, 0.618 * time]) {
            let poses = [&earlier.motion, &pin.motion].map(|motion| motion.pose(time));
            for (vertex, axes) in &earlier.vertices {
                let [a, b] = poses.map(|pose| pose.apply(self.start[*vertex as usize]));
                let differs = |k: usize| (a[k] - b[k]).abs() > 1e-9 * layout.size;
                let disputed = (0..3).any(|k| axes[k] && pin.axes[k] && differs(k));
                if disputed && region.binary_search(vertex).is_ok() {
                    return Err(Problem::Invalid(format!(
                        "pin {:?} also holds vertex {} and moves it differently; change a region \
                         or its axes",
                        earlier.name,
                        *vertex as usize - layout.vertices.start
                    )));
                }
            }
        }
        Ok(())
    }

    /// The mean displacement and the prescribed rotation of each obstacle and pin. An obstacle's
    /// displacement is that of the centre of its bounding box, and a rigid body's that of its centre
    /// of mass.
    pub(super) fn motion_rows(&self, time: f64, positions: &[[f64; 3]]) -> Vec<MotionRow> {
        let moved =
            |vertex: usize| DVec3::from(positions[vertex]) - DVec3::from(self.start[vertex]);
        let mut rows = Vec::new();
        for (index, (body, layout)) in self.scene.bodies.iter().zip(&self.bodies).enumerate() {
            if body.kind == BodyKind::Obstacle {
                let pose = body.motion.pose(time);
                let displacement = if body.animation.is_some() {
                    layout.vertices.clone().map(moved).sum::<DVec3>() / layout.vertices.len() as f64
                } else {
                    let centre = box_centre(&self.start[layout.vertices.clone()]);
                    DVec3::from(pose.apply(centre.into())) - centre
                };
                let (displacement, rotation) = (displacement.into(), pose.rotation_vector());
                rows.push(MotionRow {
                    body: index,
                    pin: None,
                    displacement,
                    rotation,
                });
            }
            for rigid in self.rigid_bodies.iter().filter(|rigid| rigid.body == index) {
                let state = rigid.state(self, positions, positions);
                let turn = DQuat::from_array(state.rotation);
                rows.push(MotionRow {
                    body: index,
                    pin: None,
                    displacement: (DVec3::from(state.centre) - DVec3::from(rigid.centre)).into(),
                    rotation: (turn * turn.w.signum()).to_scaled_axis().into(),
                });
            }
            for (number, pin) in self
                .pins
                .iter()
                .enumerate()
                .filter(|(_, pin)| pin.body == index)
            {
                let total: DVec3 = pin.vertices.iter().map(|&(v, _)| moved(v as usize)).sum();
                let displacement = (total / pin.vertices.len() as f64).into();
                let rotation = pin.motion.pose(time).rotation_vector();
                rows.push(MotionRow {
                    body: index,
                    pin: Some(number),
                    displacement,
                    rotation,
                });
            }
        }
        rows
    }
}

fn box_centre(points: &[[f64; 3]]) -> DVec3 {
    let points = || points.iter().map(|&point| DVec3::from(point));
    points()
        .fold(DVec3::INFINITY, DVec3::min)
        .midpoint(points().fold(DVec3::NEG_INFINITY, DVec3::max))
}
