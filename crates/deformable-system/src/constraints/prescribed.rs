//! `Cₖ = xₖ − pₖ(t)` along each held axis: a point of a rigid body follows its pin.

use std::sync::Arc;

use deformable_model::{Controls, Source};
use glam::DVec3;

use super::{Constraint, Row, Rows};

#[derive(Debug)]
pub(crate) struct Prescribed {
    pub(crate) source: Source,
    /// From where the pin's motion is measured.
    pub(crate) start: DVec3,
    pub(crate) axes: [bool; 3],
}

impl Constraint for Prescribed {
    fn rows(&self, points: &[DVec3], controls: &Controls, time: f64, rows: &mut Rows) {
        let target = controls.pose(self.source, time).apply(self.start.into());
        for k in (0..3).filter(|&k| self.axes[k]) {
            rows.push(Row::exact(points[0][k] - target[k]))[0] = DVec3::AXES[k];
        }
    }

    fn restarted(&self, points: &[DVec3]) -> Option<Arc<dyn Constraint>> {
        Some(Arc::new(Self {
            start: points[0],
            ..*self
        }))
    }
}
