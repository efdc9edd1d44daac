//! Pins to other bodies, pins on rigid bodies, and exempt pairs.

use std::sync::Arc;

use super::XpbdSolver;
use super::bodies::placed;
use crate::world::{Attachment, Site};
use deformable_model::internal::Details;

impl XpbdSolver {
    pub(super) fn add_pins(&mut self) {
        let (model, start) = (self.model.clone(), self.model.start_state().positions);
        let first = |body: usize| model.bodies()[body].vertices.start as u32;
        let fixed_in = |body: usize, vertex: u32| {
            Site::Point(placed(&model, body).unapply(start[vertex as usize].into()))
        };
        for (index, pin) in model.pins().iter().enumerate() {
            let on_rigid = self.body(pin.body).is_some();
            let own = |vertex: u32| {
                if on_rigid {
                    fixed_in(pin.body, vertex)
                } else {
                    Site::particle(vertex - first(pin.body))
                }
            };
            let (holder, impulse) = (self.parties[pin.body], Default::default());
            let mut attachment = Attachment {
                holder,
                target: None,
                sites: Vec::new(),
                exempt: Vec::new(),
                compliance: 0.0,
                impulse,
            };
            if let Some(bound) = model
                .attachments()
                .iter()
                .find(|attachment| attachment.pin == index)
            {
                let keeps_shape = self.body(bound.target).is_some()
                    && model.scene().bodies[bound.target].animation.is_none();
                for binding in &bound.bindings {
                    let (weights, height, offset) =
                        (binding.weights, binding.height, binding.offset.into());
                    let on_cell = Site::Cell {
                        vertices: binding.cell.map(|vertex| vertex - first(bound.target)),
                        weights,
                        height,
                        offset,
                    };
                    let other = if keeps_shape {
                        fixed_in(bound.target, binding.vertex)
                    } else {
                        on_cell
                    };
                    attachment
                        .sites
                        .push(([own(binding.vertex), other], [true; 3]));
                }
                attachment.target = Some(self.parties[bound.target]);
                attachment.exempt = bound
                    .exempt
                    .iter()
                    .map(|vertex| vertex - first(pin.body))
                    .collect();
            } else if on_rigid {
                let motion = Arc::new(pin.motion.clone());
                let follow = |&(vertex, axes): &(u32, _)| {
                    (
                        [
                            own(vertex),
                            Site::Path(motion.clone(), start[vertex as usize]),
                        ],
                        axes,
                    )
                };
                attachment.sites = pin.vertices.iter().map(follow).collect();
            } else {
                continue;
            }
            self.world.add_attachment(attachment);
            self.attachment_pins.push(index);
        }
        let pairs = model
            .scene()
            .exempt_pairs
            .iter()
            .map(|pair| pair.map(|(body, vertex)| (self.parties[body], vertex)));
        self.world.state.exempt_pairs = pairs.collect();
    }
}
