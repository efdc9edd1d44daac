//! The built-in barriers, shapes, force fields and contact models, with their parameters.

pub(crate) mod barriers;
pub(crate) mod contact;
pub(crate) mod plane;
pub(crate) mod shapes;

use crate::registry::{Registry, Shelf};

impl Default for Registry {
    fn default() -> Self {
        let mut registry = Self {
            barriers: Shelf::new("barrier"),
            shapes: Shelf::new("shape"),
            forces: Shelf::new("force field"),
            contact_models: Shelf::new("contact model"),
            constraints: Shelf::new("constraint"),
        };
        register(&mut registry);
        registry
    }
}

fn register(registry: &mut Registry) {
    barriers::register(&mut registry.barriers);
    contact::register(&mut registry.contact_models);
    shapes::register(&mut registry.shapes);
    registry
        .forces
        .add_force_field("plane", plane::PlaneForce::build);
}
