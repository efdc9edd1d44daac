//! Where each of the model's vertices lies on the device.

use std::ops::Range;

use deformable_model::Model;
use deformable_xpbd::backend::{Deformable, drag_factor};

/// A deformable body among the nodes.
pub(crate) struct Object {
    pub(crate) source: Deformable,
    pub(crate) nodes: Range<usize>,
}

impl Object {
    /// `φ`.
    pub(crate) fn drag_factor(&self, substep: f64) -> f64 {
        drag_factor(self.source.drag, substep)
    }
}

/// Between the model's vertices and the device's nodes, which lie body by body in patches.
pub(crate) struct Numbering {
    pub(crate) objects: Vec<Object>,
    pub(crate) vertex_of: Vec<usize>,
    /// Meaningless for obstacles.
    pub(crate) node_of: Vec<u32>,
    /// How many lagged strains there are.
    pub(crate) lagged: usize,
}

impl Numbering {
    pub(crate) fn new(model: &Model, bodies: Vec<Deformable>) -> Self {
        let (mut objects, mut vertex_of) = (Vec::new(), Vec::new());
        for source in bodies {
            let (first, vertices) = (vertex_of.len(), &model.bodies()[source.body].vertices);
            vertex_of.extend((source.particle_of.iter()).map(|&own| vertices.start + own as usize));
            objects.push(Object {
                source,
                nodes: first..vertex_of.len(),
            });
        }
        let mut node_of = vec![0; model.masses().len()];
        (0..)
            .zip(&vertex_of)
            .for_each(|(node, &vertex)| node_of[vertex] = node);
        Self {
            lagged: objects.iter().map(|object| object.source.lagged).sum(),
            objects,
            vertex_of,
            node_of,
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.vertex_of.len()
    }

    /// Into `objects`.
    pub(crate) fn object_of(&self, node: u32) -> usize {
        (self.objects).partition_point(|object| object.nodes.end <= node as usize)
    }

    /// Whether this body of the model is among `objects`.
    pub(crate) fn is_object(&self, body: usize) -> bool {
        let found = (self.objects).binary_search_by_key(&body, |object| object.source.body);
        found.is_ok()
    }

    /// Each vertex of an object, in the order of its nodes.
    pub(crate) fn vertices(&self, object: &Object) -> impl Iterator<Item = usize> {
        self.vertex_of[object.nodes.clone()].iter().copied()
    }
}
