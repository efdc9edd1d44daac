//! What takes part in contact, and which parts of it ignore each other.

use std::collections::BTreeSet;

use contact_mesh::{CollisionMesh, Filter};

use super::Model;
use crate::error::{Problem, in_range};
use crate::kind::BodyKind;
use crate::scene::Scene;

/// The triangles, rods and particles of a [`Model`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Surface {
    /// With the model's bodies, thicknesses and obstacles. Its filter holds
    /// [`self_contact`](crate::Body::self_contact), attachments and
    /// [`exempt_pairs`](Scene::exempt_pairs).
    pub mesh: CollisionMesh,
    /// The model's number for each of its vertices, in rising order.
    pub vertices: Vec<u32>,
}

impl Model {
    pub(super) fn check_exempt_pairs(&self, scene: &Scene) -> Result<(), Problem> {
        for &(body, vertex) in scene.exempt_pairs.as_flattened() {
            in_range(
                "body",
                &[body.try_into().unwrap_or(u32::MAX)],
                self.bodies.len(),
            )?;
            in_range("vertex", &[vertex], self.bodies[body].vertices.len())?;
        }
        Ok(())
    }

    /// Builds the collision mesh.
    pub fn surface(&self) -> Surface {
        let kind =
            |vertex: u32| self.scene.bodies[self.vertex_bodies[vertex as usize] as usize].kind;
        let particles = (0..self.rest.len() as u32).filter(|&v| kind(v) == BodyKind::Particles);
        let corners = [self.triangles.as_flattened(), self.segments.as_flattened()];
        let mut vertices: Vec<u32> = corners.concat().into_iter().chain(particles).collect();
        vertices.sort_unstable();
        vertices.dedup();
        let number = |vertex: u32| vertices.partition_point(|&other| other < vertex) as u32;
        let faces: Vec<_> = self.triangles.iter().map(|cell| cell.map(number)).collect();
        let rods: Vec<_> = self.segments.iter().map(|cell| cell.map(number)).collect();
        let rest: Vec<_> = vertices.iter().map(|&v| self.rest[v as usize]).collect();
        let bodies: Vec<_> = vertices
            .iter()
            .map(|&v| self.vertex_bodies[v as usize])
            .collect();
        let thicknesses: Vec<_> = self.bodies.iter().map(|body| body.half_thickness).collect();
        let obstacles = vertices
            .iter()
            .copied()
            .filter(|&v| kind(v) == BodyKind::Obstacle);
        let obstacles: Vec<_> = obstacles.map(number).collect();
        let mut builder = CollisionMesh::builder(&rest)
            .faces(&faces)
            .edges(&rods)
            .particles(true)
            .obstacles(&obstacles)
            .bodies(&bodies, &thicknesses);
        if let Some(filter) = self.filter(&vertices, &bodies) {
            builder = builder.filter(filter);
        }
        let mesh = builder.build().expect("a model's lists are consistent");
        Surface { mesh, vertices }
    }

    fn filter(&self, vertices: &[u32], bodies: &[u32]) -> Option<Filter> {
        let is_aloof = |body: &crate::Body| body.kind == BodyKind::Rigid || !body.self_contact;
        let aloof: Vec<bool> = self.scene.bodies.iter().map(is_aloof).collect();
        if self.attachments.is_empty() && self.scene.exempt_pairs.is_empty() {
            let blocked = (0..).zip(&aloof).filter(|entry| *entry.1);
            let blocked: Vec<_> = blocked.map(|(body, _)| [body; 2]).collect();
            return (!blocked.is_empty()).then(|| Filter::groups(bodies, &blocked));
        }
        let number = |vertex: u32| vertices.binary_search(&vertex).ok();
        let mut ignored_bodies = vec![Vec::new(); vertices.len()];
        for attachment in &self.attachments {
            for vertex in attachment.exempt.iter().copied().filter_map(number) {
                ignored_bodies[vertex].push(attachment.target as u32);
            }
        }
        let within =
            |(body, vertex): (usize, u32)| number(self.bodies[body].vertices.start as u32 + vertex);
        let pair = |&[a, b]: &[(usize, u32); 2]| {
            Some([within(a)?.min(within(b)?), within(a)?.max(within(b)?)])
        };
        let pairs: BTreeSet<_> = self.scene.exempt_pairs.iter().filter_map(pair).collect();
        let bodies = bodies.to_vec();
        Some(Filter::predicate(move |a, b| {
            let (a, b) = (a as usize, b as usize);
            !(bodies[a] == bodies[b] && aloof[bodies[a] as usize]
                || ignored_bodies[a].contains(&bodies[b])
                || ignored_bodies[b].contains(&bodies[a])
                || pairs.contains(&[a, b]))
        }))
    }
}
