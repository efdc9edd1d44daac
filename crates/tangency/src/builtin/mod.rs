//! The built-in barriers, shapes, force fields and contact models, with their parameters.

pub(crate) mod barriers;
pub(crate) mod contact;
pub(crate) mod plane;
pub(crate) mod shapes;

use crate::registry::Registry;

pub(crate) fn register(registry: &mut Registry) {
    barriers::register(&mut registry.barriers);
    contact::register(&mut registry.contact_models);
    shapes::register(&mut registry.shapes);
    registry
        .forces
        .add_force_field("plane", plane::PlaneForce::build);
}
