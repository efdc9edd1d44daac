//! A system's constraints as attachments, and exempt pairs.

use deformable_model::{BodyKind, Source};
use deformable_system::constraints::ConstraintSet;

use super::XpbdSolver;
use crate::state::{Attachment, Site};

impl XpbdSolver {
    pub(super) fn add_attachments(&mut self, sets: &[ConstraintSet]) {
        let model = self.model.clone();
        let body_of = |vertex: u32| model.vertex_bodies()[vertex as usize] as usize;
        let own_number =
            |vertex: u32| vertex - model.bodies()[body_of(vertex)].vertices.start as u32;
        for set in sets {
            let vertices = set.blocks.iter().flat_map(|block| &block.points);
            let mut bodies = Vec::new();
            for body in vertices.map(|&vertex| body_of(vertex)) {
                if !bodies.contains(&body) {
                    bodies.push(body);
                }
            }
            bodies.sort_by_key(|&body| model.scene().bodies[body].kind == BodyKind::Obstacle);
            if bodies
                .first()
                .is_none_or(|&body| model.bodies()[body].mass == 0.0)
            {
                continue;
            }
            let site = |&vertex: &u32| {
                let body = body_of(vertex);
                let keeps_shape =
                    self.body(body).is_some() && model.scene().bodies[body].animation.is_none();
                let site = match keeps_shape {
                    true => Site::Point(
                        self.placements[body]
                            .unapply(model.start_positions()[vertex as usize].into()),
                    ),
                    false => Site::Vertex(own_number(vertex)),
                };
                (
                    bodies
                        .iter()
                        .position(|&own| own == body)
                        .unwrap_or_default(),
                    site,
                )
            };
            let bound = model
                .attachments()
                .iter()
                .find(|bound| set.source == Some(Source::Pin(bound.pin)));
            let attachment = Attachment {
                parties: bodies.iter().map(|&body| self.parties[body]).collect(),
                blocks: set.blocks.iter().map(|block| block.renamed(site)).collect(),
                exempt: bound
                    .iter()
                    .flat_map(|bound| &bound.exempt)
                    .map(|&vertex| own_number(vertex))
                    .collect(),
                impulses: vec![Default::default(); bodies.len()],
            };
            self.world.add_attachment(attachment);
            self.attachment_sources.push(set.source);
        }
        let pairs = model.scene().exempt_pairs.iter();
        let pairs = pairs.map(|pair| pair.map(|(body, vertex)| (self.parties[body], vertex)));
        self.world.state.exempt_pairs = pairs.collect();
    }
}
